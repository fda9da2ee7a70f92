"""Where tensors live."""

from __future__ import annotations

import numpy as np
import torch

from geneval_core.errors import InputError


def pick_device(name: str) -> str:
    available = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not available:
        remedy = "Use --device cpu, or install a CUDA build of torch on a machine with a GPU"
        raise InputError("--device", "no CUDA device was found", remedy, "device")
    return "cuda" if available else "cpu"


def batch_size(floats_per_sample: int, device: str) -> int:
    """On a CPU, a batch that stays in the cache beats a larger one."""
    budget = 2**21 if device == "cpu" else 2**26
    return max(4, budget // floats_per_sample)


def tensor(array: np.ndarray | list, like: torch.Tensor) -> torch.Tensor:
    """A copy of the array beside `like`."""
    return torch.tensor(array, device=like.device)
