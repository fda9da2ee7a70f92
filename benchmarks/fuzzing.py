"""Damaged files through the readers. Anything but data or an InputError is a finding.

Usage: python -m benchmarks.fuzzing CPU_MINUTES [FIRST_SEED]

A finding is printed as a file's name and a seed, from which `mutated` makes it again.
"""

import itertools
import resource
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from benchmarks.table import print_table
from geneval_core import InputError
from tests.support import exports
from tests.support.mutations import mutated

CAP_BYTES, SLOW_SECONDS = 3 * 2**30, 5


def outcome(path):
    began = time.process_time()
    try:
        exports.read(path)
        found = "read"
    except InputError:
        found = "refused"
    except Exception as error:
        frames = [
            f for f in traceback.extract_tb(error.__traceback__) if "geneval_core" in f.filename
        ]
        return f"{type(error).__name__} at {Path(frames[-1].filename).name}:{frames[-1].lineno}"
    return "slow" if time.process_time() - began > SLOW_SECONDS else found


def main(minutes, first_seed=0):
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    warnings.simplefilter("ignore")
    samples, counts, began = exports.samples(), Counter(), time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        for seed, name in zip(itertools.count(int(first_seed)), itertools.cycle(samples)):
            if time.process_time() > 60 * float(minutes):
                break
            found = outcome(exports.saved(Path(scratch), name, mutated(samples[name], seed)))
            if found not in ("read", "refused", *counts):
                print(f"{name} {seed}: {found}", flush=True)
            counts[found] += 1
    findings = counts.total() - counts["read"] - counts["refused"]
    times = (f"{seconds / 60:.1f}" for seconds in (time.monotonic() - began, time.process_time()))
    header = ["Files", "Read", "Refused", "Findings", "Minutes", "CPU minutes", "Next seed"]
    row = [counts.total(), counts["read"], counts["refused"], findings, *times, seed]
    print_table(header, [row])


if __name__ == "__main__":
    main(*sys.argv[1:])
