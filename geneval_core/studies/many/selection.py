"""Which sources to train on: single ones and unions, ranked by their distance to the targets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from geneval_core.compute.cache import caching
from geneval_core.conformal.laws import Samples
from geneval_core.data.loading import Data
from geneval_core.progress import Progress, silent
from geneval_core.settings import Settings
from geneval_core.studies.json_format import JSON_FORMAT, plain
from geneval_core.studies.many.distance import Distances
from geneval_core.studies.many.gathering import Entry, Unusable, gather, require, unusable
from geneval_core.studies.many.noise import noise_like
from geneval_core.studies.many.pairwise import Pairwise, inside_of, sample_names
from geneval_core.studies.many.space import Space, place

_MOST_FOR_ALL_UNIONS = 5
Union = tuple[int, ...]


@dataclass(frozen=True)
class Choice:
    """Its fields are the keys of its JSON. Only a single source has a ρ interval of its own."""

    sources: tuple[str, ...]
    distance: float
    coverage: float
    rho_width: float | None


@dataclass(frozen=True, eq=False)
class Selection:
    """Public: `ranking`, `unusable`, `notes`, `warnings` and `to_dict`.

    Domains are numbered as in `names`. With no target of the user's, the candidates are each
    other's targets, and a union is measured against each one without that one's help.
    """

    kind: str
    alpha: float
    names: tuple[str, ...]
    candidates: tuple[int, ...]
    targets: tuple[int, ...]
    noise: tuple[int, ...]
    distances: Distances
    rho_widths: np.ndarray
    inside: tuple[np.ndarray, ...]  # for each domain as a target: domains × its samples
    inside_rho: np.ndarray  # sources × targets
    samples: tuple[Samples, ...]
    unusable: tuple[Unusable, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Selection: {' + '.join(self.ranking[0].sources)} first>"

    @property
    def has_targets(self) -> bool:
        return not set(self.targets) & set(self.candidates)

    @cached_property
    def ranking(self) -> tuple[Choice, ...]:
        """Best first."""
        return tuple(self.choice(union) for union in self.unions)

    @cached_property
    def unions(self) -> list[Union]:
        """Best first. Noise comes last and joins no union, however near it is."""
        real = [source for source in self.candidates if source not in self.noise]
        found = sorted(_promising(real, self.distance), key=self.distance)
        return found + sorted(((source,) for source in self.noise), key=self.distance)

    def towards(self, targets: Sequence[int]) -> Selection:
        return replace(self, targets=tuple(targets))

    def choice(self, union: Union) -> Choice:
        width = float(self.rho_widths[union[0]]) if len(union) == 1 else None
        names = tuple(self.names[source] for source in union)
        return Choice(names, self.distance(union), self.coverage(union), width)

    def distance(self, union: Union) -> float:
        return float(np.mean([self.distances.between(s, t) for s, t in self._pairs(union)]))

    def coverage(self, union: Union) -> float:
        """The share of a target's samples that is inside the bound of at least one source."""
        return float(np.mean([self.inside[t][s].any(0).mean() for s, t in self._pairs(union)]))

    def uncovered(self, union: Union, target: int, most: int) -> tuple[int, tuple[str, ...]]:
        """How many of a target's samples no source of the union covers, and the first of them."""
        others = [source for source in union if source != target]
        missed = np.flatnonzero(~self.inside[target][others].any(0))
        return len(missed), sample_names(self.samples[target], missed[:most])

    def to_dict(self) -> dict[str, Any]:
        """The JSON of `geneval select --json`."""
        return plain(
            {
                "format": JSON_FORMAT,
                "kind": self.kind,
                "alpha": self.alpha,
                "targets": [self.names[target] for target in self.targets if self.has_targets],
                "ranking": [asdict(choice) for choice in self.ranking],
                "unusable": [asdict(item) for item in self.unusable],
                "notes": self.notes,
                "warnings": self.warnings,
            }
        )

    def _pairs(self, union: Union) -> list[tuple[list[int], int]]:
        pairs = (([source for source in union if source != t], t) for t in self.targets)
        return [(sources, target) for sources, target in pairs if sources]


def select_sources(
    source: Data, target: Data, settings: Settings, progress: Progress = silent
) -> Selection:
    entries = gather(source, target, settings, progress)
    _require_domains(entries)
    with caching():
        space = place(entries, settings, progress)
        _require_domains(entries)
        return selection_in(space, entries, settings, progress)


def selection_in(
    space: Space, entries: Sequence[Entry], settings: Settings, progress: Progress
) -> Selection:
    placed, count = space.entries, len(space.entries)
    sources = [entry for entry in placed if not entry.is_target]
    targets = [entry for entry in placed if entry.is_target] or sources
    pairs = sum(source is not target for source in sources for target in targets)
    pairwise = Pairwise(settings, progress, pairs)
    inside = [np.zeros((count, own.count * (own.entry in targets)), bool) for own in space.placed]
    widths, inside_rho = np.full(count, np.nan), np.full((count, count), np.nan)
    for source in sources:
        row, bound = placed.index(source), pairwise.bound([source.domain], source)
        if bound is not None:
            widths[row] = 2 * bound.without_targets().threshold("rho")
        for entry, result in pairwise.judged(bound, [t for t in targets if t is not source]):
            column = placed.index(entry)
            inside[column][row] = inside_of(result, space.placed[column].everyone)
            inside_rho[row, column] = result.targets[0].inside_rho
    candidates = [placed.index(entry) for entry in sources if entry not in pairwise.refused]
    if not candidates:
        raise next(iter(pairwise.refused.values()))

    suspects = noise_like(space.positions)
    aims = [placed.index(entry) for entry in targets]
    # Where the targets show no relations either, the lack of them is no fault in a source.
    related = [target for target in aims if not suspects[target]]
    noise = [source for source in candidates if suspects[source] and related]
    if targets is sources and len(related) > 1:
        aims = related
    warnings = [
        f"{placed[source].domain.place}: its columns are unrelated, where those of the other "
        "domains are plainly related. It looks like noise, so it is ranked last."
        for source in noise
    ]
    return Selection(
        kind=space.kind,
        alpha=settings.alpha,
        names=tuple(entry.name for entry in placed),
        candidates=tuple(candidates),
        targets=tuple(aims),
        noise=tuple(noise),
        distances=Distances.of(space.positions, [own.count for own in space.placed], progress),
        rho_widths=widths,
        inside=tuple(inside),
        inside_rho=inside_rho,
        samples=tuple(own.everyone for own in space.placed),
        unusable=unusable(entries) + pairwise.unusable(),
        notes=space.description.notes[:1],
        warnings=tuple(dict.fromkeys([*warnings, *space.warnings, *pairwise.warnings])),
    )


def _require_domains(entries: Sequence[Entry]) -> None:
    sources = [entry for entry in entries if not entry.is_target]
    if len(sources) == len(entries):
        require(sources, 2, "a ranking with no --target")
    else:
        require(sources, 1, "a ranking")
        require(entries[len(sources) :], 1, "a ranking")


def _promising(sources: list[int], distance: Callable[[Union], float]) -> list[Union]:
    """Every union of a few sources. Of many: those met by adding the best or dropping the worst."""
    if len(sources) <= _MOST_FOR_ALL_UNIONS:
        return [u for size in range(len(sources)) for u in combinations(sources, size + 1)]
    found: list[Union] = [(source,) for source in sources]
    grown: Union = ()
    shrunk = tuple(sources)
    for _ in sources[1:]:
        larger = (tuple(sorted((*grown, new))) for new in sources if new not in grown)
        grown = min(larger, key=distance)
        found += [grown, shrunk]
        shrunk = min(combinations(shrunk, len(shrunk) - 1), key=distance)
    return list(dict.fromkeys(found))
