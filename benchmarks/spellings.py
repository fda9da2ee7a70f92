"""Tables in ordinary spellings. Usage: python -m benchmarks.spellings"""

import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.table import print_table
from tests.support.random_tables import outcome
from tests.support.spellings import MIXES, OUTCOMES, outcomes, recordings, table

EVERY, SEEDS = 7, range(1000, 4000)  # the tests use the first seeds


def main():
    with tempfile.TemporaryDirectory() as scratch:
        path, found = Path(scratch) / "data.csv", {}
        found["Random tables"] = Counter(outcome(seed, path.parent) for seed in SEEDS)
        for name, make in (("Recordings", recordings), ("A table", table)):
            found[name] = Counter(outcomes(make(), MIXES[::EVERY], path))
    rows = ((name, c.total(), *(c[result] for result in OUTCOMES)) for name, c in found.items())
    print_table(["File", "Variants", *map(str.capitalize, OUTCOMES)], rows)


if __name__ == "__main__":
    main()
