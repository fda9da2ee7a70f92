"""False passes and false alarms on simulated data."""

from collections import defaultdict

import geneval_core as geneval
from benchmarks.table import print_table
from benchmarks.verdicts.tally import HEADER, tally
from tests.support.pairs import CHANGED, HEALTHY
from tests.support.plants import PLANTS, record

HARMLESS = {
    "Same law": {},
    "Noise × 0.5": {"noise": 0.005},
    "Noise × 2": {"noise": 0.02},
    "Input × 0.7": {"drive": 0.7},
    "Input × 1.4": {"drive": 1.4},
}


def pairs(cases, seeds):
    everything = []
    for name, case in cases.items():
        made = ((*case(seed), seed) for seed in range(seeds))
        found = [
            geneval.check(s, t, seed=seed, **options).targets[0] for s, t, options, seed in made
        ]
        everything += found
        yield tally(name, found)
    yield tally("All", everything)


def plants(seeds):
    """Each seed takes the next plant, and changes each of its parameters in turn."""
    found = defaultdict(list)
    for seed in range(seeds):
        plant = [*PLANTS.values()][seed % len(PLANTS)]
        bound = geneval.fit(record(plant, 300, seed), seed=seed)
        changes = [*HARMLESS.items()] + [
            (f"A parameter + {size:.1%}", {"scale": {name: 1 + size}})
            for size in (0.025, 0.05, 0.1)
            for name in plant.parameters
        ]
        for number, (name, change) in enumerate(changes, 1):
            found[name] += bound.check(record(plant, 200, 1000 * number + seed, **change)).targets
    return [tally(*item) for item in found.items()]


def run(_data, seeds):
    for rows in (pairs(CHANGED, seeds), pairs(HEALTHY, seeds), plants(seeds)):
        print_table(HEADER, rows)
