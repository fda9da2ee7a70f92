"""Design-based estimates from a stratified sample. They assume nothing about model or shift.

Weights are Horvitz and Thompson's. Variances are by linearisation, from the successive differences
between neighbouring strata. A share gets a beta interval at its effective sample size, in the
manner of Korn and Graubard.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

LEVEL = 0.9
_TAILS = np.array([1 - LEVEL, 1 + LEVEL]) / 2
# A variance from few errors runs small, so that of a simple random draw counts as this many.
_PRIOR_ERRORS = 2.0
Interval = tuple[float, float]


@dataclass(frozen=True)
class Share:
    """A number from 0 to 1, with the sizes of the simple random draws that would be as precise."""

    value: float
    size: float  # about this target
    site_size: float | None  # about new patients like its own
    is_exact: bool = True  # see `share_interval`

    @property
    def interval(self) -> Interval:
        return share_interval(self.value, self.size, self.is_exact)

    @property
    def site_interval(self) -> Interval | None:
        return share_interval(self.value, self.site_size) if self.site_size else None


def share_interval(value: float, size: float, is_exact: bool = True) -> Interval:
    """Clopper and Pearson's, or else one that moves towards Jeffreys' as the value nears a half."""
    if np.isinf(size):
        return value, value
    lean = np.array([-1, 1]) * (0.5 if is_exact else 0.2 + 0.3 * abs(2 * value - 1))
    shapes = value * size + 0.5 + lean, (1 - value) * size + 0.5 - lean
    low, high = special.betaincinv(*np.maximum(shapes, 1e-9), _TAILS)
    return min(float(low), value), max(float(high), value)


@dataclass(frozen=True)
class Survey:
    """The labelled samples, in the order of their strata."""

    weights: np.ndarray  # how many samples each stands for
    blocks: np.ndarray
    groups: np.ndarray
    population: int  # more than the weights' sum if only a random part of it was stratified

    def ratio(self, hits: np.ndarray, among: np.ndarray) -> Share | None:
        """The share of `among` that is `hits`."""
        if not (total := self.weights @ among):
            return None
        value = float(np.clip(self.weights @ (hits * among) / total, 0, 1))
        return self.share(value, among * (hits - value) / total, self.size_of(among))

    def size_of(self, among: np.ndarray) -> float:
        """Kish's effective sample size."""
        return float((self.weights @ among) ** 2 / (self.weights**2 @ among))

    def share(self, value: float, influence: np.ndarray, size: float, hidden: float = 0) -> Share:
        """`influence` is the estimate's derivative by each weight, and `size` Kish's.

        `hidden` is variance that the influence cannot show.
        """
        weights, spread = self.weights, value * (1 - value)
        unseen = 1 - len(weights) / self.population
        stratified, unstratified = self._variances(influence)
        errors = size * min(value, 1 - value)
        trust = errors / (errors + _PRIOR_ERRORS)
        # A small gain from the strata may be chance, and counts for less.
        ratio = stratified / unstratified if unstratified else 1.0
        ratio = min(ratio * (1 + 1.5 * ratio**2 / np.sqrt(size)), 1)
        found = (ratio * unstratified + hidden * unseen) / spread if spread else 0.0
        own = trust * found + (1 - trust) * unseen / size
        site, widening = self._between_groups(influence)
        whole = len(weights) / self.population / size
        beyond = max(site / spread, whole) if spread else whole
        return Share(value, 1 / own if own else np.inf, widening and 1 / (own + beyond) / widening)

    def mean(
        self, losses: np.ndarray, beyond: float = 1
    ) -> tuple[float, Interval, Interval | None]:
        """A gamma interval, as Fay and Feuer's: the upper end allows for one more large loss.

        That loss is `beyond` times the largest that was seen.
        """
        total = self.weights.sum()
        value = float(self.weights @ losses / total)
        influence, unseen = (losses - value) / total, 1 - len(losses) / self.population
        largest = beyond * float(np.max(self.weights * losses) / total)

        def interval(variance: float, more: float) -> Interval:
            if not variance > 0:
                return value, value + more
            means, variances = np.array([value, value + more]), np.array([0, more**2]) + variance
            ends = special.gammaincinv(means**2 / variances, _TAILS) * variances / means
            return float(ends[0]), float(ends[1])

        own, (site, widening) = self._variances(influence)[0], self._between_groups(influence)
        wider = interval((own + site) * widening, largest) if widening else None
        return value, interval(own, largest * unseen), wider

    def _variances(self, influence: np.ndarray) -> tuple[float, float]:
        """With the strata, and as if there were none."""
        weights = self.weights
        adjacent = self.blocks[1:] == self.blocks[:-1]
        halves = np.pad(adjacent * np.diff(influence) ** 2 / 2, 1)
        counts = np.pad(adjacent, 1).astype(int)
        counts = counts[1:] + counts[:-1]
        local = np.where(counts, (halves[1:] + halves[:-1]) / counts.clip(1), influence**2)
        first_phase = (weights @ influence**2) * (1 - weights.sum() / self.population)
        factors = weights * (weights - 1).clip(0)
        first_phase = max(first_phase, 0)
        return float(factors @ local + first_phase), float(factors @ influence**2 + first_phase)

    def _between_groups(self, influence: np.ndarray) -> tuple[float, float | None]:
        """The cluster-robust variance of the whole target about its site, and (t / z)² for it."""
        weighted = self.weights * influence
        totals = np.bincount(np.unique(self.groups, return_inverse=True)[1], weighted)
        if (count := len(totals)) < 2:
            return 0.0, None
        pairs = max(totals @ totals - weighted @ weighted, 0)
        singles = weighted @ influence * self.weights.sum() / self.population
        widening = (special.stdtrit(count - 1, _TAILS[1]) / special.ndtri(_TAILS[1])) ** 2
        return float((singles + pairs) * count / (count - 1)), float(widening)
