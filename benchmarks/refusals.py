"""Small files that declare huge contents, each given to `geneval check` under a cap on memory.

Usage: python -m benchmarks.refusals
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.table import print_table
from tests.support.oversized import FILES

CAP_BYTES = 2 * 2**30


def _cap():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))


def refusal(path, words):
    command = [sys.executable, "-m", "geneval_core", "check", "--source", path, "--target", path]
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=_cap)
    seconds, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    refused = "yes" if done.returncode == 2 and words in done.stderr else done.stderr[-200:]
    return f"{path.stat().st_size / 1000:,.0f}", refused, f"{seconds:.1f}", f"{used:.1f}"


def main():
    def rows():
        for name, (title, make, words) in FILES.items():
            make(path := Path(scratch) / name, 2200)
            yield title, *refusal(path, words)

    with tempfile.TemporaryDirectory() as scratch:
        print_table(["File", "kB", "Refused", "Seconds", "CPU seconds"], rows())


if __name__ == "__main__":
    main()
