"""Tables: coverage, broken relations and concept shift.

Usage: python -m benchmarks.tables FOLDER [coverage] [shuffles] [concept]
FOLDER holds heart.csv and gas-drift.parquet.
"""

import sys
from pathlib import Path

import numpy as np

import geneval_core as geneval
from benchmarks.table import print_table
from geneval_core.simulators.catalogue import Simulation
from geneval_core.simulators.making import make_table
from tests.support import made_tables
from tests.support.domain_sets import gas, heart

GENERATORS = ("selection-bias", "confounded", "anti-causal")
COVERAGE_HEADER = ["Source", "Runs", "Inside", "In range", "Called outside", "Any change listed"]
SHUFFLE_HEADER = ["Table", "Shuffles", "Inside", "Called outside", "Named", "Named first"]
RUNS = 16
CLOSELY_TIED = (
    0.8  # the rank correlation with some other column, of one that is not mostly one value
)


def real_domains(folder):
    for name, frame in (("Heart", heart(folder)), ("Gas", gas(folder))):
        yield name, [rows.drop(columns=["domain", "label"]) for _, rows in frame.groupby("domain")]


def generated(name, seed, count=1000):
    frame = make_table(Simulation.of(name, n=count, seed=seed, domains="A"))
    return frame.drop(columns="label")


def halves(frame, seed, share=0.7):
    chosen = np.random.default_rng(seed).permutation(len(frame)) < share * len(frame)
    return frame[chosen].sample(frac=1, random_state=seed), frame[~chosen]


def judged(source, target, **options):
    return geneval.check(source, target, **options).targets[0]


def coverage_row(name, found):
    shares = np.array([target.inside for target in found])
    return (
        name,
        len(found),
        f"{shares.mean():.1%} ± {shares.std() / np.sqrt(len(shares)):.1%}",
        f"{np.mean([target.range_inside for target in found]):.1%}",
        sum(target.verdict == "outside" for target in found),
        sum(bool(target.changed) for target in found),
    )


def coverage(folder):
    def rows():
        for name, domains in real_domains(folder):
            seeds = range(RUNS // len(domains))
            yield coverage_row(
                name, [judged(*halves(d, s), seed=s) for d in domains for s in seeds]
            )
        for name in GENERATORS:
            pairs = (halves(generated(name, seed), seed) for seed in range(RUNS))
            yield coverage_row(name, [judged(*pair) for pair in pairs])
        for name, make in made_tables.SHAPES.items():
            pairs = ((make(600, 2 * seed), make(400, 2 * seed + 1)) for seed in range(RUNS))
            yield coverage_row(name, [judged(*pair) for pair in pairs])

    print_table(COVERAGE_HEADER, rows())


def shuffle_row(name, trials):
    """A trial is a result, and the names that count as right."""
    named = [[change.term in right for change in found.changed] for found, right in trials]
    return (
        name,
        len(trials),
        f"{np.mean([found.inside for found, _ in trials]):.0%}",
        sum(found.verdict == "outside" for found, _ in trials),
        sum(any(hits) for hits in named),
        sum(any(hits[:1]) for hits in named),
    )


def shuffles_of(frame, seed, most=4, least=CLOSELY_TIED):
    source, target = halves(frame, seed)
    bound = geneval.fit(source, seed=seed)
    ties = source.rank().corr(min_periods=30).abs() - np.eye(frame.shape[1])
    varied = source.apply(lambda column: column.value_counts(normalize=True).max() < 0.5)
    tied = ties.columns[(ties.max() >= least) & varied]
    for column in np.random.default_rng(seed).permutation(tied)[:most]:
        found = bound.check(made_tables.shuffled(target, column, seed)).targets[0]
        yield found, {column, ties[column].idxmax()}


def shuffles(folder):
    def rows():
        sets = dict(real_domains(folder))
        sets |= {name: [generated(name, seed) for seed in range(5)] for name in GENERATORS}
        sets["20 heavy-tailed numbers, 30% gaps"] = [made_tables.riddled(1000, s) for s in range(3)]
        for name, domains in sets.items():
            trials = [t for seed, d in enumerate(domains) for t in shuffles_of(d, seed)]
            yield shuffle_row(name, trials) if trials else (name, 0, "no close ties", "", "", "")
        for name, tie in made_tables.TIES.items():
            for width in (5, 50):
                trials = []
                for seed in range(5):
                    source, target = halves(made_tables.tied(tie, 1000, width, seed), seed)
                    found = judged(source, made_tables.shuffled(target, "y", seed))
                    trials.append((found, {"y", "a", "b"}))
                yield shuffle_row(f"{name}, among {width}", trials)

    print_table(SHUFFLE_HEADER, rows())


def concept(_folder):
    def rows():
        for name, changes in made_tables.LABEL_SHIFTS.items():
            found = [
                judged(
                    made_tables.labelled(1000, 2 * seed),
                    made_tables.labelled(500, 2 * seed + 1, **changes),
                ).concept.verdict
                for seed in range(10)
            ]
            yield name, *(found.count(verdict) for verdict in ("changed", "same", "unknown"))

    print_table(["Target, 10 runs each", "Law changed", "Same law", "Cannot tell"], rows())


if __name__ == "__main__":
    for part in sys.argv[2:] or ("coverage", "shuffles", "concept"):
        {"coverage": coverage, "shuffles": shuffles, "concept": concept}[part](Path(sys.argv[1]))
