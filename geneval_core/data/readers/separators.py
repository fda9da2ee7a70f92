"""Which character separates the cells of a text file."""

from __future__ import annotations

import csv
import re
from collections import Counter

from geneval_core.data.readers.layout import VALUE

SEPARATORS = ("\t", ";", ",", "|", " ")
_OPEN_CELL = re.compile(r'(^|[\t;,| ])"(?:[^"]|"")*$')
_QUOTED = re.compile(r'(?<![^\t;,| ])"(?:[^"]|"")*"(?![^\t;,| ])')
_NO_ROW = re.compile(r"sep=.|(?=.*---)[-|+:\s]+")  # Excel's hint, or a rule under the header
_MOST_LINES_A_CELL = 10


def head_lines(lines: list[str]) -> list[str]:
    """A row whose cell holds line breaks is put into the first of its lines. The rest are empty."""
    lines = ["" if _NO_ROW.fullmatch(line) else line for line in lines]
    for first, line in enumerate(lines):
        if line.count('"') % 2 and _OPEN_CELL.search(line):
            later = range(first + 1, min(first + _MOST_LINES_A_CELL, len(lines)))
            if last := next((index for index in later if lines[index].count('"') % 2), None):
                lines[first : last + 1] = ["\n".join(lines[first : last + 1])] + [""] * (
                    last - first
                )
    return lines


def find_separator(lines: list[str]) -> str:
    """The one that also splits a header, and then the one that splits the lines most evenly."""
    lines = [line for line in lines if line.strip()]
    fits = {separator: _fit(lines, separator) for separator in SEPARATORS}
    best = max(fits, key=lambda separator: fits[separator])
    return "\t" if not any(fits[best][:2]) or _one_column_of_decimal_commas(lines) else best


def cells_of(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = re.sub(r"^#\s+", "", line.replace("\t", " ").strip())
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _fit(lines: list[str], separator: str) -> tuple[bool, float, bool]:
    """Ties go to the earlier of `SEPARATORS`."""
    lines = [_QUOTED.sub(lambda cell: re.sub(r"[\s;,|]", "", cell[0]), line) for line in lines]
    rows = [cells_of(line, separator) for line in lines]
    widths = Counter(map(len, rows))
    width, count = widths.most_common(1)[0] if rows else (0, 0)
    if width < 2:
        return False, 0, False
    # Spaces split any title, so only the other separators can show a header.
    is_named = separator != " " and widths[1] < 0.3 * len(rows)
    is_named = is_named and any(
        len(row) >= width
        and not any(map(VALUE.fullmatch, row))
        and not re.search(r"\d[.,]\d", line)
        for row, line in zip(rows, lines, strict=True)
    )
    return is_named, round(count / len(rows), 1), separator not in ", "


def _one_column_of_decimal_commas(lines: list[str]) -> bool:
    first, *rest = [line for line in lines if line.strip()] or [""]
    return "," not in first and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in rest)
