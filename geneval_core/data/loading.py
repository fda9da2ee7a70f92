"""Paths, DataFrames and arrays to domains, with their kind detected."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geneval_core.data.categories import category_name
from geneval_core.data.columns import match_column, require_column
from geneval_core.data.conventions import is_number
from geneval_core.data.detection import detect_kind
from geneval_core.data.domain import Domain, Skipped, Table
from geneval_core.data.files import TABLE_SUFFIXES, File, list_files, stem
from geneval_core.data.formats import SHAPE
from geneval_core.data.frames import as_frame
from geneval_core.data.image_labels import FOLDER, image_labels
from geneval_core.data.masks import masks_among
from geneval_core.data.tables import SKIPPED, read_table, tidy
from geneval_core.data.writing import user_path
from geneval_core.errors import InputError, listed
from geneval_core.settings import Settings

# A path, DataFrame or array; a list of them; or a dict of them by name.
Data = Any


def load_domains(
    data: Data, role: str, settings: Settings, kind: str | None = None, must_split: bool = True
) -> Iterator[Domain]:
    """Each domain in turn, so that only one need be in memory. `role` names the nameless.

    Tables are all taken to be of one `kind`: the source's, or else that of the first.
    Without `must_split`, data that lacks the column of `--domain` is one domain.
    """
    # With a backbone, it is images that are read, and embeddings that are judged.
    given = "images" if settings.backbone and settings.kind == "embeddings" else settings.kind
    for name, item in named(data, role):
        if isinstance(item, Domain):
            yield item
            continue
        domain = _load(item, name, given, settings.limits)
        if domain.tables:
            tables = tuple(_with_missing(table, settings.missing) for table in domain.tables)
            domain = replace(domain, tables=tables)
            kind = kind or given or detect_kind(domain.tables[0], settings)
            domain = replace(domain, kind="series" if kind == "images" else kind)
        yield from _split(domain, settings, must_split)


def named(data: Data, role: str) -> list[tuple[str, Data]]:
    """Each path, DataFrame or array, with the name that its domain gets."""
    if isinstance(data, Mapping):
        items = [(str(name), item) for name, item in data.items()]
    else:
        several = list(data) if isinstance(data, list | tuple) else [data]
        items = list(zip(_names(several, role), several, strict=True))
    if not items:
        raise InputError(role, "nothing was given", "Give a path, a DataFrame or an array", role)
    return items


def _names(items: list[Data], role: str) -> list[str]:
    names, parents = [], []
    for number, item in enumerate(items, 1):
        path = user_path(item).absolute() if isinstance(item, str | os.PathLike) else None
        nameless = role if len(items) == 1 else f"{role} {number}"
        names.append(nameless if path is None else path.name if path.is_dir() else stem(path.name))
        parents.append("" if path is None else f"{path.parent.name}/")
    counts = Counter(names)
    names = [n if counts[n] == 1 else p + n for n, p in zip(names, parents, strict=True)]
    counts = Counter(names)
    return [n if counts[n] == 1 else f"{n} ({number})" for number, n in enumerate(names, 1)]


def _load(item: Data, name: str, kind: str | None, limits: int) -> Domain:
    if isinstance(item, str | os.PathLike):
        return _load_path(user_path(item), name, kind, limits)
    frame = tidy(as_frame(item, name, limits), name, limits)
    return Domain(name, name, "series", tables=(_table(name, name, frame),))


def _table(name: str, place: str, frame: pd.DataFrame) -> Table:
    index, shape = frame.index.to_flat_index(), tuple(frame.attrs.pop(SHAPE, ()))
    is_numbered = pd.api.types.is_integer_dtype(index) and not index.hasnans
    lines = index.to_numpy(np.int64) if is_numbered else index.to_numpy()
    return Table(name, place, frame.reset_index(drop=True), shape=shape, lines=lines)


def _with_missing(table: Table, missing: tuple[str, ...]) -> Table:
    """Words are blanked at once. Numbers wait for the roles, as a 0 may also be a time or an id."""
    frame, words = table.frame, [text.casefold() for text in missing if not is_number(text)]
    for name in frame.select_dtypes(["object", "string", "category"]) if words else ():
        is_missing = frame[name].astype("string").str.strip().str.casefold().isin(words)
        frame = frame.assign(**{name: frame[name].mask(is_missing)})
    return replace(table, frame=frame, missing=missing)


def _load_path(path: Path, name: str, kind: str | None, limits: int) -> Domain:
    files, place = list_files(path, limits), str(path)
    images = [file for file in files if file.is_image]
    tables = [file for file in files if file.suffix in TABLE_SUFFIXES and not _is_readme(file)]
    if len(files) == 1 and files[0].path == place and not (images or files[0].member):
        tables = files  # a single file is tried as text, whatever its name
    kind = kind or ("images" if len(images) >= max(len(tables), 1) else "series")
    wanted = images if kind == "images" else tables
    if not wanted:
        what = (
            "photographs" if kind == "images" else "tables" if images else "tables or photographs"
        )
        seen = f"only {listed(file.name for file in files)}" if files else "it is empty"
        remedy = "Give CSV, Parquet or xlsx tables, or JPEG or PNG photographs"
        raise InputError(place, f"it holds no {what} ({seen})", remedy)
    known = {*images, *tables}
    others = (file for file in files if file not in known and not _is_readme(file))
    skipped = tuple(Skipped(file.name, "not a kind of file that is read", 0) for file in others)
    if kind == "images":
        masks = masks_among(images)
        reason = "a mask: it has only two values"
        skipped += tuple(Skipped(file.name, reason, 0) for file in images if file in masks)
        images = [file for file in images if file not in masks]
        labels = tables[0] if len(tables) == 1 else None
        return Domain(name, place, kind, images=tuple(images), skipped=skipped, labels=labels)
    read = tuple(_table(stem(file.name), file.place, read_table(file)) for file in tables)
    skipped += tuple(Skipped(file.name, "an image among tables", 0) for file in images)
    skipped += tuple(row for table in read for row in table.frame.attrs.pop(SKIPPED, ()))
    return Domain(name, place, kind, tables=read, skipped=skipped)


def _is_readme(file: File) -> bool:
    return Path(file.name).name.lower().startswith(("readme", "license", "licence"))


def _split(domain: Domain, settings: Settings, required: bool) -> Iterator[Domain]:
    """One domain for each value of the column, in the order in which they first appear."""
    if (column := settings.domain) is None:
        yield domain
        return
    frame = domain.tables[0].frame if domain.tables else image_labels([domain], settings.labels)
    found = match_column(column, frame.columns)
    if found is None and not (required and set(frame) - {FOLDER}):
        yield domain
    elif domain.tables:
        yield from _split_tables(replace(domain, is_part=True), column)
    else:
        found = require_column(column, Table("", domain.place, frame), "domain")
        for value, rows in frame.groupby(found, sort=False, dropna=False, observed=True):
            name, images = category_name(value), tuple(domain.images[row] for row in rows.index)
            place = f"{domain.place} ({name})"
            yield replace(domain, name=name, place=place, images=images, is_part=True)


def _split_tables(domain: Domain, column: str) -> Iterator[Domain]:
    parts: dict[str, list[Table]] = {}
    for table in domain.tables:
        found = require_column(column, table, "domain")
        for value, rows in table.frame.groupby(found, sort=False, dropna=False, observed=True):
            frame = rows.drop(columns=found).reset_index(drop=True)
            lines = None if table.lines is None else table.lines[rows.index]
            part = replace(table, frame=frame, rows=rows.index.to_numpy(), lines=lines)
            parts.setdefault(category_name(value), []).append(part)
    for value, tables in parts.items():
        yield replace(domain, name=value, place=f"{domain.place} ({value})", tables=tuple(tables))
