"""From targets to their scores against a bound."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from geneval_core.compute.device import Device, local, pick_device
from geneval_core.conformal.bound import Scores
from geneval_core.conformal.laws import Laws
from geneval_core.conformal.spanning import Candidates
from geneval_core.data.annotations import column_of
from geneval_core.data.domain import Domain
from geneval_core.data.facets import Facet
from geneval_core.data.loading import Data, load_domains
from geneval_core.errors import InputError, blaming
from geneval_core.kinds.registry import require_kind
from geneval_core.progress import Progress, about, silent
from geneval_core.settings import MAX_ALPHA
from geneval_core.studies.labels import facets_of, sample_table
from geneval_core.studies.result import Result
from geneval_core.studies.scored import Scored

if TYPE_CHECKING:
    from geneval_core.studies.fitted import FittedBound

# Receives each domain's content as it was read: the source first, then the targets in order.
# A check that keeps its content is one to explore, so it also keeps columns to break it down by.
Keep = Callable[[Any], None]
NO_VERDICT_ON_PIXELS = "There is no verdict on the images themselves, only on their embeddings."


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
            own = about(domain.name, progress)
            scored.append(_score_target(bound, domain, device, own, keep))
            try:
                if bound.data:
                    pixels.append(_score_target(bound.data, domain, device, own, None))
                    numbers.append(len(pixels) - 1)
            except InputError as error:
                warnings = (*scored[-1].warnings, f"{NO_VERDICT_ON_PIXELS} {error}")
                scored[-1] = replace(scored[-1], warnings=warnings)
                numbers.append(None)
    beside = empty.data and replace(empty.data, scored=tuple(pixels))
    return replace(empty, scored=tuple(scored), data=beside, data_of=tuple(numbers))


def _score_target(
    bound: FittedBound, domain: Domain, device: Device, progress: Progress, keep: Keep | None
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
    progress("Scoring", 0, 1)
    scored = scored_by(bound, domain.name, laws, device)
    shifts = bound.terms.shifts(laws.terms, laws.samples)
    return replace(
        scored,
        warnings=warnings,
        shifts=(label_shift, *shifts) if label_shift else shifts,
        facets=facets,
        concept=concept,
        candidates=_candidates(bound, laws, scored.scores),
    )


def scored_by(bound: FittedBound, name: str, laws: Laws, device: Device) -> Scored:
    """All that the verdict needs, without the search for what changed."""
    far, limit = bound.terms.far_p_values(laws.terms), bound.terms.new_group
    return Scored(
        name=name,
        samples=laws.samples,
        scores=bound.scorer.score(laws, local(device)),
        terms=laws.terms,
        skipped=laws.skipped,
        warnings=(),
        far=None if far is None or limit is None else limit.test(far, bound.split_by_group),
        parts=laws.parts,
        failed=laws.failed,
        idle=laws.idle,
        unjudged=laws.unjudged,
        ungradable=laws.ungradable,
    )


def _candidates(bound: FittedBound, laws: Laws, scores: Scores) -> Candidates:
    calibration, own = bound.source.bound.on_axis(bound.settings.score, scores)
    drawn = Candidates.drawn(own > np.quantile(calibration.scores, 1 - MAX_ALPHA, method="lower"))
    views = bound.scorer.views.items()
    return Candidates.of(drawn, np.hstack([v.standard(laws.views[n][drawn]) for n, v in views]))
