"""Does a run survive kill -9 at random moments? (Simulated data.)

Usage: python -m benchmarks.survival [KILLS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.table import print_table
from geneval_core.runs.job import Job
from geneval_core.runs.store import Run
from geneval_core.settings import Settings
from geneval_core.simulators.catalogue import Simulation
from geneval_core.simulators.files import write_simulation
from geneval_core.storage import container as stored


def working(run):
    """A worker that has got past its imports, where a kill would prove nothing."""
    (run.folder / "status.json").unlink(missing_ok=True)
    process = subprocess.Popen([sys.executable, "-m", "geneval_core.runs.worker", run.id])
    while process.poll() is None and run.status().stage in ("Starting", "Waiting for a free core"):
        time.sleep(0.01)
    return process


def seconds_to_finish(run):
    process, began = working(run), time.perf_counter()
    assert process.wait() == 0
    return time.perf_counter() - began


def is_whole(run):
    """Every file that bears its final name opens."""
    run.job(), run.status()
    for path in run.folder.rglob("[!.]*"):
        if path.suffix in (".zip", ".bound"):
            stored.load(path, object)
        elif path.suffix == ".npz":
            dict(np.load(path))
    return True


def trial(name, job, kills, random):
    whole = Run.create(job)
    seconds, stages, intact, identical = seconds_to_finish(whole), [], 0, 0
    while len(stages) < kills:
        run = Run.create(job)
        process = working(run)
        time.sleep(random.uniform(0, seconds))
        stage = run.status().stage.partition(":")[0]
        process.kill()
        process.wait()
        if run.result_file.exists():
            continue  # too late to count
        stages.append(stage)
        intact += is_whole(run)
        seconds_to_finish(run)
        identical += run.result_file.read_bytes() == whole.result_file.read_bytes()
    where = "; ".join(f"{stage.lower()} {stages.count(stage)}" for stage in sorted(set(stages)))
    return name, kills, where, intact, identical


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"GENEVAL_HOME": scratch, "GENEVAL_CACHE": "off"}
        jobs = {}
        for kind, system, size, ending in (
            ("Recordings", "lorenz", 1000, "parquet"),
            ("Photographs", "fundus", 80, "zip"),
        ):
            paths = [Path(scratch, f"{system}{seed}.{ending}") for seed in range(2)]
            for seed, path in enumerate(paths):
                write_simulation(Simulation(system, n=size, seed=seed), path)
            jobs[kind] = Job(paths[:1], paths[1:], Settings())
        generator = np.random.default_rng(0)
        header = ["Run", "Kills", "During", "Left whole", "Resumed to the same bytes"]
        print_table(header, (trial(*item, count // 2, generator) for item in jobs.items()))
