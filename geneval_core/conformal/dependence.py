"""The effective sample size of related samples: the design effect of groups and of time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from geneval_core.conformal.laws import Samples

_MOST_LAGS = 300


@dataclass(frozen=True)
class Dependence:
    """For each column of some values. Estimated on the source: a fault makes a target's alike."""

    within_group: np.ndarray  # the intraclass correlation
    along: np.ndarray  # lags × columns: the autocorrelation of a recording's windows

    @staticmethod
    def of(values: np.ndarray, samples: Samples, is_reference: np.ndarray) -> Dependence:
        _, codes, sizes = np.unique(samples.groups, return_inverse=True, return_counts=True)
        if sizes.max() == 1:
            return Dependence(np.zeros(values.shape[1]), np.zeros((0, values.shape[1])))
        means = group_means(values, codes, sizes)
        deviations = values - means[codes]
        # Windows are adjacent within one recording and one side of the split.
        breaks = (np.diff(samples.item) != 0) | (is_reference[1:] != is_reference[:-1])
        runs = np.append(0, np.cumsum(breaks))
        along = _at_least(_autocorrelations(deviations, runs), _overlaps(samples, ~breaks))
        if len(sizes) == 1:
            return Dependence(np.zeros(values.shape[1]), along)
        between = sizes @ (means - values.mean(0)) ** 2 / (len(sizes) - 1)
        within = (deviations**2).sum(0) / (len(values) - len(sizes))
        size = (len(values) - sizes @ sizes / len(values)) / (len(sizes) - 1)
        correlation = (between - within) / (between + (size - 1) * within + 1e-300)
        return Dependence(correlation.clip(0, 1), along)

    def effective(self, groups: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The effective number of samples with these groups and recordings, for each column."""
        count = len(groups)
        sizes, lengths = (np.unique(codes, return_counts=True)[1] for codes in (groups, items))
        lags = np.arange(1, len(self.along) + 1)
        pairs = np.maximum(lengths[lengths > 1] - lags[:, None], 0).sum(1)
        inflation = (
            1
            + (sizes @ sizes / count - 1) * self.within_group
            + (1 - self.within_group) * 2 * (pairs @ self.along) / count
        )
        return np.maximum(count / inflation, 1)


def group_means(values: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.stack([np.bincount(codes, column) for column in values.T], 1) / sizes[:, None]


def _overlaps(samples: Samples, adjacent: np.ndarray) -> np.ndarray:
    """The share of its rows that a window has in common with the next, the next but one…"""
    if not samples.are_windows or not adjacent.any():
        return np.zeros(0)
    start, end = samples.spans
    window = np.median(end - start)
    stride = max(np.median(np.diff(start)[adjacent]), 1)
    return 1 - np.arange(stride, window, stride) / window


def _at_least(along: np.ndarray, overlaps: np.ndarray) -> np.ndarray:
    """Overlapping windows are never worth more than windows side by side."""
    lags = max(len(along), len(overlaps))
    along = np.pad(along, ((0, lags - len(along)), (0, 0)))
    return np.maximum(along, np.pad(overlaps, (0, lags - len(overlaps)))[:, None])


def _autocorrelations(deviations: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """Each column's, up to where they first stop being positive."""
    variance = (deviations**2).mean(0) + 1e-300
    alive = np.ones(deviations.shape[1], bool)
    found = []
    for lag in range(1, min(_MOST_LAGS, len(runs) // 2)):
        paired = runs[lag:] == runs[:-lag]
        if paired.sum() < 10:
            break
        correlation = paired @ (deviations[lag:] * deviations[:-lag]) / paired.sum() / variance
        alive &= correlation > 0
        if not alive.any():
            break
        found.append(np.minimum(correlation, 1) * alive)
    return np.array(found).reshape(len(found), deviations.shape[1])
