"""A quicker start."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collections() -> Iterator[None]:
    """Importing torch makes half a million objects and no garbage, so none need be looked at."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
