"""Runs in a peer's environment. Arguments: ADAPTER DETECTOR, then pairs of QUESTIONS ANSWERS."""

import importlib
import json
import logging
import sys
import warnings
from pathlib import Path

import numpy as np

from benchmarks.drift_tools.timing import timed_answers


def main(adapter, detector, *paths):
    fit = importlib.import_module(f"benchmarks.drift_tools.adapters.{adapter}").DETECTORS[detector]
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for questions, answers in zip(paths[::2], paths[1::2], strict=True):
        asked = np.load(questions)
        alarms, seconds = timed_answers(fit, asked["source"], asked["targets"])
        with_features = (asked["seconds"] + seconds).tolist()
        found = {"alarms": [bool(alarm) for alarm in alarms], "seconds": with_features}
        Path(answers).write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
