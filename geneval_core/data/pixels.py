"""An image file as 8-bit BGR pixels, decoded no larger than needed."""

from __future__ import annotations

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageFile

from geneval_core.data.dicom import dicom_picture
from geneval_core.data.files import File, is_dicom
from geneval_core.data.limits import require_pixels
from geneval_core.errors import InputError

_REDUCED = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}
_STANDARD_LUMINANCE_SUM = 3688  # of the JPEG standard's table, which is quality 50


@dataclass(frozen=True)
class Pixels:
    bgr: np.ndarray
    side: int  # the shorter side of the original
    quality: float  # the estimated JPEG quality; 100 for a lossless format


def decode(content: bytes, place: str, side: int, limits: int = 1) -> Pixels:
    """Decode so that the shorter side keeps at least `side` pixels, if it has as many."""
    remedy = "Export the photograph again, as JPEG or PNG"
    if is_dicom(content):
        picture = dicom_picture(content, place, limits)
        if isinstance(picture, np.ndarray):
            return Pixels(picture, min(picture.shape[:2]), 100.0)
        content = picture
    stream = io.BytesIO(content)
    header = _header(stream, content[:16])
    if header is None:
        raise InputError(place, "it is not a readable image", remedy)
    width, height = header.size
    require_pixels(width * height, place, limits)
    tables = getattr(header, "quantization", None)
    if tables and content.rfind(b"\xff\xd9") < stream.tell():  # where its pixels begin
        # A decoder would paint the missing part grey, and that would be judged as an eye.
        raise InputError(place, "the JPEG is cut short", remedy)
    flag = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
    if tables:
        flag = next((f for by, f in _REDUCED.items() if min(width, height) >= by * side), flag)
    try:
        bgr = cv2.imdecode(np.frombuffer(content, np.uint8), flag)
    except cv2.error:
        bgr = None
    if bgr is None:
        raise InputError(place, "the image is damaged", remedy)
    quality = _quality(sum(next(iter(tables.values())))) if tables else 100.0
    return Pixels(_eight_bits(bgr), min(width, height), quality)


def thumbnail(file: File, side: int = 160) -> bytes:
    image = decode(file.read(), file.place, side, file.limits).bgr
    size = side, max(1, round(side * image.shape[0] / image.shape[1]))
    return cv2.imencode(".jpg", cv2.resize(image, size, interpolation=cv2.INTER_AREA))[1].tobytes()


def _header(stream: io.BytesIO, first: bytes) -> ImageFile.ImageFile | None:
    """Size and tables alone. `Image.open` would apply Pillow's own limit on size, not ours."""
    Image.init()
    for name in ("JPEG", "PNG", "TIFF", "BMP", "WEBP"):
        factory, accept = Image.OPEN[name]
        if accept is not None and accept(first) is True:
            try:
                return factory(stream, "")
            except Exception:  # a damaged header can fail in any way
                return None
    return None


def _eight_bits(image: np.ndarray) -> np.ndarray:
    if image.dtype == np.uint8:
        return image
    # Cameras put 10, 12 or 14 bits in a 16-bit file.
    image = np.nan_to_num(image, posinf=0, neginf=0) if image.dtype.kind == "f" else image
    peak = float(image.max())
    full = next((top for top in (1, 255, 1023, 4095, 16383) if peak <= top), max(peak, 65535))
    return cv2.convertScaleAbs(image, alpha=255 / full)


def _quality(table_sum: int) -> float:
    percent = 100 * table_sum / _STANDARD_LUMINANCE_SUM
    return (200 - percent) / 2 if percent <= 100 else 5000 / percent
