"""Embeddings from files to laws: flat ones are rows, maps have rays, sequences are recordings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from geneval_core.data import split
from geneval_core.data.cells import as_numbers
from geneval_core.data.columns import NO_COLUMN, Columns, detect_columns
from geneval_core.data.domain import Domain, Recordings, Rows, Table
from geneval_core.data.recordings import to_recordings
from geneval_core.data.row_columns import RowColumns, detect_row_columns
from geneval_core.data.rows import number_rows, pooled_table, require_factors, to_rows
from geneval_core.errors import InputError
from geneval_core.laws.embeddings import maps
from geneval_core.laws.embeddings.projection import Projection
from geneval_core.laws.laws import Description, Laws, Source
from geneval_core.laws.rows.extractor import RowExtractor, fit_rows
from geneval_core.laws.series.extractor import SeriesExtractor, fit_series
from geneval_core.progress import Progress
from geneval_core.settings import Settings


def fit_embeddings(
    domains: Sequence[Domain], settings: Settings, device: str, progress: Progress, hold_out: bool
) -> Source:
    axes = len(domains[0].tables[0].shape)
    if axes == 4:
        return _fit_maps(domains, settings, progress, hold_out)
    if axes == 3 or settings.time not in (None, NO_COLUMN):
        return _fit_sequences(domains, settings, device, progress, hold_out)
    columns = detect_row_columns(pooled_table(domains), settings, coded=False)
    return fit_rows(
        to_rows(domains, columns), columns, settings.seed, progress, hold_out, dense=True
    )


@dataclass(frozen=True)
class MapExtractor:
    """For arrays of samples × channels × height × width."""

    projection: Projection | None  # None pools each map
    shape: tuple[int, ...]  # of one map
    rows: RowExtractor

    @property
    def description(self) -> Description:
        return described_maps(self.rows.description, self.projection, "Embeddings: feature maps")

    def read(self, domains: Sequence[Domain]) -> Rows:
        return _map_rows(domains, _maps(domains, self.shape), self.projection)

    def extract(self, content: Rows, device: str, progress: Progress) -> Laws:
        return self.rows.extract(content, device, progress)


def described_maps(rows: Description, projection: Projection | None, what: str) -> Description:
    how = (
        "pooled"
        if projection is None
        else f"pooled, and read along rays on {projection.describe()}"
    )
    return replace(rows, notes=(f"{what}, {how}", rows.notes[-1]), choices={})


def _fit_maps(
    domains: Sequence[Domain], settings: Settings, progress: Progress, hold_out: bool
) -> Source:
    shape = domains[0].tables[0].shape[1:]
    found = _maps(domains, shape)
    is_reference = np.ones(len(found), bool)
    if hold_out:
        groups = split.merge_duplicates(np.arange(len(found)), found.sum((1, 2, 3), dtype=float))
        is_reference = split.split_groups(groups, is_reference * 1.0, settings.seed)
    projection = None
    if settings.features != "pooled" and min(shape[1:]) >= maps.SMALLEST_SIDE:
        some = found[np.flatnonzero(is_reference)[: maps.MOST_MAPS_TO_FIT]]
        projection = Projection.of(some.reshape(-1, shape[0]))
    rows = _map_rows(domains, found, projection)
    columns = RowColumns(rows.numeric, ())
    source = fit_rows(rows, columns, settings.seed, progress, hold_out, True, is_reference)
    extractor, laws = maps.with_rays_apart(source, projection)
    return replace(source, extractor=MapExtractor(projection, shape, extractor), laws=laws)


def _maps(domains: Sequence[Domain], shape: tuple[int, ...]) -> np.ndarray:
    """Samples × height × width × channels."""
    for table in (table for domain in domains for table in domain.tables):
        if table.shape[1:] != shape:
            problem = f"it does not hold feature maps of the source's shape, {shape}"
            raise InputError(table.place, problem, "Give the same layer of the same model")
    return pooled_table(domains).frame.to_numpy().reshape(-1, *shape[1:], shape[0])


def _map_rows(domains: Sequence[Domain], found: np.ndarray, projection: Projection | None) -> Rows:
    place, names = pooled_table(domains).place, tuple(map(str, range(len(found))))
    if projection is None:
        return number_rows(place, None, found.mean((1, 2)), names, np.arange(len(found)))
    values = np.array([maps.radial_law(projection, one) for one in found])
    return number_rows(place, maps.radial_names(projection), values, names, np.arange(len(found)))


@dataclass(frozen=True, kw_only=True)
class SequenceExtractor(SeriesExtractor):
    """For hidden states through time: recordings of their leading components."""

    hidden: Columns
    projection: Projection

    @property
    def description(self) -> Description:
        plain = super().description
        note = f"Embeddings: hidden states, read as recordings of {self.projection.describe()}"
        return replace(plain, notes=(note, *plain.notes))

    def read(self, domains: Sequence[Domain]) -> Recordings:
        return super().read(_projected(domains, self.hidden, self.projection))


def _fit_sequences(
    domains: Sequence[Domain], settings: Settings, device: str, progress: Progress, hold_out: bool
) -> Source:
    hidden = detect_columns(domains[0].tables[0], replace(settings, inputs=settings.inputs or ()))
    recordings = to_recordings(domains, hidden)
    stretches = recordings.stretches
    groups = recordings.groups[stretches.recording]
    # The split that `fit_series` will make, so that the components come from its reference side.
    if hold_out and len(np.unique(groups)) >= split.MIN_GROUPS:
        stretches = stretches[split.split_groups(groups, stretches.lengths, settings.seed)]
    elif hold_out:
        unit = settings.stride or settings.window or 1
        stretches = split.split_blocks(stretches, settings.seed, settings.window or 100, unit)[0]
    rows = stretches.rows() if len(stretches) else slice(None)
    projection = Projection.of(recordings.values[rows, : len(hidden.states)])
    roles = replace(
        settings,
        time=hidden.time or NO_COLUMN,
        id=hidden.id or NO_COLUMN,
        states=projection.names,
        inputs=hidden.inputs,
    )
    source = fit_series(_projected(domains, hidden, projection), roles, device, progress, hold_out)
    series = {
        field.name: getattr(source.extractor, field.name) for field in fields(SeriesExtractor)
    }
    return replace(
        source, extractor=SequenceExtractor(**series, hidden=hidden, projection=projection)
    )


def _projected(domains: Sequence[Domain], hidden: Columns, projection: Projection) -> list[Domain]:
    def project(table: Table) -> Table:
        names = require_factors(table, hidden.states)
        states = np.column_stack([as_numbers(table.frame[name]) for name in names])
        components = pd.DataFrame(projection(states), columns=projection.names)
        return replace(
            table, frame=pd.concat([table.frame.drop(columns=names), components], axis=1)
        )

    return [replace(domain, tables=tuple(map(project, domain.tables))) for domain in domains]
