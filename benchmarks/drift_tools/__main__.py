"""Which tool sees the smallest change of law, and at what price in false alarms? (Simulated.)"""

import argparse
from collections import defaultdict
from pathlib import Path

from benchmarks.drift_tools import ours, peers, tables
from benchmarks.drift_tools.cases import trials

# By the recordings in a target: how many repeats each detector gets. GenEval gets the most.
STUDIES = {
    50: dict.fromkeys(peers.QUICK + peers.MEDIUM, 10) | dict.fromkeys(peers.SLOW, 5),
    300: dict.fromkeys(peers.QUICK, 5),
}


def measure(folder, target_recordings):
    """By tool and then by trial: the alarms, and the seconds that they took."""
    repeats, found = STUDIES[target_recordings], defaultdict(dict)
    for trial in trials(max(repeats.values()), target_recordings):
        source, targets = trial.simulate()
        for name, answer in ours.answers(trial, source, targets).items():
            found[name][trial] = answer
        if folder:
            peers.write_questions(folder, trial, source, targets)
    for detector, count in repeats.items() if folder else ():
        found[detector.name] = peers.ask(folder, detector, trials(count, target_recordings))
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drift_tools", description=__doc__)
    kept = "keeps the peers' environments and answers; without it, only GenEval is measured"
    parser.add_argument("folder", nargs="?", type=lambda name: Path(name).resolve(), help=kept)
    parser.add_argument("--targets", type=int, choices=STUDIES, help="run only this target size")
    options = parser.parse_args()
    for size in [options.targets] if options.targets else STUDIES:
        print(f"Simulated targets of {size} recordings\n")
        tables.print_all(measure(options.folder, size), STUDIES[size] if options.folder else ())
