"""Tables to rows of numbers and categories, a sample each."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from geneval_core.data.categories import as_categories, category_name
from geneval_core.data.cells import LARGEST_VALUE, as_numbers, holds_numbers, may_count_days
from geneval_core.data.columns import match_column
from geneval_core.data.domain import Domain, Rows, Table
from geneval_core.data.error_codes import set_aside
from geneval_core.data.row_columns import RowColumns
from geneval_core.data.text import column_names
from geneval_core.errors import InputError, first_few, listed


def pooled_table(domains: Sequence[Domain]) -> Table:
    """The domains' tables end to end, with each column under its first spelling."""
    tables = [table for domain in domains for table in domain.tables]
    place = ", ".join(dict.fromkeys(domain.place for domain in domains))
    if len(tables) == 1:
        return Table(tables[0].name, place, tables[0].frame)
    known: dict[str, None] = {}
    frames = []
    for table in tables:
        spelled = {n: match_column(n, known) or n for n in table.frame if n not in known}
        spelled = {old: new for old, new in spelled.items() if new not in table.frame}
        frames.append(table.frame.rename(columns=spelled))
        known |= dict.fromkeys(frames[-1])
    return Table(domains[0].name, place, pd.concat(frames, ignore_index=True))


def to_rows(domains: Sequence[Domain], columns: RowColumns) -> Rows:
    """Pool the tables of the domains. Every row is kept, in order."""
    for table in (table for domain in domains for table in domain.tables):
        require_factors(table, columns.factors)
        if table.shape and table.shape[1:] != (len(columns.factors),) and not columns.has_others:
            width = len(columns.factors)
            problem = f"the array has the shape {table.shape}, and the source has {width} columns"
            raise InputError(table.place, problem, "Give rows of the same model and layer")
    table = pooled_table(domains)
    frame, place = table.frame, table.place
    found = {name: match_column(name, frame.columns) for name in columns.factors}
    numbers, warnings = np.empty((len(frame), len(columns.numeric)), order="F"), []
    missing, coded = domains[0].tables[0].missing, []
    for index, name in enumerate(columns.numeric):
        column = frame[found[name]]
        numbers[:, index] = as_numbers(column)
        holes = ~(np.abs(numbers[:, index]) < LARGEST_VALUE)
        if holes.any():
            numbers[holes, index] = np.nan
            warnings += _unreadable(place, name, column, holes)
        values = numbers[:, index]
        coded += set_aside(values, columns.conventions.codes_in(values, missing), name)[1]
        if may_count_days(numbers[:, index]) and not np.any(numbers[:, index] % 1 > 0):
            warnings.append(
                f"{place}: {name!r} was read as a number, but looks like a spreadsheet's dates. "
                "If it holds dates, ignore the column, or any later target is outside."
            )
    categories = []
    for name in columns.categorical:
        column = frame[found[name]]
        if holds_numbers(column):
            values = as_numbers(column).copy()
            if listed_codes := set_aside(
                values, columns.conventions.codes_in(values, missing), name
            )[1]:
                column, coded = (
                    column.mask(np.isnan(values) & ~np.isnan(as_numbers(column))),
                    coded + listed_codes,
                )
        categories.append(as_categories(column))
    warnings += [f"{place}: in {item.name!r}, {item.reason}. They are gaps." for item in coded]
    codes = np.array([codes for codes, _ in categories], np.int32).reshape(-1, len(frame)).T
    return Rows(
        place=place,
        numeric=columns.numeric,
        categorical=columns.categorical,
        numbers=numbers,
        codes=codes,
        levels=tuple(levels for _, levels in categories),
        names=_names(domains, frame, columns.id),
        groups=_groups(frame, columns.group),
        skipped=(*(item for domain in domains for item in domain.skipped), *coded),
        warnings=first_few(warnings),
        lines=_lines([table for domain in domains for table in domain.tables]),
    )


def number_rows(
    place: str,
    columns: tuple[str, ...] | None,
    numbers: np.ndarray,
    names: tuple[str, ...],
    groups: np.ndarray,
) -> Rows:
    """Rows of plain numbers. Nameless columns are x1, x2…"""
    columns = columns or tuple(column_names(None, numbers.shape[1]))
    return Rows(place, columns, (), numbers, np.zeros((len(names), 0), np.int32), (), names, groups)


def require_factors(table: Table, names: Sequence[str]) -> list[str]:
    """The names as the table spells them."""
    present = table.frame.columns
    found = [match_column(name, present) for name in names]
    if missing := [name for name, spelled in zip(names, found, strict=True) if spelled is None]:
        problem = f"it has no column {listed(missing)}, only {listed(present, 20)}"
        remedy = "Name it with --label if it is one; or add it, or leave it out with --ignore"
        raise InputError(table.place, problem, remedy)
    return list(map(str, found))


def _unreadable(place: str, name: str, column: pd.Series, holes: np.ndarray) -> list[str]:
    cells = column[holes].dropna()
    words = cells[as_categories(cells)[0] >= 0]
    if words.empty:
        return []
    seen = f"such as {str(words.iloc[0])!r} in data row {words.index[0] + 1}"
    if holes.all():
        problem = f"the column {name!r} should hold numbers, and holds none ({seen})"
        raise InputError(place, problem, "Mend it, or name it with --categorical or --ignore")
    return [f"{place}: {len(words)} values of {name!r} are not numbers ({seen}). They are gaps."]


def _names(
    domains: Sequence[Domain], frame: pd.DataFrame, id_column: str | None
) -> tuple[str, ...]:
    """The id, or else the row's number in its table, from 0."""
    if id_column and (found := match_column(id_column, frame.columns)):
        return tuple(map(category_name, frame[found].tolist()))
    names: list[str] = []
    for domain in domains:
        for table in domain.tables:
            prefix = f"{domain.name}/" * (len(domains) > 1)
            prefix += f"{table.name}/" * (len(domain.tables) > 1)
            rows = range(len(table.frame)) if table.rows is None else table.rows.tolist()
            names += [f"{prefix}{row}" for row in rows]
    return tuple(names)


def _lines(tables: Sequence[Table]) -> np.ndarray:
    parts = [np.arange(len(t.frame)) if t.lines is None else t.lines for t in tables]
    if all(part.dtype.kind == "i" for part in parts):
        return np.concatenate(parts)
    return np.array([str(line) for part in parts for line in pd.Index(part).astype(str)])


def _groups(frame: pd.DataFrame, group: str | None) -> np.ndarray:
    """A row that names no group is one of its own."""
    found = match_column(group, frame.columns) if group else None
    codes = np.full(len(frame), -1) if found is None else as_categories(frame[found])[0]
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
