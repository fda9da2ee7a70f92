"""Whether anyone could read a photograph. The limits are lenient: they mark only the hopeless."""

from __future__ import annotations

import numpy as np

_DARK, _BURNT, _BLURRED = 0.13, 0.2, 0.05
_WHITE, _FLOOR = 0.9, 0.02
_VESSEL_POINTS, _POINTS_INSIDE_RIM = 3, 76
# By code; 0 is a photograph that can be read.
REASONS = ("", "too dark", "too bright", "too blurred")


def grade(rays: np.ndarray) -> int:
    """A position in `REASONS`, from the noise term's rays × points × (R, G, B)."""
    green = rays[..., 1]
    if _quantile(np.maximum(np.maximum(rays[..., 0], green), rays[..., 2]), 0.75) < _DARK:
        return 1
    # Red saturates in many good photographs. Vessels show in green.
    if np.count_nonzero(green > _WHITE) > _BURNT * green.size:
        return 2
    logs, wide = np.log(green[:, :_POINTS_INSIDE_RIM] + _FLOOR), _VESSEL_POINTS
    contrast = np.abs(2 * logs[:, wide:-wide] - logs[:, : -2 * wide] - logs[:, 2 * wide :])
    return 3 if _quantile(contrast, 0.97) < _BLURRED else 0


def _quantile(values: np.ndarray, share: float) -> float:
    rank = int(share * values.size)
    return float(np.partition(values.ravel(), rank)[rank])
