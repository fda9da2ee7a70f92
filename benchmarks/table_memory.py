"""The peak memory of `geneval check` on a target of a million rows (Linux or macOS).

Usage: python -m benchmarks.table_memory
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.table import print_table
from tests.support import made_tables

ROWS, SOURCE_ROWS = 1_000_000, 5000
TABLES = {
    "50 numbers": lambda count, seed: made_tables.tied(
        made_tables.TIES["Correlation 0.95"], count, 50, seed
    ),
    "5 numbers, 2 categories, gaps": made_tables.patients,
}


def write(name, path):
    from pyarrow import Table, csv, parquet

    for side, count, seed in (("source", SOURCE_ROWS, 0), ("target", ROWS, 1)):
        table = Table.from_pandas(TABLES[name](count, seed))
        writer = csv.write_csv if path.suffix == ".csv" else parquet.write_table
        writer(table, path.with_stem(side))


def measure(name, suffix):
    with tempfile.TemporaryDirectory() as scratch:
        target = Path(scratch) / f"target{suffix}"
        # In a process of its own, because a child's peak starts from its parent's size.
        writer = multiprocessing.Process(target=write, args=(name, target))
        writer.start()
        writer.join()
        sides = ["--source", target.with_stem("source"), "--target", target]
        command = [sys.executable, "-m", "geneval_core", "check", *sides, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            found = json.load(child.stdout)["targets"][0]
            usage = os.wait4(child.pid, 0)[2]
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return (
            f"{name}, {suffix[1:]}",
            f"{target.stat().st_size / 2**20:.0f} MiB",
            f"{peak / 2**30:.2f} GiB",
            f"{np.sum(usage[:2]):.0f} s",
            f"{found['inside']:.1%} of {found['samples']:,}",
        )


if __name__ == "__main__":
    rows = (measure(name, suffix) for name in TABLES for suffix in (".parquet", ".csv"))
    print_table(["Target", "File", "Peak memory", "CPU time", "Inside"], rows)
