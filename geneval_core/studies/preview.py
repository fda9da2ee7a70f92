"""A first look at some data, quick enough for a form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from geneval_core.data.cells import as_numbers
from geneval_core.data.columns import Columns, detect_columns
from geneval_core.data.domain import Domain
from geneval_core.data.files import list_files
from geneval_core.data.loading import load_domains
from geneval_core.errors import InputError, blaming
from geneval_core.settings import Settings
from geneval_core.simulators.catalogue import Simulation

_LARGEST_BYTES = 200 * 2**20
_MOST_CELLS_TO_FIT = 3_000_000
_HEAD_ROWS, _THUMBNAILS = 400, 6


@dataclass(frozen=True)
class Preview:
    summary: str
    head: pd.DataFrame | None = None
    columns: Columns | None = None
    thumbnails: tuple[bytes, ...] = ()

    def signals(self, most: int) -> dict[str, np.ndarray]:
        assert self.head is not None and self.columns is not None
        return {name: as_numbers(self.head[name]) for name in self.columns.variables[:most]}


def preview_paths(paths: Sequence[Path]) -> Preview:
    files = {file.path for path in paths for file in list_files(path) if not file.is_image}
    if sum(Path(file).stat().st_size for file in files) > _LARGEST_BYTES:
        return Preview("Too large to preview. It will be read when the run starts.")
    return _preview(list(load_domains(list(paths), "data", Settings())))


def preview_simulation(simulation: Simulation) -> Preview:
    from geneval_core.simulators.fundus import simulate_photographs
    from geneval_core.simulators.recordings import simulate_recordings

    what = "photographs" if simulation.is_photographs else f"recordings of {simulation.rows} rows"
    summary = f"{simulation.n:,} simulated {what}"
    if simulation.is_photographs:
        drawn = simulate_photographs(replace(simulation, n=_THUMBNAILS))
        return Preview(summary, thumbnails=tuple(jpeg for _, jpeg in drawn))
    frame = simulate_recordings(replace(simulation, n=1))
    return replace(_preview(list(load_domains(frame, "data", Settings()))), summary=summary)


def planned_choices(
    sources: Sequence[Path], targets: Sequence[Path], settings: Settings
) -> tuple[str, ...]:
    """What a run would choose for recordings, or its refusal. Nothing, if that would take long."""
    from geneval_core.laws.kinds import require_kind
    from geneval_core.studies.check import fit_bound

    with blaming("source"):
        domains = list(load_domains(list(sources), "source", settings))
        if sum(t.frame.size for domain in domains for t in domain.tables) > _MOST_CELLS_TO_FIT:
            return ()
        bound = fit_bound(domains, settings)
    with blaming("target"):
        for domain in load_domains(list(targets), "target", settings) if targets else ():
            require_kind(domain, bound.source.kind)
            bound.extractor.read([domain])
    return bound.source.description.notes


def _preview(domains: list[Domain]) -> Preview:
    tables = [table for domain in domains for table in domain.tables]
    if tables:
        rows, width = sum(len(table.frame) for table in tables), tables[0].frame.shape[1]
        files = f" in {len(tables):,} files" if len(tables) > 1 else ""
        head = tables[0].frame.head(_HEAD_ROWS)
        return Preview(
            f"{rows:,} rows of {width} columns{files}", head, detect_columns(tables[0], Settings())
        )
    from geneval_core.data.pixels import thumbnail

    images = [file for domain in domains for file in domain.images]
    thumbnails = []
    for file in images[:_THUMBNAILS]:
        try:
            thumbnails.append(thumbnail(file))
        except InputError:
            continue  # the run will list it
    return Preview(f"{len(images):,} photographs", thumbnails=tuple(thumbnails))
