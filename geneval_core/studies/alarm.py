"""When samples that came in order raised the alarm, and when their change began."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from geneval_core.conformal.martingale import independent_scores, likeliest_change, spacing, watch

if TYPE_CHECKING:
    from geneval_core.studies.result import Result
    from geneval_core.studies.scored import Scored


@dataclass(frozen=True)
class Moment:
    """A sample of a stream. `start` and `end` are a window's rows, as in `--samples`."""

    batch: str
    sample: str
    start: int | None
    end: int | None
    time: float | str | None  # by the recording's own clock; a date is in ISO 8601


@dataclass(frozen=True)
class Alarm:
    at: Moment  # its time is that of its last row
    change: Moment  # the estimated first sample after the change; its time is that of its middle


@dataclass(frozen=True)
class Arrivals:
    """One batch's samples, in order."""

    name: str
    scores: np.ndarray
    spacing: int  # only every so-manyth is bet on
    samples: tuple[str, ...]
    rows: np.ndarray | None  # each window's start and end
    times: np.ndarray | None  # of its first and last row

    @staticmethod
    def of(result: Result, scored: Scored) -> Arrivals:
        calibration, scores = result.source.bound.on_axis(result.score, scored.scores)
        own, rows = scored.samples, None
        if own.start is not None and own.end is not None:
            rows = np.stack([own.start, own.end], 1)
        return Arrivals(scored.name, scores, spacing(calibration, own), own.names, rows, own.times)

    def moment(self, position: int, share_of_window: float) -> Moment:
        start, end = (None, None) if self.rows is None else self.rows[position].tolist()
        time = None
        if self.times is not None:
            first, last = self.times[position]
            time = _plain_time(first + (last - first) * share_of_window)
        return Moment(self.name, self.samples[position], start, end, time)


def calibration_of(result: Result) -> np.ndarray:
    calibration, _ = result.source.bound.on_axis(result.score, result.source.scored.scores)
    return independent_scores(calibration)


def evidence(
    calibration: np.ndarray, batches: Sequence[Arrivals], alpha: float
) -> tuple[float, Alarm | None]:
    """The p-value that holds at any time, and the alarm if it has sounded."""
    if not batches:
        return 1.0, None
    scores = np.concatenate([batch.scores for batch in batches])
    edges = np.cumsum([0, *(len(batch.scores) for batch in batches)])
    bets = np.concatenate(
        [np.arange(edges[n], edges[n + 1], batch.spacing) for n, batch in enumerate(batches)]
    )
    found = watch(calibration, scores[bets], alpha)
    p_value = math.exp(-max(float(found.log_wealth.max()), 0))
    if found.alarm is None:
        return p_value, None

    def moment(position: int, share_of_window: float) -> Moment:
        number = int(np.searchsorted(edges, position, "right")) - 1
        return batches[number].moment(position - edges[number], share_of_window)

    at = int(bets[found.alarm])
    # Dating promises nothing, so it may use the related samples between the bets too.
    change = likeliest_change(calibration, scores[: at + 1])
    return p_value, Alarm(moment(at, 1), moment(change, 0.5))


def _plain_time(time: np.generic) -> float | str:
    return time.item().isoformat() if isinstance(time, np.datetime64) else round(time.item(), 9)
