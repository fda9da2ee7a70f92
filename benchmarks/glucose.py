"""Real glucose traces, within and between subjects. Usage: python -m benchmarks.glucose FILE"""

import sys
from collections import Counter

import numpy as np
import pandas as pd

import geneval_core as geneval
from benchmarks.table import print_table

VERDICTS = ("inside", "inconclusive", "outside")


def both_ways(trace, is_first):
    sides = trace[is_first], trace[~is_first]
    return [geneval.check(source, target).targets[0] for source, target in (sides, sides[::-1])]


def halves(trace):
    return both_ways(trace, np.arange(len(trace)) < len(trace) // 2)


def alternate_days(trace):
    return both_ways(trace, pd.factorize(trace["time"].str[:10])[0] % 2 == 0)


def outside_share(targets):
    return 1 - np.average([t.inside for t in targets], weights=[t.samples for t in targets])


def summary(name, targets):
    counts = Counter(target.verdict for target in targets)
    return [name, len(targets), f"{outside_share(targets):.1%}", *(counts[v] for v in VERDICTS)]


def commonest_change(targets):
    terms = Counter(
        f"`{t.changed[0].term}` {'rose' if t.changed[0].target > t.changed[0].source else 'fell'}"
        for t in targets
        if t.changed and t.verdict == "outside"
    )
    return ", ".join(f"{term} ({count})" for term, count in terms.most_common(2))


def main(file):
    frame = pd.read_csv(file)
    traces = {name: rows[["time", "gl"]] for name, rows in frame.groupby("id")}
    diagnosis = frame.groupby("id")["diagnosis"].first()
    by_halves = {name: halves(trace) for name, trace in traces.items()}
    by_days = {name: alternate_days(trace) for name, trace in traces.items()}
    pairs, pooled = {}, {}
    for name, trace in traces.items():
        others = {other: rows for other, rows in traces.items() if other != name}
        pairs |= {(name, t.name): t for t in geneval.check(trace, others).targets}
        pooled[name] = geneval.check(
            frame[frame["id"] != name], frame[frame["id"] == name]
        ).targets[0]

    rows = [
        summary(label, [target for both in checks.values() for target in both])
        for label, checks in (("One subject, by halves", by_halves), ("By alternate days", by_days))
    ]
    rows.append(summary("One subject → another", list(pairs.values())))
    for source in diagnosis.unique():
        for target in diagnosis.unique():
            kind = [t for pair, t in pairs.items() if [*diagnosis[[*pair]]] == [source, target]]
            rows.append(summary(f"… {source} → {target}", kind))
    rows.append(summary("All others → one subject", list(pooled.values())))
    print_table(["Source → target", "Checks", "Windows outside", *VERDICTS], rows)

    rows = []
    for name in traces:
        met = [target for (_, other), target in pairs.items() if other == name]
        rows.append(
            [
                name,
                diagnosis[name],
                *(f"{outside_share(t):.0%}" for t in (by_halves[name], by_days[name], met)),
                sum(target.verdict == "outside" for target in met),
                commonest_change(met),
            ]
        )
    header = ["Subject", "Diagnosis", "False alarms, halves", "False alarms, days"]
    header += ["Outside other subjects' bounds", "Subjects that call it `outside`", "First change"]
    print_table(header, rows)


if __name__ == "__main__":
    main(sys.argv[1])
