"""Real photographs that are marked ungradable. Usage: python -m benchmarks.ungradable FOLDER"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import geneval_core as geneval
from benchmarks.table import print_table
from geneval_core.kinds.fundus.grading import REASONS
from tests.support.patients import hold_out_patients


def row(target):
    counts = Counter(item.reason for item in target.ungradable_list)
    without = "–"
    if target.inside_gradable is not None:
        without = f"{target.inside_gradable:.0%} {target.verdict_gradable}"
    marked = [counts[reason] for reason in REASONS[1:]]
    return target.name, target.samples, *marked, f"{target.inside:.0%} {target.verdict}", without


def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        source, held = hold_out_patients(folder / "odir-normal", Path(scratch), seed=0)
        others = [folder / name for name in ("eyepacs", "odir-cataract", "mexico")]
        targets = geneval.check(source, [held, *others]).targets
    reasons = [reason.capitalize() for reason in REASONS[1:]]
    print_table(["Target", "Photographs", *reasons, "Inside", "Without them"], map(row, targets))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
