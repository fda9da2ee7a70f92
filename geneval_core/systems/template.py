"""A system declared once: its states, inputs, parameters and equations."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from geneval_core.systems.expressions import Expression, parse_expression


@dataclass(frozen=True)
class Template:
    inputs: tuple[str, ...]
    equations: Mapping[str, Expression]
    parameters: Mapping[str, float]

    @property
    def states(self) -> tuple[str, ...]:
        return tuple(self.equations)

    def slopes(
        self, states: np.ndarray, inputs: np.ndarray, parameters: Mapping[str, np.ndarray]
    ) -> np.ndarray:
        """The derivatives, for states and inputs of the shape variables × samples."""
        values = dict(zip(self.states + self.inputs, [*states, *inputs], strict=True))
        values.update(parameters)
        return np.stack([equation.evaluate(values, np) for equation in self.equations.values()])


@cache
def builtin_template(name: str) -> Template:
    file = resources.files("geneval_core.systems.builtin") / f"{name}.toml"
    declared = tomllib.loads(file.read_text(encoding="utf-8"))
    inputs, parameters = tuple(declared["inputs"]), declared["parameters"]
    known = [*declared["equations"], *inputs, *parameters]
    equations = {
        state: parse_expression(text, known, name) for state, text in declared["equations"].items()
    }
    return Template(inputs, equations, parameters)
