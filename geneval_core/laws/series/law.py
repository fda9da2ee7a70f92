"""What the series extractor needs from a law, of whichever kind."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from geneval_core.data.domain import Recordings, Stretches
from geneval_core.laws.laws import Terms
from geneval_core.laws.series.windows import Batch, batches

Tick = Callable[[int], None]
_MANY_COEFFICIENTS = 20
_FINGERPRINT_ROWS = 24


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

    def note(self) -> str: ...

    def describe(
        self, recordings: Recordings, windows: Stretches, device: str, tick: Tick, is_target: bool
    ) -> Described: ...

    def rebuild(self, recordings: Recordings, start: int, end: int) -> np.ndarray:
        """The states, then the hidden states (rows × both), as the law would have them."""


def map_windows(
    measure: Callable[[Batch], dict[str, torch.Tensor]],
    recordings: Recordings,
    windows: Stretches,
    step: float,
    device: str,
    floats_per_row: int,
    tick: Tick,
    history: int = 0,
) -> dict[str, np.ndarray]:
    """Measure every window, batch by batch, and add each one's reach and fingerprint."""
    results: dict[str, np.ndarray] = {}
    done = 0
    for chosen, batch in batches(recordings, windows, step, device, floats_per_row, history):
        own = batch.values[:, :, history:]
        low, high = own.amin(2), own.amax(2)
        measured = measure(batch) | {
            "reach": torch.stack([-low, high, high - low], 2).flatten(1),
            "fingerprint": _fingerprints(own, batch.lengths),
        }
        for name, values in measured.items():
            array = values.cpu().numpy()
            if name not in results:
                results[name] = np.empty((len(windows), *array.shape[1:]), array.dtype)
            results[name][chosen] = array
        done += len(chosen)
        tick(done)
    return results


def _fingerprints(values: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """A hash of some evenly spaced rows."""
    places = torch.arange(_FINGERPRINT_ROWS, device=values.device)
    rows = places * (lengths[:, None, None] - 1) // (_FINGERPRINT_ROWS - 1)
    bits = values.gather(2, rows.expand(-1, values.shape[1], -1)).flatten(1).view(torch.int64)
    weights = np.random.default_rng(0).integers(2**62, size=bits.shape[1]) * 2 + 1
    # A sensor that gives whole numbers leaves the low bits empty.
    return ((bits ^ (bits >> 32)) * torch.from_numpy(weights).to(bits.device)).sum(1)


def coefficient_views(whitened: np.ndarray) -> dict[str, np.ndarray]:
    """Among many coefficients, a distance hardly feels one that moved, so it gets its own view."""
    views = {"coefficients": whitened}
    if whitened.shape[1] > _MANY_COEFFICIENTS:
        views["largest move"] = np.abs(whitened).max(1, keepdims=True)
    return views


def reach_names(columns: tuple[str, ...]) -> tuple[str, ...]:
    ways = ("goes lower", "goes higher", "swings wider")
    return tuple(f"{column} {way}" for column in columns for way in ways)
