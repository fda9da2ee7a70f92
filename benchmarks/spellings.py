"""Every mix of ordinary spellings. Usage: python -m benchmarks.spellings"""

import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.table import print_table
from tests.support.spellings import MIXES, OUTCOMES, outcomes, recordings, table


def main():
    with tempfile.TemporaryDirectory() as scratch:
        path, rows = Path(scratch) / "data.csv", []
        for name, make in (("Recordings", recordings), ("A table", table)):
            counts = Counter(outcomes(make(), MIXES, path))
            rows.append((name, len(MIXES), *(counts[outcome] for outcome in OUTCOMES)))
    print_table(["File", "Variants", *map(str.capitalize, OUTCOMES)], rows)


if __name__ == "__main__":
    main()
