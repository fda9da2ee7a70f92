"""Image files to photographs, grouped by patient."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from geneval_core.data.columns import require_column
from geneval_core.data.domain import Domain, Photographs, Table
from geneval_core.data.files import File, list_files, stem
from geneval_core.data.tables import read_table
from geneval_core.errors import InputError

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
        labelled = _labelled_groups(files, group, labels)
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


def _labelled_groups(files: Sequence[File], group: str, labels: str | None) -> list[str | None]:
    if labels is None:
        remedy = "Give that table with --labels, or leave --group out to group by file name"
        raise InputError("--group", "for photographs it is a column of a table", remedy, "group")
    path = Path(labels).expanduser()
    if len(found := list_files(path)) != 1:
        raise InputError(str(path), "it is not one table", "Give --labels one file", "labels")
    table = Table(path.name, str(path), read_table(found[0]))
    column = table.frame[require_column(group, table, "group")]
    stems = [stem(PurePosixPath(file.name).name) for file in files]
    names = table.frame.astype(str).map(lambda cell: stem(PurePosixPath(str(cell).strip()).name))
    key = names.isin(set(stems)).sum().idxmax()
    groups = {n: str(g) for n, g in zip(names[key], column, strict=True) if not pd.isna(g)}
    return [groups.get(name) for name in stems]
