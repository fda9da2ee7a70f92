"""Verdicts on real recordings. A seed changes the split of the source, not the data."""

from collections import defaultdict

import geneval_core as geneval
from benchmarks.table import print_table
from benchmarks.verdicts.tally import HEADER, tally
from tests.support.signals import SET_ASIDE, TUNED_ON


def run(data, seeds):
    same, changed, singly = defaultdict(list), defaultdict(list), defaultdict(list)
    for name, read in (TUNED_ON | SET_ASIDE).items():
        case = read(data / "signals")
        for seed in range(seeds):
            bound = geneval.fit(case.source, seed=seed, **case.options)
            for found, targets in ((same, case.same), (changed, case.changed)):
                for target in bound.check(targets).targets:
                    found[f"{name}: {target.name.lower()}"].append(target)
            if group := case.options.get("group"):
                for label, frame in (case.same | case.changed).items():
                    each = [rows for _, rows in frame.groupby(group)]
                    singly[f"{name}: {label.lower()}, singly"] += bound.check(each).targets
    for found in (changed, same):
        found["All"] = [target for targets in found.values() for target in targets]
    for found in (changed, same, singly):
        print_table(HEADER, (tally(*item) for item in found.items()))
