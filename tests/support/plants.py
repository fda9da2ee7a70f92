"""Simulated forced plants that the product knows nothing about."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pandas as pd

from geneval_core.systems.integrate import integrate


@dataclass(frozen=True)
class Plant:
    states: tuple[str, ...]
    parameters: dict[str, float]
    slopes: Callable
    start: tuple[tuple[float, float], ...]
    step: float
    amplitude: float = 1.0
    rates: tuple[float, float] = (0.4, 2.5)
    level: float = 0.0
    held: bool = False
    # For a polynomial plant, the equation and term that each parameter multiplies.
    terms: dict[str, list[tuple[str, str]]] = field(default_factory=dict)


PLANTS = {
    "Duffing": Plant(
        ("x", "v"),
        {"k": 1.0, "c": 0.3, "b": 1.0, "g": 1.0},
        lambda x, v, u, k, c, b, g: (v, -k * x - c * v - b * x**3 + g * u),
        ((-1, 1), (-1, 1)),
        0.05,
        terms={"k": [("v", "x")], "c": [("v", "v")], "b": [("v", "x^3")], "g": [("v", "u")]},
    ),
    "Van der Pol": Plant(
        ("x", "v"),
        {"mu": 1.0, "k": 1.0, "g": 0.8},
        lambda x, v, u, mu, k, g: (v, mu * (1 - x * x) * v - k * x + g * u),
        ((-2, 2), (-2, 2)),
        0.05,
        terms={"mu": [("v", "v"), ("v", "x^2*v")], "k": [("v", "x")], "g": [("v", "u")]},
    ),
    "FitzHugh-Nagumo": Plant(
        ("v", "w"),
        {"c": 1 / 3, "e": 0.2, "b": 0.16, "g": 1.0},
        lambda v, w, u, c, e, b, g: (v - c * v**3 - w + g * u, e * v + 0.14 - b * w),
        ((-2, 2), (-0.5, 1.5)),
        0.15,
        amplitude=0.6,
        rates=(0.15, 1.0),
        level=0.6,
        terms={"c": [("v", "v^3")], "e": [("w", "v")], "b": [("w", "w")], "g": [("v", "u")]},
    ),
    "Motor, stepped input": Plant(
        ("i", "w"),
        {"r": 2.0, "e": 0.8, "t": 3.0, "f": 0.5, "g": 2.0},
        lambda i, w, u, r, e, t, f, g: (-r * i - e * w + g * u, t * i - f * w),
        ((-1, 1), (-1, 1)),
        0.04,
        amplitude=2.0,
        held=True,
        terms={
            "r": [("i", "i")],
            "e": [("i", "w")],
            "t": [("w", "i")],
            "f": [("w", "w")],
            "g": [("i", "u")],
        },
    ),
    "Brusselator": Plant(
        ("a", "b"),
        {"feed": 1.0, "rate": 2.2, "g": 0.5},
        lambda a, b, u, feed, rate, g: (
            feed + a * a * b - (rate + 1) * a + g * u,
            rate * a - a * a * b,
        ),
        ((0.5, 2), (1, 3)),
        0.06,
        amplitude=0.7,
        terms={"feed": [("a", "1")], "rate": [("a", "a"), ("b", "a")], "g": [("a", "u")]},
    ),
    "Two masses": Plant(
        ("x1", "v1", "x2", "v2"),
        {"k": 2.0, "link": 1.0, "c": 0.4, "g": 1.0},
        lambda x1, v1, x2, v2, u, k, link, c, g: (
            v1,
            -k * x1 + link * (x2 - x1) - c * v1 + g * u,
            v2,
            link * (x1 - x2) - 0.2 * v2,
        ),
        ((-1, 1),) * 4,
        0.06,
        terms={
            "k": [("v1", "x1")],
            "link": [("v1", "x1"), ("v1", "x2"), ("v2", "x1"), ("v2", "x2")],
            "c": [("v1", "v1")],
            "g": [("v1", "u")],
        },
    ),
    "Pendulum": Plant(
        ("angle", "rate"),
        {"w": 2.0, "c": 0.4, "g": 1.0},
        lambda x, v, u, w, c, g: (v, -w * np.sin(x) - c * v + g * u),
        ((-1.5, 1.5), (-1, 1)),
        0.05,
        amplitude=1.2,
    ),
    "Two tanks": Plant(
        ("h1", "h2"),
        {"a": 0.5, "b": 0.4, "g": 0.6},
        lambda h1, h2, u, a, b, g: (
            g * u - a * np.sqrt(np.abs(h1)),
            a * np.sqrt(np.abs(h1)) - b * np.sqrt(np.abs(h2)),
        ),
        ((0.5, 3), (0.5, 4)),
        0.15,
        amplitude=0.6,
        rates=(0.1, 0.8),
        level=1.0,
    ),
    "Drag and saturation": Plant(
        ("x", "v"),
        {"k": 1.5, "d": 0.5, "g": 1.5},
        lambda x, v, u, k, d, g: (v, -k * x - d * v * np.abs(v) + g * np.tanh(1.3 * u)),
        ((-1, 1), (-1, 1)),
        0.05,
    ),
    "Enzyme chain": Plant(
        ("s", "p"),
        {"top": 2.0, "out": 0.6, "g": 1.0},
        lambda s, p, u, top, out, g: (g * u - top * s / (0.7 + s), top * s / (0.7 + s) - out * p),
        ((0.2, 2), (0.5, 3)),
        0.08,
        amplitude=0.6,
        rates=(0.2, 1.5),
        level=1.0,
    ),
}


def record(plant, count, seed, rows=400, noise=0.01, spread=0.03, drive=1.0, scale=None):
    """Recordings in long format. `noise` is a share of each state's deviation in its recording."""
    random = np.random.default_rng(seed)
    parameters = [
        value * (scale or {}).get(name, 1) * (1 + spread * random.standard_normal(count))
        for name, value in plant.parameters.items()
    ]
    sizes = random.uniform(0.3, 0.7, (3, count)) * plant.amplitude
    rates = random.uniform(*plant.rates, (3, count))
    phases = random.uniform(0, 2 * np.pi, (3, count))
    levels = random.uniform(-1, 1, (rows // 25 + 1, count)) * plant.amplitude

    @lru_cache(maxsize=2)  # a Runge–Kutta step asks for each time twice
    def command(time):
        return drive * (plant.level + (sizes * np.sin(rates * time + phases)).sum(0))

    time = np.arange(rows) * plant.step
    path = [np.stack([random.uniform(low, high, count) for low, high in plant.start])]
    inputs = [
        drive * levels[row // 25] if plant.held else command(time[row]) for row in range(rows)
    ]
    for row in range(rows - 1):

        def slopes(now, state, held=inputs[row]):
            return np.array(plant.slopes(*state, held if plant.held else command(now), *parameters))

        path.append(integrate(slopes, path[-1], time[row : row + 2])[-1])
    states = np.stack(path).transpose(2, 0, 1)
    states += noise * states.std(1, keepdims=True) * random.standard_normal(states.shape)
    frame = pd.DataFrame(states.reshape(count * rows, -1), columns=plant.states)
    frame.insert(0, "t", np.tile(time, count))
    frame.insert(0, "run", np.repeat(np.arange(count), rows))
    return frame.assign(u=np.stack(inputs).T.ravel())
