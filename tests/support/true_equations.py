"""The equations of two simulated systems, and the distance of recovered ones from them."""

import numpy as np

TRUE_EQUATIONS = {
    "lorenz": {
        "x1": {"x1": -10, "x2": 10, "u": 1},
        "x2": {"x1": 28, "x2": -1, "x1*x3": -1},
        "x3": {"x3": -8 / 3, "x1*x2": 1},
    },
    "lotka": {
        "x1": {"x1": 0.5, "x1*x2": -0.025},
        "x2": {"x2": -0.5, "x1*x2": 0.005, "u": 1},
    },
}


def errors(found, truth):
    """The Hamming distance and the MARD."""
    hamming = sum(len(found.get(state, {}).keys() ^ terms.keys()) for state, terms in truth.items())
    relative = [
        abs(found.get(state, {}).get(term, 0) / value - 1)
        for state, terms in truth.items()
        for term, value in terms.items()
    ]
    return hamming, np.mean(relative)
