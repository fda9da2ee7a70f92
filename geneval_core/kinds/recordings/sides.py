"""Which segments of a source are learned from, and which calibrate."""

from __future__ import annotations

import hashlib
from dataclasses import replace

import numpy as np

from geneval_core.data import split
from geneval_core.data.domain import Recordings, Segments
from geneval_core.kinds.recordings.excitation import excited_window
from geneval_core.settings import Settings

_SUMMED_ROWS = 16


def split_recordings(
    recordings: Recordings, settings: Settings, hold_out: bool, inputs: tuple[str, ...] = ()
) -> tuple[tuple[Segments, Segments], bool]:
    """The reference and the calibration side, and whether there are groups enough to split by."""
    segments = recordings.segments
    groups = recordings.groups[segments.recording]
    by_group = len(np.unique(groups)) >= split.MIN_GROUPS
    if not hold_out:
        return (segments, segments[:0]), by_group
    if by_group:
        chosen = split.split_groups(groups, segments.lengths, settings.seed)
        return (segments[chosen], segments[~chosen]), by_group
    unit = settings.stride or settings.window or 1
    # Long windows need long blocks. The longest are a leading reference and a trailing calibration.
    leading, _ = split.split_blocks(segments, settings.seed, len(recordings.time), unit)
    window = settings.window or max(excited_window(recordings, leading, inputs), 100)
    return split.split_blocks(segments, settings.seed, window, unit), by_group


def with_copies_grouped(recordings: Recordings) -> Recordings:
    """Copies of a recording share a group, so that they never straddle the split."""
    segments, count = recordings.segments, len(recordings.names)
    if count == 1:
        return recordings
    # A few rows of each stretch, as a long signal may not be in memory.
    rows = np.linspace(segments.start, segments.end - 1, _SUMMED_ROWS).astype(int)
    sums = sum(recordings.values[some].sum(1) for some in rows)
    totals = np.bincount(segments.recording, sums, count)
    _, inverse, alike = np.unique(totals, return_inverse=True, return_counts=True)
    marks, firsts = np.arange(count), dict[bytes, int]()
    # Whole numbers often have equal sums by chance, so a sum only says where to look.
    for recording in np.flatnonzero(alike[inverse] > 1).tolist():
        own = segments[slice(*np.searchsorted(segments.recording, [recording, recording + 1]))]
        values = recordings.values[own.rows()]
        if values.any():  # recordings with no usable rows, or only zeros, are no copies
            digest = hashlib.blake2b((values + 0.0).tobytes()).digest()
            marks[recording] = firsts.setdefault(digest, recording)
    return replace(recordings, groups=split.merge_duplicates(recordings.groups, marks))
