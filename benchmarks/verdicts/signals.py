"""Verdicts on real recordings. A seed changes the split of the source, not the data."""

from collections import defaultdict

import geneval_core as geneval
from benchmarks.table import print_table
from benchmarks.verdicts.tally import HEADER, tally
from tests.support.signals import SET_ASIDE, TUNED_ON


def run(data, seeds):
    same, changed = defaultdict(list), defaultdict(list)
    for name, read in (TUNED_ON | SET_ASIDE).items():
        case = read(data / "signals")
        for seed in range(seeds):
            bound = geneval.fit(case.source, seed=seed, **case.options)
            for found, targets in ((same, case.same), (changed, case.changed)):
                for target in bound.check(targets).targets:
                    found[f"{name}: {target.name.lower()}"].append(target)
            if group := case.options.get("group"):
                singly = [rows for t in case.same.values() for _, rows in t.groupby(group)]
                same[f"{name}: one new {group}"] += bound.check(singly).targets
    for found in (changed, same):
        found["All"] = [target for targets in found.values() for target in targets]
        print_table(HEADER, (tally(*item) for item in found.items()))
