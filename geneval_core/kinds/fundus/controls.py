"""Known changes to plant in a source's images, to learn what its bound would catch."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from geneval_core.conformal.laws import Laws
from geneval_core.data.domain import Photographs
from geneval_core.kinds.base import Control
from geneval_core.kinds.fundus.field import resized

_PLANTED_IN = 12  # images; each costs a measurement, or an embedding
_NOISE_SIDE = 192  # coarser than any law reads, so that resizing does not average the noise away


@dataclass(frozen=True)
class Perturbation:
    change: str
    size: float

    side = 512  # it is planted at this size at most, as no law reads an image finer

    def __call__(self, bgr: np.ndarray) -> np.ndarray:
        changed = _CHANGES[self.change][0](bgr.astype(np.float32), self.size)
        return changed.round().clip(0, 255).astype(np.uint8)


def image_controls(
    photographs: Photographs,
    files: np.ndarray,
    extract: Callable[[Photographs, Perturbation], Laws],
) -> tuple[Control, ...]:
    """`files` has each sample's file. A model may ignore colour or sharpness, and not be blind."""

    def control(change: str, sizes: tuple[float, ...], size_format: str) -> Control:
        def plant(size: float, chosen: np.ndarray) -> Laws:
            some = tuple(photographs.files[index] for index in files[chosen])
            content = replace(photographs, files=some, groups=photographs.groups[files[chosen]])
            return extract(replace(content, skipped=()), Perturbation(change, size))

        return Control(change, sizes, plant, size_format, change == "noise", _PLANTED_IN)

    return tuple(control(name, sizes, unit) for name, (_, sizes, unit) in _CHANGES.items())


def _blurred(image: np.ndarray, size: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), size * min(image.shape[:2]))


def _tinted(image: np.ndarray, size: float) -> np.ndarray:
    return image * np.array([1 + size, 1, 1 - size], np.float32)


def _noisier(image: np.ndarray, size: float) -> np.ndarray:
    """In proportion to the light, so that the dark corners around a field of view stay dark."""
    random = np.random.default_rng(zlib.crc32(image[::8, ::8].tobytes()))
    height, width = image.shape[:2]
    shrink = min(1, _NOISE_SIDE / min(height, width))
    noise = random.standard_normal((round(height * shrink), round(width * shrink), 3), np.float32)
    return image * (1 + size * resized(noise, width, height))


_CHANGES = {
    "blur": (_blurred, (0.0025, 0.01, 0.04), "{:.2%} of the side"),
    "colour balance": (_tinted, (0.05, 0.2, 0.6), "{:.0%}"),
    "noise": (_noisier, (0.03, 0.12, 0.5), "{:.0%} of the light"),
}
