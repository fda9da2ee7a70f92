"""Does the false-alarm rate hold, on independent and on dependent samples? (Simulated.)

Usage: python -m benchmarks.false_alarms [REPEATS] [fresh|few]
"""

import sys

import numpy as np

import geneval_core as geneval
from benchmarks.table import print_table
from tests.support.plants import PLANTS, record

LONG_ROWS = 6000
# Recordings in the source, the spread of their parameters, and the options.
FEW_RECORDINGS = [
    (1, 0.0, {}),
    (2, 0.03, {}),
    (3, 0.0, {}),
    (3, 0.03, {}),
    (3, 0.03, {"window": 200, "stride": 50}),
    (5, 0.03, {}),
    (10, 0.03, {}),
]


def share(targets, verdict):
    return f"{np.mean([target.verdict == verdict for target in targets]):.1%}"


def independent(name, make, repeats):
    found = [
        geneval.check(make(400, 2 * seed), make(300, 2 * seed + 1), seed=seed).targets[0]
        for seed in range(repeats)
    ]
    means = (np.mean([getattr(t, key) for t in found]) for key in ("inside", "inside_rho"))
    moved = np.mean([bool(target.changed) for target in found])
    return name, *(f"{mean:.1%}" for mean in means), share(found, "outside"), f"{moved:.1%}"


def dependent(count, spread, options, pools):
    """Each repeat has recordings of its own: the source's, three new ones, and one with a fault."""
    healthy, faulty = pools[spread]
    found = []
    for seed in range(len(faulty)):
        own = healthy[13 * seed : 13 * seed + 13]
        early = np.arange(2 * LONG_ROWS) < LONG_ROWS
        source, later, new = own[:count, early], own[:count, ~early], own[10:, early]
        bound = geneval.fit(source, states=["x1", "x2"], inputs=["x3"], seed=seed, **options)
        found.append(bound.check([later, new[:1], new, faulty[seed : seed + 1]]).targets)
    later, one, three, fault = zip(*found, strict=True)
    described = f"{count}, spread {spread:.0%}" + (", overlapping" if options else "")
    inside = f"{np.mean([target.inside for target in three]):.0%}"
    outside = (share(targets, "outside") for targets in (later, one, three))
    return described, *outside, inside, share(fault, "outside"), share(fault, "inside")


def long_recordings(count, seed, rows, **options):
    frame = record(PLANTS["Duffing"], count, seed, rows=rows, **options)
    return frame[["x", "v", "u"]].to_numpy().reshape(count, rows, 3)


def fresh(repeats):
    makers = {
        "Duffing": lambda n, seed: record(PLANTS["Duffing"], n, seed),
        "lorenz": lambda n, seed: geneval.simulate("lorenz", n=n, seed=seed),
    }
    header = ["Source", "Mean inside", "By ρ", "Called `outside`", "Any term listed"]
    print_table(header, (independent(*item, repeats) for item in makers.items()))


def few(repeats):
    pools = {
        spread: (
            long_recordings(13 * repeats, 0, 2 * LONG_ROWS, spread=spread),
            long_recordings(repeats, 1, LONG_ROWS, spread=spread, scale={"k": 1.3}),
        )
        for spread in (0.0, 0.03)
    }
    header = ["Recordings in the source", "`outside`: later stretches", "1 new", "3 new"]
    header += ["Mean inside, 3 new", "A parameter + 30%: `outside`", "`inside`"]
    print_table(header, (dependent(*case, pools) for case in FEW_RECORDINGS))


if __name__ == "__main__":
    count = next((int(word) for word in sys.argv[1:] if word.isdigit()), 200)
    for part in [part for part in (fresh, few) if part.__name__ in sys.argv] or (fresh, few):
        part(count)
