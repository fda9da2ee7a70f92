"""Does a target obey the source's laws?"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from geneval_core.conformal.bound import Bound, Scores
from geneval_core.conformal.changes import TermBaseline
from geneval_core.conformal.column_changes import ColumnBaseline
from geneval_core.conformal.few_groups import FEW_GROUPS
from geneval_core.conformal.rank import conformal_rank
from geneval_core.conformal.scores import Scorer, fit_scorer
from geneval_core.conformal.spanning import Candidates
from geneval_core.data.annotations import column_of
from geneval_core.data.domain import Domain
from geneval_core.data.facets import Facet
from geneval_core.data.loading import Data, load_domains
from geneval_core.errors import InputError, blaming
from geneval_core.laws.device import pick_device
from geneval_core.laws.kinds import at_common_rate, fit_pixels, fit_source, relocated, require_kind
from geneval_core.laws.laws import Extractor, Laws, Source
from geneval_core.progress import Progress, silent
from geneval_core.settings import MAX_ALPHA, Settings
from geneval_core.studies import stored
from geneval_core.studies.labels import LabelBaseline, facets_of, label_name, sample_table
from geneval_core.studies.result import Result, Scored, SourceSummary

# Receives each domain's content as it was read: the source first, then the targets in order.
# A check that keeps its content is one to explore, so it also keeps columns to break it down by.
Keep = Callable[[Any], None]
_JUDGING_OPTIONS = (
    "alpha",
    "score",
    "rule",
    "device",
    "scheduler",
    "domain",
    "by",
    "labels",
    "backbone",
    "limits",
)
_NO_VERDICT_ON_PIXELS = "There is no verdict on the images themselves, only on their embeddings."


@dataclass(frozen=True, repr=False, eq=False)
class FittedBound:
    """A source's laws with their conformal bound. Public: `check` and `save`."""

    settings: Settings
    extractor: Extractor
    scorer: Scorer
    terms: TermBaseline | ColumnBaseline
    source: SourceSummary
    split_by_group: bool
    label: LabelBaseline | None = None
    domain: str | None = None  # the column that the source was split by, which a target may lack
    data: FittedBound | None = None  # with a backbone: a bound around the images themselves

    def __repr__(self) -> str:
        scored = self.source.scored
        return f"<FittedBound of {scored.name}: {len(scored.samples)} samples>"

    def check(self, target: Data, **options: Any) -> Result:
        """Judge a path, DataFrame or array, a list of them, or a dict of them by name.

        `alpha`, `score`, `rule`, `device`, `scheduler`, `domain`, `by`, `labels` and `limits`
        may differ from those of the fit, and `backbone` may say where its ONNX file is now.
        """
        return check_targets(self.with_options(options), target)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the bound to one file, which `load` opens without the source."""
        stored.save(self.on_this_machine(), Path(path))

    def on_this_machine(self) -> FittedBound:
        """A bound is sent to others, and must not lift their limits or make them connect."""
        settings = replace(self.settings, device="auto", scheduler=None, limits=1)
        return replace(self, settings=settings, data=self.data and self.data.on_this_machine())

    def without_targets(self) -> Result:
        settings = self.settings
        judging = settings.alpha, settings.score, settings.rule, settings.by, settings.backbone
        return Result(self.source, (), *judging, self.data.without_targets() if self.data else None)

    def with_options(self, options: dict[str, Any]) -> FittedBound:
        given = Settings.of(**options)
        names = [name for name, value in options.items() if value is not None]
        for name in names:
            if name not in _JUDGING_OPTIONS or (name == "backbone" and not self.settings.backbone):
                remedy = "Leave it out, or fit the bound again with it"
                raise InputError(f"--{name}", "it was settled when the bound was fitted", remedy)
        changed = {name: getattr(given, name) for name in names}
        settings = replace(self.settings, **changed)
        extractor = relocated(self.extractor, settings.labels, given.backbone)
        plain = options | {"backbone": None, "by": None}
        data = self.data and self.data.with_options(plain)
        return replace(self, settings=settings, extractor=extractor, data=data)


def load_bound(path: Path) -> FittedBound:
    return stored.load(path, FittedBound).on_this_machine()


def check_against_source(
    source: Data,
    target: Data,
    settings: Settings,
    progress: Progress = silent,
    keep: Keep | None = None,
) -> tuple[FittedBound, Result]:
    """Every file is opened before any work is done, so a bad one is reported at once."""
    progress("Reading", 0, 1)
    sources, targets = load_sides(source, target, settings)
    with blaming("source"):
        bound = fit_bound(sources, settings, progress, keep)
    return bound, check_targets(bound, targets, progress, keep)


def load_sides(source: Data, target: Data, settings: Settings) -> tuple[list[Domain], list[Domain]]:
    """The column of `--domain` need be on one side only. A target of None is none."""
    with blaming("source"):
        sources = list(load_domains(source, "source", settings, must_split=target is None))
    if target is None:
        return sources, []
    with blaming("target"):
        kind, unsplit = sources[0].kind, not any(domain.is_part for domain in sources)
        targets = list(load_domains(target, "target", settings, kind, must_split=unsplit))
        for domain in targets:
            require_kind(domain, kind)
    return at_common_rate(sources, targets, settings), targets


def fit_bound(
    data: Data,
    settings: Settings,
    progress: Progress = silent,
    keep: Keep | None = None,
    with_pixels: bool = True,
) -> FittedBound:
    """With a backbone, `with_pixels` puts a second bound around the images themselves."""
    device, progress = (
        pick_device(settings.device, settings.scheduler),
        _about("the source", progress),
    )
    domains = list(load_domains(data, "source", settings))
    source = fit_source(domains, settings, device, progress, hold_out=True)
    progress("Calibrating the bound", 0, 1)
    bound = _with_labels(
        _calibrated(source, domains, settings, device), source, domains, bool(keep)
    )
    if keep:
        keep(source.content)
    if settings.backbone and with_pixels:
        plain = replace(settings, backbone=None, features=None, label=None, by=None)
        try:
            pixels = fit_pixels(domains, plain, device, progress, hold_out=True)
            return replace(bound, data=_calibrated(pixels, domains, plain, device))
        except InputError as error:
            return _warned(bound, f"{_NO_VERDICT_ON_PIXELS} {error}")
    return bound


def _calibrated(
    source: Source, domains: list[Domain], settings: Settings, device: str
) -> FittedBound:
    laws, is_reference = source.laws, source.is_reference
    place = ", ".join(dict.fromkeys(domain.place for domain in domains))
    conformal_rank(int(np.sum(~is_reference)), settings.alpha, settings.rule, place)
    scorer, scores = fit_scorer(laws, is_reference, source.split_by_group, device)
    baseline = TermBaseline if laws.terms.rows is None else ColumnBaseline
    terms = baseline.of(laws.terms, laws.samples, is_reference)
    name = " + ".join(domain.name for domain in domains)
    warnings = (*laws.warnings, *source.warnings, *_source_warnings(source, place))
    summary = SourceSummary(
        kind=domains[0].kind,
        description=source.extractor.description,
        scored=Scored(
            name,
            laws.samples,
            scores,
            laws.terms,
            laws.skipped,
            warnings,
            ungradable=laws.ungradable,
        ),
        is_reference=is_reference,
        bound=Bound.of(place, scores, laws.samples, is_reference, source.split_by_group),
    )
    bound = FittedBound(settings, source.extractor, scorer, terms, summary, source.split_by_group)
    return replace(bound, domain=settings.domain) if domains[0].is_part else bound


def _with_labels(
    bound: FittedBound, source: Source, domains: list[Domain], offer_facets: bool
) -> FittedBound:
    settings, laws, summary = bound.settings, source.laws, bound.source
    name = label_name(settings, summary.description)
    if not (name or settings.by or settings.backbone or offer_facets):
        return bound
    table = sample_table(domains, source.content, laws.samples, settings)
    scored = replace(summary.scored, facets=facets_of(table, settings, (), offer_facets))
    bound = replace(bound, source=replace(summary, scored=scored))
    if settings.backbone and not settings.label and column_of(table, "label") is not None:
        name = "label"
    # The few numbers that describe a recording or a photograph are not what its label depends on.
    if name is None or laws.position is None:
        return bound
    column = column_of(table, name)
    label = None if column is None else LabelBaseline.of(column, laws)
    if label is None:
        why = "no sample has a value in" if column is None else "there is only one class in"
        place = summary.bound.place
        return _warned(bound, f"{place}: {why} the label {name!r}, so its law cannot be tested.")
    return replace(bound, label=label)


def _warned(bound: FittedBound, warning: str) -> FittedBound:
    scored = replace(bound.source.scored, warnings=(*bound.source.scored.warnings, warning))
    return replace(bound, source=replace(bound.source, scored=scored))


def check_targets(
    bound: FittedBound, data: Data, progress: Progress = silent, keep: Keep | None = None
) -> Result:
    settings = bound.settings
    empty = bound.without_targets()  # refuses an α that is too small, before any work
    device = pick_device(settings.device, settings.scheduler)
    scored: list[Scored] = []
    pixels: list[Scored] = []
    numbers: list[int | None] = []
    must_split = settings.domain != bound.domain
    with blaming("target"):
        for domain in load_domains(data, "target", settings, bound.source.kind, must_split):
            about = _about(domain.name, progress)
            scored.append(_score_target(bound, domain, device, about, keep))
            try:
                if bound.data:
                    pixels.append(_score_target(bound.data, domain, device, about, None))
                    numbers.append(len(pixels) - 1)
            except InputError as error:
                warnings = (*scored[-1].warnings, f"{_NO_VERDICT_ON_PIXELS} {error}")
                scored[-1] = replace(scored[-1], warnings=warnings)
                numbers.append(None)
    beside = empty.data and replace(empty.data, scored=tuple(pixels))
    return replace(empty, scored=tuple(scored), data=beside, data_of=tuple(numbers))


def _score_target(
    bound: FittedBound, domain: Domain, device: str, progress: Progress, keep: Keep | None
) -> Scored:
    require_kind(domain, bound.source.kind)
    content = bound.extractor.read([domain])
    laws = bound.extractor.extract(content, device, progress)
    if keep:
        keep(content)
    settings, source = bound.settings, bound.source.scored
    facets: tuple[Facet, ...] = ()
    concept, label_shift = None, None
    if bound.label or settings.by or keep:
        table = sample_table([domain], content, laws.samples, settings)
        facets = facets_of(table, settings, source.facets, bool(keep), domain.place)
        if bound.label and (column := column_of(table, bound.label.name)) is not None:
            progress("Testing the law of the label", 0, 1)
            concept, label_shift = bound.label.compare(column, laws, domain.place)
    del content  # a large table's numbers need not outlive its points
    warnings = laws.warnings
    if shared := np.isin(laws.samples.fingerprint, source.samples.fingerprint).sum():
        warnings += (
            f"{domain.place}: {shared} of its {len(laws.samples)} samples are also in the source, "
            "which makes it look more alike than new data would.",
        )
    far, limit = bound.terms.far_p_values(laws.terms), bound.terms.new_group
    progress("Scoring", 0, 1)
    scores = bound.scorer.score(laws, device)
    shifts = bound.terms.shifts(laws.terms, laws.samples)
    return Scored(
        name=domain.name,
        samples=laws.samples,
        scores=scores,
        terms=laws.terms,
        skipped=laws.skipped,
        warnings=warnings,
        shifts=(label_shift, *shifts) if label_shift else shifts,
        far=None if far is None or limit is None else limit.test(far, bound.split_by_group),
        parts=laws.parts,
        failed=laws.failed,
        idle=laws.idle,
        facets=facets,
        concept=concept,
        candidates=_candidates(bound, laws, scores),
        ungradable=laws.ungradable,
    )


def _candidates(bound: FittedBound, laws: Laws, scores: Scores) -> Candidates:
    calibration, own = bound.source.bound.on_axis(bound.settings.score, scores)
    drawn = Candidates.drawn(own > np.quantile(calibration.scores, 1 - MAX_ALPHA, method="lower"))
    views = bound.scorer.views.items()
    return Candidates.of(drawn, np.hstack([v.standard(laws.views[n][drawn]) for n, v in views]))


def _source_warnings(source: Source, place: str) -> list[str]:
    samples = source.laws.samples
    groups = len(np.unique(samples.groups))
    warnings = []
    if not source.split_by_group and samples.start is None:
        warnings.append(
            f"{place}: with {groups} group{'s' * (groups > 1)}, the source was split by rows. "
            "Rows of a new group can then fall outside far more often than α."
        )
    elif not source.split_by_group:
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
        what = "1 sample is a copy" if copies == 1 else f"{copies} samples are copies"
        warnings.append(f"{place}: {what} of others in the source.")
    return warnings


def _about(name: str, progress: Progress) -> Progress:
    return lambda stage, done, total: progress(f"{stage}: {name}", done, total)
