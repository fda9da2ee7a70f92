"""Does a target obey the source's laws?"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from geneval_core.conformal.bound import Bound
from geneval_core.conformal.changes import TermBaseline
from geneval_core.conformal.few_groups import FEW_GROUPS
from geneval_core.conformal.rank import conformal_rank
from geneval_core.conformal.scores import Scorer, fit_scorer
from geneval_core.conformal.verdict import FarTest
from geneval_core.data.domain import Domain
from geneval_core.data.loading import Data, load_domains
from geneval_core.errors import InputError, blaming
from geneval_core.laws.device import pick_device
from geneval_core.laws.kinds import fit_source, require_kind
from geneval_core.laws.laws import Extractor, Source
from geneval_core.progress import Progress, silent
from geneval_core.settings import Settings
from geneval_core.studies import stored
from geneval_core.studies.result import Result, Scored, SourceSummary

# Receives each domain's content as it was read: the source first, then the targets in order.
Keep = Callable[[Any], None]
_JUDGING_OPTIONS = ("alpha", "score", "rule", "device", "domain")


@dataclass(frozen=True, repr=False, eq=False)
class FittedBound:
    """A source's laws with their conformal bound. Public: `check` and `save`."""

    settings: Settings
    extractor: Extractor
    scorer: Scorer
    terms: TermBaseline
    source: SourceSummary
    split_by_group: bool

    def __repr__(self) -> str:
        scored = self.source.scored
        return f"<FittedBound of {scored.name}: {len(scored.samples)} samples>"

    def check(self, target: Data, **options: Any) -> Result:
        """Judge a path, DataFrame or array, a list of them, or a dict of them by name.

        `alpha`, `score`, `rule`, `device` and `domain` may differ from those of the fit.
        """
        return check_targets(self.with_options(options), target)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the bound to one file, which `load` opens without the source."""
        stored.save(self, Path(path))

    def without_targets(self) -> Result:
        settings = self.settings
        return Result(self.source, (), settings.alpha, settings.score, settings.rule)

    def with_options(self, options: dict[str, Any]) -> FittedBound:
        given = Settings.of(**options)
        names = [name for name, value in options.items() if value is not None]
        for name in names:
            if name not in _JUDGING_OPTIONS:
                remedy = "Leave it out, or fit the bound again with it"
                raise InputError(f"--{name}", "it was settled when the bound was fitted", remedy)
        changed = {name: getattr(given, name) for name in names}
        return replace(self, settings=replace(self.settings, **changed))


def load_bound(path: Path) -> FittedBound:
    bound = stored.load(path, FittedBound)
    return bound.with_options({"device": "auto"})  # the machine that fitted it may be another


def check_against_source(
    source: Data,
    target: Data,
    settings: Settings,
    progress: Progress = silent,
    keep: Keep | None = None,
) -> tuple[FittedBound, Result]:
    """Every file is opened before any work is done, so a bad one is reported at once."""
    progress("Reading", 0, 1)
    with blaming("source"):
        sources = list(load_domains(source, "source", settings))
    with blaming("target"):
        targets = list(load_domains(target, "target", settings))
        for domain in targets:
            require_kind(domain, sources[0].kind)
    with blaming("source"):
        bound = fit_bound(sources, settings, progress, keep)
    return bound, check_targets(bound, targets, progress, keep)


def fit_bound(
    data: Data, settings: Settings, progress: Progress = silent, keep: Keep | None = None
) -> FittedBound:
    device = pick_device(settings.device)
    domains = list(load_domains(data, "source", settings))
    source = fit_source(domains, settings, device, _about("the source", progress), hold_out=True)
    laws, is_reference = source.laws, source.is_reference
    place = ", ".join(dict.fromkeys(domain.place for domain in domains))
    conformal_rank(int(np.sum(~is_reference)), settings.alpha, settings.rule, place)
    if keep:
        keep(source.content)

    progress("Calibrating the bound", 0, 1)
    scorer, scores = fit_scorer(laws, is_reference, source.split_by_group, device)
    terms = TermBaseline.of(laws.terms, laws.samples, is_reference)
    name = " + ".join(domain.name for domain in domains)
    warnings = (*laws.warnings, *source.warnings, *_source_warnings(source, place))
    summary = SourceSummary(
        kind=domains[0].kind,
        description=source.extractor.description,
        scored=Scored(name, laws.samples, scores, laws.terms, laws.skipped, warnings),
        is_reference=is_reference,
        bound=Bound.of(place, scores, laws.samples, is_reference, source.split_by_group),
    )
    return FittedBound(settings, source.extractor, scorer, terms, summary, source.split_by_group)


def check_targets(
    bound: FittedBound, data: Data, progress: Progress = silent, keep: Keep | None = None
) -> Result:
    settings = bound.settings
    empty = bound.without_targets()  # refuses an α that is too small, before any work
    device = pick_device(settings.device)
    with blaming("target"):
        scored = [
            _score_target(bound, domain, device, _about(domain.name, progress), keep)
            for domain in load_domains(data, "target", settings)
        ]
    return replace(empty, scored=tuple(scored))


def _score_target(
    bound: FittedBound, domain: Domain, device: str, progress: Progress, keep: Keep | None
) -> Scored:
    require_kind(domain, bound.source.kind)
    content = bound.extractor.read([domain])
    laws = bound.extractor.extract(content, device, progress)
    if keep:
        keep(content)
    warnings = laws.warnings
    shared = np.isin(laws.samples.fingerprint, bound.source.scored.samples.fingerprint).sum()
    if shared:
        warnings += (
            f"{domain.place}: {shared} of its {len(laws.samples)} samples are also in the source, "
            "which makes it look more alike than new data would.",
        )
    far, limit = bound.terms.far_p_values(laws.terms), bound.terms.new_group
    decisive = limit is not None and limit.groups_differ and not bound.split_by_group
    return Scored(
        name=domain.name,
        samples=laws.samples,
        scores=bound.scorer.score(laws, device),
        terms=laws.terms,
        skipped=laws.skipped,
        warnings=warnings,
        shifts=bound.terms.shifts(laws.terms, laws.samples),
        far=None if far is None else FarTest(far.min(1), decisive),
        parts=laws.parts,
        failed=laws.failed,
    )


def _source_warnings(source: Source, place: str) -> list[str]:
    samples = source.laws.samples
    groups = len(np.unique(samples.groups))
    warnings = []
    if not source.split_by_group:
        warnings.append(
            f"{place}: with {groups} independent recording{'s' * (groups > 1)}, the source was "
            "split into blocks of time. Later or other recordings need not be exchangeable with "
            "these, so false alarms on single windows can be far above α."
        )
    elif groups < FEW_GROUPS:
        warnings.append(
            f"{place}: {groups} groups say little about how groups differ, so a new one can fall "
            "outside more often than α. One that is only somewhat beyond is inconclusive."
        )
    if copies := len(samples) - len(np.unique(samples.fingerprint)):
        warnings.append(f"{place}: {copies} samples are copies of others in the source.")
    return warnings


def _about(name: str, progress: Progress) -> Progress:
    return lambda stage, done, total: progress(f"{stage}: {name}", done, total)
