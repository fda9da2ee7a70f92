"""The one place that picks an extractor for a kind of data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from geneval_core.compute.device import Device
from geneval_core.data.columns import NO_COLUMN
from geneval_core.data.domain import Domain
from geneval_core.errors import InputError
from geneval_core.kinds.base import Extractor, Source
from geneval_core.kinds.embeddings.appearance import Appearance
from geneval_core.kinds.embeddings.backbone import Backbone
from geneval_core.kinds.embeddings.images import ImageExtractor, fit_images
from geneval_core.kinds.embeddings.map_arrays import fit_maps
from geneval_core.kinds.embeddings.sequences import fit_sequences
from geneval_core.kinds.fundus.extractor import FundusExtractor, fit_fundus
from geneval_core.kinds.fundus.likeness import are_fundus_photographs
from geneval_core.kinds.recordings.rates import coarser_step
from geneval_core.kinds.recordings.source import fit_series
from geneval_core.kinds.tables.source import fit_table, fit_vectors
from geneval_core.progress import Progress
from geneval_core.settings import Settings

KIND_WORDS = {
    "series": "recordings",
    "images": "photographs",
    "table": "a table",
    "embeddings": "embeddings",
}
# Options that would otherwise be dropped in silence.
_ONLY_FOR = {
    ("images",): ("backbone",),
    ("table", "embeddings"): ("categorical", "numeric"),
    ("series",): ("template", "method"),
    ("series", "embeddings", "images"): ("states", "inputs", "window", "stride", "degree", "terms"),
}


def fit_source(
    domains: Sequence[Domain],
    settings: Settings,
    device: Device,
    progress: Progress,
    hold_out: bool,
) -> Source:
    kind = domains[0].kind
    for domain in domains:
        require_kind(domain, kind)
    for kinds, options in _ONLY_FOR.items():
        for option in options if kind not in kinds else ():
            if getattr(settings, option) not in (None, (), "sindy"):
                problem = (
                    f"it holds {KIND_WORDS[kind]}, and --{option} is for {KIND_WORDS[kinds[0]]}"
                )
                raise InputError(domains[0].place, problem, "Leave it out, or set --kind", option)
    if settings.backbone:
        backbone = Backbone.named(settings.backbone, settings.features == "maps")
        return fit_images(backbone, domains, settings, device, progress, hold_out)
    if settings.features and kind != "embeddings":
        raise InputError("--features", "it needs a model", "Name one with --backbone", "features")
    return _FITTERS[kind](domains, settings, device, progress, hold_out)


def at_common_rate(
    sources: Sequence[Domain], targets: Sequence[Domain], settings: Settings
) -> list[Domain]:
    """The sources, to be fitted at the rate of the coarsest target if they are recordings."""
    if not sources or sources[0].kind != "series":
        return list(sources)
    step = coarser_step(sources, targets, settings)
    return [replace(domain, step=step) for domain in sources]


def fit_pixels(
    domains: Sequence[Domain],
    settings: Settings,
    device: Device,
    progress: Progress,
    hold_out: bool,
) -> Source:
    """The images themselves, to set beside their embeddings."""
    if are_fundus_photographs([file for domain in domains for file in domain.images]):
        return fit_fundus(domains, settings, device, progress, hold_out)
    return fit_images(Appearance(), domains, settings, device, progress, hold_out)


def relocated(extractor: Extractor, labels: str | None, backbone: str | None) -> Extractor:
    """A saved extractor, with the labels and the model where they are now."""
    if isinstance(extractor, ImageExtractor | FundusExtractor):
        extractor = replace(extractor, labels=labels)
    if isinstance(extractor, ImageExtractor) and isinstance(old := extractor.reader, Backbone):
        new = Backbone.named(backbone, old.as_maps) if backbone else old
        if new.recipe != old.recipe:
            problem = "it is not the model that the bound was fitted with"
            raise InputError(new.name, problem, "Leave it out, or fit the bound again", "backbone")
        extractor = replace(extractor, reader=new)
    return extractor


def require_kind(domain: Domain, kind: str) -> None:
    if domain.kind != kind:
        problem = f"it holds {KIND_WORDS[domain.kind]}, and the source holds {KIND_WORDS[kind]}"
        raise InputError(domain.place, problem, "Compare data of one kind")


def _fit_embeddings(
    domains: Sequence[Domain],
    settings: Settings,
    device: Device,
    progress: Progress,
    hold_out: bool,
) -> Source:
    axes = len(domains[0].tables[0].shape)
    if axes == 4:
        return fit_maps(domains, settings, progress, hold_out)
    if axes == 3 or settings.time not in (None, NO_COLUMN):
        return fit_sequences(domains, settings, device, progress, hold_out)
    return fit_vectors(domains, settings, progress, hold_out)


_FITTERS = {
    "series": fit_series,
    "images": fit_fundus,
    "table": fit_table,
    "embeddings": _fit_embeddings,
}
