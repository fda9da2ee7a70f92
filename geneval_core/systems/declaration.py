"""A system declared once: its states, inputs, parameters and equations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from geneval_core.systems.expressions import Expression

SECONDS = {"s": 1.0, "min": 60.0, "h": 3600.0, "day": 86400.0}


@dataclass(frozen=True)
class Template:
    text: str  # as it was written
    inputs: tuple[str, ...]
    equations: Mapping[str, Expression]
    parameters: Mapping[str, float]  # first guesses
    constants: Mapping[str, float]
    bounds: Mapping[str, tuple[float, float]]
    start: Mapping[str, float]  # guesses of hidden states at a recording's first row
    positive: tuple[str, ...]
    hold: bool | None  # whether an input keeps its value until the next row; None: detect it
    time_unit: str  # what the equations count in, when the data has dates

    @property
    def states(self) -> tuple[str, ...]:
        return tuple(self.equations)

    def slopes(
        self, states: np.ndarray, inputs: np.ndarray, parameters: Mapping[str, np.ndarray]
    ) -> np.ndarray:
        """The derivatives, for states and inputs of the shape variables × samples."""
        values = dict(zip(self.states + self.inputs, [*states, *inputs], strict=True))
        values.update(parameters)
        slopes = (equation.evaluate(values, np) for equation in self.equations.values())
        return np.stack(np.broadcast_arrays(*slopes))
