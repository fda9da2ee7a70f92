"""Predictions from files of their own, lined up with the samples."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from geneval_core.data import categories
from geneval_core.data.cells import as_numbers, holds_numbers
from geneval_core.data.columns import match_column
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
        found = {}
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


Rows = tuple[dict[Entry, np.ndarray], list[str]]  # each sample's row or −1, and the key's columns


def _by_name(file: Table, placed: Sequence[Placed], space: Space) -> Rows | None:
    """By a column that holds the samples' ids or file names, with the domain's name if need be."""
    frame = file.frame
    names = {p.entry: [_plain(name) for name in p.samples.names] for p in placed}
    id_column = space.description.choices.get("id")
    texts = {name: frame[name].map(categories.category_name).map(_plain) for name in frame}
    wanted = {name for own in names.values() for name in own}
    shares = {name: len(wanted & set(text)) / len(wanted) for name, text in texts.items()}
    key = match_column(id_column, frame.columns) if id_column else None
    numbered = id_column is not None and all(name.isdecimal() for name in wanted)
    if key is None:
        key = max(shares, key=lambda name: shares[name])
        # Row numbers are no names: classes and counters are small whole numbers too.
        if numbered or len(texts) == 1 or shares[key] * len(wanted) <= min(2, len(wanted) - 1):
            return None
    site = next((n for n in frame if n != key and _names_domains(frame[n], placed)), None)
    rows = {}
    for entry, own in names.items():
        here = texts[key]
        if site:
            here = here[frame[site].map(categories.category_name) == entry.name]
        if len(twice := here[here.duplicated() & here.isin(own)]):
            problem = f"several of its rows are for {frame[key][twice.index[0]]} of {entry.name}"
            remedy = "Keep one, or add a column with each row's domain, or give a file a domain"
            raise InputError(file.place, problem, remedy)
        row_of = dict(zip(here, here.index, strict=True))
        rows[entry] = np.array([row_of.get(name, -1) for name in own])
    if not site and len(wanted) < sum(len(set(own)) for own in names.values()):
        shared = [(e, set(r[r >= 0])) for e, r in rows.items()]
        targets = {entry: own for entry, own in shared if entry.is_target}
        if sum(map(len, targets.values())) > len(set().union(*targets.values())):
            among = listed(entry.name for entry in targets)
            problem = f"its {key!r} fits the samples of several targets ({among})"
            raise InputError(
                file.place, problem, "Add a column of domains, or give a file a domain"
            )
        taken = set().union(*targets.values())
        rows = {e: rows[e] for e, own in shared if e.is_target or not own & taken}
    if all((own < 0).all() for own in rows.values()):
        first = placed[-1].samples.names[0]
        problem = f"its rows do not line up with the samples: {key!r} names none, such as {first!r}"
        raise InputError(file.place, problem, "Use the same names in both")
    return rows, [key, *([site] if site else [])]


def _names_domains(column: pd.Series, placed: Sequence[Placed]) -> bool:
    values = set(column.map(categories.category_name))
    names = {p.entry.name for p in placed if p.entry.is_target} or {placed[0].entry.name}
    return names <= values and not holds_numbers(column)


def _plain(name: str) -> str:
    """Without folders and an image's ending, which two programs seldom write alike."""
    last = re.split(r"[/\\]", name.casefold())[-1]
    return re.sub(r"\.(jpe?g|png|tiff?|bmp|webp|dcm)$", "", last)


def _by_order(file: Table, placed: Sequence[Placed]) -> Rows:
    """A row for each row of the tables, in the order given. Images have no order to rely on."""
    first = placed[-1]
    if first.entry.domain.images or first.samples.start is not None:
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
