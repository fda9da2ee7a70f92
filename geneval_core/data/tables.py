"""A table file as a DataFrame with trimmed, distinct column names."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, cast

import numpy as np
import pandas as pd
from pandas.api import types

from geneval_core.data import formats, text
from geneval_core.data.archives import open_gzip
from geneval_core.data.domain import Skipped
from geneval_core.data.files import File
from geneval_core.data.limits import require_columns
from geneval_core.errors import InputError

SKIPPED = "geneval skipped"
_TYPED: dict[str, Callable[[BinaryIO, str, int], pd.DataFrame]] = {
    **dict.fromkeys((".parquet", ".pq"), formats.read_parquet),
    **dict.fromkeys((".npy", ".npz"), formats.read_numpy),
}
_SHEETS = (".xlsx", ".xls", ".ods")
_FOOTER_ROWS = 12
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|count|min|max|std|sd):?",
    re.IGNORECASE,
)
_NOTE = re.compile(r"[#*`(=_~-]\D.*|\D+[ :].*", re.DOTALL)


def read_table(file: File) -> pd.DataFrame:
    """Indexed by line. Rows that are no data are left out, and listed in `attrs[SKIPPED]`."""
    written = formats.read_spreadsheet if file.suffix in _SHEETS else text.read_text
    try:
        with file.open() as stream:
            packed = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            content = (
                cast(BinaryIO, open_gzip(stream, file.place, file.limits)) if packed else stream
            )
            frame = _TYPED.get(file.suffix, written)(content, file.place, file.limits)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each format's library has errors of its own
        problem = f"it cannot be read as {file.suffix or 'text'} ({str(error).strip()[:160]})"
        raise InputError(file.place, problem, "Export it again, as CSV or Parquet") from error
    frame = tidy(frame, file.place, file.limits)
    return frame if file.suffix in _TYPED else _only_data(frame, file.name)


def tidy(frame: pd.DataFrame, place: str, limits: int = 1) -> pd.DataFrame:
    """Bring a meaningful index in as a column, and drop empty rows and nameless empty columns."""
    require_columns(frame.shape[1], place, limits)
    if isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex) and not frame.index.name:
        frame = frame.rename_axis("time")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    if levels:
        frame = frame.reset_index(levels).set_axis(frame.index)
    frame = frame.set_axis(text.column_names(list(frame.columns), frame.shape[1]), axis=1)
    frame = _spread_vectors(frame)
    require_columns(frame.shape[1], place, limits)
    absent = frame.isna()
    empty = [name for name in frame if name.startswith("Unnamed: ") and absent[name].all()]
    blank = absent.all(axis=1)
    frame = (frame[~blank] if blank.any() else frame).drop(columns=empty)
    if frame.empty:
        raise InputError(place, "it has no rows of data", "Give a file that holds some")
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


def _only_data(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Without the totals and notes below a table, and the headers of files that were joined."""
    lines, frame = frame.index, frame.reset_index(drop=True)
    reasons = dict.fromkeys(_repeated_headers(frame), "it repeats the header")
    for row in range(len(frame) - 1, max(len(frame) - _FOOTER_ROWS, 0), -1):
        if not (reason := _footer(frame, row)):
            break
        reasons[row] = reason
    if not reasons or len(reasons) == len(frame):
        return frame.set_axis(lines)
    touched = frame.columns[frame.loc[list(reasons)].notna().any()]
    frame = frame.drop(index=list(reasons)).set_axis(lines.delete(list(reasons)))
    for column in (c for c in touched if types.is_string_dtype(frame[c].dtype)):
        with suppress(ValueError, TypeError):  # only the word "Total" had made it text
            frame[column] = pd.to_numeric(frame[column])
    rows = sorted(reasons.items())
    frame.attrs[SKIPPED] = [Skipped(f"{name}, line {lines[row]}", why, 0) for row, why in rows]
    return frame


def _repeated_headers(frame: pd.DataFrame) -> list[int]:
    names = [name for name in frame if not name.startswith("Unnamed: ")]
    if len(names) < 2 or any(types.is_numeric_dtype(frame[name]) for name in names):
        return []
    return frame.index[(frame[names[0]] == names[0]) & (frame[names[1]] == names[1])].tolist()


def _footer(frame: pd.DataFrame, row: int) -> str:
    cells = frame.iloc[row].dropna()
    words = cells.iloc[0].strip() if isinstance(cells.iloc[0], str) else ""
    is_note = len(cells) == 1 < frame.shape[1] and cells.index[0] == frame.columns[0]
    is_note = is_note and bool(_NOTE.fullmatch(words))
    if not (is_note or _SUMMARY.fullmatch(words)):
        return ""
    column = frame[cells.index[0]]
    # A whole row may well be that of a patient called Max.
    if (column == cells.iloc[0]).sum() > 1 or not (is_note or _sums_up(frame, row, words)):
        return ""
    return f"it is a {'note' if is_note else 'summary'} below the table ({words[:40]!r})"


def _sums_up(frame: pd.DataFrame, row: int, words: str) -> bool:
    numbers = frame.select_dtypes("number")
    if words.casefold() not in ("max", "min"):
        return True
    extremes = getattr(numbers.iloc[: row - _FOOTER_ROWS // 2], words.casefold())()
    own = numbers.iloc[row]
    return bool(((own >= extremes) if words.casefold() == "max" else (own <= extremes)).all())
