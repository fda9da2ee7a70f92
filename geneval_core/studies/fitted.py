"""A source's laws with their bound: the object that `fit` gives and `load` opens."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from geneval_core.conformal.changes import TermBaseline
from geneval_core.conformal.column_changes import ColumnBaseline
from geneval_core.conformal.scores import Scorer
from geneval_core.data.loading import Data
from geneval_core.errors import InputError
from geneval_core.kinds.base import Extractor
from geneval_core.settings import Settings
from geneval_core.storage import container as stored
from geneval_core.studies.labels import LabelBaseline
from geneval_core.studies.result import Result
from geneval_core.studies.scored import SourceSummary
from geneval_core.studies.scoring import check_targets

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
        extractor = self.extractor.relocated(settings.labels, given.backbone)
        plain = options | {"backbone": None, "by": None}
        data = self.data and self.data.with_options(plain)
        return replace(self, settings=settings, extractor=extractor, data=data)


def load_bound(path: Path) -> FittedBound:
    return stored.load(path, FittedBound).on_this_machine()
