"""Shrinking and JPEG compression, as another program may have done them."""

from __future__ import annotations

import zlib
from itertools import product

import cv2
import numpy as np
from PIL import Image

_BLOCK = 8  # pixels; colour, at half the resolution, has blocks of twice that
_LARGEST_STEP = 4  # grey levels; a larger one is an edge of the picture, not of a block


def shrunk(image: np.ndarray, side: float, any_filter: bool = False) -> np.ndarray:
    """To that shorter side. With `any_filter`, the pixels pick one of the usual filters.

    Filters differ in sharpness by enough to tell two sets of images apart. Among all of them, the
    one that made a target is nothing new.
    """
    scale = side / min(image.shape[:2])
    if scale >= 1:
        return image
    size = round(image.shape[1] * scale), round(image.shape[0] * scale)
    choice = zlib.crc32(image[::8, ::8].tobytes()) % 4 if any_filter else 0
    if choice < 2:
        return cv2.resize(image, size, interpolation=(cv2.INTER_AREA, cv2.INTER_LINEAR)[choice])
    method = Image.Resampling.LANCZOS if choice == 2 else Image.Resampling.BILINEAR
    return np.asarray(Image.fromarray(image).resize(size, method))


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
