"""The SKAB pump under its own protocol. Usage: python -m benchmarks.skab FOLDER"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import geneval_core as geneval
from benchmarks.table import print_table

SOURCE_ROWS, LABELS = 400, ["anomaly", "changepoint"]


@dataclass(frozen=True)
class Judged:
    """One file."""

    truth: np.ndarray  # each target row's label
    raised: np.ndarray  # the result of the window that ends on it
    verdict: str  # on the whole target, with the stride left to GenEval
    verdict_before: str | None  # on the rows before the fault
    late: int | None  # rows from the fault's first to the start of the worst stretch

    @property
    def before(self):
        return np.arange(len(self.truth)) < self.truth.argmax()


def judge(file):
    frame = pd.read_csv(file, sep=";")
    source, target = frame[:SOURCE_ROWS], frame[SOURCE_ROWS:]
    truth, raised = target["anomaly"].to_numpy() == 1, np.zeros(len(target), bool)
    samples = geneval.check(source, target, ignore=LABELS, stride=1).samples
    raised[samples["end"].to_numpy(int) - 1] = ~samples["inside"]
    bound, onset = geneval.fit(source, ignore=LABELS), int(truth.argmax())
    whole = bound.check(target).targets[0]
    before = bound.check(target[:onset]).targets[0].verdict if onset else None
    late = whole.worst_stretch and whole.worst_stretch.first.start - onset
    return Judged(truth, raised, whole.verdict, before, late)


def row_figures(files):
    truth, raised, before = (
        np.concatenate([getattr(file, name) for file in files])
        for name in ("truth", "raised", "before")
    )
    f1 = 2 * np.sum(truth & raised) / (truth.sum() + raised.sum())
    shares = raised[~truth], ~raised[truth], raised[before], raised[~truth & ~before]
    return f"{f1:.3f}", *(f"{share.mean():.1%}" for share in shares)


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
