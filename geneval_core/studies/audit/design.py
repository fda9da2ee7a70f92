"""Which samples to label: stratified random sampling, with one small stratum for each label.

A stratum holds samples that the model is likely to get right or wrong together. What is guessed
about that only shapes the strata: a bad guess widens the intervals, and never biases them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy

MOST_STRATA = 200


@dataclass(frozen=True)
class Strata:
    """Strata with adjacent numbers are alike, and those of one block are consecutive."""

    of_sample: np.ndarray
    block: np.ndarray  # of each stratum

    @staticmethod
    def of(blocks: np.ndarray, points: np.ndarray, effort: np.ndarray, count: int) -> Strata:
        """`count` strata of equal total `effort`, none of which crosses a block."""
        kinds = np.unique(blocks)
        members = [np.flatnonzero(blocks == kind) for kind in kinds]
        shares = _allocated(np.array([effort[m].sum() for m in members]), members, count)
        of_sample = np.zeros(len(blocks), int)
        block: list[int] = []
        for kind, own, share in zip(kinds, members, shares, strict=True):
            parts = _bisected(own, points, effort, share)
            if len(parts) > 2:
                centres = [points[part].mean(0) for part in parts]
                tree = hierarchy.linkage(centres, "average", optimal_ordering=True)
                parts = [parts[leaf] for leaf in hierarchy.leaves_list(tree)]
            for part in parts:
                of_sample[part] = len(block)
                block.append(kind)
        return Strata(of_sample, np.array(block))

    def queue(self, seed: int) -> np.ndarray:
        """All samples, in rounds of one from each stratum. Any beginning of it is a fair draw."""
        generator = np.random.default_rng(seed)
        shuffled = generator.permutation(len(self.of_sample))
        grouped = shuffled[np.argsort(self.of_sample[shuffled], stable=True)]
        strata = self.of_sample[grouped]
        rounds = np.arange(len(grouped)) - np.searchsorted(strata, strata)
        return grouped[np.lexsort((generator.random(len(grouped)), rounds))]


def _allocated(efforts: np.ndarray, members: list[np.ndarray], count: int) -> np.ndarray:
    """The method of equal proportions: each block gets one, and none more than it has samples."""
    shares, sizes = np.ones(len(efforts), int), np.array([len(own) for own in members])
    for _ in range(min(count, sizes.sum()) - len(efforts)):
        shares[np.argmax(efforts / np.sqrt(shares * (shares + 1)) * (shares < sizes))] += 1
    return shares


def _bisected(
    members: np.ndarray, points: np.ndarray, effort: np.ndarray, count: int
) -> list[np.ndarray]:
    """Cuts across the first principal axis, where the two sides differ most."""
    if count == 1:
        return [members]
    centred = points[members] - points[members].mean(0)
    along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    order = np.argsort(along, stable=True)
    members, along = members[order], along[order]
    left = np.arange(1, count)
    mass = np.cumsum(effort[members])
    cuts = np.searchsorted(mass - effort[members] / 2, mass[-1] * left / count)
    cuts = cuts.clip(left, len(members) - (count - left))
    best = np.argmax(np.cumsum(along)[cuts - 1] ** 2 / (cuts * (len(members) - cuts)))
    first = _bisected(members[: cuts[best]], points, effort, left[best])
    return first + _bisected(members[cuts[best] :], points, effort, count - left[best])
