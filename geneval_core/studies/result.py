"""The result of a check. It keeps every score, so another α needs no new extraction."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from geneval_core.conformal.rank import p_values
from geneval_core.studies.displayed import Displayed
from geneval_core.studies.json_format import JSON_FORMAT, plain
from geneval_core.studies.judging import Judge
from geneval_core.studies.scored import Scored, SourceSummary
from geneval_core.studies.target import TargetResult, judge_target, picks

PAPER_WARNING = (
    "The rule “paper” uses the published rank, which leaves only about 47% of the source's own "
    "fresh samples inside. Use it to compare with published tables, never to decide."
)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result(Judge, Displayed):
    """Public: `targets`, `samples`, `warnings`, `notes`, `alpha`, `at` and `to_dict`."""

    scored: tuple[Scored, ...]
    by: str | None = None
    backbone: str | None = None
    data: Result | None = None  # with a backbone: the same check on the images themselves
    data_of: tuple[int | None, ...] = ()  # each target's number there, if they could be judged
    issued: tuple[TargetResult, ...] = ()  # the verdicts as they were given, which no rule rewrites

    def __repr__(self) -> str:
        verdicts = (f"{t.name}: {t.verdict}, {t.inside:.0%} inside" for t in self.targets)
        return f"<Result {'; '.join(verdicts)}>"

    def at(self, alpha: float) -> Result:
        """The same check at another false-alarm rate."""
        if alpha == self.alpha:
            return self
        return replace(self, alpha=alpha, data=self.data and self.data.at(alpha), issued=())

    def broken_down(self, by: str | None) -> Result:
        """The same verdicts, with the subgroups of another column."""
        pairs = zip(self.targets, self.scored, strict=True)
        issued = tuple(replace(target, by=self.subgroups(scored, by)) for target, scored in pairs)
        return replace(self, by=by, issued=issued)

    @property
    def least_alpha(self) -> float:
        return 1 / (self.calibration_count + 1)

    @cached_property
    def targets(self) -> tuple[TargetResult, ...]:
        if self.issued:
            return self.issued
        judged = self.data.targets if self.data else ()
        beside = [
            None if n is None else judged[n] for n in self.data_of or [None] * len(self.scored)
        ]
        pairs = zip(self.scored, beside, strict=True)
        return tuple(judge_target(self, *pair, self.by, bool(self.backbone)) for pair in pairs)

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
                "in_range": self.count("range", scored.scores, samples).is_inside,
                **({} if samples.lines is None else {"line": samples.lines}),
            }
        )

    def picks(self, scored: Scored) -> list[tuple[int, float]]:
        return picks(self, scored)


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
