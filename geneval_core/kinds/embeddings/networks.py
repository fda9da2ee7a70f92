"""What every runtime of a backbone gives, and the steps that they share."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import cv2
import numpy as np

from geneval_core.errors import InputError, Option, phrase


@dataclass(frozen=True)
class Network:
    side: int  # an image is decoded to at least so many pixels
    prepare: Callable[[np.ndarray], np.ndarray]  # from height × width × RGB bytes to one input
    # From a stack of inputs to images × channels, or images × height × width × channels.
    run: Callable[[np.ndarray], np.ndarray]
    device: str  # where it runs, which for ONNX may not be where it was asked to


def framed(rgb: np.ndarray, height: int, width: int, crop: float, mode: str) -> np.ndarray:
    """The image at the network's size, by one of timm's crop modes, of which it keeps `crop`.

    "center" keeps the aspect and cuts the longer side, "border" pads the shorter side with black,
    and "squash" changes the aspect.
    """
    if mode == "border":
        down, across = np.ceil(
            max(rgb.shape[0] / height, rgb.shape[1] / width) * np.r_[height, width]
        )
        gaps = int(down) - rgb.shape[0], int(across) - rgb.shape[1]
        rgb = np.pad(rgb, [*((gap // 2, gap - gap // 2) for gap in gaps), (0, 0)])
    scales = np.array([height, width]) / rgb.shape[:2]
    scales = (scales if mode == "squash" else np.full(2, scales.max())) / min(crop, 1)
    rows, columns = (max(round(side), 1) for side in np.array([height, width]) / scales)
    top, left = (rgb.shape[0] - rows) // 2, (rgb.shape[1] - columns) // 2
    method = cv2.INTER_AREA if scales.max() < 1 else cv2.INTER_CUBIC
    middle = np.ascontiguousarray(rgb[top : top + rows, left : left + columns])
    return cv2.resize(middle, (width, height), interpolation=method)


def normalised(images: np.ndarray, channels: int, mean: Any, deviation: Any) -> np.ndarray:
    values = images / np.float32(255)
    if channels == 1:
        values = (values @ np.array([0.299, 0.587, 0.114], np.float32))[..., None]
        mean, deviation = np.mean(mean), np.mean(deviation)
    return (values - np.float32(mean)) / np.float32(deviation)


def shaped(found: np.ndarray, as_maps: bool, name: str) -> np.ndarray:
    """`found` is images × channels, × tokens × channels, or × channels × height × width."""
    if not as_maps:
        return found.mean({3: (1,), 4: (2, 3)}.get(found.ndim, ())).reshape(len(found), -1)
    if found.ndim == 3:  # the patches are the last tokens, after any class or register tokens
        side = int(np.sqrt(found.shape[1]))
        found = found[:, -side * side :].reshape(len(found), side, side, -1).transpose(0, 3, 1, 2)
    if found.ndim != 4 or min(found.shape[2:]) < 3:
        problem = f"it gives no feature map of at least 3 × 3, only the shape {found.shape[1:]}"
        raise InputError(
            name, problem, phrase("Use {--features} pooled, or an earlier layer"), "features"
        )
    return found.transpose(0, 2, 3, 1)


def extra(module: str, name: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        remedy = f'Install the extra: pip install ".[{name}]" in GenEval\'s folder'
        raise InputError(
            Option("backbone"), f"it needs {error.name or module}", remedy, "backbone"
        ) from error
    except RuntimeError as error:
        problem = f"{module} does not start ({str(error)[:120]})"
        remedy = "Install a torchvision that matches the installed torch"
        raise InputError(Option("backbone"), problem, remedy, "backbone") from error
