"""Are the recovered equations right? (Simulated, all states measured.)"""

import numpy as np

import geneval_core as geneval
from benchmarks.table import print_table
from tests.support.true_equations import TRUE_EQUATIONS, errors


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
