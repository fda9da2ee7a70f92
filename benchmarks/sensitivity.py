"""Does the score see a changed parameter, and ignore noise and input level? (Simulated.)"""

import geneval_core as geneval
from benchmarks.table import print_table, span
from tests.support.plants import PLANTS, record

HARMLESS = {
    "Same law": {},
    "Noise × 0.5": {"noise": 0.005},
    "Noise × 2": {"noise": 0.02},
    "Noise × 4": {"noise": 0.04},
    "Input × 0.7": {"drive": 0.7},
    "Input × 1.4": {"drive": 1.4},
}


def measure(name, plant):
    bound = geneval.fit(record(plant, 400, seed=0))
    seeds = iter(range(1, 100))

    def target(**change):
        return bound.check(record(plant, 300, next(seeds), **change)).targets[0]

    harmless = [f"{target(**change).inside:.0%}" for change in HARMLESS.values()]
    moved = [(p, target(scale={p: by})) for p in plant.parameters for by in (0.7, 1.3)]
    small = [target(scale={p: 1.1}).inside for p in plant.parameters]
    named = "not polynomial"
    if plant.terms:
        firsts = [(p, (t.changed[0].equation, t.changed[0].term)) for p, t in moved if t.changed]
        named = f"{sum(first in plant.terms[p] for p, first in firsts)} of {len(moved)}"
    large, by_rho = (span([getattr(t, key) for _, t in moved]) for key in ("inside", "inside_rho"))
    return [name, *harmless, large, by_rho, named, span(small)]


if __name__ == "__main__":
    changes = ["A parameter ± 30%", "The same, by ρ", "Right term first", "A parameter + 10%"]
    print_table(["Plant", *HARMLESS, *changes], (measure(*item) for item in PLANTS.items()))
