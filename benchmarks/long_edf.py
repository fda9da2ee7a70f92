"""The peak memory of `geneval check` on a simulated EEG of 1 GiB in EDF (Linux or macOS).

Usage: python -m benchmarks.long_edf [MEBIBYTES [CHANNELS]]

The long file is the source, and then the target. The other side is 1/32 as long.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from benchmarks.table import print_table

RATE, RECORDS_AT_ONCE = 256, 256


def write(path, mebibytes, channels, seed):
    """Noise with a resonance at 10 Hz, written a few records at a time."""
    records, chance = mebibytes * 2**20 // (2 * RATE * channels), np.random.default_rng(seed)
    fixed = [("0", 8), ("X", 80), ("", 80), ("01.01.30", 8), ("00.00.00", 8)]
    fixed += [(256 * (channels + 1), 8), ("", 44), (records, 8), (1, 8), (channels, 4)]
    each = [("", 80), ("uV", 8), (-500, 8), (500, 8), (-32768, 8), (32767, 8), ("", 80), (RATE, 8)]
    labels = [(f"EEG {number + 1}", 16) for number in range(channels)]
    fields = fixed + labels + [field for field in [*each, ("", 32)] for _ in range(channels)]
    poles, state = [1, -1.9 * np.cos(2 * np.pi * 10 / RATE), 0.95**2], np.zeros((channels, 2))
    with path.open("wb") as file:
        file.write("".join(str(value).ljust(width) for value, width in fields).encode())
        for first in range(0, records, RECORDS_AT_ONCE):
            count = min(RECORDS_AT_ONCE, records - first)
            kicks = chance.standard_normal((channels, count * RATE), np.float32)
            values, state = lfilter([200], poles, kicks, zi=state)
            file.write(values.astype("<i2").reshape(channels, count, RATE).swapaxes(0, 1).tobytes())


def measure(source, target):
    command = [sys.executable, "-m", "geneval_core", "check", "--json"]
    process = subprocess.Popen(
        [*command, "--source", source, "--target", target], stdout=subprocess.PIPE
    )
    printed = process.stdout.read()
    usage = os.wait4(process.pid, 0)[2]
    (found,) = json.loads(printed)["targets"]
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return (
        found["verdict"],
        f"{found['samples']:,}",
        f"{peak:,.0f}",
        f"{usage.ru_utime + usage.ru_stime:.0f}",
    )


def main(mebibytes=1024, channels=23):
    with tempfile.TemporaryDirectory() as scratch:
        long, short = Path(scratch) / "long.edf", Path(scratch) / "short.edf"
        write(long, mebibytes, channels, 0)
        write(short, mebibytes // 32, channels, 1)
        sides = {"Source": (long, short), "Target": (short, long)}
        rows = ((side, *measure(*paths)) for side, paths in sides.items())
        print_table(
            ["The long file is the", "Verdict", "Target's windows", "Peak MiB", "CPU seconds"], rows
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
