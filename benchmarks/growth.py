"""CPU time at ten times the samples, on both sides. (Simulated data.)

Usage: python -m benchmarks.growth [JOB…]
"""

import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

import geneval_core as geneval
from benchmarks.many_photographs import write_photographs
from benchmarks.speed import lorenz, timed
from benchmarks.table import print_table
from geneval_core.simulators.catalogue import Simulation
from geneval_core.simulators.fundus import simulate_photographs


def factors(count, seed, width, rank):
    """Columns that are tied together, as a model's are."""
    random, mixing = (
        np.random.default_rng(seed),
        np.random.default_rng(9).normal(size=(rank, width)),
    )
    return random.normal(size=(count, rank)) @ mixing + random.normal(size=(count, width))


def labelled(count, seed):
    values = factors(count, seed, 12, 3)
    label, prediction = (values[:, :2].sum(1) > 0).astype(int), (values[:, 0] > 0).astype(int)
    return pd.DataFrame(values).add_prefix("c").assign(label=label, prediction=prediction)


@cache
def drawn_eyes(seed):
    return [jpeg for _, jpeg in simulate_photographs(Simulation("fundus", n=60, seed=seed))]


def halves(make, count):
    return make(count // 2, 0), make(count // 2, 1)


def recordings(count, _):
    return halves(lambda n, seed: lorenz(n, 200, seed), count)


def vibrations(count, _):
    return halves(lambda n, seed: np.random.default_rng(seed).normal(size=(n, 512, 2)), count)


def tables(count, _):
    return halves(labelled, count)


def embeddings(count, _):
    return halves(lambda n, seed: factors(n, seed, 384, 24).astype(np.float32), count)


def photographs(count, scratch):
    def written(n, seed):
        return write_photographs(scratch / f"{count}-{seed}", drawn_eyes(seed), n)

    return halves(written, count)


def three_sites(count, _):
    return [labelled(count // 3, seed) for seed in (0, 1)], labelled(count // 3, 2)


def monitored(source, target):
    return geneval.monitor(geneval.fit(source)).feed(target)


# The smaller number of samples, the source and the target, and what is done with them.
JOBS = {
    "recordings": (1000, recordings, geneval.check),
    "spectra": (1000, vibrations, partial(geneval.check, method="spectral")),
    "table": (20_000, tables, geneval.check),
    "embeddings": (10_000, embeddings, geneval.check),
    "photographs": (120, photographs, geneval.check),
    "monitor": (1000, recordings, monitored),
    "audit": (10_000, tables, partial(geneval.audit, budget=100)),
    "select": (9000, three_sites, geneval.select),
}


def row(name, scratch):
    count, make, work = JOBS[name]
    small, large = (partial(work, *make(n, scratch)) for n in (count, 10 * count))
    small()  # loads its libraries
    before, after = (timed(run, repeats=1)[0] for run in (small, large))
    return name, f"{count:,}", f"{before:.1f} s", f"{after:.1f} s", f"{after / before:.1f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = (row(name, Path(scratch)) for name in sys.argv[1:] or JOBS)
        print_table(["Job", "Samples", "Time", "Ten times as many", "Ratio"], rows)
