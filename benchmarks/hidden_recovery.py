"""A template's parameters from one recording, with all states or only x1. (Simulated.)

Usage: python -m benchmarks.hidden_recovery [SYSTEM…] [METHOD…] [all|x1]
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np

import geneval_core as geneval
from benchmarks.table import print_table
from geneval_core.systems.template import builtin_template
from tests.support.templates import mard, template_text, wrong_guesses

CASES = ("lotka", "lorenz", "pathogen", "f8"), ("all", "x1"), ("template", "pinn")
REPEATS = 5


def trial(system, measured, method, seed, folder):
    template, random = builtin_template(system), np.random.default_rng(seed)
    # The treatment's efficacy is a share, so it is only drawn downward.
    scale = {p: random.uniform(0.9, 1 if p == "eta" else 1.1) for p in template.parameters}
    truth = {name: value * scale[name] for name, value in template.parameters.items()}
    (folder / "guess.toml").write_text(template_text(template, wrong_guesses(truth, random)))
    data = geneval.simulate(system, n=1, seed=seed, spread=0, scale=scale)
    data = data[["t", *(template.states if measured == "all" else [measured]), "u"]]
    found = geneval.recover(data, template=folder / "guess.toml", method=method).parameters
    known = {name: p for name, p in found.items() if p.identifiable}
    covered = sum(p.interval[0] <= truth[name] <= p.interval[1] for name, p in known.items())
    errors = (mard({name: p.value for name, p in some.items()}, truth) for some in (found, known))
    return *errors, len(known), covered


def row(case, folder):
    trials = np.array([trial(*case, seed, folder) for seed in range(REPEATS)])
    every, of_known, known, covered = np.nanmean(trials, 0)
    counts = f"{known:.1f} of {len(builtin_template(case[0]).parameters)}"
    return (
        *case,
        f"{every:.2%}",
        counts,
        f"{of_known:.2%}",
        f"{REPEATS * covered:.0f} of {REPEATS * known:.0f}",
    )


if __name__ == "__main__":
    chosen = [[word for word in words if word in sys.argv] or words for words in CASES]
    header = [
        "System",
        "Measured",
        "Method",
        "MARD",
        "Determined",
        "Their MARD",
        "Covered",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        print_table(header, (row(case, Path(scratch)) for case in itertools.product(*chosen)))
