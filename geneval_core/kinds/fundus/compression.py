"""JPEG compression of pixels that may have been a JPEG before."""

from __future__ import annotations

from itertools import product

import cv2
import numpy as np

_BLOCK = 8  # pixels; colour, at half the resolution, has blocks of twice that
_LARGEST_STEP = 4  # grey levels; a larger one is an edge of the picture, not of a block


def jpeg(image: np.ndarray, quality: float) -> np.ndarray:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, round(quality)])[1]


def compressed_on_its_grid(image: np.ndarray, quality: float) -> np.ndarray:
    """A cropped or padded JPEG that was saved as PNG must not suffer its loss a second time.

    On the grid of its earlier blocks, the same quality changes next to nothing.
    """
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.int16)
    tops, lefts = ((gap, gap + _BLOCK) for gap in map(_gap_to_grid, (grey, grey.T)))
    tried = (_compressed(image, top, left, quality) for top, left in product(tops, lefts))
    return min(tried, key=lambda found: cv2.norm(found, image, cv2.NORM_L1))


def _gap_to_grid(grey: np.ndarray) -> int:
    """The rows to add on top, so that the largest steps between rows fall between blocks."""
    steps = np.abs(np.diff(grey, axis=0)).clip(max=_LARGEST_STEP).sum(1)
    by_phase = steps[: len(steps) // _BLOCK * _BLOCK].reshape(-1, _BLOCK).sum(0)
    return _BLOCK - 1 - int(by_phase.argmax())


def _compressed(image: np.ndarray, top: int, left: int, quality: float) -> np.ndarray:
    padded = cv2.copyMakeBorder(image, top, 0, left, 0, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.imdecode(jpeg(padded, quality), cv2.IMREAD_COLOR))[top:, left:]
