"""Delimited text: its encoding, its separator, and where its header and data begin."""

from __future__ import annotations

import codecs
import csv
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO

import pandas as pd

from geneval_core.errors import InputError

MISSING = ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "null", "NULL", "None", "?", "-", "#N/A"]
MAX_COLUMNS = 10_000
_HEAD_BYTES = 1 << 20
_HEAD_LINES = 200
_SEPARATORS = ("\t", ";", ",", "|", " ")
_NUMBER = re.compile(r"[-+−]?(\d[\d.,\s']*|[.,]\d+)([eE][-+]?\d+)?")
_VALUE = re.compile(rf"{_NUMBER.pattern}|\d{{1,4}}[-/.:]\d\d?[-/.:]\d.*")


@dataclass(frozen=True)
class Layout:
    """Row numbers of a table's header (None when it has none) and of its first data."""

    header: int | None
    data: int


def read_text(stream: BinaryIO, place: str) -> pd.DataFrame:
    content = stream.read(_HEAD_BYTES + 1)
    stream.seek(0)
    encoding = _encoding(content)
    head = content[:_HEAD_BYTES].decode(encoding, errors="replace")
    if "\0" in head:
        remedy = "Save it as CSV, Parquet or xlsx"
        raise InputError(place, "it is neither text nor a known kind of table", remedy)
    lines = re.split(r"\r\n|\r|\n", head)
    if len(content) > _HEAD_BYTES:
        lines.pop()
        if not lines:
            raise too_wide(place)
    lines = ["" if re.match(r"sep=.$", line) else line for line in lines[:_HEAD_LINES]]
    separator = max(_SEPARATORS, key=lambda candidate: _fit(lines, candidate))
    if _fit(lines, separator)[0] == 0 or _one_column_of_decimal_commas(lines):
        separator = "\t"
    rows = [_cells(line, separator) for line in lines]
    layout = find_layout(rows, place)
    width = max(len(row) for row in rows[layout.data : layout.data + 20])
    names = column_names(None if layout.header is None else rows[layout.header], width)
    if len(names) > MAX_COLUMNS:
        raise too_wide(place)
    commas = separator != "," and _has_decimal_commas(rows[layout.data :])
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            frame = pd.read_csv(
                stream,
                sep=r"\s+" if separator == " " else separator,
                encoding=encoding,
                encoding_errors="replace",
                skiprows=layout.data,
                header=None,
                names=range(len(names)),
                index_col=False,
                decimal="," if commas else ".",
                na_values=MISSING,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        problem = str(error).split("C error: ")[-1].strip().lower()
        raise InputError(place, problem, "Mend that line, or export the file again") from error
    if layout.header is not None and frame.iloc[:, len(rows[layout.header]) :].notna().any().any():
        problem = f"line {layout.header + 1} names fewer columns than the rows below it have"
        raise InputError(place, problem, "Name every column, and quote values that hold commas")
    return frame.set_axis(names, axis=1)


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
    if len(labels) > 1 and labels == [str(number) for number in range(len(labels))]:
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


def too_wide(place: str) -> InputError:
    return InputError(place, f"it has over {MAX_COLUMNS:,} columns", "Keep the ones that matter")


def _looks_like_units(row: Sequence[str], above: Sequence[str]) -> bool:
    # Two full rows of words: the upper one is the header, unless it is a short or ragged title.
    return len(above) >= len(row) and len({cell for cell in above if cell}) >= len(row) - 1


def _encoding(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    head = content[:4096]
    for name, high_bytes in (("utf-16-le", head[1::2]), ("utf-16-be", head[::2])):
        if high_bytes.count(0) > 0.9 * len(high_bytes) > 0:
            return name
    try:
        codecs.getincrementaldecoder("utf-8")().decode(content[:_HEAD_BYTES])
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
    return last_marks[","] > last_marks["."]
