"""The result of a check. It keeps every score, so another α needs no new extraction."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from geneval_core.conformal.bound import Bound, Scores
from geneval_core.conformal.changes import Change, Shift
from geneval_core.conformal.concept import CHANGED, SAME, Concept
from geneval_core.conformal.rank import p_values
from geneval_core.conformal.spanning import Candidates, Pick
from geneval_core.conformal.subgroups import Subgroup, subgroups
from geneval_core.conformal.verdict import INCONCLUSIVE, INSIDE, OUTSIDE, FarTest, Verdict, judge
from geneval_core.data.columns import match_column
from geneval_core.data.domain import Skipped
from geneval_core.data.facets import Facet
from geneval_core.laws.laws import LABEL_LAW, Description, Samples, Terms

JSON_FORMAT = 1
_MOSTLY = 0.5
# By the verdicts on the images and on their embeddings.
INVARIANCE = {
    (OUTSIDE, INSIDE): "absorbed",
    (OUTSIDE, OUTSIDE): "not absorbed",
    (INSIDE, INSIDE): "no shift",
    (INSIDE, OUTSIDE): "only in the embeddings",
}
UNDECIDED = "undecided"
PAPER_WARNING = (
    "--rule paper uses the published rank, which leaves only about 47% of the source's own fresh "
    "samples inside. Use it to compare with published tables, never to decide."
)


@dataclass(frozen=True)
class Scored:
    """One domain's samples, with their scores and terms."""

    name: str
    samples: Samples
    scores: Scores
    terms: Terms
    skipped: tuple[Skipped, ...]
    warnings: tuple[str, ...]
    shifts: tuple[Shift, ...] = ()
    far: FarTest | None = None
    parts: np.ndarray | None = None
    failed: int = 0
    facets: tuple[Facet, ...] = ()
    concept: Concept | None = None
    candidates: Candidates | None = None
    ungradable: tuple[str, ...] = ()  # of photographs: why nobody could read each, or ""
    idle: int = 0

    @property
    def ungradable_list(self) -> tuple[Skipped, ...]:
        pairs = zip(self.samples.names, self.ungradable, strict=False)
        return tuple(Skipped(name, reason) for name, reason in pairs if reason)

    def facet(self, name: str | None) -> Facet | None:
        known = {facet.name: facet for facet in self.facets}
        return known.get(match_column(name, known) or "") if name else None


@dataclass(frozen=True)
class SourceSummary:
    kind: str
    description: Description
    scored: Scored
    is_reference: np.ndarray
    bound: Bound


@dataclass(frozen=True)
class TargetResult:
    """The verdict on one target. Its fields are the keys of its JSON."""

    name: str
    samples: int
    skipped: int
    inside: float
    inside_ci: tuple[float, float]
    expected_inside: tuple[float, float]
    inside_rho: float
    range_inside: float
    p_value: float
    verdict: str
    changed: tuple[Change, ...]
    range_verdict: str
    range_changed: tuple[str, ...]
    samples_needed: int | None
    skipped_list: tuple[Skipped, ...]
    failed: int
    shift: str | None  # with labels on both sides: none, covariate, concept, both or undecided
    concept: Concept | None
    by: tuple[Subgroup, ...]
    label_first: tuple[Pick, ...]
    data: TargetResult | None  # with a backbone: the verdict on the images themselves
    invariance: str | None
    ungradable: int  # photographs that nobody could read; they are scored like the others
    ungradable_list: tuple[Skipped, ...]
    inside_gradable: float | None  # without them; None unless some are, and some are not
    verdict_gradable: str | None
    idle: int  # samples of recordings that hardly move


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """Public: `targets`, `samples`, `warnings`, `notes`, `alpha`, `at` and `to_dict`."""

    source: SourceSummary
    scored: tuple[Scored, ...]
    alpha: float
    score: str
    rule: str
    by: str | None = None
    backbone: str | None = None
    data: Result | None = None  # with a backbone: the same check on the images themselves
    data_of: tuple[int | None, ...] = ()  # each target's number there, if they could be judged

    def __post_init__(self) -> None:
        self.source.bound.rank(self.alpha, self.rule)

    def __repr__(self) -> str:
        verdicts = (f"{t.name}: {t.verdict}, {t.inside:.0%} inside" for t in self.targets)
        return f"<Result {'; '.join(verdicts)}>"

    def at(self, alpha: float) -> Result:
        """The same check at another false-alarm rate."""
        return replace(self, alpha=alpha, data=self.data and self.data.at(alpha))

    @cached_property
    def targets(self) -> tuple[TargetResult, ...]:
        judged = self.data.targets if self.data else ()
        beside = [
            None if n is None else judged[n] for n in self.data_of or [None] * len(self.scored)
        ]
        return tuple(map(self._target, self.scored, beside))

    @property
    def samples(self) -> pd.DataFrame:
        """One row a target sample."""
        return pd.concat([self.table(scored) for scored in self.scored], ignore_index=True)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was detected or chosen."""
        beside = self.data.notes if self.data else ()
        return tuple(dict.fromkeys(self.source.description.notes + beside))

    @property
    def warnings(self) -> tuple[str, ...]:
        own = [text for scored in (self.source.scored, *self.scored) for text in scored.warnings]
        own += self.data.warnings if self.data else ()
        return tuple(dict.fromkeys([PAPER_WARNING] * (self.rule == "paper") + own))

    def to_dict(self) -> dict[str, Any]:
        """The JSON of `geneval check --json`."""
        return plain(
            {
                "format": JSON_FORMAT,
                "kind": self.source.kind,
                "alpha": self.alpha,
                "score": self.score,
                "rule": self.rule,
                "by": self.by,
                "backbone": self.backbone,
                "source": source_dict(self.source, self.alpha, self.rule),
                "targets": [asdict(target) for target in self.targets],
                "notes": self.notes,
                "warnings": self.warnings,
            }
        )

    @property
    def calibration_count(self) -> int:
        return len(self.source.bound.law.scores)

    @property
    def usual_outside(self) -> float:
        """The share of the source's own fresh samples that the bound is set to leave outside."""
        if self.rule == "paper":
            return 1 - self.source.bound.rank(self.alpha, self.rule) / (self.calibration_count + 1)
        return self.alpha

    def threshold(self, axis: str) -> float:
        calibration, _ = self.source.bound.on_axis(axis, self.source.scored.scores)
        return calibration.threshold(self.source.bound.rank(self.alpha, self.rule))

    def scores_of(self, scored: Scored) -> np.ndarray:
        return self.source.bound.on_axis(self.score, scored.scores)[1]

    def table(self, scored: Scored) -> pd.DataFrame:
        calibration, scores = self.source.bound.on_axis(self.score, scored.scores)
        samples = scored.samples
        rows = {
            name: pd.array([None] * len(samples) if values is None else values, dtype="Int64")
            for name, values in (("start", samples.start), ("end", samples.end))
        }
        marks = {"ungradable": scored.ungradable} if scored.ungradable else {}
        return pd.DataFrame(
            {
                "target": scored.name,
                "sample": samples.names,
                **rows,
                "score": scores,
                "rho": scored.scores.rho,
                "p_value": p_values(calibration.scores, scores),
                "inside": scores <= self.threshold(self.score),
                **marks,
            }
        )

    def subgroups(self, scored: Scored, column: str | None) -> tuple[Subgroup, ...]:
        if (facet := scored.facet(column)) is None:
            return ()
        source, limit = self.source, self.threshold(self.score)
        in_source = {}
        if known := source.scored.facet(column):
            held = ~source.is_reference
            outside, codes = (self.scores_of(source.scored) > limit)[held], known.codes[held]
            in_source = {name: outside[codes == code] for code, name in enumerate(known.levels)}
        calibration, scores = source.bound.on_axis(self.score, scored.scores)
        rank = source.bound.rank(self.alpha, self.rule)
        return subgroups(
            calibration, rank, self.alpha, scores > limit, scored.samples, facet, in_source
        )

    def picks(self, scored: Scored) -> list[tuple[int, float]]:
        """The samples to label first, each with the share of those outside that it stands for."""
        outside = self.scores_of(scored) > self.threshold(self.score)
        return scored.candidates.picks(outside) if scored.candidates else []

    def _label_first(self, scored: Scored) -> tuple[Pick, ...]:
        samples = scored.samples

        def row(rows: np.ndarray | None, sample: int) -> int | None:
            return None if rows is None else int(rows[sample])

        return tuple(
            Pick(samples.names[sample], row(samples.start, sample), row(samples.end, sample), share)
            for sample, share in self.picks(scored)
        )

    def _judge(self, axis: str, scored: Scored, far: FarTest | None) -> Verdict:
        calibration, scores = self.source.bound.on_axis(axis, scored.scores)
        # The published rule concerns the law; the range has no published counterpart.
        rank = self.source.bound.rank(self.alpha, "conformal" if axis == "reach" else self.rule)
        return judge(calibration, rank, self.alpha, scores, scored.samples, far)

    def _judge_gradable(self, scored: Scored) -> Verdict | None:
        kept = np.flatnonzero([not reason for reason in scored.ungradable])
        if len(kept) in (0, len(scored.samples)):
            return None
        calibration, scores = self.source.bound.on_axis(self.score, scored.scores)
        rank = self.source.bound.rank(self.alpha, self.rule)
        far = scored.far and replace(scored.far, p_values=scored.far.p_values[kept])
        return judge(calibration, rank, self.alpha, scores[kept], scored.samples[kept], far)

    def _target(self, scored: Scored, data: TargetResult | None) -> TargetResult:
        law, reach = self._judge(self.score, scored, scored.far), self._judge("reach", scored, None)
        # A drifting level gives few independent samples, yet where it went is a plain fact.
        if reach.inside < _MOSTLY:
            reach = replace(reach, verdict=OUTSIDE)
        _, rho = self.source.bound.on_axis("rho", scored.scores)
        changed = tuple(shift.change for shift in scored.shifts if shift.counts)
        if scored.idle > _MOSTLY * len(scored.samples) and law.verdict != OUTSIDE:
            law, changed = replace(law, verdict=INCONCLUSIVE, samples_needed=None), ()
        invariance = INVARIANCE.get((data.verdict if data else "", law.verdict), UNDECIDED)
        gradable, ungradable = self._judge_gradable(scored), scored.ungradable_list
        return TargetResult(
            name=scored.name,
            samples=len(scored.samples),
            skipped=len(scored.skipped),
            inside=law.inside,
            inside_ci=law.interval,
            expected_inside=law.expected,
            inside_rho=float(np.mean(rho <= self.threshold("rho"))),
            range_inside=reach.inside,
            p_value=law.p_value,
            verdict=law.verdict,
            changed=changed,
            range_verdict=reach.verdict,
            range_changed=self._ways_out(scored, reach),
            samples_needed=law.samples_needed,
            skipped_list=scored.skipped,
            failed=scored.failed,
            shift=_kind_of_shift(scored.concept, law.verdict, changed),
            concept=scored.concept,
            by=self.subgroups(scored, self.by),
            label_first=self._label_first(scored),
            data=data,
            invariance=invariance if self.backbone else None,
            ungradable=len(ungradable),
            ungradable_list=ungradable,
            inside_gradable=gradable.inside if gradable else None,
            verdict_gradable=gradable.verdict if gradable else None,
            idle=scored.idle,
        )

    def _ways_out(self, scored: Scored, reach: Verdict) -> tuple[str, ...]:
        """The commonest ways in which the samples left the source's range."""
        if reach.verdict != OUTSIDE:
            return ()
        beyond = np.argsort(-scored.scores.reach)[: round((1 - reach.inside) * len(scored.samples))]
        counts = np.bincount(scored.scores.farthest[beyond])
        common = [
            way for way in np.argsort(-counts, stable=True) if counts[way] >= counts.max() / 3
        ]
        return tuple(self.source.description.reach_names[way] for way in common[:3])


def _kind_of_shift(
    concept: Concept | None, verdict: str, changed: tuple[Change, ...]
) -> str | None:
    if concept is None:
        return None
    moved = verdict == OUTSIDE or any(change.equation != LABEL_LAW for change in changed)
    if concept.verdict == CHANGED:
        return "both" if moved else "concept"
    if concept.verdict == SAME and (moved or verdict == INSIDE):
        return "covariate" if moved else "none"
    return UNDECIDED


def source_dict(source: SourceSummary, alpha: float, rule: str) -> dict[str, Any]:
    bound, scored = source.bound, source.scored
    half_width = bound.rho.threshold(bound.rank(alpha, rule))
    return {
        "name": scored.name,
        "samples": len(scored.samples),
        "reference": int(source.is_reference.sum()),
        "calibration": len(bound.law.scores),
        "rho": {"centre": bound.rho_centre, "half_width": half_width},
        "skipped": len(scored.skipped),
        "skipped_list": [asdict(item) for item in scored.skipped],
        "ungradable": len(scored.ungradable_list),
        "ungradable_list": [asdict(item) for item in scored.ungradable_list],
    }


def plain(value: Any) -> Any:
    """JSON's own types throughout, with None for a number that does not exist."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not np.isfinite(value) else value
