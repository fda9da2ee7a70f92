"""A target that arrives over time, batch by batch."""

from __future__ import annotations

import hashlib
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from geneval_core.conformal.few_groups import FEW_GROUPS
from geneval_core.errors import InputError, phrase
from geneval_core.progress import Progress, silent
from geneval_core.storage import container as stored
from geneval_core.studies.alarm import Alarm, Arrivals, calibration_of, evidence
from geneval_core.studies.json_format import JSON_FORMAT, plain
from geneval_core.studies.result import Result

if TYPE_CHECKING:
    from geneval_core.data.loading import Data
    from geneval_core.studies.fitted import FittedBound

_UNSURE = (
    "The source has few independent recordings or groups, so the alarm may sound more often than "
    "α, above all on a new recording. Read it together with each batch's verdict."
)


@dataclass(frozen=True)
class Batch:
    """Its fields without an underscore are the keys of its JSON."""

    name: str
    samples: int
    inside: float
    expected_inside: tuple[float, float]
    verdict: str
    _digest: str
    _arrivals: Arrivals


@dataclass(frozen=True)
class Stream:
    """All that a monitor has seen. It is what a state file holds."""

    calibration: np.ndarray
    alpha: float
    batches: tuple[Batch, ...] = ()
    warnings: tuple[str, ...] = ()

    @staticmethod
    def before(result: Result) -> Stream:
        unsure = len(np.unique(result.source.scored.samples.groups)) < FEW_GROUPS
        return Stream(calibration_of(result), result.alpha, (), (_UNSURE,) * unsure)

    def after(self, result: Result, number: int) -> Stream:
        scored, target = result.scored[number], result.targets[number]
        digest = hashlib.sha256(scored.samples.fingerprint.tobytes()).hexdigest()
        if earlier := next((batch for batch in self.batches if batch._digest == digest), None):
            # Its samples would be bet on twice, which the guarantee does not cover.
            warning = f"{scored.name} repeats the batch {earlier.name}, and was passed over."
            return replace(self, warnings=tuple(dict.fromkeys((*self.warnings, warning))))
        summary = target.name, target.samples, target.inside, target.expected_inside, target.verdict
        batch = Batch(*summary, digest, Arrivals.of(result, scored))
        return replace(self, batches=(*self.batches, batch))

    def evidence(self) -> tuple[float, Alarm | None]:
        return evidence(self.calibration, [batch._arrivals for batch in self.batches], self.alpha)


class Monitor:
    """Public: `feed`, `alarm`, `p_value`, `batches`, `warnings`, `to_dict` and `save`."""

    def __init__(self, bound: FittedBound, state: str | os.PathLike[str] | None = None) -> None:
        self._bound, self._fresh = bound, tuple[str, ...]()
        self._stream = empty = Stream.before(bound.without_targets())
        if state is not None and Path(state).exists():
            self._stream = stored.load(Path(state), Stream)
            same = np.array_equal(self._stream.calibration, empty.calibration)
            if not (same and self._stream.alpha == empty.alpha):
                remedy = phrase(
                    "Give the bound, {--alpha} and {--score} that it began with, or start a new one"
                )
                raise InputError(str(state), "it is the state of another monitor", remedy)
        self.p_value, self.alarm = self._stream.evidence()

    @property
    def batches(self) -> tuple[Batch, ...]:
        return self._stream.batches

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._stream.warnings + self._fresh

    def feed(self, batches: Data, _progress: Progress = silent) -> Result:
        """Add the next batch, or several in order. Gives their own check."""
        from geneval_core.studies.scoring import check_targets

        result = check_targets(self._bound, batches, _progress)
        for number in range(len(result.scored)):
            self._stream = self._stream.after(result, number)
        self._fresh = tuple(warning for scored in result.scored for warning in scored.warnings)
        self.p_value, self.alarm = self._stream.evidence()
        return result

    def save(self, path: str | os.PathLike[str]) -> None:
        stored.save(self._stream, Path(path))

    def to_dict(self) -> dict[str, Any]:
        """The JSON of `geneval monitor --json`."""
        return plain(
            {
                "format": JSON_FORMAT,
                "alpha": self._stream.alpha,
                "p_value": self.p_value,
                "alarm": self.alarm and asdict(self.alarm),
                "batches": [
                    {k: v for k, v in vars(b).items() if k[0] != "_"} for b in self.batches
                ],
                "warnings": self.warnings,
            }
        )
