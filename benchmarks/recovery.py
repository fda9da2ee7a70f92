"""Are the recovered equations right? (Simulated, all states measured.)"""

import numpy as np

import geneval_core as geneval
from benchmarks.table import print_table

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


def measure(system, noise, options):
    simulated = (geneval.simulate(system, seed=seed, noise=noise, **options) for seed in range(10))
    found = [errors(geneval.recover(data).equations, TRUE_EQUATIONS[system]) for data in simulated]
    hamming, mard = np.array(found).T
    data = f"{options['n']}, spread {options['spread']:.0%}"
    return (
        system,
        data,
        f"{noise:.0%}",
        int(hamming.max()),
        f"{mard.mean():.3%}",
        f"{mard.max():.3%}",
    )


if __name__ == "__main__":
    sizes = [{"n": 200, "spread": 0.03}, {"n": 20, "spread": 0.03}, {"n": 5, "spread": 0.0}]
    print_table(
        ["System", "Recordings", "Noise", "Worst Hamming", "Mean MARD", "Worst MARD"],
        (measure(s, noise, size) for s in TRUE_EQUATIONS for size in sizes for noise in (0, 0.01)),
    )
