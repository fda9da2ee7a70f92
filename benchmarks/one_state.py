"""`check` without a template when only the first state is measured. (Simulated.)

Usage: python -m benchmarks.one_state [PLANT…]
"""

import sys

import geneval_core as geneval
from benchmarks.table import print_table, span
from tests.support.plants import PLANTS, record

SOURCE, TARGET = 300, 100
NOISES, DRIVES = (0.005, 0.02), (0.7, 1.4)
# Of the large systems, the parameters of the terms that act most.
BUILT_IN = {
    "lotka": ("growth", "predation", "death", "conversion"),
    "lorenz": ("sigma", "rho", "beta"),
    "f8": ("a1", "b1", "b2", "b5"),
    "pathogen": ("lambda", "d", "beta", "a"),
}


def first_state(name, count, seed, **change):
    if name in BUILT_IN:
        return geneval.simulate(name, n=count, seed=seed, measured="x1", **change)
    plant = PLANTS[name]
    return record(plant, count, seed, **change).drop(columns=list(plant.states[1:]))


def measure(name):
    bound = geneval.fit(first_state(name, SOURCE, 0))
    seeds = iter(range(1, 100))

    def inside(**change):
        return bound.check(first_state(name, TARGET, next(seeds), **change)).targets[0].inside

    harmless = [f"{inside():.0%}", *(f"{inside(noise=noise):.0%}" for noise in NOISES)]
    harmless += [f"{inside(drive=drive):.0%}" if name in PLANTS else "" for drive in DRIVES]
    parameters = BUILT_IN.get(name) or PLANTS[name].parameters
    moved = [f"{p} {span([inside(scale={p: by}) for by in (0.7, 1.3)])}" for p in parameters]
    equation = bound.source.scored.terms.terms[0].equation
    order = "ARX" if bound.source.description.form == "step" else equation.count("'") + 1
    return [name, order, *harmless, ", ".join(moved)]


if __name__ == "__main__":
    header = ["Plant", "Order", "Same law", "Noise × 0.5", "Noise × 2", "Input × 0.7"]
    header += ["Input × 1.4", "Each parameter ± 30%"]
    print_table(header, map(measure, sys.argv[1:] or [*PLANTS, *BUILT_IN]))
