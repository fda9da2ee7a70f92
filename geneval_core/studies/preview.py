"""A first look at some data, quick enough for a form."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from geneval_core.data.cells import as_numbers
from geneval_core.data.columns import Columns, detect_columns
from geneval_core.data.domain import Domain
from geneval_core.data.files import list_files
from geneval_core.data.loading import load_domains
from geneval_core.data.photographs import image_labels, read_labels
from geneval_core.data.row_columns import RowColumns, detect_row_columns
from geneval_core.data.rows import pooled_table
from geneval_core.errors import InputError, blaming
from geneval_core.settings import Settings
from geneval_core.simulators.catalogue import Simulation

_LARGEST_BYTES = 200 * 2**20
_MOST_CELLS_TO_FIT = 3_000_000
_HEAD_ROWS, _THUMBNAILS = 400, 6


@dataclass(frozen=True)
class Preview:
    summary: str
    kind: str | None = None  # None if it was too large to read
    head: pd.DataFrame | None = None
    columns: Columns | None = None  # of recordings
    roles: RowColumns | None = None  # of a table or of flat embeddings
    names: tuple[str, ...] = ()  # the columns of the files, or of the table beside the images
    domains: tuple[str, ...] = ()
    thumbnails: tuple[bytes, ...] = ()
    is_fundus: bool = False

    def signals(self, most: int) -> dict[str, np.ndarray]:
        assert self.head is not None and self.columns is not None
        return {name: as_numbers(self.head[name]) for name in self.columns.variables[:most]}


def preview_paths(paths: Sequence[Path], settings: Settings) -> Preview:
    files = {
        file.path
        for path in paths
        for file in list_files(path, settings.limits)
        if not file.is_image
    }
    if sum(Path(file).stat().st_size for file in files) > _LARGEST_BYTES:
        return Preview("Too large to preview. It will be read when the run starts.")
    return _preview(list(load_domains(list(paths), "data", settings)), settings)


def preview_simulation(simulation: Simulation, settings: Settings) -> Preview:
    from geneval_core.simulators.making import make_images, make_table

    summary = simulation.describe()
    if simulation.is_images:
        drawn = make_images(replace(simulation, n=min(simulation.n, _THUMBNAILS)))
        return Preview(
            summary,
            "images",
            names=("label",) * simulation.has_domains,
            thumbnails=tuple(image for _, image in drawn)[:_THUMBNAILS],
            is_fundus=simulation.is_photographs,
        )
    count = 1 if simulation.is_recordings else min(simulation.n, _HEAD_ROWS)
    domains = load_domains(make_table(replace(simulation, n=count)), "data", settings)
    return replace(_preview(list(domains), settings), summary=summary)


def label_columns(path: Path) -> tuple[str, ...]:
    return tuple(read_labels(str(path)))


def planned_choices(
    sources: Sequence[Path], targets: Sequence[Path], settings: Settings
) -> tuple[str, ...]:
    """What a run would choose for tables, or its refusal. Nothing, if that would take long."""
    from geneval_core.kinds.recordings.methods import chooser_for
    from geneval_core.studies.calibrating import fit_bound
    from geneval_core.studies.check import load_sides

    domains, others = load_sides(list(sources), list(targets) or None, settings)
    if sum(t.frame.size for domain in domains for t in domain.tables) > _MOST_CELLS_TO_FIT:
        return ()
    with blaming("source"):
        if settings.template or settings.method:  # such a fit takes up to minutes
            return (chooser_for(settings, True).columns(domains[0].tables[0]).describe(),)
        bound = fit_bound(domains, settings)
    with blaming("target"):
        for domain in others:
            bound.extractor.read([domain])
    return bound.source.description.notes


def _preview(domains: list[Domain], settings: Settings) -> Preview:
    tables = [table for domain in domains for table in domain.tables]
    if not tables:
        return _preview_images(domains)
    kind, first = domains[0].kind, tables[0]
    rows, width = sum(len(table.frame) for table in tables), first.frame.shape[1]
    parts = "domains" if settings.domain else "files"
    summary = f"{rows:,} rows of {width} columns" + f" in {len(tables):,} {parts}" * (
        len(tables) > 1
    )
    found = Preview(
        summary=f"An array of the shape {first.shape}" if len(first.shape) > 2 else summary,
        kind=kind,
        head=first.frame.head(_HEAD_ROWS),
        names=tuple(first.frame),
        domains=tuple(dict.fromkeys(domain.name for domain in domains)),
    )
    if kind == "series":
        return replace(found, columns=detect_columns(first, Settings()))
    if len(first.shape) > 2:
        return found
    return replace(
        found, roles=detect_row_columns(pooled_table(domains), Settings(), kind == "table")
    )


def _preview_images(domains: list[Domain]) -> Preview:
    from geneval_core.data.pixels import thumbnail
    from geneval_core.kinds.fundus.likeness import are_fundus_photographs

    images = [file for domain in domains for file in domain.images]
    thumbnails = []
    for file in images[:_THUMBNAILS]:
        with suppress(InputError):  # the run will list it
            thumbnails.append(thumbnail(file))
    is_fundus = are_fundus_photographs(images)
    return Preview(
        summary=f"{len(images):,} {'photographs' if is_fundus else 'images'}",
        kind="images",
        names=tuple(image_labels(domains, None)),
        thumbnails=tuple(thumbnails),
        is_fundus=is_fundus,
    )
