"""Real fundus photographs against ODIR's normal eyes. Usage: python -m benchmarks.fundus FOLDER"""

import sys
import tempfile
from pathlib import Path

import geneval_core as geneval
from benchmarks.table import print_table, span
from geneval_core.compute.cache import caching
from tests.support.patients import hold_out_patients

SEEDS = range(5)


def main(folder):
    others = [folder / name for name in ("odir-cataract", "mexico", "eyepacs")]
    runs = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as scratch:
            source, held = hold_out_patients(folder / "odir-normal", Path(scratch), seed)
            unseen = geneval.check(source, held, seed=seed).targets
        runs.append(unseen + geneval.check(folder / "odir-normal", others, seed=seed).targets)
    rows = [
        (
            found[0].name,
            f"{found[0].samples} ({found[0].skipped})",
            span([target.inside for target in found]),
            span([target.contrast_inside for target in found]),
            span([target.inside_rho for target in found]),
            ", ".join(dict.fromkeys(target.verdict for target in found)),
        )
        for found in zip(*runs, strict=True)
    ]
    header = ["Target", "Used (skipped)", "Inside", "By the contrast", "By ρ", "Verdicts"]
    print_table(header, rows)


if __name__ == "__main__":
    with caching():
        main(Path(sys.argv[1]))
