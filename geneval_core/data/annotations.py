"""What the user's own table says about each sample: its label, its prediction, its grade."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from geneval_core.data.columns import match_column
from geneval_core.data.domain import Domain, Photographs, Recordings
from geneval_core.data.photographs import image_labels
from geneval_core.data.rows import pooled_table


def annotations_of(
    domains: Sequence[Domain],
    content: Any,
    item: np.ndarray,
    start: np.ndarray | None,
    end: np.ndarray | None,
    labels: str | None,
) -> pd.DataFrame:
    """A row for each sample: its own, its image's in `labels`, or its window's middle one."""
    if isinstance(content, Photographs):
        frame, rows = image_labels(domains, labels), item
    elif len(domains[0].tables[0].shape) == 4:  # its rows are positions in feature maps
        return pd.DataFrame(index=range(len(item)))
    else:
        frame, rows = pooled_table(domains).frame, item
    if isinstance(content, Recordings):
        assert start is not None and end is not None and content.origin is not None
        owner = np.repeat(content.stretches.recording, content.stretches.lengths)
        span = int(content.row.max()) + 1
        middle = item.astype(np.int64) * span + (start + end - 1) // 2
        rows = content.origin[np.searchsorted(owner.astype(np.int64) * span + content.row, middle)]
    if len(rows) == len(frame) and np.array_equal(rows, np.arange(len(frame))):
        return frame
    return frame.iloc[rows].reset_index(drop=True)


def column_of(table: pd.DataFrame, name: str | None) -> pd.Series | None:
    """None if there is no such column, or nothing in it."""
    found = match_column(name, table.columns) if name else None
    return table[found] if found is not None and table[found].notna().any() else None
