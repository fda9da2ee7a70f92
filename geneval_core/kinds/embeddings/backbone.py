"""The model that a user names, and the embeddings that it gives to image files."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from geneval_core.compute.cache import Measurement
from geneval_core.data.domain import Skipped
from geneval_core.data.files import File
from geneval_core.data.pixels import decode
from geneval_core.errors import InputError
from geneval_core.kinds.embeddings.networks import Network, onnx_network, timm_network
from geneval_core.settings import is_backbone_file

_PICKLES = (".pt", ".pth", ".pkl", ".pickle", ".bin", ".ckpt", ".joblib", ".tar")
_BATCH = {"cpu": 8, "cuda": 128}


@dataclass(frozen=True)
class Backbone:
    name: str  # of a timm model, or the full path of an ONNX file
    digest: str  # of the file; empty for a timm model
    as_maps: bool

    @staticmethod
    def named(name: str, as_maps: bool) -> Backbone:
        if name.lower().endswith(_PICKLES):
            problem = "such a file is a pickle, which can run any code, so it is never loaded"
            raise InputError(name, problem, "Export the model to ONNX", "backbone")
        if not is_backbone_file(name):
            return Backbone(name.removeprefix("timm/"), "", as_maps)
        path = Path(name).expanduser().absolute()
        return Backbone(str(path), _digest(path), as_maps)

    @property
    def title(self) -> str:
        return f"Backbone: {Path(self.name).name}"

    @property
    def recipe(self) -> str:
        return f"backbone {self.digest or self.name} {self.as_maps}"

    @property
    def names(self) -> None:
        return None

    def measure(self, files: Sequence[File], device: str) -> Iterator[Measurement]:
        network = self._network(device)
        for first in range(0, len(files), _BATCH[device]):
            read = [_prepared(file, network) for file in files[first : first + _BATCH[device]]]
            images = [image for image in read if not isinstance(image, Skipped)]
            found = iter(network.run(np.stack(images)) if images else ())
            for image in read:
                yield image if isinstance(image, Skipped) else {"values": next(found)}

    def _network(self, device: str) -> Network:
        if not self.digest:
            return timm_network(self.name, self.as_maps, device)
        if _digest(Path(self.name)) != self.digest:
            problem = "it is not the model that the bound was fitted with"
            raise InputError(self.name, problem, "Name that one with --backbone", "backbone")
        return onnx_network(self.name, self.digest, self.as_maps, device)


def _digest(path: Path) -> str:
    if not path.is_file():
        remedy = "Give --backbone an ONNX file, or a timm name such as resnet18"
        raise InputError(str(path), "there is no such file", remedy, "backbone")
    status = path.stat()
    return _digest_of(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _digest_of(path: Path, *_version: int) -> str:
    with File(path.name, str(path)).open() as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def _prepared(file: File, network: Network) -> np.ndarray | Skipped:
    """The middle of the image, in the shape and size that the network takes."""
    try:
        side = round(max(network.height, network.width) / network.crop)
        image = decode(file.read(), file.place, side, file.limits).bgr
    except InputError as error:
        return Skipped(file.name, error.problem)
    height, width = image.shape[:2]
    scale = max(network.height / height, network.width / width) / min(network.crop, 1)
    rows, columns = (max(round(side / scale), 1) for side in (network.height, network.width))
    top, left = (height - rows) // 2, (width - columns) // 2
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    middle = image[top : top + rows, left : left + columns]
    return cv2.resize(middle, (network.width, network.height), interpolation=method)[:, :, ::-1]
