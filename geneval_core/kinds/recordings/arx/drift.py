"""The tolerance of an ARX model whose source was split into blocks of time.

Those blocks lie side by side, so they do not show how far a healthy set point drifts later on.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from geneval_core.kinds.recordings.arx.law import ERROR_VARIANCE, MEAN_ERROR

_LEAST_SCALE = 0.1


@dataclass(frozen=True)
class SetPointDrift:
    """Each view's usual value and deviation in the reference, for each sensor."""

    centre: dict[str, np.ndarray]
    scale: dict[str, np.ndarray]
    # A quarter of a sensor's own noise, and 35% of its variance. Chosen on SKAB's valve1 files.
    mean_tolerance: float = 0.25
    variance_tolerance: float = 0.3

    @staticmethod
    def of(views: dict[str, np.ndarray], is_reference: np.ndarray) -> SetPointDrift | None:
        own = {
            name: views[name][is_reference]
            for name in (MEAN_ERROR, ERROR_VARIANCE)
            if name in views
        }
        if not own or not is_reference.any():
            return None
        return SetPointDrift(
            {name: rows.mean(0) for name, rows in own.items()},
            {name: np.maximum(rows.std(0), _LEAST_SCALE) for name, rows in own.items()},
        )

    def distances(self, views: dict[str, np.ndarray], is_target: bool) -> dict[str, np.ndarray]:
        """By the worst sensor: in a sum, slight drift of all would outweigh a fault of one.

        Only a target gets the tolerance, so the bound can only cover more than it was set to.
        """
        found = {}
        tolerances = {MEAN_ERROR: self.mean_tolerance, ERROR_VARIANCE: self.variance_tolerance}
        for name, centre in self.centre.items():
            excess = np.abs(views[name] - centre) - tolerances[name] * is_target
            found[name] = np.nan_to_num((excess / self.scale[name]).max(1), nan=np.inf).clip(
                0, 1e12
            )
        return found
