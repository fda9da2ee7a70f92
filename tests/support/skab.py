"""The SKAB pump under its own protocol."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import geneval_core as geneval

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
