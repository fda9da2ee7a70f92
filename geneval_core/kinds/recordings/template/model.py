"""A template tied to the columns of some data, in the coordinates in which it is fitted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch

from geneval_core.compute.device import tensor
from geneval_core.kinds.recordings.template.tuning import Tuning
from geneval_core.systems.declaration import Template
from geneval_core.systems.template_file import parse_template

_TINY = 1e-30
Array = Any  # a tensor or a NumPy array; all of one call are alike


@dataclass(frozen=True)
class Model:
    """Arrays have an entry for each of the template's states, measured or not."""

    text: str
    measured: tuple[int, ...]  # positions among the template's states
    columns: tuple[str, ...]  # of the measured states, then of the inputs
    scale: np.ndarray  # a state's usual swing; that of its logarithm where it is `logged`
    level: np.ndarray  # a state's usual value
    first: np.ndarray  # and its usual value in a sample's first row
    held: bool = False
    substeps: int = 1
    starts: tuple[str, ...] = ("constant", "driven", "free")  # in the order in which to try them
    time_unit: float = 1.0  # the template's, in the data's
    better_guess: np.ndarray | None = None  # for guesses that proved to be far off
    tuning: Tuning = field(default_factory=Tuning)

    @cached_property
    def template(self) -> Template:
        return parse_template(self.text, "the template")

    @property
    def hidden(self) -> list[int]:
        return [state for state in range(len(self.scale)) if state not in self.measured]

    @cached_property
    def logged(self) -> list[int]:
        states, positive = self.template.states, self.template.positive
        return [state for state in self.hidden if states[state] in positive]

    @cached_property
    def guess(self) -> np.ndarray:
        if self.better_guess is not None:
            return self.better_guess
        return self.tuning.guess_at * np.sign(list(self.template.parameters.values()))

    @cached_property
    def unit(self) -> np.ndarray:
        guesses = np.abs(list(self.template.parameters.values()))
        return np.where(guesses > 0, guesses / math.sinh(self.tuning.guess_at), 1.0)

    @cached_property
    def limits(self) -> np.ndarray:
        """The lowest and the highest q of each parameter."""
        free, template = (-np.inf, np.inf), self.template
        bounds = np.array([template.bounds.get(name, free) for name in template.parameters])
        return self.coordinates(bounds.T).clip(-30, 30)

    def at_bound(self, q: np.ndarray) -> np.ndarray:
        """There the bound set the value, not the data. A zero that is a bound may be true."""
        return (np.abs(self.limits - q) < 1e-9).any(0) & (np.abs(q) > 1e-9)

    def values(self, q: np.ndarray) -> np.ndarray:
        return self.unit * np.sinh(q)

    def coordinates(self, values: np.ndarray) -> np.ndarray:
        return np.arcsinh(values / self.unit)

    def parameters(self, q: torch.Tensor) -> dict[str, torch.Tensor]:
        """By name, with a last axis of 1 to stand against rows."""
        values = (tensor(self.unit, q) * torch.sinh(q)).movedim(-1, 0).contiguous()[..., None]
        return dict(zip(self.template.parameters, values, strict=True))

    def to_states(self, z: torch.Tensor) -> list[torch.Tensor]:
        """From the fit's coordinates, with the states on the last axis, to the user's units."""
        scaled = [part * scale for part, scale in zip(z.unbind(-1), self.scale, strict=True)]
        return [x.exp() if state in self.logged else x for state, x in enumerate(scaled)]

    def from_states(self, states: Sequence[torch.Tensor]) -> torch.Tensor:
        parts = [x.clamp(min=_TINY).log() if i in self.logged else x for i, x in enumerate(states)]
        return torch.stack(parts, -1) / tensor(self.scale, parts[0])

    def slopes(self, states: Sequence[Array], given: dict[str, Array]) -> list[Array]:
        """`given` has the parameters and the inputs. A constant slope is a plain number."""
        values = given | dict(zip(self.template.states, states, strict=True))
        arrays = np if isinstance(states[0], np.ndarray) else torch
        return [equation.evaluate(values, arrays) for equation in self.template.equations.values()]

    def advance(
        self, states: list[Array], parameters: dict[str, Array], inputs: Array, duration: Array
    ) -> list[Array]:
        """One row on, by Runge–Kutta. `inputs` has their values at every half substep."""
        step = duration / self.substeps
        half, sixth = step / 2, step / 6
        names = self.template.inputs
        given = [parameters | dict(zip(names, values, strict=True)) for values in inputs]

        def slopes(at: Sequence[Array], moment: int) -> list[Array]:
            return self.slopes(at, given[moment])

        def moved(by: Sequence[Array], time: Array) -> list[Array]:
            return [_plus_product(x, slope, time) for x, slope in zip(states, by, strict=True)]

        with np.errstate(all="ignore"):
            for moment in range(0, 2 * self.substeps, 2):
                k1 = slopes(states, moment)
                k2 = slopes(moved(k1, half), moment + 1)
                k3 = slopes(moved(k2, half), moment + 1)
                k4 = slopes(moved(k3, step), moment + 2)
                stages = zip(k1, k2, k3, k4, strict=True)
                states = moved([_plus_product(a + d, b + c, 2) for a, b, c, d in stages], sixth)
        return states


def _plus_product(x: Array, slope: Array, time: Array | int) -> Array:
    if not isinstance(slope, torch.Tensor):
        return x + slope * time
    return torch.add(x, slope, alpha=time) if isinstance(time, int) else x.addcmul(slope, time)
