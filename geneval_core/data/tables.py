"""A table file as a DataFrame with trimmed, distinct column names."""

from __future__ import annotations

import gzip
import io
from collections.abc import Callable

import numpy as np
import pandas as pd

from geneval_core.data import text
from geneval_core.data.files import File
from geneval_core.errors import InputError


def read_table(file: File) -> pd.DataFrame:
    content = file.read()
    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
        frame = _READERS.get(file.suffix, text.read_text)(content, file.place)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each format's library has errors of its own
        problem = f"it cannot be read as {file.suffix or 'text'} ({str(error).strip()[:160]})"
        raise InputError(file.place, problem, "Export it again, as CSV or Parquet") from error
    return tidy(frame, file.place)


def tidy(frame: pd.DataFrame, place: str) -> pd.DataFrame:
    """Bring a meaningful index in as a column, and drop empty rows and nameless empty columns."""
    if frame.shape[1] > text.MAX_COLUMNS:
        raise text.too_wide(place)
    if isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex) and not frame.index.name:
        frame = frame.rename_axis("time")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    if levels:
        frame = frame.reset_index(levels)
    frame = frame.set_axis(text.column_names(list(frame.columns), frame.shape[1]), axis=1)
    absent = frame.isna()
    empty = [name for name in frame if name.startswith("Unnamed: ") and absent[name].all()]
    blank = absent.all(axis=1)
    frame = (frame[~blank] if blank.any() else frame).drop(columns=empty)
    if frame.empty:
        raise InputError(place, "it has no rows of data", "Give a file that holds some")
    return frame.reset_index(drop=True)


def array_frame(array: np.ndarray, place: str) -> pd.DataFrame:
    """Rows × columns, or recordings × rows × columns."""
    if array.dtype.names:
        return pd.DataFrame(array)
    if not 1 <= array.ndim <= 3 or array.size == 0:
        remedy = "Give rows × columns, or recordings × rows × columns"
        raise InputError(place, f"the array has the shape {array.shape}", remedy)
    flat = array.reshape(-1, array.shape[-1] if array.ndim > 1 else 1)
    frame = pd.DataFrame(flat, columns=text.column_names(None, flat.shape[1]))
    if array.ndim == 3:
        frame.insert(0, "id", np.repeat(np.arange(len(array)), array.shape[1]))
    return frame


def _parquet(content: bytes, _place: str) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(content))


def _spreadsheet(content: bytes, place: str) -> pd.DataFrame:
    sheets = pd.read_excel(
        io.BytesIO(content), sheet_name=None, header=None, engine="calamine", na_values=text.MISSING
    )
    sizes = {name: int(sheet.notna().to_numpy().sum()) for name, sheet in sheets.items()}
    largest = max(sizes, key=lambda name: sizes[name])
    # A cover sheet or a sheet of notes is no rival for the data; a second table is.
    rivals = [name for name, size in sizes.items() if size > max(50, sizes[largest] / 10)]
    if len(rivals) > 1:
        problem = f"{len(rivals)} sheets hold data ({', '.join(map(str, rivals[:5]))})"
        raise InputError(place, problem, "Save each as a file of its own")
    grid = sheets[largest]
    head = [["" if pd.isna(c) else str(c).strip() for c in row] for row in grid.values[:200]]
    layout = text.find_layout(head, place)
    names = text.column_names(None if layout.header is None else head[layout.header], grid.shape[1])
    return grid.iloc[layout.data :].set_axis(names, axis=1).infer_objects()


def _numpy(content: bytes, place: str) -> pd.DataFrame:
    loaded = np.load(io.BytesIO(content), allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return array_frame(loaded, place)
    arrays = dict(loaded)
    if len(arrays) == 1:
        return array_frame(next(iter(arrays.values())), place)
    return pd.DataFrame(arrays)


_READERS: dict[str, Callable[[bytes, str], pd.DataFrame]] = {
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), _spreadsheet),
    **dict.fromkeys((".npy", ".npz"), _numpy),
}
