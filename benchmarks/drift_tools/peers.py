"""Asks the peers, and keeps their questions and answers so that a rerun measures GenEval alone."""

import json
import sys
from typing import NamedTuple

import numpy as np

from benchmarks.drift_tools.environments import run_module
from benchmarks.drift_tools.features import FEATURES, as_array
from benchmarks.drift_tools.timing import timed


class Detector(NamedTuple):
    peer: str
    method: str
    features: str = "summaries"

    @property
    def name(self):
        return f"{self.peer} {self.method}" + ("" if self.usual else f", on {self.features}")

    @property
    def usual(self):
        return self.features == "summaries"


QUICK = [
    Detector("alibi-detect", "KS"),
    Detector("alibi-detect", "CVM"),
    Detector("alibi-detect", "logistic"),
    Detector("alibi-detect", "KS", "coefficients"),
    Detector("alibi-detect", "logistic", "coefficients"),
]
MEDIUM = [
    Detector("alibi-detect", "MMD"),
    Detector("alibi-detect", "forest"),
    Detector("NannyML", "univariate"),
    Detector("NannyML", "reconstruction"),
    Detector("Frouros", "KS"),
]
SLOW = [
    Detector("Evidently", "preset"),
    Detector("NannyML", "classifier"),
    Detector("Frouros", "MMD"),
]


def questions_path(folder, features, trial):
    return folder / "questions" / features / f"{trial.name}.npz"


def write_questions(folder, trial, source, targets):
    """Features in units of the source's deviation, as kernels and linear models need."""
    for name, describe in FEATURES.items():
        path = questions_path(folder, name, trial)
        if path.exists():
            continue
        described = [timed(describe, as_array(frame)) for frame in (source, *targets)]
        (reference, *others), seconds = zip(*described, strict=True)
        centre, unit = reference.mean(0), reference.std(0)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(
            path,
            source=(reference - centre) / unit,
            targets=(np.array(others) - centre) / unit,
            seconds=seconds,
        )


def ask(folder, detector, trials):
    """By trial: the alarms, and the seconds that they took."""
    kept = folder / "answers" / detector.name
    kept.mkdir(parents=True, exist_ok=True)
    paths = {trial: kept / f"{trial.name}.json" for trial in trials}
    missing = [
        path
        for trial, answers in paths.items()
        if not answers.exists()
        for path in (questions_path(folder, detector.features, trial), answers)
    ]
    if missing:
        print(f"Asking {detector.name}", file=sys.stderr)
        adapter = detector.peer.lower().replace("-", "_")
        module = "benchmarks.drift_tools.answer"
        run_module(detector.peer, folder, module, adapter, detector.method, *missing)
    return {trial: json.loads(path.read_text()) for trial, path in paths.items()}
