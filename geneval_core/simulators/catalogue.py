"""The built-in scenarios, and a request to simulate one."""

from __future__ import annotations

import difflib
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from geneval_core.errors import InputError

PHOTOGRAPHS = "fundus"
SCENARIOS = {
    "lotka": "Predators and prey, with predators released over time",
    "lorenz": "Lorenz convection under a constant input",
    "lorenz-cosine": "The same law under a cosine input: a new range, not a new law",
    "f8": "Pitch of the F-8 aircraft under a moving elevator",
    "f8-feedback": "The same aircraft, flown by a feedback controller",
    "f8-stuck": "The elevator sticks for 40% of the flight",
    "f8-slow": "The elevator responds three times slower",
    "fundus": "Drawn fundus photographs of healthy eyes",
    "fundus-camera": "Other optics, sharpening and colour response",
    "fundus-haze": "The haze of a cataract",
    "fundus-lesions": "Haemorrhages and exudates",
}
MAX_ROWS_IN_ALL = 50_000_000
# The least and the most of each option.
_RANGES = {
    "n": (1, 1_000_000),
    "seed": (0, 2**63),
    "rows": (10, MAX_ROWS_IN_ALL),
    "noise": (0.0, 1.0),
    "spread": (0.0, 0.3),
    "severity": (0.0, 2.5),
}


@dataclass(frozen=True)
class Simulation:
    scenario: str
    n: int = 200
    seed: int = 0
    noise: float = 0.01  # of each state's deviation in its recording
    spread: float = 0.03  # of the parameters between samples
    rows: int = 400
    severity: float = 1.0  # 0 is healthy, and 1 is the fault as described
    scale: Mapping[str, float] = field(default_factory=dict)  # factors on parameters, by name

    def __post_init__(self) -> None:
        if self.scenario not in SCENARIOS:
            near = difflib.get_close_matches(str(self.scenario), SCENARIOS, 1)
            remedy = f"Did you mean {near[0]}? " if near else ""
            remedy += f"The scenarios are {', '.join(SCENARIOS)}"
            raise InputError(str(self.scenario), "there is no such scenario", remedy)
        for name, (least, most) in _RANGES.items():
            value, whole = getattr(self, name), isinstance(least, int)
            typed = isinstance(value, numbers.Integral if whole else numbers.Real)
            if not (typed and least <= value <= most):
                remedy = f"Give a {'whole ' * whole}number from {least:,} to {most:,}"
                raise InputError(f"--{name}", f"{value!r} is out of range", remedy)
        if not self.is_photographs and self.n * self.rows > MAX_ROWS_IN_ALL:
            problem = (
                f"{self.n:,} recordings of {self.rows:,} rows are over {MAX_ROWS_IN_ALL:,} rows"
            )
            raise InputError("--n", problem, "Simulate them in parts, with different seeds")
        for name, factor in self.scale.items():
            if not (isinstance(factor, numbers.Real) and math.isfinite(factor)):
                raise InputError("--scale", f"{name} has the factor {factor!r}", "Give a number")

    @classmethod
    def of(cls, scenario: str, **options: Any) -> Simulation:
        known = [item.name for item in fields(cls)][1:]
        for name in options.keys() - known:
            raise InputError(name, "there is no such option", f"The options are {', '.join(known)}")
        return cls(scenario, **{name: v for name, v in options.items() if v is not None})

    @property
    def system(self) -> str:
        return self.scenario.partition("-")[0]

    @property
    def variant(self) -> str:
        return self.scenario.partition("-")[2]

    @property
    def is_photographs(self) -> bool:
        return self.system == PHOTOGRAPHS

    @property
    def has_severity(self) -> bool:
        return self.variant not in ("", "feedback")

    def command(self) -> str:
        """The command that makes the same data again, given an `--out`."""
        usual = Simulation(self.scenario)
        words = [f"geneval simulate {self.scenario} --n {self.n} --seed {self.seed}"]
        for name in ("noise", "spread", "rows", "severity"):
            if getattr(self, name) != getattr(usual, name):
                words.append(f"--{name} {getattr(self, name)}")
        return " ".join(words + [f"--scale {name}={by}" for name, by in self.scale.items()])
