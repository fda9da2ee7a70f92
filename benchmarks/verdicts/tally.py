"""Verdicts over seeds, as a row of a table."""

from collections import Counter

import numpy as np

HEADER = ["Target", "`inside`", "`inconclusive`", "`outside`", "Share inside", "Decided by"]


def tally(name, targets):
    verdicts = Counter(target.verdict for target in targets)
    rules = Counter(t.decided_by for t in targets if t.verdict != "inside").most_common()
    counts = (verdicts[verdict] for verdict in ("inside", "inconclusive", "outside"))
    inside = f"{np.mean([target.inside for target in targets]):.1%}"
    return [name, *counts, inside, ", ".join(f"{rule} {count}" for rule, count in rules)]
