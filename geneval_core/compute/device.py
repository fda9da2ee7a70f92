"""Where tensors live, and how many samples fit there at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from geneval_core.errors import InputError

Arrays = dict[str, np.ndarray]
_CPU_FLOATS = 2**21  # on a CPU, a batch that stays in the cache beats a larger one
_BYTES_A_FLOAT = 8 * 64  # a batch's work takes many times the room of its terms


class Device(str):
    """The name of this machine's device. With a `scheduler`, batches are measured on a cluster."""

    asked: str = "auto"
    scheduler: str | None = None


def pick_device(name: str, scheduler: str | None = None) -> Device:
    available = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not available and scheduler is None:
        remedy = "Use --device cpu, or install a CUDA build of torch on a machine with a GPU"
        raise InputError("--device", "no CUDA device was found", remedy, "device")
    device = Device("cuda" if available else "cpu")
    device.asked, device.scheduler = name, scheduler
    return device


def batch_size(floats_per_sample: int, device: str) -> int:
    """By the device's whole memory, not what is free, so that a resumed run cuts alike."""
    floats = _CPU_FLOATS
    if device != "cpu":
        floats = torch.cuda.get_device_properties(device).total_memory // _BYTES_A_FLOAT
    return max(4, floats // floats_per_sample)


class Shrinking:
    """Measures a batch in ever smaller parts while the device runs out of memory, and remembers."""

    def __init__(self) -> None:
        self.most: int | None = None

    def __call__(self, measure: Callable[[slice], Arrays], count: int) -> Arrays:
        done, parts = 0, []
        while done < count:
            size = min(count - done, self.most or count)
            try:
                parts.append(measure(slice(done, done + size)))
                done += size
                continue
            except torch.cuda.OutOfMemoryError as error:
                if size == 1:
                    remedy = "Free the GPU, give a shorter --window, or use --device cpu"
                    problem = "one sample does not fit in the GPU's memory"
                    raise InputError("--device", problem, remedy, "device") from error
            # Only here has the error let go of the tensors that it held.
            torch.cuda.empty_cache()
            self.most = -(-size // 2)
        if len(parts) == 1:
            return parts[0]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def tensor(array: np.ndarray | list[Any], like: torch.Tensor) -> torch.Tensor:
    """A copy of the array beside `like`."""
    return torch.tensor(array, device=like.device)
