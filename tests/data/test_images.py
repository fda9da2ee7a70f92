import io
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from geneval_core import InputError
from geneval_core.data.loading import load_domains
from geneval_core.data.pixels import decode
from geneval_core.settings import Settings

RGB = np.dstack(np.broadcast_arrays(np.arange(48)[:, None] * 5, np.arange(64) * 2, 30)).astype("u1")


def saved(image, kind, **options):
    image.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def dicom(pixels, colours="RGB", bits=8, jpeg=None):
    pydicom = pytest.importorskip("pydicom")
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.OphthalmicPhotography8BitImageStorage
    dataset.set_pixel_data(pixels, colours, bits)
    if jpeg:
        dataset.file_meta.TransferSyntaxUID = pydicom.uid.JPEGBaseline8Bit
        dataset.PixelData = pydicom.encaps.encapsulate([jpeg])
    dataset.save_as(stream := io.BytesIO(), enforce_file_format=True)
    return stream.getvalue()


def turned():
    exif = Image.Exif()
    exif[274] = 6
    return saved(Image.fromarray(np.rot90(RGB)), "JPEG", exif=exif, quality=98)


JPEG = saved(Image.fromarray(RGB), "JPEG", quality=98)
FORMS = {
    "TIFF": lambda: saved(Image.fromarray(RGB), "TIFF", compression="tiff_lzw"),
    "BMP": lambda: saved(Image.fromarray(RGB), "BMP"),
    "12 bits in 16": lambda: cv2.imencode(".png", RGB[..., ::-1] * np.uint16(16))[1].tobytes(),
    "EXIF rotation": turned,
    "a video after the JPEG": lambda: JPEG + b"ftyp\xff\xda",
    "DICOM": lambda: dicom(RGB),
    "DICOM of 12 bits": lambda: dicom(RGB * np.uint16(16), bits=12),
    "DICOM around a JPEG": lambda: dicom(RGB, "YBR_FULL", jpeg=JPEG),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pixels(form):
    np.testing.assert_allclose(decode(FORMS[form](), "a", 512).bgr[..., ::-1], RGB * 1.0, atol=5)


def test_a_dicom_whose_white_is_zero_is_inverted():
    found = decode(dicom(255 - RGB[..., 0], "MONOCHROME1"), "a", 512).bgr
    np.testing.assert_array_equal(found, np.dstack([RGB[..., 0]] * 3))


def test_dicom_files_are_found_without_an_ending(tmp_path):
    for name in ("IM0001", "1.2.840.5", "größe.DCM", "DICOMDIR"):
        (tmp_path / name).write_bytes(dicom(RGB))
    (tmp_path / "notes").write_text("none")
    (domain,) = load_domains(tmp_path, "data", Settings())
    assert {file.name for file in domain.images} == {"IM0001", "1.2.840.5", "größe.DCM"}
    assert [item.name for item in domain.skipped] == ["notes"]


def test_a_dicom_that_cannot_be_used_says_why(monkeypatch):
    with pytest.raises(InputError, match="2 frames"):
        decode(dicom(np.stack([RGB, RGB])), "a", 512)
    with pytest.raises(InputError, match="cannot be decoded"):
        decode((content := dicom(RGB))[:-99], "a", 512)
    monkeypatch.setitem(sys.modules, "pydicom", None)
    with pytest.raises(InputError, match=r"\[dicom\]"):
        decode(content, "a", 512)
