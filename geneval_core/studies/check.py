"""Does a target obey the source's laws?"""

from __future__ import annotations

from geneval_core.data.domain import Domain
from geneval_core.data.loading import Data, load_domains
from geneval_core.errors import blaming
from geneval_core.kinds.registry import at_common_rate, require_kind
from geneval_core.progress import Progress, silent
from geneval_core.settings import Settings
from geneval_core.studies.calibrating import fit_bound
from geneval_core.studies.fitted import FittedBound, check_targets
from geneval_core.studies.result import Result
from geneval_core.studies.scoring import Keep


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
