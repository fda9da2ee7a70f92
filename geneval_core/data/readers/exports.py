"""Exports that are known by their header, in whichever format they were saved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from geneval_core.data.domain import Table
from geneval_core.data.readers import carelink, clarity, libreview, nightscout, oscilloscope

# Each module has `accepts(header)` and `read(table)`.
EXPORTS = (clarity, libreview, carelink, nightscout, oscilloscope)


def is_known_header(cells: Sequence[str]) -> bool:
    return any(export.accepts(cells) for export in EXPORTS)


def as_exported(table: Table) -> Table:
    """The table as its device means it. The lines above it may name a patient, and are dropped."""
    names = list(table.frame)
    if export := next((export for export in EXPORTS if export.accepts(names)), None):
        table = export.read(table)
    return replace(table, declared=replace(table.declared, title=()))
