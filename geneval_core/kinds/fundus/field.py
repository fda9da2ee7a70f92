"""The circular field of view of a fundus photograph, and rays across it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

_SEARCH_SIDE = 256
_SMALLEST_SHARE = 0.08  # of the frame


@dataclass(frozen=True)
class FieldOfView:
    """A box around the field of view, in pixels. A camera may cut the circle's top and bottom."""

    left: int
    top: int
    width: int
    height: int

    def box(self, image: np.ndarray) -> np.ndarray:
        return image[self.top : self.top + self.height, self.left : self.left + self.width]


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks = image.shape[0] * image.shape[1] >= width * height
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=method)


def find_field(bgr: np.ndarray) -> FieldOfView | None:
    """The largest blob that differs from the corners; failing that, any blob above black."""
    if min(bgr.shape[:2]) < 8:
        return None
    skip = max(1, min(bgr.shape[:2]) // _SEARCH_SIDE)
    if skip > 1:
        bgr = bgr[::skip].take(np.arange(0, bgr.shape[1], skip), axis=1)
    small = cv2.blur(bgr, (3, 3))
    corners = small[[0, 0, -1, -1], [0, -1, 0, -1]]
    ground = np.median(corners, axis=0)
    if np.sum(np.abs(corners - ground).max(1) < 24) < 3:
        return None
    blue, green, red = cv2.split(cv2.absdiff(small, np.array([*ground, 0], float)))
    contrast = cv2.max(cv2.max(blue, green), red)
    bright = float(np.quantile(contrast[::4, ::4], 0.9))
    for level in (max(4.0, 0.12 * bright), 2.0):
        mask = cv2.threshold(contrast, level, 1, cv2.THRESH_BINARY)[1]
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not outlines:
            continue
        blob = max(outlines, key=cv2.contourArea)
        left, top, width, height = cv2.boundingRect(blob)
        area = cv2.contourArea(cv2.convexHull(blob))
        # A disc fills 79% of its box, and nearly all when its four sides are cut; a scene fills it.
        is_round = 0.6 < area / ((width - 1) * (height - 1) + 1) < 0.9995
        if is_round and area > _SMALLEST_SHARE * mask.size and 0.5 < width / height < 2:
            return FieldOfView(left * skip, top * skip, width * skip, height * skip)
    return None


def sample_rays(
    square: np.ndarray, rays: int, points: int, inner: float, outer: float
) -> np.ndarray:
    """Rays × points × (R, G, B), from `inner` to `outer` times the radius, in 0…1."""
    columns, rows = _ray_grid(len(square), rays, points, inner, outer)
    # Floats, because interpolating bytes would round the faint differences away.
    sampled = cv2.remap(square.astype(np.float32), columns, rows, cv2.INTER_LINEAR)
    return sampled[:, :, ::-1] / np.float32(255)


def sample_lab_rays(lab: np.ndarray, rays: int, points: int, outer: float) -> np.ndarray:
    """As `sample_rays` of the square in BGR, but only the pixels under the rays are converted."""
    pixels, columns, rows = _mosaic(len(lab), rays, points, outer)
    mosaic = cv2.cvtColor(lab.reshape(-1, 3).take(pixels, axis=0), cv2.COLOR_LAB2RGB)
    return cv2.remap(mosaic.astype(np.float32), columns, rows, cv2.INTER_LINEAR) / np.float32(255)


def ray_angles(rays: int) -> np.ndarray:
    """From the right, clockwise on the screen."""
    return np.arange(rays) * 2 * np.pi / rays


@cache
def _mosaic(side: int, rays: int, points: int, outer: float) -> tuple[np.ndarray, ...]:
    """The 2 × 2 pixels around each point of each ray, side by side, and the points among them."""
    (across, left), (down, top) = map(np.modf, _ray_grid(side, rays, points, 0.0, outer))
    corner = (top * side + left).astype(np.intp)
    pixels = corner[:, None, :, None] + np.array([[0, 1], [side, side + 1]])[:, None]
    columns, rows = across + 2 * np.arange(points), down + 2 * np.arange(rays)[:, None]
    return pixels.reshape(2 * rays, -1), columns.astype(np.float32), rows.astype(np.float32)


@cache
def _ray_grid(
    side: int, rays: int, points: int, inner: float, outer: float
) -> tuple[np.ndarray, np.ndarray]:
    centre = (side - 1) / 2
    radii, angles = np.linspace(inner, outer, points) * side / 2, ray_angles(rays)[:, None]
    columns, rows = centre + np.cos(angles) * radii, centre + np.sin(angles) * radii
    return columns.astype(np.float32), rows.astype(np.float32)
