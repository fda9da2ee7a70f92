"""The result of a check. It keeps every score, so another α needs no new extraction."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from geneval_core.conformal.bound import Bound, Scores
from geneval_core.conformal.changes import Change, Shift
from geneval_core.conformal.rank import p_values
from geneval_core.conformal.verdict import OUTSIDE, FarTest, Verdict, judge
from geneval_core.data.domain import Skipped
from geneval_core.laws.laws import Description, Samples, Terms

JSON_FORMAT = 1
_MOSTLY = 0.5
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


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """Public: `targets`, `samples`, `warnings`, `notes`, `alpha`, `at` and `to_dict`."""

    source: SourceSummary
    scored: tuple[Scored, ...]
    alpha: float
    score: str
    rule: str

    def __post_init__(self) -> None:
        self.source.bound.rank(self.alpha, self.rule)

    def __repr__(self) -> str:
        verdicts = (f"{t.name}: {t.verdict}, {t.inside:.0%} inside" for t in self.targets)
        return f"<Result {'; '.join(verdicts)}>"

    def at(self, alpha: float) -> Result:
        """The same check at another false-alarm rate."""
        return replace(self, alpha=alpha)

    @cached_property
    def targets(self) -> tuple[TargetResult, ...]:
        return tuple(self._target(scored) for scored in self.scored)

    @property
    def samples(self) -> pd.DataFrame:
        """One row a target sample."""
        return pd.concat([self.table(scored) for scored in self.scored], ignore_index=True)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was detected or chosen."""
        return self.source.description.notes

    @property
    def warnings(self) -> tuple[str, ...]:
        own = [text for scored in (self.source.scored, *self.scored) for text in scored.warnings]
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
        return pd.DataFrame(
            {
                "target": scored.name,
                "sample": samples.names,
                **rows,
                "score": scores,
                "rho": scored.scores.rho,
                "p_value": p_values(calibration.scores, scores),
                "inside": scores <= self.threshold(self.score),
            }
        )

    def _judge(self, axis: str, scored: Scored, far: FarTest | None) -> Verdict:
        calibration, scores = self.source.bound.on_axis(axis, scored.scores)
        # The published rule concerns the law; the range has no published counterpart.
        rank = self.source.bound.rank(self.alpha, "conformal" if axis == "reach" else self.rule)
        return judge(calibration, rank, self.alpha, scores, scored.samples, far)

    def _target(self, scored: Scored) -> TargetResult:
        law, reach = self._judge(self.score, scored, scored.far), self._judge("reach", scored, None)
        # A drifting level gives few independent samples, yet where it went is a plain fact.
        if reach.inside < _MOSTLY:
            reach = replace(reach, verdict=OUTSIDE)
        _, rho = self.source.bound.on_axis("rho", scored.scores)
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
            changed=tuple(shift.change for shift in scored.shifts if shift.counts),
            range_verdict=reach.verdict,
            range_changed=self._ways_out(scored, reach),
            samples_needed=law.samples_needed,
            skipped_list=scored.skipped,
            failed=scored.failed,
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
