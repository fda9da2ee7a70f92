"""Data in memory, of any library, as a pandas DataFrame."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
import pandas as pd

from geneval_core.data.formats import array_frame
from geneval_core.errors import InputError


def as_frame(item: Any, name: str, limits: int) -> pd.DataFrame:
    if _is_a(item, "torch", "Tensor"):
        item = item.detach().cpu().to_dense()
        # NumPy has no bfloat16.
        item = (item.float() if item.is_floating_point() and item.itemsize < 4 else item).numpy()
    if _is_a(item, "polars", "LazyFrame"):
        item = item.collect()
    if _is_a(item, "polars", "DataFrame", "Series") or _is_a(item, "pyarrow", "Table"):
        item = item.to_pandas()
    if isinstance(item, np.ndarray):
        item = array_frame(item, name, limits)
    if isinstance(item, pd.api.extensions.ExtensionArray | pd.Index):
        item = pd.Series(item)
    if isinstance(item, pd.Series):
        item = item.to_frame()
    if not isinstance(item, pd.DataFrame):
        problem = f"a {type(item).__module__}.{type(item).__name__} cannot be read"
        remedy = "Give a path, a pandas or polars DataFrame, a NumPy array or a torch tensor"
        raise InputError(name, problem.replace("builtins.", ""), remedy)
    return item


def _is_a(item: Any, package: str, *classes: str) -> bool:
    """Whoever holds such an object has imported its package, so it is never imported here."""
    module = sys.modules.get(package)
    return isinstance(item, tuple(getattr(module, c) for c in classes if hasattr(module, c)))
