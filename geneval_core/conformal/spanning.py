"""The few samples that best stand for all that lies outside the bound."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

PICKS = 5
_MOST_CANDIDATES, _MOST_AXES = 600, 48


@dataclass(frozen=True)
class Pick:
    """A sample to label. `stands_for` is the share of the outside samples that are nearest it."""

    sample: str
    start: int | None
    end: int | None
    stands_for: float
    label: str  # as a person finds it in their file


@dataclass(frozen=True)
class Candidates:
    """A draw of the samples that some α would leave outside, as points."""

    samples: np.ndarray
    points: np.ndarray

    @staticmethod
    def drawn(eligible: np.ndarray) -> np.ndarray:
        order = np.random.default_rng(0).permutation(np.flatnonzero(eligible))
        return np.sort(order[:_MOST_CANDIDATES])

    @staticmethod
    def of(samples: np.ndarray, points: np.ndarray) -> Candidates:
        if points.shape[1] > _MOST_AXES:  # a random projection keeps the distances
            points = points @ np.random.default_rng(0).normal(size=(points.shape[1], _MOST_AXES))
        return Candidates(samples, points.astype(np.float32))

    def picks(self, outside: np.ndarray) -> list[tuple[int, float]]:
        """Greedy k-medoids: each pick most shortens the way from the others to their nearest."""
        chosen = outside[self.samples]
        if not chosen.any():
            return []
        samples, points = self.samples[chosen], self.points[chosen].astype(float)
        products = points @ points.T
        apart = (products.diagonal()[:, None] + products.diagonal() - 2 * products).clip(0)
        left = np.full(len(points), np.inf)
        picked: list[int] = []
        while len(picked) < PICKS and left.max() > 1e-9:
            picked.append(int(np.minimum(apart, left).sum(1).argmin()))
            left = np.minimum(left, apart[picked[-1]])
        shares = np.bincount(apart[picked].argmin(0), minlength=len(picked)) / len(points)
        return [
            (int(samples[picked[i]]), float(shares[i])) for i in np.argsort(-shares, stable=True)
        ]
