"""The command as a whole process, beside its libraries' import or an earlier checkout. CPU time.

Usage: python -m benchmarks.processes start EARLIER | photographs EARLIER DATA
"""

import compileall
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.table import print_table

HERE = Path(__file__).parents[1]


def seconds(checkout, *arguments):
    """Python looks for `geneval_core` in its working folder first."""
    process = subprocess.Popen(
        [sys.executable, *arguments], cwd=checkout, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime


def geneval(checkout, *arguments):
    return seconds(checkout, "-m", "geneval_core", *arguments)


def compare(runs, rounds):
    """In turns, so that all meet the same load. The first is the peer."""
    times = np.array([[run() for run in runs.values()] for _ in range(rounds)])
    medians, ratios = np.median(times, 0), np.median(times / times[:, :1], 0)
    rows = zip(runs, medians, ratios, strict=True)
    print_table(
        ["Process", "CPU time", "Ratio"], [(n, f"{t:.1f} s", f"{r:.2f}") for n, t, r in rows]
    )


def start(scratch, earlier):
    source, target = scratch / "source.csv", scratch / "target.csv"
    lotka = partial(geneval, HERE, "simulate", "lotka")
    lotka("--n=120", "--seed=0", "--out", source)
    lotka("--n=40", "--seed=1", "--scale=death=1.3", "--out", target)
    check = "check", "--source", source, "--target", target
    runs = {
        "import torch, pandas": lambda: seconds(HERE, "-c", "import torch, pandas"),
        "The README's check": lambda: geneval(HERE, *check),
        "The same, earlier": lambda: geneval(earlier, *check),
    }
    compare(runs, rounds=3)


def photographs(_, earlier, data):
    eyepacs, *others = (data / "retinopathy" / site for site in ("eyepacs", "idrid", "odir"))
    check = "check", "--source", eyepacs, "--target", *others
    compare({"Earlier": lambda: geneval(earlier, *check), "Now": lambda: geneval(HERE, *check)}, 1)


if __name__ == "__main__":
    part, *folders = sys.argv[1:]
    folders = [Path(folder).resolve() for folder in folders]
    for checkout in (HERE, folders[0]):  # as an installation does
        compileall.compile_dir(checkout / "geneval_core", quiet=2)
    os.environ["GENEVAL_CACHE"] = "off"
    with tempfile.TemporaryDirectory() as scratch:
        {"start": start, "photographs": photographs}[part](Path(scratch), *folders)
