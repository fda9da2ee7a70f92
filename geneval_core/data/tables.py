"""A table file as a DataFrame with trimmed, distinct column names."""

from __future__ import annotations

import gzip
from collections.abc import Callable
from typing import BinaryIO, cast

import numpy as np
import pandas as pd
from pandas.api import types

from geneval_core.data import text
from geneval_core.data.files import File
from geneval_core.errors import InputError

SHAPE = "geneval shape"


def read_table(file: File) -> pd.DataFrame:
    try:
        with file.open() as stream:
            packed = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            content = cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if packed else stream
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
    frame = _spread_vectors(frame)
    absent = frame.isna()
    empty = [name for name in frame if name.startswith("Unnamed: ") and absent[name].all()]
    blank = absent.all(axis=1)
    frame = (frame[~blank] if blank.any() else frame).drop(columns=empty)
    if frame.empty:
        raise InputError(place, "it has no rows of data", "Give a file that holds some")
    return frame.reset_index(drop=True)


def array_frame(array: np.ndarray, place: str) -> pd.DataFrame:
    """Rows × columns, recordings × rows × columns, or samples × channels × height × width.

    The last has a row for each position. The frame remembers the shape.
    """
    if array.dtype.names:
        return pd.DataFrame(array)
    if not 1 <= array.ndim <= 4 or array.size == 0:
        remedy = "Give rows × columns, recordings × rows × columns, or feature maps"
        raise InputError(place, f"the array has the shape {array.shape}", remedy)
    last = np.moveaxis(array, 1, -1) if array.ndim == 4 else array
    flat = last.reshape(-1, last.shape[-1] if array.ndim > 1 else 1)
    frame = pd.DataFrame(flat, columns=text.column_names(None, flat.shape[1]))
    if array.ndim == 3:
        frame.insert(0, "id", np.repeat(np.arange(len(array)), array.shape[1]))
    frame.attrs[SHAPE] = array.shape
    return frame


def _parquet(content: BinaryIO, _place: str) -> pd.DataFrame:
    from pyarrow import default_memory_pool, parquet

    table = parquet.ParquetFile(content, pre_buffer=False).read(use_threads=False)
    frame = table.to_pandas(split_blocks=True, self_destruct=True)
    default_memory_pool().release_unused()
    return frame


def _spread_vectors(frame: pd.DataFrame) -> pd.DataFrame:
    """A column of vectors of one length becomes a column for each entry. Other lists are text."""
    for name in frame.columns[frame.dtypes.map(types.is_object_dtype).to_numpy(bool)]:
        cells = frame[name]
        if not any(isinstance(cell, np.ndarray | list | dict) for cell in cells.dropna().iloc[:1]):
            continue
        try:
            spread = pd.DataFrame(np.array(cells.tolist(), float), frame.index)
            spread.columns = [f"{name}{number + 1}" for number in spread]
        except (ValueError, TypeError):
            spread = cells.map(str, na_action="ignore").to_frame()
        frame = pd.concat([frame.drop(columns=name), spread], axis=1)
    return frame


def _spreadsheet(content: BinaryIO, place: str) -> pd.DataFrame:
    sheets = pd.read_excel(
        content, sheet_name=None, header=None, engine="calamine", na_values=text.MISSING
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


def _numpy(content: BinaryIO, place: str) -> pd.DataFrame:
    loaded = np.load(content, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return array_frame(loaded, place)
    arrays = dict(loaded)
    if len(arrays) == 1:
        return array_frame(next(iter(arrays.values())), place)
    # Such as embeddings with their labels: one matrix, and columns beside it.
    matrices = [name for name, array in arrays.items() if array.ndim == 2]
    if len(matrices) == 1:
        return array_frame(arrays.pop(matrices[0]), place).assign(**arrays)
    return pd.DataFrame(arrays)


_READERS: dict[str, Callable[[BinaryIO, str], pd.DataFrame]] = {
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), _spreadsheet),
    **dict.fromkeys((".npy", ".npz"), _numpy),
}
