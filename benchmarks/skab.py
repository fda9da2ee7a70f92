"""The SKAB pump under its own protocol. Usage: python -m benchmarks.skab FOLDER"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import geneval_core as geneval
from benchmarks.table import print_table

SOURCE_ROWS = 400


def alarms(file):
    """Each target row's label, and the result of the window that ends on it."""
    frame = pd.read_csv(file, sep=";")
    source, target = frame[:SOURCE_ROWS], frame[SOURCE_ROWS:]
    result = geneval.check(source, target, ignore=["anomaly", "changepoint"], stride=1)
    raised = np.zeros(len(target), bool)
    raised[result.samples["end"].to_numpy(int) - 1] = ~result.samples["inside"]
    return target["anomaly"].to_numpy() == 1, raised


def figures(pairs):
    truth, raised = (np.concatenate(side) for side in zip(*pairs, strict=True))
    f1 = 2 * np.sum(truth & raised) / (truth.sum() + raised.sum())
    return f"{f1:.3f}", f"{raised[~truth].mean():.1%}", f"{1 - raised[truth].mean():.1%}"


def main(folder):
    parts = {
        name: [alarms(file) for file in sorted((folder / name).glob("*.csv"))]
        for name in ("valve1", "valve2", "other")
    }
    parts["All"] = [pair for pairs in parts.values() for pair in pairs]
    rows = [(f"{name} ({len(pairs)})", *figures(pairs)) for name, pairs in parts.items()]
    print_table(["Files", "F1", "False alarms", "Missed"], rows)

    healthy = pd.read_csv(folder / "anomaly-free" / "anomaly-free.csv", sep=";")
    half = len(healthy) // 2
    rows = []
    for stride in (None, 1):
        found = [
            geneval.check(healthy[:half], healthy[half:], stride=stride, seed=seed).targets[0]
            for seed in range(5)
        ]
        rows.append((stride or "chosen", ", ".join(f"{t.verdict} {t.inside:.0%}" for t in found)))
    print_table(["Stride", "Second half of the run without a fault, seeds 0 to 4"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
