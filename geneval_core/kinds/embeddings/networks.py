"""A timm model or an ONNX file, ready to run. Weights are safetensors or ONNX, never pickles."""

from __future__ import annotations

import difflib
import importlib
import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from geneval_core.errors import InputError

_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_USUAL_SIDE = 224
_EMBEDDING = re.compile(r"pool|embed|feat|hidden", re.IGNORECASE)
_ONNX_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(uint8)": np.uint8,
}


@dataclass(frozen=True)
class Network:
    height: int
    width: int
    crop: float  # the share of an image's shorter side that the model sees
    # From images × height × width × RGB bytes to images × channels, or × height × width × channels.
    run: Callable[[np.ndarray], np.ndarray]


@lru_cache(maxsize=2)
def timm_network(name: str, as_maps: bool, device: str) -> Network:
    import torch

    timm = _extra("timm", "timm")
    weights = _timm_weights(timm, name)
    overlay = {"file": weights, "custom_load": False}
    model = timm.create_model(name, pretrained=True, num_classes=0, pretrained_cfg_overlay=overlay)
    model, config = model.eval().to(device), timm.data.resolve_model_data_config(model)
    channels, height, width = config["input_size"]

    def run(images: np.ndarray) -> np.ndarray:
        batch = _normalised(images, channels, config["mean"], config["std"])
        with torch.inference_mode():
            given = torch.from_numpy(batch).permute(0, 3, 1, 2).to(device)
            found = (
                (model.forward_features(given) if as_maps else model(given)).float().cpu().numpy()
            )
        if found.ndim == 4 and found.shape[1] != model.num_features:
            found = np.moveaxis(found, -1, 1)
        return _shaped(found, as_maps, name)

    return Network(height, width, config["crop_pct"], run)


def _timm_weights(timm: ModuleType, name: str) -> str:
    """Fetched here, because timm itself falls back on pickled weights."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        known = re.fullmatch(r"[\w.-]+", name) and timm.is_model(name)
        config = timm.models.get_pretrained_cfg(name) if known else None
    except RuntimeError:
        config = None
    if config is None or not config.hf_hub_id:
        near = difflib.get_close_matches(name, timm.list_pretrained(), 1)
        remedy = (
            f"Did you mean {near[0]}" if near else "Give a name such as resnet18, or an ONNX file"
        )
        raise InputError(name, "timm has no pretrained model of that name", remedy, "backbone")
    repository = config.hf_hub_id
    if isinstance(cached := try_to_load_from_cache(repository, "model.safetensors"), str):
        return cached
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return str(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:  # the hub's client raises its own, its transport's and the system's
        problem = (
            f"its weights are not on this machine, and model.safetensors could not be downloaded "
            f"from huggingface.co/{repository} ({type(error).__name__})"
        )
        remedy = (
            "Run it once with a network, copy the Hugging Face cache from a machine that has, "
            "or give an ONNX file"
        )
        raise InputError(name, problem, remedy, "backbone") from error


@lru_cache(maxsize=2)
def onnx_network(path: str, _digest: str, as_maps: bool, device: str) -> Network:
    runtime = _extra("onnxruntime", "onnx")
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    wanted = ["CUDAExecutionProvider"] * (device == "cuda") + ["CPUExecutionProvider"]
    providers = [name for name in wanted if name in runtime.get_available_providers()]
    try:
        session = runtime.InferenceSession(path, options, providers=providers)
    except Exception as error:  # onnxruntime's errors share no base class
        problem = f"it cannot be loaded as ONNX ({str(error).split(' : ')[-1][-160:].strip()})"
        raise InputError(path, problem, "Export the model again", "backbone") from error
    inputs = session.get_inputs()
    shape = [side if isinstance(side, int) and side > 0 else None for side in inputs[0].shape]
    if len(inputs) != 1 or len(shape) != 4 or inputs[0].type not in _ONNX_TYPES:
        problem = (
            f"it takes {', '.join(f'{i.name} {i.shape}' for i in inputs)}, not one batch of images"
        )
        raise InputError(path, problem, "Export it with one input of 4 axes", "backbone")
    channels_last = shape[3] in (1, 3) and shape[1] not in (1, 3)
    channels, height, width = (shape[3], *shape[1:3]) if channels_last else shape[1:]
    dtype, (mean, deviation) = _ONNX_TYPES[inputs[0].type], _normalisation(session, path)
    outputs = [found for found in session.get_outputs() if len(found.shape) > 2 or not as_maps]
    named = [found for found in outputs if _EMBEDDING.search(found.name)]
    output = min(
        named, key=lambda found: len(found.shape), default=(outputs or session.get_outputs())[0]
    )

    def run(images: np.ndarray) -> np.ndarray:
        if dtype is np.uint8:
            batch = _normalised(images, channels or 3, (0,), (1 / 255,)).round()
        else:
            batch = _normalised(images, channels or 3, mean, deviation)
        batch = np.ascontiguousarray(batch if channels_last else batch.transpose(0, 3, 1, 2), dtype)
        size = shape[0] or len(batch)  # a fixed batch is filled up with repeats
        padded = batch[np.arange(len(batch) + -len(batch) % size) % len(batch)]
        try:
            parts = np.split(padded, len(padded) // size)
            found = np.concatenate(
                [session.run([output.name], {inputs[0].name: p})[0] for p in parts]
            )
        except Exception as error:
            problem = f"it fails on images of the shape {batch.shape} ({str(error)[-160:].strip()})"
            raise InputError(
                path, problem, "Export it with a fixed image size", "backbone"
            ) from error
        if found.ndim < 2 or len(found) != len(padded):
            problem = f"its output {output.name} has the shape {found.shape}, not a row an image"
            raise InputError(path, problem, "Export the layer before the head", "backbone")
        found = np.moveaxis(found, -1, 1) if channels_last and found.ndim == 4 else found
        return _shaped(found[: len(batch)].astype(np.float32), as_maps, path)

    return Network(height or _USUAL_SIDE, width or _USUAL_SIDE, 1.0, run)


def _normalisation(session: Any, path: str) -> list[np.ndarray]:
    """ImageNet's, unless the file's metadata has `mean` and `std`."""
    given = session.get_modelmeta().custom_metadata_map
    try:
        pairs = zip(("mean", "std"), _IMAGENET, strict=True)
        found = [
            np.array(json.loads(given[key]) if key in given else usual, float)
            for key, usual in pairs
        ]
        return [np.broadcast_to(values, 3) for values in found]
    except (ValueError, TypeError) as error:
        remedy = "Write each as a number, or as three such as [0.5, 0.5, 0.5]"
        raise InputError(
            path, "its metadata `mean` or `std` cannot be read", remedy, "backbone"
        ) from error


def _normalised(images: np.ndarray, channels: int, mean: Any, deviation: Any) -> np.ndarray:
    values = images / np.float32(255)
    if channels == 1:
        values = (values @ np.array([0.299, 0.587, 0.114], np.float32))[..., None]
        mean, deviation = np.mean(mean), np.mean(deviation)
    return (values - np.float32(mean)) / np.float32(deviation)


def _shaped(found: np.ndarray, as_maps: bool, name: str) -> np.ndarray:
    """`found` is images × channels, × tokens × channels, or × channels × height × width."""
    if not as_maps:
        return found.mean({3: (1,), 4: (2, 3)}.get(found.ndim, ())).reshape(len(found), -1)
    if found.ndim == 3:  # the patches are the last tokens, after any class or register tokens
        side = int(np.sqrt(found.shape[1]))
        found = found[:, -side * side :].reshape(len(found), side, side, -1).transpose(0, 3, 1, 2)
    if found.ndim != 4 or min(found.shape[2:]) < 3:
        problem = f"it gives no feature map of at least 3 × 3, only the shape {found.shape[1:]}"
        raise InputError(name, problem, "Use --features pooled, or an earlier layer", "features")
    return found.transpose(0, 2, 3, 1)


def _extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        remedy = f'Install the extra: pip install ".[{extra}]" in GenEval\'s folder'
        raise InputError(
            "--backbone", f"it needs {error.name or module}", remedy, "backbone"
        ) from error
    except RuntimeError as error:
        problem = f"{module} does not start ({str(error)[:120]})"
        remedy = "Install a torchvision that matches the installed torch"
        raise InputError("--backbone", problem, remedy, "backbone") from error
