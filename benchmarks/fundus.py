"""Real fundus photographs against ODIR's normal eyes. Usage: python -m benchmarks.fundus FOLDER"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import geneval_core as geneval
from benchmarks.table import print_table, span

SEEDS = range(5)


def hold_out_patients(folder, into, seed):
    """Copy 30% of the patients to `held-out`, and the rest to `source`."""
    files = sorted(folder.iterdir())
    patients = sorted({file.name.split("_")[0] for file in files})
    held = set(np.random.default_rng(seed).permutation(patients)[: round(0.3 * len(patients))])
    for file in files:
        side = into / ("held-out" if file.name.split("_")[0] in held else "source")
        side.mkdir(exist_ok=True)
        shutil.copy(file, side)
    return into / "source", into / "held-out"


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
            f"{found[0].inside:.1%}",
            span([target.inside for target in found]),
            span([target.inside_rho for target in found]),
            ", ".join(dict.fromkeys(target.verdict for target in found)),
        )
        for found in zip(*runs, strict=True)
    ]
    header = ["Target", "Used (skipped)", "Inside, seed 0", "Seeds 0 to 4", "By ρ", "Verdicts"]
    print_table(header, rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
