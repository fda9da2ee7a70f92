"""What every simulated plant is given, and what it gives back."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from geneval_core.systems.integrate import integrate
from geneval_core.systems.template import Template


@dataclass(frozen=True)
class Trial:
    """A batch of recordings to make. Each parameter has a value for each of them."""

    template: Template
    parameters: dict[str, np.ndarray]
    count: int
    rows: int
    variant: str
    severity: float
    random: np.random.Generator

    def fault(self, variant: str) -> float:
        """The severity of that fault in these recordings."""
        return self.severity * (self.variant == variant)

    def uniform(self, *ranges: tuple[float, float]) -> np.ndarray:
        """Ranges × samples."""
        return np.stack([self.random.uniform(low, high, self.count) for low, high in ranges])

    def waves(
        self, amplitude: float, slowest: float, fastest: float
    ) -> Callable[[float], np.ndarray]:
        """A sum of three sines for each sample, at angular frequencies between the two."""
        sizes = self.uniform(*[(amplitude / 6, amplitude / 3)] * 3)
        bands = np.geomspace(slowest, fastest, 4)
        rates = self.uniform(*itertools.pairwise(bands))
        phases = self.uniform(*[(0, 2 * np.pi)] * 3)
        return lambda time: (sizes * np.sin(rates * time + phases)).sum(0)

    def slopes(self, states: np.ndarray, *inputs: np.ndarray) -> np.ndarray:
        return self.template.slopes(states, np.array(inputs), self.parameters)

    def hold(self, states: np.ndarray, step: float, *inputs: np.ndarray) -> np.ndarray:
        """The states a step later, under constant inputs."""
        return integrate(lambda _, now: self.slopes(now, *inputs), states, np.array([0, step]))[1]


@dataclass(frozen=True)
class Log:
    """Rows × variables × samples. The inputs are those commanded, whatever the plant then did."""

    time: np.ndarray
    states: np.ndarray
    inputs: np.ndarray
