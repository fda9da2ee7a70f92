"""Small round spots, such as haemorrhages and exudates: the jumps of the radial law."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from geneval_core.kinds.fundus.field import resized

NAMES = tuple(
    f"{grade} {shade} spots"
    for shade in ("dark", "bright")
    for grade in ("faint", "clear", "strong")
)
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) / 255 + 0.02)
_FLOOR = 1e-5


@dataclass(frozen=True)
class SpotDetector:
    """A Hessian blob detector on log green.

    A vessel curves one way only, and a spot both ways, so the weaker curvature tells them apart.
    """

    side: int = 384  # the field is resized to this
    smoothing: float = 1.2  # the Gaussian's deviation, in those pixels
    radius: float = 0.85  # the share of the field's that is searched, which keeps off its rim
    shares: tuple[float, ...] = (0.03, 0.01, 0.002)  # of its pixels: faint, clear and strong

    def __call__(self, box: np.ndarray) -> np.ndarray:
        """Upper quantiles of the response over the usual curvature, in logarithms, as `NAMES`."""
        green = resized(cv2.extractChannel(box, 1), self.side, self.side)
        taps = 2 * round(2.5 * self.smoothing) + 1
        smooth = cv2.GaussianBlur(cv2.LUT(green, _LOGARITHMS), (taps, taps), self.smoothing)
        inside, orders = _disc(self.side, self.radius), ((2, 0), (0, 2), (1, 1))
        xx, yy, xy = (cv2.Sobel(smooth, -1, *order).take(inside) for order in orders)
        mean, half_gap = (xx + yy) / 2, np.sqrt((xx - yy) ** 2 / 4 + xy**2)
        usual = np.sort(np.abs(mean[::5]) + half_gap[::5])[len(mean) // 10]  # the median
        ranks = [-1 - int(share * len(mean)) for share in self.shares]
        strongest = [np.sort(weaker)[ranks] for weaker in (mean - half_gap, -mean - half_gap)]
        return np.log((np.concatenate(strongest).clip(0) + _FLOOR) / (usual + _FLOOR))


@cache
def _disc(side: int, radius: float) -> np.ndarray:
    """The flat indices of every other pixel, each way: smoothing has made neighbours alike."""
    down, across = np.mgrid[:side:2, :side:2]
    distance = np.hypot(down - (side - 1) / 2, across - (side - 1) / 2)
    return (down * side + across)[distance < radius * side / 2]
