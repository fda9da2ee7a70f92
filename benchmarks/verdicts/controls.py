"""Is a real change of the size that `sensitivity` names caught? (Simulated.)

The change is made in fresh recordings, here and not by the product's own planting.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

import geneval_core as geneval
from benchmarks.table import print_table
from tests.support.plants import PLANTS, record

SIZES = (20, 100)  # of a target


def changed(plant, count, seed, change, size):
    sensor, frame = change.split()[-1], record(plant, count, seed)
    if "gain" in change:
        return frame.assign(**{sensor: frame[sensor] * (1 + size)})
    if "offset" in change:
        return frame.assign(**{sensor: frame[sensor] + size})
    if "polarity" in change:
        return frame.assign(**{sensor: 2 * frame[sensor].mean() - frame[sensor]})
    if "time scale" in change:  # a slower plant, on the same clock
        return record(replace(plant, step=plant.step / (1 + size)), count, seed).assign(t=frame.t)
    random, states = np.random.default_rng(seed), list(plant.states)
    moved = frame[random.random(len(frame)) < size]
    frame.loc[moved.index, states] = (
        moved.groupby("run").sample(frac=1, random_state=seed)[states].to_numpy()
    )
    return frame


def run(_data, seeds):
    caught = defaultdict(list)
    for seed in range(seeds):
        plant = [*PLANTS.values()][seed % len(PLANTS)]
        bound = geneval.fit(record(plant, 200, seed), seed=seed)
        for count in SIZES:
            claims = bound.check(record(plant, count, 1000 + seed)).targets[0].sensitivity
            for number, claim in enumerate(claims, 2):
                if claim.smallest_caught is not None:
                    made = claim.change, claim.smallest_caught
                    target = changed(plant, count, 1000 * number + seed + count, *made)
                    outside = bound.check(target).targets[0].verdict == "outside"
                    kind = claim.change.removesuffix(f" of {plant.states[0]}")
                    caught[kind, count].append(outside)
                    caught["All", count].append(outside)
    kinds = sorted({kind for kind, _ in caught}, key=lambda kind: kind == "All")
    rows = (
        [kind, *(f"{sum(caught[kind, n])} of {len(caught[kind, n])}" for n in SIZES)]
        for kind in kinds
    )
    print_table(["A change of", *(f"`outside`, {count} recordings" for count in SIZES)], rows)
