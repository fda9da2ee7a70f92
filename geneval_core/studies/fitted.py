"""A source's laws with their bound: the object that `fit` gives and `load` opens."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from geneval_core.compute.device import device_for
from geneval_core.conformal.rules import default_rules
from geneval_core.conformal.verdict import Rules
from geneval_core.data.loading import Data, load_domains
from geneval_core.errors import InputError, Option, as_words, blaming
from geneval_core.keywords import JudgingOptions, explicit
from geneval_core.progress import Progress, about, silent
from geneval_core.settings import Settings
from geneval_core.storage import container as stored
from geneval_core.studies.displayed import Displayed
from geneval_core.studies.result import Result
from geneval_core.studies.scored import Scored
from geneval_core.studies.scoring import NO_VERDICT_ON_PIXELS, Keep, Scoring, score_target

_JUDGING_OPTIONS = (
    *("alpha", "score", "rule", "device", "scheduler", "domain", "by"),
    *("labels", "backbone", "limits", "rate", "missing", "discover"),
)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class FittedBound(Scoring, Displayed):
    """A source's laws with their conformal bound. Public: `check` and `save`."""

    domain: str | None = None  # the column that the source was split by, which a target may lack
    data: FittedBound | None = None  # with a backbone: a bound around the images themselves
    rules: Rules | None = None  # format 1 stored none, and is judged by today's
    unchecked: str | None = None  # the file that it came from, if that had no checksum

    def __repr__(self) -> str:
        scored = self.source.scored
        return f"<FittedBound of {scored.name}: {len(scored.samples)} samples>"

    @explicit(JudgingOptions, defaults=None)
    def check(self, target: Data, **options: Unpack[JudgingOptions]) -> Result:
        """Judge a path, frame, array or tensor; a list of them; or a dict of them by name.

        An option that is left out is as it was in the fit.
        """
        return check_targets(self.with_options(dict(options)), target)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the bound to one file, which `load` opens without the source."""
        stored.save(replace(self.on_this_machine(), unchecked=None), Path(path))

    def on_this_machine(self) -> FittedBound:
        """A bound is sent to others, and must not lift their limits or make them connect."""
        settings = replace(self.settings, device="auto", scheduler=None, limits=1)
        return replace(self, settings=settings, data=self.data and self.data.on_this_machine())

    def without_targets(self) -> Result:
        settings = self.settings
        return Result(
            source=self.source,
            scored=(),
            alpha=settings.alpha,
            score=settings.score,
            rule=settings.rule,
            rules=self.rules or default_rules(),
            by=settings.by,
            backbone=settings.backbone,
            data=self.data.without_targets() if self.data else None,
        )

    def with_options(self, options: dict[str, Any]) -> FittedBound:
        given = Settings.of(**options)
        names = [name for name, value in options.items() if value is not None]
        allowed = _JUDGING_OPTIONS + (("terms", "degree") if given.discover else ())
        for name in names:
            if name not in allowed or (name == "backbone" and not self.settings.backbone):
                remedy = "Leave it out, or fit the bound again with it"
                raise InputError(Option(name), "it was settled when the bound was fitted", remedy)
        changed = {name: getattr(given, name) for name in names}
        settings = replace(self.settings, **changed)
        extractor = self.extractor.relocated(settings.labels, given.backbone)
        plain = options | {"backbone": None, "by": None}
        data = self.data and self.data.with_options(plain)
        return replace(self, settings=settings, extractor=extractor, data=data)


def load_bound(path: Path) -> FittedBound:
    bound = stored.load(path, FittedBound).on_this_machine()
    if stored.format_of(path) > 1:
        return bound
    with _blaming_edits(str(path)):
        # Format 1 did not say whether a law predicts a new range, but the law knows.
        predicts = bound.extractor.description.predicts_range
    description = replace(bound.source.description, predicts_range=predicts)
    source = replace(bound.source, description=description)
    return replace(bound, source=source, unchecked=str(path))


def check_targets(
    bound: FittedBound, data: Data, progress: Progress = silent, keep: Keep | None = None
) -> Result:
    with _blaming_edits(bound.unchecked):
        result = _scored(bound, data, progress, keep)
        beside = result.data and replace(result.data, issued=result.data.targets)
        result = replace(result, data=beside)
        return replace(result, issued=result.targets)


def _scored(bound: FittedBound, data: Data, progress: Progress, keep: Keep | None) -> Result:
    settings = bound.settings
    empty = bound.without_targets()  # refuses an α that is too small, before any work
    scored: list[Scored] = []
    pixels: list[Scored] = []
    numbers: list[int | None] = []
    must_split = settings.domain != bound.domain
    with blaming("target"):
        for domain in load_domains(data, "target", settings, bound.source.kind, must_split):
            device, own = device_for(settings, [domain]), about(domain.name, progress)
            scored.append(score_target(bound, domain, device, own, keep))
            try:
                if bound.data:
                    pixels.append(score_target(bound.data, domain, device, own, None))
                    numbers.append(len(pixels) - 1)
            except InputError as error:
                warning = f"{NO_VERDICT_ON_PIXELS} {error.worded(as_words)}"
                scored[-1] = replace(scored[-1], warnings=(*scored[-1].warnings, warning))
                numbers.append(None)
    beside = empty.data and replace(empty.data, scored=tuple(pixels))
    return replace(empty, scored=tuple(scored), data=beside, data_of=tuple(numbers))


@contextmanager
def _blaming_edits(file: str | None) -> Iterator[None]:
    """Without a checksum, an edit may show only when the bound's parts are used together."""
    try:
        yield
    except stored.DAMAGE as error:
        if file is None or isinstance(error, InputError) or "memory" in str(error):
            raise
        problem = f"its parts do not fit together ({error!r:.80}), so it may have been edited"
        raise InputError(file, problem, "Fit the bound again") from error
