"""Many targets against many bounds, where one pair's failure is no reason to stop."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from geneval_core.compute.device import pick_device
from geneval_core.conformal.laws import Samples
from geneval_core.data.domain import Domain, Rows
from geneval_core.data.row_columns import RowColumns
from geneval_core.errors import InputError
from geneval_core.kinds.tables.extractor import RowExtractor
from geneval_core.progress import Progress
from geneval_core.settings import Settings
from geneval_core.studies.calibrating import fit_bound
from geneval_core.studies.fitted import FittedBound
from geneval_core.studies.many.gathering import Entry, Unusable
from geneval_core.studies.result import PAPER_WARNING, Result
from geneval_core.studies.scoring import scored_by


class Crossing:
    """Judges targets against one source after another, and keeps account of what went wrong."""

    def __init__(self, settings: Settings, progress: Progress, pairs: int) -> None:
        # A label's own law is not judged here, and a source may lack the column.
        aside = (*settings.ignore, *settings.outcomes, *filter(None, [settings.by]))
        self.settings = replace(settings, ignore=aside, label=None, prediction=None, by=None)
        self.device = pick_device(settings.device, settings.scheduler)
        self.progress, self.pairs, self.done = progress, pairs, 0
        self.refused: dict[Entry, InputError] = {}  # as a source
        self.failed: dict[Entry, InputError] = {}  # as a target
        self._rows: dict[Entry, tuple[RowColumns, Rows]] = {}
        self.notes: dict[str, None] = {}
        self.warnings: dict[str, None] = dict.fromkeys([PAPER_WARNING] * (settings.rule == "paper"))

    def bound(self, domains: Sequence[Domain], owner: Entry) -> FittedBound | None:
        try:
            bound = fit_bound(domains, self.settings, self._told, with_pixels=False)
        except InputError as error:
            self.refused[owner] = error
            return None
        self.notes = self.notes or dict.fromkeys(bound.source.description.notes[:1])
        self.warnings |= dict.fromkeys(bound.source.scored.warnings)
        return bound

    def judged(
        self, bound: FittedBound | None, targets: Sequence[Entry]
    ) -> Iterator[tuple[Entry, Result]]:
        """As `check` would have it, less the search for what changed."""
        for entry in targets:
            self.done += 1
            if bound is None:
                continue
            try:
                laws = bound.extractor.extract(self._read(bound, entry), self.device, self._told)
            except InputError as error:
                self.failed.setdefault(entry, error)
                continue
            source = bound.source.scored
            self.warnings |= dict.fromkeys(laws.warnings)
            if shared := np.isin(laws.samples.fingerprint, source.samples.fingerprint).sum():
                both = " and ".join(sorted([entry.name, source.name]))
                self.warnings[f"{both} share {shared} samples, which makes them look alike."] = None
            scored = scored_by(bound, entry.name, laws, self.device)
            yield entry, replace(bound.without_targets(), scored=(scored,))

    def unusable(self, source_words: str = "It cannot be a source.") -> tuple[Unusable, ...]:
        both = [(source_words, self.refused), ("It cannot be judged.", self.failed)]
        return tuple(
            Unusable(entry.name, f"{words} {error}")
            for words, errors in both
            for entry, error in errors.items()
        )

    def _read(self, bound: FittedBound, entry: Entry) -> Any:
        """A table's cells depend only on its columns' roles, which most sources agree on."""
        extractor = bound.extractor
        if not isinstance(extractor, RowExtractor):
            return extractor.read([entry.domain])
        if entry not in self._rows or self._rows[entry][0] != extractor.columns:
            self._rows[entry] = extractor.columns, extractor.read([entry.domain])
        return self._rows[entry][1]

    def _told(self, stage: str, done: int, total: int) -> None:
        # Images are slow only when first met, and then deserve a bar of their own.
        if "photographs" in stage or "images" in stage:
            self.progress(stage, done, total)
        else:
            self.progress("Judging each against each", min(self.done, self.pairs), self.pairs)


def sample_names(samples: Samples, chosen: np.ndarray) -> tuple[str, ...]:
    if samples.start is None or samples.end is None:
        return tuple(samples.names[sample] for sample in chosen.tolist())
    spans = ((samples.names[s], samples.start[s], samples.end[s] - 1) for s in chosen.tolist())
    return tuple(f"{name}, rows {first} to {last}" for name, first, last in spans)


def inside_of(result: Result, wanted: Samples) -> np.ndarray:
    """Each source cuts a recording its own way, so a sample takes the window that is nearest."""
    (scored,) = result.scored
    own, inside = scored.samples, result.scores_of(scored) <= result.threshold(result.score)
    keys, sought = _centres(own), _centres(wanted)
    order = np.argsort(keys, stable=True)
    ordered = keys[order]
    after = np.searchsorted(ordered, sought).clip(max=len(keys) - 1)
    before = (after - 1).clip(0)
    nearer = np.abs(ordered[before] - sought) < np.abs(ordered[after] - sought)
    nearest = order[np.where(nearer, before, after)]
    return inside[nearest] & (own.item[nearest] == wanted.item)


def _centres(samples: Samples) -> np.ndarray:
    rows = 0 if samples.start is None or samples.end is None else (samples.start + samples.end) // 2
    return samples.item.astype(np.int64) * 2**32 + rows
