"""The SKAB pump under its own protocol. Usage: python -m benchmarks.skab FOLDER"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import geneval_core as geneval
from benchmarks.table import print_table
from tests.support.skab import judge, row_figures


def file_figures(files):
    verdicts = [file.verdict for file in files]
    healthy = [file.verdict_before for file in files if file.verdict_before]
    errors = [abs(file.late) for file in files if file.late is not None]
    return (
        *(verdicts.count(verdict) for verdict in ("outside", "inconclusive", "inside")),
        f"{healthy.count('outside')} of {len(healthy)}",
        f"{np.median(errors):.0f} rows, over {len(errors)} files",
    )


def main(folder):
    parts = {
        name: [judge(file) for file in sorted((folder / name).glob("*.csv"))]
        for name in ("valve1", "valve2", "other")
    }
    parts["All but valve1"] = parts["valve2"] + parts["other"]
    parts["All"] = parts["valve1"] + parts["All but valve1"]
    header = ["F1", "False alarms", "Missed", "False alarms before the fault", "After it"]
    verdicts = ["`outside`", "`inconclusive`", "`inside`", "`outside` before the fault"]
    for titles, figures in (
        (header, row_figures),
        ([*verdicts, "Median error of the worst stretch's start"], file_figures),
    ):
        rows = [(f"{name} ({len(files)})", *figures(files)) for name, files in parts.items()]
        print_table(["Files", *titles], rows)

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
