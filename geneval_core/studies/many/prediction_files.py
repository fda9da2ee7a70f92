"""Predictions from files of their own, lined up with the samples."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from geneval_core.data import categories
from geneval_core.data.cells import as_numbers, holds_numbers
from geneval_core.data.columns import NO_COLUMN, match_column
from geneval_core.data.domain import Table
from geneval_core.data.loading import Data, load_domains, named
from geneval_core.data.rows import pooled_table
from geneval_core.errors import InputError, blaming, listed
from geneval_core.settings import Settings
from geneval_core.studies.many.answers import Labels
from geneval_core.studies.many.gathering import Entry
from geneval_core.studies.many.space import Placed, Space

_FIELD = "predictions"


def lined_up(
    data: Data, entries: Sequence[Entry], space: Space, labels: Labels, settings: Settings
) -> dict[Entry, pd.DataFrame]:
    """A row a sample for the domains that have predictions, under the columns' usual names.

    There is one file for each target, or for each source and target, or one for them all.
    """
    with blaming(_FIELD):
        files = list(_read(data))
        paths = list(dict.fromkeys((entry.role, entry.item) for entry in entries))
        targets = [path for path in paths if path[0] == "target"]
        if len(files) not in (1, len(targets), len(paths)):
            problem = (
                f"there are {len(files)} for {len(paths)} paths, {len(targets)} of them targets"
            )
            remedy = "Give one for each target, one for each source and target, or one for all"
            raise InputError("--predictions", problem, remedy)
        owners = paths if len(files) == len(paths) else targets
        found: dict[Entry, pd.DataFrame] = {}
        for number, file in enumerate(files):
            own = paths if len(files) == 1 else [owners[number]]
            placed = [p for p in space.placed if (p.entry.role, p.entry.item) in own]
            if placed:
                rows, keys = _by_name(file, placed, space) or _by_order(file, placed)
                answers = _answers(file, keys, labels, settings)
                found |= {e: answers.reindex(r).reset_index(drop=True) for e, r in rows.items()}
    return found


def _read(data: Data) -> Iterator[Table]:
    if isinstance(data, list | tuple) and data and not isinstance(data[0], str | os.PathLike):
        data = np.asarray(data) if np.isscalar(data[0]) else data
    for name, item in named(data, _FIELD):
        if isinstance(item, np.ndarray) and item.ndim == 1:
            item = pd.DataFrame({"prediction": item})
        domains = list(load_domains({name: item}, _FIELD, Settings(kind="table")))
        yield pooled_table(domains)


# Each sample's row or −1, and the key's columns.
_Lineup = tuple[dict[Entry, np.ndarray], list[str]]


def _by_name(file: Table, placed: Sequence[Placed], space: Space) -> _Lineup | None:
    """By a column that holds the samples' ids or file names, with the domain's name if need be."""
    frame, id_column = file.frame, space.description.choices.get("id", NO_COLUMN)
    if frame.shape[1] == 1 or (_are_rows(placed[0]) and id_column == NO_COLUMN):
        return None
    cells = {name: frame[name].map(categories.category_name).tolist() for name in frame}
    key = match_column(id_column, frame.columns)
    if key is None:
        wanted = {_parts(name)[-1] for p in placed for name in p.samples.names}
        found = {name: len(wanted & {_parts(c)[-1] for c in cells[name]}) for name in frame}
        key = max(found, key=lambda name: found[name])
        if found[key] < min(len(wanted), len(frame)) / 2:  # classes can be small numbers too
            return None
    domains = {p.entry.name for p in placed if p.entry.is_target} or {placed[0].entry.name}
    words = (name for name in frame if name != key and not holds_numbers(frame[name]))
    site = next((name for name in words if domains <= set(cells[name])), None)
    paths = [_parts(cell) for cell in cells[key]]
    if site:
        paths = [_parts(name) + path for name, path in zip(cells[site], paths, strict=True)]
    rows = _rows_named(paths, placed, file.place)
    if all((own < 0).all() for own in rows.values()):
        first = placed[-1].samples.names[0]
        problem = f"its rows do not line up with the samples: {key!r} names none, such as {first!r}"
        raise InputError(file.place, problem, "Use the same names in both")
    return rows, [key, *([site] if site else [])]


def _rows_named(
    paths: list[tuple[str, ...]], placed: Sequence[Placed], place: str
) -> dict[Entry, np.ndarray]:
    """A path that ends with a domain's name and a sample's is that sample's alone."""
    ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, path in enumerate(paths):
        for first in range(len(path)):
            ending[path[first:]].append(row)
    whole = {
        p.entry: [ending.get(_parts(f"{p.entry.name}/{name}"), []) for name in p.samples.names]
        for p in placed
    }
    claimed = {row for own in whole.values() for found in own for row in found}
    rows, taken = {}, set[int]()
    for p in sorted(placed, key=lambda p: not p.entry.is_target):
        own = []
        for name, found in zip(p.samples.names, whole[p.entry], strict=True):
            path = _parts(name)
            loose = ending.get(path) or [r for r in ending.get(path[-1:], []) if len(paths[r]) == 1]
            found = found or [row for row in loose if row not in claimed]
            if len(found) > 1 or (found and found[0] in taken and p.entry.is_target):
                problem = f"it is not clear which of its rows is for {name} of {p.entry.name}"
                remedy = "Name each sample once, add a column of domains, or give a file a domain"
                raise InputError(place, problem, remedy)
            own.append(found[0] if found and found[0] not in taken else -1)
        rows[p.entry] = np.array(own)
        taken.update(own)
    return rows


def _parts(name: str) -> tuple[str, ...]:
    """Without an image's ending, which two programs seldom write alike."""
    plain = re.sub(r"\.(jpe?g|png|tiff?|bmp|webp|dcm)$", "", name.casefold())
    return tuple(re.split(r"[/\\]", plain))


def _are_rows(placed: Placed) -> bool:
    return not placed.entry.domain.images and placed.samples.start is None


def _by_order(file: Table, placed: Sequence[Placed]) -> _Lineup:
    """A row for each row of the tables, in the order given. Images have no order to rely on."""
    first = placed[-1]
    if not _are_rows(first):
        problem = f"no column of it names the samples, such as {first.samples.names[0]!r}"
        raise InputError(file.place, problem, "Add a column of their file names or ids")
    for chosen in ([p for p in placed if p.entry.is_target], placed):
        if sum(p.count for p in chosen) == len(file.frame):
            break
    else:
        sizes = ", ".join(f"{p.entry.name} has {p.count:,}" for p in placed)
        problem = f"its {len(file.frame):,} rows do not line up with the samples ({sizes})"
        remedy = "Give a row for each sample, in order, or an id column that both tables have"
        raise InputError(file.place, problem, remedy)
    rows, before = {}, 0
    for path in dict.fromkeys((p.entry.role, p.entry.item) for p in chosen):
        parts = [p for p in chosen if (p.entry.role, p.entry.item) == path]
        for part in parts:
            table, *more = part.entry.domain.tables
            if more and len(parts) > 1:
                problem = "its rows have no one order, as --domain splits several tables"
                raise InputError(file.place, problem, "Put the predictions in a column of those")
            in_file = table.rows if len(parts) > 1 and table.rows is not None else None
            own = part.samples.item
            rows[part.entry] = before + (own if in_file is None else in_file[own])
        before += sum(part.count for part in parts)
    return rows, []


def _answers(file: Table, keys: list[str], labels: Labels, settings: Settings) -> pd.DataFrame:
    """The named column; or else the only one, or a probability for each class."""
    frame = file.frame.drop(columns=keys)
    frame = frame[[name for name in frame if not name.startswith("Unnamed: ")] or list(frame)]
    prediction, confidence = (
        settings.prediction or "prediction",
        settings.confidence or "confidence",
    )
    sure = match_column(confidence, frame.columns)
    free = [
        name for name in frame if name not in (sure, match_column(labels.column, frame.columns))
    ]
    found = match_column(prediction, frame.columns) or (free[0] if len(free) == 1 else None)
    if found := found or (frame.columns[0] if frame.shape[1] == 1 else None):
        return pd.DataFrame(
            {prediction: frame[found]} | ({confidence: frame[sure]} if sure else {})
        )
    if len(free) == len(labels.names) and all(holds_numbers(frame[name]) for name in free):
        shares = np.column_stack([as_numbers(frame[name]) for name in free])
        if np.allclose(shares.sum(1), 1, atol=0.02):
            names = np.array(_class_columns(free, labels.names), object)
            return pd.DataFrame({prediction: names[shares.argmax(1)], confidence: shares.max(1)})
    problem = f"it is not clear which of {listed(frame)} holds the predictions"
    raise InputError(file.place, problem, "Name it with --prediction", "prediction")


def _class_columns(columns: list[str], classes: Sequence[str]) -> list[str]:
    """The class of each column: as its name ends, or else in the classes' order."""
    for spelled in (
        columns,
        [re.split(r"[_ .=(]", name.rstrip(")"), maxsplit=1)[-1] for name in columns],
    ):
        found = categories.positions(spelled, classes)
        if len(set(found) - {-1}) == len(classes):
            return [classes[position] for position in found]
    return list(classes)
