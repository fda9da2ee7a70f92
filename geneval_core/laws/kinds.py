"""The one place that picks an extractor for a kind of data."""

from __future__ import annotations

from collections.abc import Sequence

from geneval_core.data.domain import Domain
from geneval_core.errors import InputError
from geneval_core.laws.fundus.extractor import fit_fundus
from geneval_core.laws.laws import Source
from geneval_core.laws.series.extractor import fit_series
from geneval_core.progress import Progress
from geneval_core.settings import Settings

_FITTERS = {"series": fit_series, "images": fit_fundus}
KIND_WORDS = {"series": "recordings", "images": "photographs"}


def fit_source(
    domains: Sequence[Domain], settings: Settings, device: str, progress: Progress, hold_out: bool
) -> Source:
    for domain in domains:
        require_kind(domain, domains[0].kind)
    return _FITTERS[domains[0].kind](domains, settings, device, progress, hold_out)


def require_kind(domain: Domain, kind: str) -> None:
    if domain.kind != kind:
        problem = f"it holds {KIND_WORDS[domain.kind]}, and the source holds {KIND_WORDS[kind]}"
        raise InputError(domain.place, problem, "Compare data of one kind")
