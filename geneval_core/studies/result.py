"""The result of a check. It keeps every score, so another α needs no new extraction."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from geneval_core.conformal.rank import p_values
from geneval_core.conformal.subgroups import Subgroup, subgroups
from geneval_core.studies.json_format import JSON_FORMAT, plain
from geneval_core.studies.scored import Scored, SourceSummary
from geneval_core.studies.target import TargetResult, judge_target, law_verdict, within_the_evidence

PAPER_WARNING = (
    "--rule paper uses the published rank, which leaves only about 47% of the source's own fresh "
    "samples inside. Use it to compare with published tables, never to decide."
)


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
        return tuple(judge_target(self, *pair) for pair in zip(self.scored, beside, strict=True))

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
                "source": _source_dict(self.source, self.alpha, self.rule),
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
        found = subgroups(
            calibration, rank, self.alpha, scores > limit, scored.samples, facet, in_source
        )
        whole = law_verdict(self, scored)
        return tuple(within_the_evidence(subgroup, scored, whole) for subgroup in found)

    def picks(self, scored: Scored) -> list[tuple[int, float]]:
        """The samples to label first, each with the share of those outside that it stands for."""
        outside = self.scores_of(scored) > self.threshold(self.score)
        if scored.ungradable:  # nobody could label those
            outside &= [not reason for reason in scored.ungradable]
        return scored.candidates.picks(outside) if scored.candidates else []


def _source_dict(source: SourceSummary, alpha: float, rule: str) -> dict[str, Any]:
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
