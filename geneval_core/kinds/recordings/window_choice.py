"""How long a source's samples are, and which of them a law is chosen on."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from geneval_core.data.domain import Recordings, Segments
from geneval_core.errors import InputError, phrase
from geneval_core.kinds.recordings.arx.law import LAGS
from geneval_core.kinds.recordings.probe import Probe
from geneval_core.kinds.recordings.windows import Windowing, spread_out
from geneval_core.settings import Settings

_WANTED_SAMPLES = 120
_MANY_RECORDINGS = 48  # the fewest that calibrate α = 0.05 uncut
_LONG_RECORDING = 1000
_USUAL_WINDOW = 400


def smooth_window(recordings: Recordings) -> int:
    """For a differential equation: long windows, but enough of them."""
    rows = np.clip(recordings.segments.lengths.sum() // _WANTED_SAMPLES, 100, _USUAL_WINDOW)
    return int(rows) // 20 * 20


def usual_length(segments: Segments) -> int:
    """Half of the rows lie in segments at least this long."""
    lengths = np.sort(segments.lengths)
    return int(lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)])


def probe_windows(
    recordings: Recordings, reference: Segments, window: int | None, least: int = 0
) -> Segments:
    """Windows to choose a law on, before the law has said what a sample is."""
    lengths, usual = reference.lengths, usual_length(reference)
    if min(usual, window or usual) < LAGS + 2:
        problem = f"samples of {min(usual, window or usual)} rows are too short to hold a law"
        remedy = phrase("Give longer recordings or windows, and check {--id} and {--time}")
        raise InputError(recordings.place, problem, remedy, "window" if window else "id")
    rows = min(usual, window or max(2 * _USUAL_WINDOW, least))
    if window is None and lengths.sum() < 4 * rows:
        rows = max(min(rows, 100), int(lengths.sum()) // 4)
    return spread_out(Windowing(rows, rows).cut(reference), max(256, 20_000 // rows))


def samples_probe(probe: Probe, reference: Segments, windowing: Windowing) -> Probe:
    windows = windowing.cut(reference)
    return replace(probe, windows=spread_out(windows, 256)) if len(windows) else probe


def choose_windowing(
    recordings: Recordings, reference: Segments, settings: Settings, natural: int, keep_whole: bool
) -> Windowing:
    usual = int(np.median(recordings.segments.lengths))
    if settings.window is None and settings.stride is None:
        many = len(recordings.names) >= _MANY_RECORDINGS and usual <= 2 * _LONG_RECORDING
        short = keep_whole and len(recordings.names) > 1 and usual < _LONG_RECORDING
        if (many or short) and len(recordings.segments) < 2 * len(recordings.names):
            return Windowing(usual, usual, whole=True)
    window = settings.window or min(natural, int(reference.lengths.max()))
    # Overlap only as far as a short source needs.
    rows = int(recordings.segments.lengths.sum())
    densest = window // (5 if settings.window else 10)
    stride = int(np.clip(rows // _WANTED_SAMPLES, max(1, densest), window))
    if settings.window and rows // window >= _MANY_RECORDINGS + 10:
        stride = window
    return Windowing(window, settings.stride or stride)
