"""Positive controls for recordings: faults of a sensor or a clock, planted in some windows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from geneval_core.conformal.laws import Laws
from geneval_core.data.domain import Recordings, Segments
from geneval_core.kinds.base import Control
from geneval_core.kinds.recordings.arx.law import LAGS
from geneval_core.kinds.recordings.extractor import SeriesExtractor
from geneval_core.kinds.recordings.probe import Probe
from geneval_core.kinds.recordings.windows import column_indices, spread_out
from geneval_core.progress import silent

# Takes a copy of some windows, each a stretch of its own, and the size of the change.
Fault = Callable[[Recordings, float], Recordings]
_SHARES = (0.02, 0.05, 0.1, 0.15, 0.25, 0.5, 1.0)
_DEVIATIONS = (0.05, 0.1, 0.25, 0.5, 1, 2, 5)
_SHUFFLED = (0.02, 0.1, 0.3, 1.0)
_PLANTED_ROWS, _FEWEST_PLANTED = 10_000, 48
_MEMORY = 0.5  # the correlation of a row with the next, below which a shuffle changes little


@dataclass(frozen=True)
class _Planter:
    extractor: SeriesExtractor
    recordings: Recordings
    windows: Segments
    device: str
    fault: Fault

    def __call__(self, size: float, samples: np.ndarray) -> Laws:
        copy, windows = _copied(self.recordings, self.windows[samples])
        changed = self.fault(copy, size)
        return self.extractor.extract_windows(changed, windows, self.device, silent, True)[0]


def controls_of(
    extractor: SeriesExtractor, recordings: Recordings, windows: Segments, device: str
) -> tuple[Control, ...]:
    """`windows` are the source's samples. A sensor's faults are planted in the first state.

    A change is not gross where the law excuses it by design. An equation without inputs may hold
    at any amplitude, and one for a position at any offset.
    """
    law = extractor.law
    sensor, states = law.states[0], column_indices(recordings, law.states)
    few = Probe(recordings, spread_out(windows, 64), device)
    centre, deviation = (f(few.values((sensor,))) for f in (np.mean, np.std))
    driven = law.predicts_range and bool(extractor.columns.inputs)
    count = min(max(_PLANTED_ROWS // extractor.windowing.window, _FEWEST_PLANTED), law.most_planted)

    def control(
        change: str, sizes: tuple[float, ...], fault: Fault, gross: bool, shown: str = "{:.0%}"
    ) -> Control:
        plant = _Planter(extractor, recordings, windows, device, fault)
        return Control(change, sizes, plant, shown, gross, count)

    def of_sensor(change: Callable[[np.ndarray, float], np.ndarray]) -> Fault:
        def fault(copy: Recordings, size: float) -> Recordings:
            copy.values[:, states[0]] = change(copy.values[:, states[0]], size)
            return copy

        return fault

    gain, offset = of_sensor(lambda x, size: x * (1 + size)), of_sensor(np.add)
    reversal = of_sensor(lambda x, _: 2 * centre - x)
    offsets = tuple(float(f"{share * deviation:.2g}") for share in _DEVIATIONS)
    stretches = tuple(share for share in _SHARES if share <= law.largest_time_stretch)
    controls = (
        control(f"the gain of {sensor}", _SHARES, gain, driven or not law.predicts_range),
        control(f"the offset of {sensor}", offsets, offset, not law.predicts_range, "{:g}"),
        control("the time scale", stretches, _stretched, 1.0 in stretches),
        control(f"the polarity of {sensor}", (1.0,), reversal, driven, "a reversal"),
        control(
            "the order of the rows",
            _SHUFFLED,
            lambda copy, size: _shuffled(copy, size, states),
            _has_memory(few, states),
        ),
    )
    return tuple(control for control in controls if control.sizes)


def _copied(recordings: Recordings, windows: Segments) -> tuple[Recordings, Segments]:
    """Each window apart from the others, with the rows before it that a prediction looks at."""
    starts = recordings.segments.start
    first = starts[np.searchsorted(starts, windows.start, "right") - 1]
    longer = Segments(windows.recording, np.maximum(windows.start - LAGS, first), windows.end)
    rows, end = longer.rows(), np.cumsum(longer.lengths)
    copy = replace(
        recordings,
        values=np.array(recordings.values[rows]),
        time=np.array(recordings.time[rows]),
        row=np.array(recordings.row[rows]),
        origin=None,
        segments=Segments(windows.recording, end - longer.lengths, end),
        skipped=(),
        warnings=(),
        unmeasured=0.0,
    )
    return copy, Segments(windows.recording, end - windows.lengths, end)


def _stretched(copy: Recordings, size: float) -> Recordings:
    elapsed = copy.time - np.repeat(copy.time[copy.segments.start], copy.segments.lengths)
    return replace(copy, time=copy.time + size * elapsed, step=copy.step * (1 + size))


def _shuffled(copy: Recordings, share: float, states: list[int]) -> Recordings:
    """That share of each window's rows change places."""
    random = np.random.default_rng(0)
    window = np.repeat(np.arange(len(copy.segments)), copy.segments.lengths)
    moved = np.flatnonzero(random.random(len(window)) < share)
    order = moved[np.lexsort((random.random(len(moved)), window[moved]))]
    copy.values[moved[:, None], states] = copy.values[order[:, None], states]
    return copy


def _has_memory(probe: Probe, states: list[int]) -> bool:
    """By von Neumann's ratio, in the median window."""
    spans = zip(probe.windows.start, probe.windows.end, strict=True)
    windows = (probe.recordings.values[start:end][:, states] for start, end in spans)
    smooth = [np.diff(w, axis=0).var(0) < 2 * (1 - _MEMORY) * w.var(0) for w in windows]
    return bool(np.mean(smooth, axis=0).max() > 0.5)
