"""What the JSON of every study has in common."""

from __future__ import annotations

from typing import Any

import numpy as np

JSON_FORMAT = 1


def plain(value: Any) -> Any:
    """JSON's own types throughout, with None for a number that does not exist."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not np.isfinite(value) else value
