"""The simulated sources and targets. A trial is one source, and a fresh target for each case."""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

from tests.support.plants import PLANTS, record

SOURCE_RECORDINGS = 400
PERCENTS = (1, 2, 3, 5, 8, 12, 20, 30)
SAME_LAW = "Same law"
HARMLESS = {
    SAME_LAW: {},
    "Input × 0.7": {"drive": 0.7},
    "Input × 1.4": {"drive": 1.4},
    "Noise × 2": {"noise": 0.02},
}
# The first two parameters of each plant, with the equations and terms that they multiply.
TERMS = {
    "Duffing": {name: PLANTS["Duffing"].terms[name] for name in ("k", "c")},
    "FitzHugh-Nagumo": {name: PLANTS["FitzHugh-Nagumo"].terms[name] for name in ("c", "e")},
    "Pendulum": {"w": [("rate", "sin(angle)")], "c": [("rate", "rate")]},
    "Two tanks": {"a": [("h1", "sqrt(h1)"), ("h2", "sqrt(h1)")], "b": [("h2", "sqrt(h2)")]},
}


class Case(NamedTuple):
    change: str  # a harmless change, or the parameter that grows by `percent`
    percent: int = 0

    @property
    def settings(self):
        if self.percent:
            return {"scale": {self.change: 1 + self.percent / 100}}
        return HARMLESS[self.change]


@dataclass(frozen=True)
class Trial:
    plant: str
    repeat: int
    target_recordings: int

    @property
    def name(self):
        return f"{self.plant}, targets of {self.target_recordings}, repeat {self.repeat}"

    @property
    def cases(self):
        # The same law comes three times, because rare alarms need more runs to count.
        harmless = [Case(change) for change in (SAME_LAW, SAME_LAW, *HARMLESS)]
        return harmless + [Case(name, size) for name in TERMS[self.plant] for size in PERCENTS]

    def simulate(self):
        plant, seed = PLANTS[self.plant], zlib.crc32(self.name.encode())
        targets = [
            record(plant, self.target_recordings, [seed, number], **case.settings)
            for number, case in enumerate(self.cases, start=1)
        ]
        return record(plant, SOURCE_RECORDINGS, [seed, 0]), targets


def trials(repeats, target_recordings):
    return [Trial(plant, repeat, target_recordings) for repeat in range(repeats) for plant in TERMS]
