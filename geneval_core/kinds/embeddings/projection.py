"""The leading principal components of a model's channels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

COMPONENTS = 6
_MOST_VECTORS = 20_000


@dataclass(frozen=True)
class Projection:
    centre: np.ndarray
    axes: np.ndarray  # channels × components, scaled so that each component has deviation 1
    explained: float
    spread: float  # of a typical channel
    # Of the radial law that a feature map's components are given.
    rays: int = 36
    ridge: float = 0.01
    variance_floor: float = 1e-4

    @staticmethod
    def of(vectors: np.ndarray) -> Projection:
        from sklearn.utils.extmath import randomized_svd

        vectors = np.nan_to_num(vectors[:: 1 + len(vectors) // _MOST_VECTORS].astype(float))
        centre = vectors.mean(0)
        vectors = (vectors - centre) / np.sqrt(len(vectors))
        _, sizes, axes = randomized_svd(vectors, min(COMPONENTS, *vectors.shape), random_state=0)
        kept = max(int(np.sum(sizes > 1e-3 * sizes[0])), 1)
        explained = float((sizes[:kept] ** 2).sum() / ((vectors**2).sum() + 1e-300))
        spread = float(np.sqrt((vectors**2).sum() / len(centre))) + 1e-12
        return Projection(centre, axes[:kept].T / (sizes[:kept] + 1e-12), explained, spread)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"pc{number + 1}" for number in range(self.axes.shape[1]))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """The channels are the last axis."""
        return (vectors - self.centre) @ self.axes

    def describe(self) -> str:
        return (
            f"the {len(self.names)} leading principal components of {len(self.centre)} channels, "
            f"which hold {self.explained:.0%} of their variance"
        )
