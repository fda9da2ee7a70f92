"""A pretrained model of timm. Its weights are safetensors, never a pickle."""

from __future__ import annotations

import difflib
import logging
import re
from functools import partial
from pathlib import Path

import numpy as np
import torch

from geneval_core.errors import InputError
from geneval_core.kinds.embeddings.networks import Network, extra, framed, normalised, shaped


def network(name: str, as_maps: bool, always_centred: bool, device: str) -> Network:
    timm = extra("timm", "timm")
    overlay = {"file": str(model_files(name)[0]), "custom_load": False}
    model = timm.create_model(name, pretrained=True, num_classes=0, pretrained_cfg_overlay=overlay)
    model, config = model.eval().to(device), timm.data.resolve_model_data_config(model)
    channels, height, width = config["input_size"]

    def run(images: np.ndarray) -> np.ndarray:
        batch = normalised(images, channels, config["mean"], config["std"])
        with torch.inference_mode():
            given = torch.from_numpy(batch).permute(0, 3, 1, 2).to(device)
            found = (
                (model.forward_features(given) if as_maps else model(given)).float().cpu().numpy()
            )
        if found.ndim == 4 and found.shape[1] != model.num_features:
            found = np.moveaxis(found, -1, 1)
        return shaped(found, as_maps, name)

    crop, mode = config["crop_pct"], "center" if always_centred else config["crop_mode"]
    prepare = partial(framed, height=height, width=width, crop=crop, mode=mode)
    return Network(round(max(height, width) / crop), prepare, run, device)


def model_files(name: str) -> list[Path]:
    """Fetched here, because timm itself falls back on pickled weights."""
    timm, hub = extra("timm", "timm"), extra("huggingface_hub", "timm")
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
    if isinstance(cached := hub.try_to_load_from_cache(repository, "model.safetensors"), str):
        return [Path(cached)]
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return [Path(hub.hf_hub_download(repository, "model.safetensors"))]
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
