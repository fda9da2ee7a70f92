"""CUDA's rules about where tensors live, enforced on tensors that really lie in main memory.

A tensor is "on the GPU" when its storage carries a flag, so views inherit it as they would.
"""

import time
from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from geneval_core.compute import device

GPU = torch.device("cuda", 0)
_NO_COMPUTATION = {
    "device",
    "dim",
    "size",
    "__len__",
    "__set__",
    "_has_compatible_shallow_copy_type",
}
_MAY_MIX = {"copy_", "new_tensor", "expand_as", "view_as"}
_FLOATS_ONLY = {"matmul", "__matmul__", "__rmatmul__", "mm", "bmm", "addmm", "mv", "dot", "einsum"}
_WAITING = {"item", "tolist", "nonzero", "__bool__", "__float__", "__int__", "__index__"}


class Misplaced(AssertionError):
    """What CUDA would refuse. No handler of torch's own errors can swallow it."""


def is_on_gpu(tensor):
    return hasattr(tensor.untyped_storage(), "pretends")


def _tensors(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def _flagged(result):
    for tensor in _tensors(result):
        tensor.untyped_storage().pretends = True
    return result


def _names_gpu(place):
    if isinstance(place, torch.Tensor):
        return is_on_gpu(place)
    return str(place).startswith("cuda")


class _PretendGpu(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        # Of "operations" on the GPU and "waits" for it. "mock seconds" include those of torch.
        self.counts = Counter()

    def __torch_function__(self, function, _types, args=(), kwargs=None):
        began = time.thread_time()
        try:
            return self._checked(function, args, kwargs)
        finally:
            self.counts["mock seconds"] += time.thread_time() - began

    def _timed(self, name, function, args, kwargs):
        began = time.thread_time()
        result = function(*args, **kwargs)
        self.counts[name] += time.thread_time() - began
        return result

    def _checked(self, function, args, kwargs):
        name, kwargs = getattr(function, "__name__", ""), dict(kwargs or {})
        if name in _NO_COMPUTATION:
            return function(*args, **kwargs)
        if name == "__get__":
            return _attribute(function, args[0])
        if name == "_parse_to":  # how a module reads the arguments of its `to`
            place, *rest = function(*args, **kwargs)
            return GPU if any(map(is_on_gpu, _tensors(args))) else place, *rest
        if name in ("to", "cpu", "cuda"):
            return self._moved(name, args, kwargs)
        if kwargs.get("device") is not None:
            return _made(function, args, kwargs)
        if not any(map(is_on_gpu, _tensors(args, kwargs))):
            return self._timed("CPU seconds", function, args, kwargs)
        _enforce(name, args, kwargs)
        self.counts.update(operations=1, waits=name in _WAITING)
        result = self._timed("GPU seconds", function, args, kwargs)
        return result if name == "copy_" else _flagged(result)

    def _moved(self, name, args, kwargs):
        tensor, *given = *args, kwargs.pop("device", None)
        places = [a for a in given if isinstance(a, str | torch.device | torch.Tensor)]
        to_gpu = _names_gpu(places[0] if places else tensor if name == "to" else name)
        dtypes = [
            getattr(a, "dtype", a) for a in given if isinstance(a, torch.dtype | torch.Tensor)
        ]
        crosses = to_gpu != is_on_gpu(tensor)
        self.counts.update(waits=crosses and not to_gpu)
        dtype = dtypes[0] if dtypes else kwargs.get("dtype", tensor.dtype)
        moved = tensor.to(dtype, copy=crosses or kwargs.get("copy", False))
        return _flagged(moved) if to_gpu else moved


def _attribute(getter, tensor):
    name, value = getattr(getter.__self__, "__name__", ""), getter(tensor)
    if not is_on_gpu(tensor):
        return value
    return {"device": GPU, "is_cuda": True, "is_cpu": False}.get(name, _flagged(value))


def _made(function, args, kwargs):
    on_gpu = _names_gpu(kwargs["device"])
    if on_gpu and kwargs.get("generator") is not None:
        raise Misplaced("a generator of the CPU cannot fill a tensor on the GPU")
    made = function(*args, **kwargs | {"device": "cpu"})
    if function in (torch.as_tensor, torch.asarray):  # a view of its argument, had it not moved
        made = made.clone()
    return _flagged(made) if on_gpu else made


def _enforce(name, args, kwargs):
    if name in ("numpy", "__array__"):
        raise Misplaced("NumPy cannot read a tensor on the GPU")
    operands = _tensors(args, kwargs)
    if name in ("__getitem__", "__setitem__"):
        # Indices may stay on the CPU, and a plain slice is assigned by a copy.
        operands = _tensors(args[0], args[2:] if _tensors(args[1]) else ())
    is_written = name.startswith("__i") or (name.endswith("_") and not name.endswith("__"))
    stray = [tensor for tensor in operands if not is_on_gpu(tensor)]
    # A single number on the CPU may be read, but not written.
    if name not in _MAY_MIX and any(t.dim() or (is_written and t is args[0]) for t in stray):
        raise Misplaced(f"{name} mixes tensors of the GPU and the CPU")
    if name in _FLOATS_ONLY and not (operands[0].is_floating_point() or operands[0].is_complex()):
        raise Misplaced(f"CUDA has no {name} of integers")
    if kwargs.get("generator") is not None or kwargs.get("driver") not in (None, "gels"):
        raise Misplaced(f"{name} has a generator or a driver that only the CPU has")


@contextmanager
def pretend_gpu(memory=8 * 2**30):
    """Within this, `device="cuda"` works. It gives the counts of operations and waits."""
    card = SimpleNamespace(total_memory=memory)
    with (
        mock.patch.object(device, "_cuda_problem", lambda: None),
        mock.patch.object(torch.cuda, "get_device_properties", lambda _: card),
        _PretendGpu() as mode,
    ):
        yield mode.counts
