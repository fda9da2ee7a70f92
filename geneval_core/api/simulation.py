"""Simulated data to try the studies on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from geneval_core.keywords import explicit
from geneval_core.simulators.catalogue import Simulation

if TYPE_CHECKING:
    import pandas as pd


@explicit()
def simulate(
    scenario: str,
    *,
    n: int = Simulation.n,
    seed: int = Simulation.seed,
    noise: float = Simulation.noise,
    spread: float = Simulation.spread,
    rows: int | None = None,
    severity: float = Simulation.severity,
    scale: Mapping[str, float] | None = None,
    measured: str | Sequence[str] | None = None,
    domains: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """A built-in scenario: recordings in long format, or the labelled table of a shift.

    Args:
        scenario: One of those that `geneval simulate --list` names, such as "lotka".
        n: The number of recordings or rows, for each domain.
        seed: The same seed gives the same data.
        noise: As a share of each state's deviation.
        spread: Of the parameters between samples.
        rows: In each recording. By default 400, or 288 (a day) for "aid".
        severity: Of the scenario's fault or shift; 0 is none.
        scale: Factors on parameters, such as {"death": 1.3}.
        measured: Log only these states, and the inputs.
        domains: Of a shift's domains A to F, only these.
    """
    from geneval_core.simulators.making import make_table

    simulation = Simulation.of(
        scenario,
        n=n,
        seed=seed,
        noise=noise,
        spread=spread,
        rows=rows,
        severity=severity,
        scale=scale,
        measured=measured,
        domains=domains,
    )
    return make_table(simulation)
