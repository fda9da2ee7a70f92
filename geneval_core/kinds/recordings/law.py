"""What the series extractor needs from a law, of whichever kind."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from geneval_core.compute.device import Device
from geneval_core.conformal.laws import Terms
from geneval_core.data.domain import Recordings, Stretches

Tick = Callable[[int], None]
_MANY_COEFFICIENTS = 20


@dataclass(frozen=True)
class Described:
    """A law's account of some windows."""

    theta: np.ndarray
    views: dict[str, np.ndarray]
    terms: Terms
    reach: np.ndarray
    fingerprint: np.ndarray
    warnings: tuple[str, ...] = ()
    failed: np.ndarray | None = None  # the windows whose fit failed, where a fit can

    def only(self, kept: np.ndarray) -> Described:
        terms = Terms(self.terms.terms, self.terms.values[kept], self.terms.evidence[kept])
        views = {name: rows[kept] for name, rows in self.views.items()}
        rows = self.theta[kept], views, terms, self.reach[kept], self.fingerprint[kept]
        return Described(*rows, self.warnings)


class SeriesLaw(Protocol):
    @property
    def form_name(self) -> str: ...

    @property
    def states(self) -> tuple[str, ...]: ...

    @property
    def hidden_states(self) -> tuple[str, ...]: ...

    @property
    def shortest(self) -> int:
        """The fewest rows that a sample may have."""

    @property
    def predicts_range(self) -> bool:
        """Whether a sample that obeys the law beyond the source's range was foreseen by it."""

    def note(self) -> str: ...

    def describe(
        self,
        recordings: Recordings,
        windows: Stretches,
        device: Device,
        tick: Tick,
        is_target: bool,
    ) -> Described: ...

    def rebuild(self, recordings: Recordings, start: int, end: int) -> np.ndarray:
        """The states, then the hidden states (rows × both), as the law would have them."""


def coefficient_views(whitened: np.ndarray) -> dict[str, np.ndarray]:
    """Among many coefficients, a distance hardly feels one that moved, so it gets its own view."""
    views = {"coefficients": whitened}
    if whitened.shape[1] > _MANY_COEFFICIENTS:
        views["largest move"] = np.abs(whitened).max(1, keepdims=True)
    return views


def reach_names(columns: tuple[str, ...]) -> tuple[str, ...]:
    ways = ("goes lower", "goes higher", "swings wider")
    return tuple(f"{column} {way}" for column in columns for way in ways)
