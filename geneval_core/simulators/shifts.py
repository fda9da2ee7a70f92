"""Labelled tables of several domains that differ for a known cause.

The stable factors S cause the outcome Y alike everywhere. The spurious factors V are tied to Y in a
way that differs by domain. The label is 1 where Y > 0. The mechanisms do not depend on the seed, so
two seeds give two samples of the same domains.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from geneval_core.simulators.catalogue import DOMAINS, Simulation

_STABLE_WEIGHTS = np.array([1, -2, 3, -1, 2]) / 3
_OUTCOME_NOISE = 0.5
_CANDIDATES = 50_000
# A value for each domain.
_SELECTION_R = np.array([2.3, 1.9, 1.3, -1.3, -1.9, -2.7])
_COUPLING = np.array([[1.0, 0.8, 0.6], [0.9, 0.9, 0.3], [0.6, 0.2, 0.7], [0.1, -0.3, 0.3],
                      [-0.6, -0.5, 0.1], [-1.0, -0.9, -0.7]])  # fmt: skip
_SPURIOUS_NOISE = np.array([0.3, 0.4, 0.6, 1.0, 0.6, 0.3])

_Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # S, V and Y


def simulate_shift(simulation: Simulation) -> pd.DataFrame:
    """Columns: `domain` (unless only one was asked for), `label`, s1… and v1…"""
    frames = {}
    for domain in simulation.domains or DOMAINS:
        random = domain_random(simulation, domain)
        stable, spurious, outcome = _MECHANISMS[simulation.scenario](simulation, domain, random)
        factors = np.hstack([stable, spurious])
        factors += simulation.noise * factors.std(0) * random.standard_normal(factors.shape)
        names = [f"s{k + 1}" for k in range(stable.shape[1])]
        names += [f"v{k + 1}" for k in range(spurious.shape[1])]
        frames[domain] = labelled(factors, names, (outcome > 0).astype(int))
    return stacked(frames, simulation)


def domain_random(simulation: Simulation, domain: str) -> np.random.Generator:
    """A domain is the same whichever others are made with it."""
    return np.random.default_rng([simulation.seed, DOMAINS.index(domain)])


def of_domain(values: np.ndarray, simulation: Simulation, domain: str) -> np.ndarray:
    """The domain's value, whose difference from the first domain's is scaled by the severity."""
    return values[0] + simulation.severity * (values[DOMAINS.index(domain)] - values[0])


def labelled(factors: np.ndarray, names: Sequence[str], labels: np.ndarray) -> pd.DataFrame:
    frame = pd.DataFrame(factors, columns=list(names))
    frame.insert(0, "label", labels)
    return frame


def stacked(frames: dict[str, pd.DataFrame], simulation: Simulation) -> pd.DataFrame:
    table = pd.concat(frames.values(), ignore_index=True)
    if len(frames) > 1:
        table.insert(0, "domain", np.repeat(list(frames), simulation.n))
    table.attrs["simulated_by"] = simulation.command()
    return table


def _selection_bias(simulation: Simulation, domain: str, random: np.random.Generator) -> _Rows:
    # Scaled as sign(r)·log|r|, so that |r| never falls below 1.
    bias = of_domain(np.sign(_SELECTION_R) * np.log(np.abs(_SELECTION_R)), simulation, domain)
    kept, count = [], 0
    while count < simulation.n:
        stable, spurious = _stable(_CANDIDATES, random), random.standard_normal((_CANDIDATES, 2))
        signal = stable @ _STABLE_WEIGHTS + stable[:, :3].prod(1)
        mismatch = np.abs(signal[:, None] - np.sign(bias) * spurious).sum(1)
        keep = random.random(_CANDIDATES) < np.exp(-5 * abs(bias) * mismatch)
        kept.append((stable[keep], spurious[keep], signal[keep]))
        count += int(keep.sum())
    stable, spurious, signal = (np.concatenate(p)[: simulation.n] for p in zip(*kept, strict=True))
    return stable, spurious, signal + random.normal(0, _OUTCOME_NOISE, simulation.n)


def _confounded(simulation: Simulation, domain: str, random: np.random.Generator) -> _Rows:
    stable, hidden = _stable(simulation.n, random), random.standard_normal(simulation.n)
    spurious = np.outer(hidden, of_domain(_COUPLING, simulation, domain))
    spurious += random.normal(0, _SPURIOUS_NOISE[0], spurious.shape)
    noise = random.normal(0, _OUTCOME_NOISE, simulation.n)
    return stable, spurious, stable @ _STABLE_WEIGHTS + 1.5 * hidden + noise


def _anti_causal(simulation: Simulation, domain: str, random: np.random.Generator) -> _Rows:
    stable = _stable(simulation.n, random)
    outcome = stable @ _STABLE_WEIGHTS + random.normal(0, _OUTCOME_NOISE, simulation.n)
    spurious = np.outer(outcome, of_domain(_COUPLING, simulation, domain))
    spurious += random.normal(0, of_domain(_SPURIOUS_NOISE, simulation, domain), spurious.shape)
    return stable, spurious, outcome


def _stable(count: int, random: np.random.Generator) -> np.ndarray:
    return random.standard_normal((count, len(_STABLE_WEIGHTS)))


_MECHANISMS: dict[str, Callable[[Simulation, str, np.random.Generator], _Rows]] = {
    "selection-bias": _selection_bias,
    "confounded": _confounded,
    "anti-causal": _anti_causal,
}
