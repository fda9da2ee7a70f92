"""One target of a finished check, read as a stream: its alarm, and its share inside by period."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from geneval_core.studies.result import Result
from geneval_core.studies.scored import Scored

PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "year": "Y"}
BATCH = "batch"
_BATCHES, _LEAST_A_BATCH, _MOST_PERIODS = 25, 10, 400
_LEAST_A_PERIOD = 3  # samples, on average


@dataclass(frozen=True)
class Period:
    first: int | pd.Timestamp  # the number of its first sample, or its date
    samples: int
    inside: float
    expected: tuple[float, float]


def sample_dates(scored: Scored) -> pd.DatetimeIndex | None:
    """When each window began, if the recordings have dates."""
    times = scored.samples.times
    return None if times is None or times.dtype.kind != "M" else pd.DatetimeIndex(times[:, 0])


def offered_periods(dates: pd.DatetimeIndex | None) -> list[str]:
    if dates is None:
        return [BATCH]
    counts = {name: dates.to_period(code).nunique() for name, code in PERIODS.items()}
    most = min(_MOST_PERIODS, len(dates) // _LEAST_A_PERIOD)
    fitting = [name for name, count in counts.items() if 3 <= count <= most]
    return [*fitting[::-1], BATCH]


def by_period(
    result: Result, scored: Scored, dates: pd.DatetimeIndex | None, period: str
) -> list[Period]:
    size = max(_LEAST_A_BATCH, -(-len(scored.samples) // _BATCHES))
    firsts = np.arange(len(scored.samples)) // size * size
    if dates is not None and period != BATCH:
        firsts = dates.to_period(PERIODS[period]).start_time
    elif dates is not None and dates.is_monotonic_increasing:
        firsts = dates[firsts]
    whole, periods = result.count(result.score, scored.scores, scored.samples), []
    for first, own in pd.Series(whole.scores).groupby(firsts).indices.items():
        count = whole.only(own)
        periods.append(Period(first, len(own), count.inside, count.expected))
    return periods
