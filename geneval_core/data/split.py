"""The split of a source into the side that is learned from and the side that calibrates."""

from __future__ import annotations

import numpy as np

from geneval_core.data.domain import Segments

REFERENCE_SHARE = 0.6
MIN_GROUPS = 5


def split_groups(groups: np.ndarray, sizes: np.ndarray, seed: int) -> np.ndarray:
    """Whether each item is on the reference side. Items of one group stay together."""
    _, codes = np.unique(groups, return_inverse=True)
    weights = np.bincount(codes, sizes)
    order = np.random.default_rng(seed).permutation(len(weights))
    shares = np.cumsum(weights[order]) / weights.sum()
    count = int(np.argmin(np.abs(shares - REFERENCE_SHARE))) + 1
    # Two groups a side, where there are as many, show how groups differ.
    spare = 2 if len(weights) >= MIN_GROUPS else 1
    count = max(min(max(count, spare), len(weights) - spare), 1)
    return np.isin(codes, order[:count])


def split_blocks(
    segments: Segments, seed: int, window: int, unit: int = 1
) -> tuple[Segments, Segments]:
    """Cut each recording into contiguous blocks, and give three of every five to the reference.

    Blocks are multiples of `unit` rows, so that windows keep to their grid, and few enough to
    hold several windows each.
    """
    generator = np.random.default_rng(seed)
    sides: tuple[list[tuple[int, int, int]], ...] = ([], [])
    for recording in np.unique(segments.recording):
        own = segments[segments.recording == recording]
        first, rows = int(own.start[0]), int(own.end[-1] - own.start[0])
        rounds = min(rows // (20 * window), 2)
        five = np.array([0, 0, 0, 1, 1])
        side_of = np.concatenate([generator.permutation(five) for _ in range(rounds)] or [five])
        edges = first + np.round(np.linspace(0, rows, len(side_of) + 1) / unit).astype(int) * unit
        edges[-1] = first + rows
        turns = np.flatnonzero(np.diff(side_of, prepend=-1))
        for turn, low, high in zip(
            turns, edges[turns], [*edges[turns[1:]], edges[-1]], strict=True
        ):
            starts, ends = np.maximum(own.start, low), np.minimum(own.end, high)
            pieces = zip(starts, ends, strict=True)
            sides[side_of[turn]].extend((recording, a, b) for a, b in pieces if a < b)
    reference, calibration = (Segments(*np.array(side, int).reshape(-1, 3).T) for side in sides)
    return reference, calibration


def merge_duplicates(groups: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
    """Join the groups that hold copies of one sample, so that copies never straddle the split."""
    joined: dict[int, int] = {}

    def head(group: int) -> int:
        while group in joined:
            joined[group] = joined.get(joined[group], joined[group])  # keeps the chains short
            group = joined[group]
        return group

    _, first, inverse = np.unique(fingerprints, return_index=True, return_inverse=True)
    for copy in np.flatnonzero(first[inverse] != np.arange(len(groups))):
        own, original = head(groups[copy]), head(groups[first[inverse[copy]]])
        if own != original:
            joined[own] = original
    return np.array([head(group) for group in groups], groups.dtype) if joined else groups.copy()
