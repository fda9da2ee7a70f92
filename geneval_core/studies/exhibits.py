"""Single samples of a finished check, made ready to look at."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geneval_core.data.domain import Photographs, Recordings
from geneval_core.studies.result import Result
from geneval_core.studies.scored import Scored

if TYPE_CHECKING:
    from geneval_core.studies.alarm import Alarm
    from geneval_core.studies.fitted import FittedBound

_PICTURE_SIDE = 320
_MOST_REBUILT_ROWS = 600
_ROWS_OF_CONTEXT = 120


@dataclass(frozen=True)
class Timeline:
    """One recording, with the score of each of its windows. Positions index `time`."""

    time: np.ndarray
    signals: dict[str, np.ndarray]
    first: np.ndarray
    last: np.ndarray
    scores: np.ndarray
    threshold: float
    marks: dict[str, int]  # the change and the alarm, where they lie in this recording


@dataclass(frozen=True)
class Rebuilt:
    """A state's rebuilt values are NaN from where an unstable law was stopped.

    A state that is rebuilt and not measured is hidden.
    """

    time: np.ndarray
    measured: dict[str, np.ndarray]
    rebuilt: dict[str, np.ndarray]


def ranked_samples(result: Result, scored: Scored, term: tuple[str, str] | None) -> pd.DataFrame:
    """The worst first; or, given an equation and a term, those in which it moved most."""
    table = result.table(scored)
    if term is None:
        return table.sort_values("score", ascending=False, kind="stable")
    values = scored.terms.column(*term)
    moved = np.abs(values - np.median(result.source.scored.terms.column(*term)))
    return table.assign(value=values).iloc[np.argsort(-moved, stable=True)]


def timeline(
    result: Result, scored: Scored, recordings: Recordings, item: int, alarm: Alarm | None = None
) -> Timeline:
    own = np.flatnonzero(scored.samples.item == item)
    rows, first, end = _positions(scored, recordings, own)
    moments = {"Change": (alarm.change, first), "Alarm": (alarm.at, end - 1)} if alarm else {}
    starts = scored.samples.start
    assert starts is not None
    return Timeline(
        marks={
            name: int(positions[np.searchsorted(starts[own], moment.start or 0)])
            for name, (moment, positions) in moments.items()
            if moment.sample == recordings.names[item]
        },
        time=recordings.clock(rows),
        signals=dict(zip(recordings.columns, recordings.values[rows].T, strict=True)),
        first=first,
        last=end - 1,
        scores=result.scores_of(scored)[own],
        threshold=result.threshold(result.score),
    )


def rebuilt(bound: FittedBound, scored: Scored, recordings: Recordings, sample: int) -> Rebuilt:
    """The sample as measured, and as the source's law would have it."""
    from geneval_core.kinds.recordings.extractor import SeriesExtractor

    assert isinstance(bound.extractor, SeriesExtractor)
    law = bound.extractor.law
    rows, first, last = _positions(scored, recordings, np.array([sample]))
    start, end = rows.start + int(first[0]), rows.start + int(last[0])
    if law.form_name == "step":  # a few rows say little without those before them
        starts = recordings.stretches.start
        start = max(min(start, end - _ROWS_OF_CONTEXT), int(starts[starts <= start][-1]))
    shown = slice(start, min(end, start + _MOST_REBUILT_ROWS))
    measured = {
        name: recordings.values[shown, recordings.columns.index(name)] for name in law.states
    }
    states = law.rebuild(recordings, shown.start, shown.stop)
    names = law.states + law.hidden_states
    return Rebuilt(recordings.clock(shown), measured, dict(zip(names, states.T, strict=True)))


def photograph(scored: Scored, photographs: Photographs, sample: int, with_rays: bool) -> bytes:
    """The field of view as a JPEG, with the rays drawn that are unlike the source's."""
    from geneval_core.kinds.fundus.picture import field_picture

    marked = scored.parts[sample] > 1 if with_rays and scored.parts is not None else None
    return field_picture(photographs.files[scored.samples.item[sample]], _PICTURE_SIDE, marked)


def _positions(
    scored: Scored, recordings: Recordings, samples: np.ndarray
) -> tuple[slice, np.ndarray, np.ndarray]:
    """The rows of the samples' recording, and where each starts and ends among them."""
    start, end = scored.samples.start, scored.samples.end
    assert start is not None and end is not None
    own = recordings.stretches[recordings.stretches.recording == scored.samples.item[samples[0]]]
    rows = slice(int(own.start[0]), int(own.end[-1]))
    numbers = recordings.row[rows]
    return rows, np.searchsorted(numbers, start[samples]), np.searchsorted(numbers, end[samples])
