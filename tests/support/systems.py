"""Simulated plants written term by term, so that a template can lack any one of them."""

import json
from dataclasses import dataclass, field, replace

import numpy as np

from geneval_core.systems.expressions import parse_expression
from geneval_core.systems.symbolic import as_text, expanded_terms
from geneval_core.systems.template import builtin_template
from tests.support.plants import Plant, record


@dataclass(frozen=True)
class System:
    """`equations` is {state: {term: coefficient}}. Only the first state is measured."""

    equations: dict[str, dict[str, float]]
    start: tuple[tuple[float, float], ...]
    step: float
    drive: dict = field(default_factory=dict)  # as `Plant` takes it
    known: tuple[tuple[str, str], ...] = ()  # terms whose coefficient is exact, and no parameter
    positive: tuple[str, ...] = ()

    @property
    def free(self):
        terms = [(state, term) for state, side in self.equations.items() for term in side]
        return [term for term in terms if term not in self.known]

    def plus(self, state, term, coefficient):
        side = self.equations[state] | {term: coefficient}
        return replace(self, equations=self.equations | {state: side})

    def record(self, count, seed, **changes):
        names = [*self.equations, "u"]
        parsed = {
            t: parse_expression(t, names, "") for side in self.equations.values() for t in side
        }

        def slopes(*given):
            values = dict(zip(names, given, strict=False))
            own = dict(zip(self.free, given[len(names) :], strict=True))
            return [
                sum(
                    own.get((state, t), c) * parsed[t].evaluate(values, np) for t, c in side.items()
                )
                for state, side in self.equations.items()
            ]

        parameters = {f"{state}:{term}": self.equations[state][term] for state, term in self.free}
        plant = Plant((*self.equations,), parameters, slopes, self.start, self.step, **self.drive)
        return record(plant, count, seed, **changes).drop(columns=names[1:-1])

    def template(self, without=(), seed=0, error=0.2):
        """Its text, with guesses that are off by up to `error`."""
        factors = np.random.default_rng(seed).uniform(1 - error, 1 + error, len(self.free))
        guesses, lines = {}, ['inputs = ["u"]', f"positive = {json.dumps(self.positive)}"]
        lines.append("[equations]")
        for state, side in self.equations.items():
            parts = []
            for term, value in side.items():
                if (state, term) in self.known:
                    parts.append(term if value == 1 else f"{value}*{term}")
                elif (state, term) not in without:
                    number = self.free.index((state, term))
                    guesses[f"p{number}"] = value * factors[number]
                    parts.append(f"p{number}*{term}")
            lines.append(f'{state} = "{" + ".join(parts) or 0}"')
        lines += ["[parameters]", *(f"{name} = {value}" for name, value in guesses.items())]
        starts = zip(self.equations, np.mean(self.start, 1), strict=True)
        return "\n".join([*lines, "[start]", *(f"{name} = {value}" for name, value in starts), ""])


def oscillator(terms, reach=1.0, **drive):
    equations = {"x": {"v": 1}, "v": terms}
    return System(equations, ((-reach, reach),) * 2, 0.05, drive, (("x", "v"),))


DUFFING = oscillator({"x": -1.0, "v": -0.3, "x^3": -1.0, "u": 1.0})
# The search was designed and tuned on these.
TUNING = {
    "Duffing": DUFFING,
    "Van der Pol": oscillator({"x": -1.0, "v": 1.0, "x^2*v": -1.0, "u": 0.8}, 2),
    "Pendulum": oscillator({"sin(x)": -2.0, "v": -0.4, "u": 1.0}, 1.5, amplitude=1.2),
    "FitzHugh–Nagumo": System(
        {"v": {"v": 1.0, "v^3": -1 / 3, "w": -1, "u": 1.0}, "w": {"v": 0.2, "1": 0.14, "w": -0.16}},
        ((-2, 2), (-0.5, 1.5)),
        0.15,
        {"amplitude": 0.6, "rates": (0.15, 1.0), "level": 0.6},
        (("v", "w"),),
    ),
    "Reactor": System(
        {"b": {"a^2": 0.5, "b": -0.4}, "a": {"u": 1.0, "a": -0.3, "a^2": -0.8}},
        ((0.2, 2), (0.3, 1.5)),
        0.1,
        {"amplitude": 0.6, "rates": (0.2, 1.5), "level": 1.0},
        (("b", "a^2"),),
        ("a", "b"),
    ),
}
# These were first run when the design was fixed.
UNSEEN = {
    "Drag": oscillator({"x": -1.5, "v*abs(v)": -0.5, "u": 1.5}),
    "Rayleigh": oscillator({"x": -2.0, "v": 0.6, "v^3": -0.4, "u": 1.0}),
    "Lopsided spring with friction": oscillator(
        {"x": -3.0, "x^2": -0.5, "v": -0.3, "sign(v)": -0.15, "u": 2.0}
    ),
    "Servo": System(
        {"x": {"v": 1}, "v": {"i": 1, "v": -0.5, "x": -2.0}, "i": {"u": 4.0, "i": -3.0, "v": -2.0}},
        ((-1, 1),) * 3,
        0.05,
        {"amplitude": 1.5, "held": True},
        (("x", "v"), ("v", "i")),
    ),
    "Heater": System(
        {"T": {"H": 0.05, "T": -0.06}, "H": {"u": 0.1, "H": -0.04, "H^2": -0.001}},
        ((20, 60), (20, 80)),
        1.0,
        {"amplitude": 30, "rates": (0.02, 0.15), "level": 50},
        (("T", "H"),),
    ),
    "Logistic prey": System(
        {"x": {"x": 1.0, "x^2": -0.1, "x*y": -0.4}, "y": {"x*y": 0.2, "y": -0.8, "u": 1}},
        ((1, 6), (1, 3)),
        0.1,
        {"amplitude": 0.3, "rates": (0.3, 1.5), "level": 0.5},
        (("y", "u"),),
        ("x", "y"),
    ),
    "Two tanks": System(
        {"h": {"sqrt(g)": 0.5, "sqrt(h)": -0.4}, "g": {"u": 0.6, "sqrt(g)": -0.5}},
        ((0.5, 4), (0.5, 3)),
        0.15,
        {"amplitude": 0.6, "rates": (0.1, 0.8), "level": 1.0},
        (("h", "sqrt(g)"),),
        ("h", "g"),
    ),
}


def builtin_without(name, without=(), seed=0, error=0.2):
    """A built-in template, multiplied out, less some terms, with guesses off by up to `error`."""
    template = builtin_template(name)
    terms = [t for t in expanded_terms(template) if (t.equation, t.name) not in without]
    factors = np.random.default_rng(seed).uniform(1 - error, 1 + error, len(template.parameters))
    used = set().union(*(term.parameters for term in terms))
    lines = [
        f"inputs = {json.dumps(template.inputs)}",
        f"positive = {json.dumps(template.positive)}",
    ]
    lines.append("[equations]")
    for state in template.states:
        parts = [f"({as_text(t.coefficient)})*{t.name}" for t in terms if t.equation == state]
        lines.append(f'{state} = "{" + ".join(parts) or 0}"')
    guesses = zip(template.parameters.items(), factors, strict=True)
    lines += ["[parameters]", *(f"{p} = {v * by}" for (p, v), by in guesses if p in used)]
    return "\n".join([*lines, "[start]", *(f"{s} = {v}" for s, v in template.start.items()), ""])
