"""Templates with wrong guesses, for tests and benchmarks."""

import json

import numpy as np

from geneval_core.systems.integrate import integrate
from tests.support.plants import Plant, record

# Not built in: a tank that a lagging pump fills. Only the level is measured.
TANK = """inputs = ["u"]

[equations]
level = "flow - leak * sqrt(level)"
flow = "(gain * u - flow) / lag"

[parameters]
leak = {leak}
gain = {gain}
lag = {lag}
"""
TANK_TRUTH = {"leak": 0.5, "gain": 1.0, "lag": 2.0}


def tank(count, seed, **changes):
    def slopes(level, flow, u, leak, gain, lag):
        return flow - leak * np.sqrt(level), (gain * u - flow) / lag

    starts = (1, 4), (0.3, 1.2)
    plant = Plant(("level", "flow"), TANK_TRUTH, slopes, starts, 0.2, 0.6, (0.1, 1.2), level=1.0)
    return record(plant, count, seed, **changes).drop(columns="flow")


def wrong_guesses(truth, random):
    """Each is 30 to 40% above or below the truth."""
    return {
        p: v * (1 + random.choice([-1, 1]) * random.uniform(0.3, 0.4)) for p, v in truth.items()
    }


def template_text(template, guesses):
    """The same template with other guesses, and with no bounds to help it."""
    lines = [
        f"inputs = {json.dumps(template.inputs)}",
        f"positive = {json.dumps(template.positive)}",
    ]
    sections = {
        "equations": {state: equation.text for state, equation in template.equations.items()},
        "parameters": guesses,
        "constants": template.constants,
        "start": template.start,
    }
    for name, entries in sections.items():
        lines += [f"[{name}]", *(f"{key} = {json.dumps(v)}" for key, v in entries.items())]
    return "\n".join(lines)


def mard(values, truth):
    return np.mean([abs(values[name] / truth[name] - 1) for name in values]) if values else np.nan


def simulate_law(slopes, start, time, inputs):
    """Rows × states under `slopes(state, input)`, with the input along a line between rows."""
    return integrate(
        lambda now, state: np.array(slopes(state, np.interp(now, time, inputs))),
        start,
        time,
        4,
        1e4,
    )
