"""Libraries that only some formats need."""

from __future__ import annotations

import importlib
from typing import Any

from geneval_core.errors import InputError


def optional(module: str, extra: str, format_name: str, place: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        problem = f"{format_name} needs the package {module}, which is not installed"
        raise InputError(place, problem, f'Add it with pip install ".[{extra}]"') from error
