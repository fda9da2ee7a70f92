"""The picture in a DICOM file. Nothing else in it, such as the patient's name, is used."""

from __future__ import annotations

import io
import warnings
from typing import Any

import numpy as np

from geneval_core.data.limits import require_pixels
from geneval_core.errors import InputError

_REMEDY = "Export the photograph again, as JPEG or PNG"
_BASELINE_JPEG, _DEFLATED = "1.2.840.10008.1.2.4.50", b"1.2.840.10008.1.2.1.99"


def dicom_picture(content: bytes, place: str, limits: int) -> np.ndarray | bytes:
    """8-bit BGR pixels, or the JPEG that the file wraps, which can be decoded at a reduced size."""
    try:
        import pydicom
    except ImportError as error:
        problem = 'DICOM needs the extra that pip install ".[dicom]" adds'
        raise InputError(place, problem, "Install it") from error
    if _DEFLATED in content[:2048]:  # it would be unpacked whole, before its size is known
        raise InputError(place, "deflated DICOM is not read", _REMEDY)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about tags that do not keep to the standard
            return _picture(pydicom.dcmread(io.BytesIO(content)), place, limits)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # pydicom's decoders have errors of their own
        reason = " ".join(str(error).split())[:160]
        raise InputError(place, f"the DICOM cannot be decoded ({reason})", _REMEDY) from error


def _picture(dataset: Any, place: str, limits: int) -> np.ndarray | bytes:
    from pydicom import encaps, pixels

    if "PixelData" not in dataset:
        raise InputError(place, "the DICOM holds no picture", _REMEDY)
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise InputError(place, f"the DICOM holds {frames} frames, not one photograph", _REMEDY)
    require_pixels(dataset.Rows * dataset.Columns, place, limits)
    colours = dataset.PhotometricInterpretation
    if dataset.file_meta.TransferSyntaxUID == _BASELINE_JPEG and colours.startswith("YBR"):
        return next(encaps.generate_frames(dataset.PixelData, number_of_frames=1))
    picture, bits = pixels.pixel_array(dataset, index=0), dataset.BitsStored
    if colours == "PALETTE COLOR":
        picture = pixels.apply_color_lut(picture, dataset)[..., :3]
        bits = 8 * picture.itemsize
    elif dataset.get("PixelRepresentation") == 1:  # signed
        bits -= 1
    if picture.dtype != np.uint8 or bits != 8:
        picture = (picture * np.float32(255 / (2**bits - 1))).round().clip(0, 255).astype(np.uint8)
    if colours == "MONOCHROME1":
        picture = 255 - picture
    return np.dstack([picture] * 3) if picture.ndim == 2 else picture[..., ::-1].copy()
