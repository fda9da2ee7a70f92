"""Holes at the switch of a held column, such as a set point, where the other columns bend.

A line across the bend, or a switch put one row off, would look like a fault. So each smooth column
gets two parabolas that meet at the switch.
"""

from __future__ import annotations

import numpy as np

_REACH = 5  # rows on each side of a switch
_NEAR = 2  # a hole so near would be interpolated across it
_AT_ONCE = 2**16  # switches × columns


def switch_rows(
    smooth: np.ndarray, stretch: np.ndarray, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """The first row with the new value, between two known ones: where the others bend, or midway.

    `smooth` has NaN in its holes, and `stretch` a code for each run of rows without a gap.
    """
    rows = before[:, None] + 1 + np.arange((after - before).max())
    possible = rows <= after[:, None]
    middle = np.broadcast_to(((before + after + 1) // 2)[:, None], rows.shape)
    misfit = np.full(rows.shape, np.inf)
    misfit[possible] = 1e-9 * np.abs(rows - middle)[possible]
    if smooth.shape[1]:
        errors = _fitted(smooth, stretch, middle[possible], rows[possible])[1]
        misfit[possible] += (errors / _roughness(smooth)).sum(1)
    return rows[np.arange(len(rows)), misfit.argmin(1)]


def values_at_switches(
    smooth: np.ndarray, stretch: np.ndarray, switches: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, columns and values of the holes in `smooth` that lie near one of the switches."""
    around = (switches[:, None] + np.arange(1 - _NEAR, _NEAR)).clip(0, len(smooth) - 1)
    holes = np.isnan(smooth[around]) & (stretch[around] == stretch[switches, None])[:, :, None]
    wanted = holes.any((1, 2))
    switches, around, holes = switches[wanted], around[wanted], holes[wanted]
    curves = _fitted(smooth, stretch, switches, switches)[0]
    near = curves[:, _REACH + 1 - _NEAR : _REACH + _NEAR]
    switch, offset, column = np.nonzero(holes & ~np.isnan(near))
    return around[switch, offset], column, near[switch, offset, column]


def _fitted(
    smooth: np.ndarray, stretch: np.ndarray, centres: np.ndarray, bends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The curves around each centre (centres × rows × columns), and their squared errors."""
    size = max(_AT_ONCE // smooth.shape[1], 1)
    parts = [
        _fit(smooth, stretch, centres[first : first + size], bends[first : first + size])
        for first in range(0, max(len(centres), 1), size)
    ]
    return np.concatenate([p[0] for p in parts]), np.concatenate([p[1] for p in parts])


def _fit(
    smooth: np.ndarray, stretch: np.ndarray, centres: np.ndarray, bends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    wanted = centres[:, None] + np.arange(-_REACH, _REACH + 1)
    rows = wanted.clip(0, len(smooth) - 1)
    own = (rows == wanted) & (stretch[rows] == stretch[centres, None])
    known = own[:, :, None] & ~np.isnan(smooth[rows])
    since = (wanted - bends[:, None]) / _REACH
    early, late = since.clip(max=0), since.clip(min=0)
    basis = np.stack([np.ones_like(since), early, early**2, late, late**2], 2)
    values = np.where(known, smooth[rows], 0)
    level = values.sum(1, keepdims=True) / known.sum(1, keepdims=True).clip(1)
    values = (values - level) * known
    gram = np.einsum("nrc,nri,nrj->ncij", known, basis, basis) + 1e-9 * np.eye(basis.shape[2])
    weights = np.linalg.solve(gram, np.einsum("nrc,nri->nci", values, basis)[..., None])[..., 0]
    curves = np.einsum("nri,nci->nrc", basis, weights)
    errors = ((values - curves) ** 2 * known).sum(1)
    # With fewer rows on a side, a parabola says nothing about the bend.
    enough = np.minimum(*((known * (side != 0)[:, :, None]).sum(1) for side in (early, late))) >= 3
    return np.where(enough[:, None], curves + level, np.nan), errors


def _roughness(smooth: np.ndarray) -> np.ndarray:
    """Each column's usual squared error about a parabola, so that units do not count."""
    jerks = np.nan_to_num(np.diff(smooth[:100_000], 3, axis=0)) ** 2
    if len(jerks) == 0:
        return np.ones(smooth.shape[1])
    return np.quantile(jerks, 0.6, axis=0) + 1e-4 * jerks.mean(0) + 1e-300
