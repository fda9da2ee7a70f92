"""Delimited text: its encoding, its separator, and where its header and data begin."""

from __future__ import annotations

import codecs
import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO

import pandas as pd

from geneval_core.data.archives import CHUNK_BYTES, size_of
from geneval_core.data.limits import COLUMNS, GROWTH, over_limit, require_columns, require_unpacked
from geneval_core.data.lines import row_lines
from geneval_core.errors import InputError

MISSING = ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "null", "NULL", "None", "?", "-", "#N/A"]
_HEAD_BYTES = 1 << 20
_HEAD_LINES = 200
_BYTES_A_CELL = 8
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_SEPARATORS = ("\t", ";", ",", "|", " ")
_NUMBER = re.compile(r"[-+−]?(\d[\d.,\s']*|[.,]\d+)([eE][-+]?\d+)?")
_VALUE = re.compile(rf"{_NUMBER.pattern}|\d{{1,4}}[-/.:]\d\d?[-/.:]\d.*")


@dataclass(frozen=True)
class Layout:
    """Row numbers of a table's header (None when it has none) and of its first data."""

    header: int | None
    data: int


def read_text(stream: BinaryIO, place: str, limits: int = 1) -> pd.DataFrame:
    content = stream.read(_HEAD_BYTES * limits)
    is_longer = bool(stream.read(1))
    stream.seek(0)
    encoding = _encoding(content)
    # Loggers pad a cell, or the end of a file, with NULs.
    head = re.sub("\0+", "\0", content.decode(encoding, errors="replace"))
    if "\0" in head and len(_CONTROL.findall(head)) > max(len(head) / 50, 1):
        remedy = "Save it as CSV, Parquet or xlsx"
        raise InputError(place, "it is neither text nor a known kind of table", remedy)
    lines = re.split(r"\r\n|\r|\n", head.replace("\0", ""))
    if is_longer and len(lines.pop()) > len(head) / 2:
        problem = f"a line of it is too long for a table of {COLUMNS * limits:,} columns"
        raise over_limit(place, problem, "Keep the columns that matter", 2 * limits)
    lines = ["" if re.match(r"sep=.$", line) else line for line in lines[:_HEAD_LINES]]
    separator = max(_SEPARATORS, key=lambda candidate: _fit(lines, candidate))
    if _fit(lines, separator)[0] == 0 or _one_column_of_decimal_commas(lines):
        separator = "\t"
    rows = [_cells(line, separator) for line in lines]
    layout = find_layout(rows, place)
    width = max(len(row) for row in rows[layout.data : layout.data + 20])
    require_columns(max(width, len(rows[layout.header or 0])), place, limits)
    names = column_names(None if layout.header is None else rows[layout.header], width)
    if len(names) * _BYTES_A_CELL > GROWTH:  # short rows under a wide header are filled out
        cells = len(names) * _line_count(stream)
        require_unpacked(cells * _BYTES_A_CELL, size_of(stream), place, limits)
    if len({len(row) for row in rows[layout.data : -1] if row}) == 1:
        _require_last_row(stream, encoding, separator, width, place)
    commas = separator != "," and _has_decimal_commas(rows[layout.data :])

    def parsed(encoding: str) -> pd.DataFrame:
        stream.seek(0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            return pd.read_csv(
                stream,
                sep=r"\s+" if separator == " " else separator,
                encoding=encoding,
                encoding_errors="strict"
                if encoding == "utf-8-sig" and head.isascii()
                else "replace",
                skiprows=layout.data,
                header=None,
                names=range(len(names)),
                index_col=False,
                decimal="," if commas else ".",
                na_values=MISSING,
                skipinitialspace=True,
            )

    try:
        try:
            frame = parsed(encoding)
        except UnicodeDecodeError:  # its first accent came after the head
            frame = parsed(encoding := "cp1252")
    except pd.errors.ParserError as error:
        problem = str(error).split("C error: ")[-1].strip().lower()
        raise InputError(place, problem, "Mend that line, or export the file again") from error
    decoded = io.TextIOWrapper(stream, encoding, errors="replace")
    frame.index = row_lines(decoded, layout.data + 1, len(frame), separator, place)
    decoded.detach()
    if layout.header is not None and frame.iloc[:, len(rows[layout.header]) :].notna().any().any():
        problem = f"line {layout.header + 1} names fewer columns than the rows below it have"
        raise InputError(place, problem, "Name every column, and quote values that hold commas")
    if "\0" in head or any("\0" in str(cell) for cell in frame.iloc[-1:].to_numpy().ravel()):
        frame = frame.apply(_without_nuls)
    return (_without_thousands_points(frame) if commas else frame).set_axis(names, axis=1)


def find_layout(rows: Sequence[Sequence[str]], place: str) -> Layout:
    """Find the header among titles, empty rows and a row of units."""
    filled = [sum(cell != "" for cell in row) for row in rows]
    if not any(filled):
        raise InputError(place, "it is empty", "Give a file that holds a header and rows of data")
    values = [sum(bool(_VALUE.fullmatch(cell)) for cell in row) for row in rows]
    body = [count for count in values if count]
    usual = Counter(body).most_common(1)[0][0] if body else 0
    first = next(index for index, count in enumerate(filled) if count)
    data = next((i for i, count in enumerate(values) if count > usual / 2), None)
    if data is None:
        return Layout(first, first + 1)
    labels = [cell for cell in rows[data] if cell]
    is_first = max(filled[:data], default=0) < len(labels)
    if is_first and len(labels) > 1 and labels == [str(number) for number in range(len(labels))]:
        return Layout(data, data + 1)  # pandas' numbered columns
    width = max(filled[data:])
    above = [index for index in range(data) if filled[index] >= max(width - 1, width / 2 + 0.1)]
    if not above:
        above = [index for index in range(data) if filled[index] > width / 2]
    if not above:
        return Layout(None, data)
    # Rows with a value between the header and the first full row are data with gaps.
    headers = [index for index in above if not values[index]] or above[:1]
    header = headers[-1]
    if len(headers) > 1 and _looks_like_units(rows[header], rows[headers[-2]]):
        header = headers[-2]
    return Layout(header, next(index for index in range(header + 1, data + 1) if values[index]))


def column_names(header: Sequence[object] | None, width: int) -> list[str]:
    """Trimmed names, all different. Nameless columns are `Unnamed: n`, or `x1`… with no header."""
    if header is None:
        return [f"x{number + 1}" for number in range(width)]
    names: dict[str, None] = {}
    for number in range(max(width, len(header))):
        given = str(header[number]).strip() if number < len(header) else ""
        name = base = (given.lstrip("# ") if number == 0 else given) or f"Unnamed: {number}"
        copy = 0
        while name in names:
            copy += 1
            name = f"{base}.{copy}"
        names[name] = None
    return list(names)


def _line_count(stream: BinaryIO) -> int:
    chunks = iter(lambda: stream.read(CHUNK_BYTES), b"")
    return sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in chunks)


def _require_last_row(
    stream: BinaryIO, encoding: str, separator: str, width: int, place: str
) -> None:
    """A copy that broke off ends within a row, which is then the only short one."""
    if not isinstance(stream, io.BytesIO | io.BufferedReader):  # a gzip notices that itself
        return
    stream.seek(max(size_of(stream) - _HEAD_BYTES, 0) // 2 * 2)
    tail = stream.read().decode(encoding, errors="replace").rstrip("\0")
    last = tail[max(tail.rfind("\n"), tail.rfind("\r")) + 1 :]
    cells = _cells(last, separator)
    is_row = any(_VALUE.fullmatch(cell) for cell in cells) and last.count('"') % 2 == 0
    if is_row and len(cells) < width:
        problem = f"it is cut short: its last line has {len(cells)} of {width} values"
        raise InputError(place, problem, "Copy or export it again, or delete that line")


def _without_nuls(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    cells = column.map(lambda cell: str(cell).replace("\0", "") or None, na_action="ignore")
    try:
        return pd.to_numeric(cells)
    except ValueError:
        return cells


def _without_thousands_points(frame: pd.DataFrame) -> pd.DataFrame:
    """Beside decimal commas, 1.234 is over a thousand, also in a column that has no comma."""
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        cells = frame[name].astype("string").str.strip()
        if cells.dropna().str.fullmatch(r"-?(0|[1-9]\d{0,2}(\.\d{3})*)").all():
            frame[name] = cells.str.replace(".", "").astype(float)
    return frame


def _looks_like_units(row: Sequence[str], above: Sequence[str]) -> bool:
    # Two full rows of words: the upper one is the header, unless it is a short or ragged title.
    return len(above) >= len(row) and len({cell for cell in above if cell}) >= len(row) - 1


def _encoding(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    head = content[:4096].rstrip(b"\0")
    for name, high_bytes in (("utf-16-le", head[1::2]), ("utf-16-be", head[::2])):
        if high_bytes.count(0) > 0.9 * len(high_bytes) > 0:
            return name
    try:
        codecs.getincrementaldecoder("utf-8")().decode(content)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig"


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = re.sub(r"^#\s+", "", line.replace("\t", " ").strip())
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _fit(lines: list[str], separator: str) -> tuple[float, bool]:
    """How evenly a separator splits the lines. Ties go to the earlier of `_SEPARATORS`."""
    widths = [len(_cells(line, separator)) for line in lines if line.strip()]
    width, count = Counter(widths).most_common(1)[0] if widths else (0, 0)
    return (round(count / len(widths), 1) if width > 1 else 0, separator not in ", ")


def _one_column_of_decimal_commas(lines: list[str]) -> bool:
    first, *rest = [line for line in lines if line.strip()] or [""]
    return "," not in first and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in rest)


def _has_decimal_commas(rows: Sequence[Sequence[str]]) -> bool:
    numbers = [cell for row in rows for cell in row if _NUMBER.fullmatch(cell)]
    last_marks = Counter(marks[-1] for cell in numbers if (marks := re.findall(r"[.,]", cell)))
    # 1,234 may be either. Beside 987 or 1,234,567, and with no 0,5 anywhere, it is a thousand.
    commas = [cell for cell in numbers if "," in cell]
    if all(re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", cell) for cell in commas):
        for column in zip(*(row for row in rows if len(row) == len(rows[0])), strict=True):
            plain = sum(bool(re.fullmatch(r"-?[1-9]\d\d", cell)) for cell in column)
            counts = Counter(cell.count(",") for cell in column if _NUMBER.fullmatch(cell))
            if counts[2] or (counts[1] and plain > len(column) / 20):
                return False
    return last_marks[","] > last_marks["."]
