"""Fixed-step integration of many samples at once."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

Slopes = Callable[[float, np.ndarray], np.ndarray]


def integrate(
    slopes: Slopes, start: np.ndarray, times: np.ndarray, substeps: int = 1, limit: float = np.inf
) -> np.ndarray:
    """The states at `times`, by classical Runge–Kutta, as rows × the shape of `start`.

    A value that passes `limit` becomes NaN from there on, so an unstable law stops.
    """
    path = np.empty((len(times), *start.shape))
    path[0] = state = start
    with np.errstate(all="ignore"):
        for row in range(1, len(times)):
            h = (times[row] - times[row - 1]) / substeps
            for substep in range(substeps):
                t = times[row - 1] + substep * h
                k1 = slopes(t, state)
                k2 = slopes(t + h / 2, state + h / 2 * k1)
                k3 = slopes(t + h / 2, state + h / 2 * k2)
                k4 = slopes(t + h, state + h * k3)
                state = state + h / 6 * (k1 + 2 * (k2 + k3) + k4)
            path[row] = state = np.where(np.abs(state) <= limit, state, np.nan)
    return path
