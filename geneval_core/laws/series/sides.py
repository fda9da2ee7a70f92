"""Which stretches of a source are learned from, and which calibrate."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from geneval_core.data import split
from geneval_core.data.domain import Recordings, Stretches
from geneval_core.settings import Settings


def split_recordings(
    recordings: Recordings, settings: Settings, hold_out: bool
) -> tuple[tuple[Stretches, Stretches], bool]:
    """The reference and the calibration side, and whether there are groups enough to split by."""
    stretches = recordings.stretches
    groups = recordings.groups[stretches.recording]
    by_group = len(np.unique(groups)) >= split.MIN_GROUPS
    if not hold_out:
        return (stretches, stretches[:0]), by_group
    if by_group:
        chosen = split.split_groups(groups, stretches.lengths, settings.seed)
        return (stretches[chosen], stretches[~chosen]), by_group
    unit = settings.stride or settings.window or 1
    return split.split_blocks(stretches, settings.seed, settings.window or 100, unit), by_group


def with_copies_grouped(recordings: Recordings) -> Recordings:
    stretches = recordings.stretches
    sums = np.add.reduceat(recordings.values, stretches.start).sum(1)
    marks = np.bincount(stretches.recording, sums, len(recordings.names))
    # Recordings with no usable rows, or only zeros, are no copies of each other.
    marks = np.where(marks == 0, np.arange(len(marks)) * 1e-300, marks)
    return replace(recordings, groups=split.merge_duplicates(recordings.groups, marks))
