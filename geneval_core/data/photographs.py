"""Image files to photographs, grouped by patient."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from geneval_core.data.categories import category_name
from geneval_core.data.columns import require_column
from geneval_core.data.domain import Domain, Photographs, Table
from geneval_core.data.files import File, list_files, stem
from geneval_core.data.tables import read_table
from geneval_core.data.writing import user_path
from geneval_core.errors import InputError, blaming

_AMBIGUOUS = -2
_EYE = re.compile(r"(.+?)[-_ .](left|right|l|r|le|re|od|os|oi|lt|rt)([-_ .].*|\d*)", re.IGNORECASE)


def to_photographs(domains: Sequence[Domain], group: str | None, labels: str | None) -> Photographs:
    """Pool the images of the domains."""
    files, keys = [], []
    for domain in domains:
        prefix = f"{domain.name}/" if len(domains) > 1 else ""
        files += [replace(file, name=prefix + file.name) for file in domain.images]
        keys += [f"{domain.name}/{_patient(file.name)}" for file in domain.images]
    how = "file names"
    if group:
        labelled = _labelled_groups(domains, group, labels)
        keys = [label or key for label, key in zip(labelled, keys, strict=True)]
        how = f"the column {group!r} for {sum(map(bool, labelled))}, else by file names"
    groups = pd.factorize(np.array(keys, object))[0]
    note = f"Patients: {groups.max() + 1} in {len(files)} photographs, by {how}"
    if groups.max() + 1 == len(files):
        note = "Patients: none shared, so each photograph counts as one"
    return Photographs(
        place=", ".join(domain.place for domain in domains),
        files=tuple(files),
        groups=groups,
        skipped=tuple(item for domain in domains for item in domain.skipped),
        notes=(note,),
    )


def _patient(name: str) -> str:
    """`12_left.jpg` and `12_right.jpg` are one patient; so are `12/left.jpg` and `12/right.jpg`."""
    match = _EYE.fullmatch(stem(PurePosixPath(name).name))
    if match:
        return str(PurePosixPath(name).with_name(match[1]))
    match = _EYE.fullmatch(stem(name).replace("/", "_"))
    return match[1] if match else name


def _labelled_groups(domains: Sequence[Domain], group: str, labels: str | None) -> list[str | None]:
    frame = image_labels(domains, labels)
    if frame.shape[1] == 0:
        remedy = "Give that table with --labels, or leave --group out to group by file name"
        raise InputError("--group", "for photographs it is a column of a table", remedy, "group")
    column = frame[
        require_column(group, Table("labels", labels or domains[0].place, frame), "group")
    ]
    return [None if pd.isna(value) else category_name(value) for value in column]


def image_labels(domains: Sequence[Domain], labels: str | None) -> pd.DataFrame:
    """A row for each image, from `labels` or else from the table beside it. It may be empty."""
    limits = next((file.limits for domain in domains for file in domain.images), 1)
    given = read_labels(labels, limits) if labels else None
    parts = []
    for domain in domains:
        part = pd.DataFrame(index=range(len(domain.images)))
        if given is not None:
            part = _matched(domain.images, given, str(labels))
        elif domain.labels is not None:
            with suppress(InputError):  # nobody said that it was one
                part = _matched(domain.images, read_table(domain.labels), domain.labels.place)
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def read_labels(labels: str, limits: int = 1) -> pd.DataFrame:
    path = user_path(labels)
    with blaming("labels"):
        if len(found := list_files(path, limits)) != 1:
            raise InputError(str(path), "it is not one table", "Give --labels one file")
        return read_table(found[0]).reset_index(drop=True)


def _matched(files: Sequence[File], frame: pd.DataFrame, place: str) -> pd.DataFrame:
    paths = [(_endings(file.place), _endings(file.name)[0]) for file in files]
    names = [name for name in frame if frame[name].dtype.kind != "f"] or list(frame)
    matches = [_matching_rows(paths, frame[name]) for name in names]
    rows = max(matches, key=lambda rows: len(set(rows) - {-1}))
    if _AMBIGUOUS in rows:
        problem = f"several of its rows name {files[rows.index(_AMBIGUOUS)].name}"
        remedy = "Keep one, or write each name with its folder, such as site/12.jpg"
        raise InputError(place, problem, remedy, "labels")
    return frame.reset_index(drop=True).reindex(rows).reset_index(drop=True)


def _matching_rows(paths: list[tuple[list[str], str]], column: pd.Series) -> list[int]:
    """For each file, the row whose name shares the longest ending with its path."""
    exact: dict[str, int] = {}
    endings: dict[str, int] = {}
    for row, cell in enumerate(column.tolist()):
        whole, *shorter = _endings(category_name(cell))
        for known, names in ((exact, [whole]), (endings, [whole, *shorter])):
            for name in names:
                known[name] = _AMBIGUOUS if name in known else row
    rows = []
    for names, own in paths:
        # Two folders may each hold a 1.png, so a folder that the table names must be the file's.
        rows.append(next((exact[name] for name in names if name in exact), endings.get(own, -1)))
    return rows


def _endings(name: str) -> list[str]:
    """`a/B/01.jpg` gives a/b/1, b/1 and 1: a spreadsheet drops the zeros of a bare number."""
    *folders, last = name.replace("\\", "/").casefold().split("/")
    last = stem(last)
    parts = [*map(stem, folders), str(int(last)) if last.isdecimal() else last]
    return ["/".join(parts[first:]) for first in range(len(parts))]
