"""How far a union of sources is from a target. Once the domains are measured, any union is instant.

The distance has the three parts of a bound on a model's error in a new domain: how unlike the two
distributions are (the MMD), how far each source must be extrapolated, and how little data there is.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geneval_core.progress import Progress, silent
from geneval_core.studies.many.geometry import median_square, squared_distances, thinned

_MOST_SAMPLES, _SAMPLES_FOR_WIDTH = 1000, 100


@dataclass(frozen=True)
class Distances:
    kernel: np.ndarray  # domains × domains: the mean of the kernel between their samples
    gap: np.ndarray  # sources × targets: from a target's sample to the nearest of the source's
    sizes: np.ndarray

    @staticmethod
    def of(
        positions: Sequence[np.ndarray], sizes: Sequence[int], progress: Progress = silent
    ) -> Distances:
        parts = [thinned(part, _MOST_SAMPLES) for part in positions]
        width = median_square(np.concatenate([thinned(p, _SAMPLES_FOR_WIDTH) for p in parts]))
        kernel, gap = np.zeros((2, len(parts), len(parts)))
        for a, rows in enumerate(parts):
            progress("Measuring distances", a, len(parts))
            for b in range(a + 1):
                squares = squared_distances(rows, parts[b]) / width
                # Gaussians of the median width, a half and a quarter: one width misses detail.
                wide = np.exp(-squares.clip(max=40))
                middle = np.square(np.square(wide))
                means = wide.mean(), middle.mean(), np.square(np.square(middle)).mean()
                kernel[a, b] = kernel[b, a] = np.mean(means)
                gap[a, b], gap[b, a] = (_mean_gap(squares.min(axis)) for axis in (0, 1))
        return Distances(kernel, gap, np.array(sizes))

    def between(self, sources: Sequence[int], target: int) -> float:
        chosen = list(sources)
        total = self.sizes[chosen].sum()
        mix = np.zeros(len(self.sizes))
        mix[chosen] = self.sizes[chosen] / total
        # Each source pays its own gap, so a stray one cannot hide in a union.
        gap = mix @ self.gap[:, target]
        mix[target] -= 1
        return float(np.sqrt(max(mix @ self.kernel @ mix, 0)) + gap + total**-0.5)


def _mean_gap(squares: np.ndarray) -> float:
    """A few wild samples are far from every source, and must not decide between them."""
    gaps = np.sqrt(squares)
    return float(np.minimum(gaps, np.quantile(gaps, 0.95)).mean())
