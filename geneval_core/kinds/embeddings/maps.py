"""A feature map, read along rays like a photograph: dx = f(x) dr + Σ dW on its components."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from geneval_core.conformal.laws import Laws
from geneval_core.kinds.base import Description, Source
from geneval_core.kinds.embeddings.projection import Projection
from geneval_core.kinds.fundus.field import ray_angles
from geneval_core.kinds.tables.extractor import RowExtractor

SMALLEST_SIDE = 3
MOST_MAPS_TO_FIT = 200
_RAYS, _RIDGE, _VARIANCE_FLOOR = 36, 0.01, 1e-4


def radial_names(projection: Projection) -> tuple[str, ...]:
    names = projection.names
    pairs = zip(*np.triu_indices(len(names)), strict=True)
    return (
        *(f"level of {name}" for name in names),
        *(f"{term} in d({name})/dr" for term in ("1", "r", *names) for name in names),
        *(f"noise of {names[a]}" + (f" with {names[b]}" if a != b else "") for a, b in pairs),
        *(f"channel {number + 1}" for number in range(len(projection.centre))),
    )


def with_rays_apart(source: Source, projection: Projection | None) -> tuple[RowExtractor, Laws]:
    """Make the law along the rays a view of its own, which the many channels cannot drown."""
    rows, laws = source.extractor, source.laws
    assert isinstance(rows, RowExtractor)
    if projection is None:
        return rows, laws
    rows = replace(rows, apart=len(rows.encoding.numeric) - len(projection.centre))
    return rows, replace(laws, views=rows.views(laws.theta))


def described_maps(rows: Description, projection: Projection | None, what: str) -> Description:
    how = (
        "pooled"
        if projection is None
        else f"pooled, and read along rays on {projection.describe()}"
    )
    return replace(rows, notes=(f"{what}, {how}", rows.notes[-1]), choices={})


def radial_law(projection: Projection, feature_map: np.ndarray) -> np.ndarray:
    """Height × width × channels, to the numbers that `radial_names` names."""
    from scipy import ndimage

    components = np.nan_to_num(projection(feature_map))
    height, width, count = components.shape
    radii = np.linspace(0, 1, np.clip(min(height, width) // 2 + 2, 5, 32))
    angles = ray_angles(_RAYS)[:, None]
    grid = [
        (side - 1) / 2 * (1 + wave(angles) * radii)
        for side, wave in ((height, np.sin), (width, np.cos))
    ]
    rays = np.stack(
        [
            ndimage.map_coordinates(c, grid, order=1, mode="nearest")
            for c in components.transpose(2, 0, 1)
        ],
        -1,
    )
    level = components.mean((0, 1))
    steps = np.diff(rays, axis=1).reshape(-1, count)
    radius = np.tile(radii[:-1] - radii[:-1].mean(), _RAYS)
    terms = np.column_stack([np.ones(len(steps)), radius, rays[:, :-1].reshape(-1, count) - level])
    gram = terms.T @ terms / len(terms) + _RIDGE * np.eye(terms.shape[1])
    drift = np.linalg.solve(gram, terms.T @ steps / len(terms))
    errors = steps - terms @ drift
    powers, axes = np.linalg.eigh(errors.T @ errors / len(errors))
    noise = (axes * np.log(powers.clip(0) + _VARIANCE_FLOOR)) @ axes.T
    # A shift may lie outside a few components, and must not then pass for an absorbed one.
    pooled = feature_map.mean((0, 1)) / projection.spread
    return np.concatenate([level, drift.ravel(), noise[np.triu_indices(count)], pooled])
