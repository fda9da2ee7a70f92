"""Verdicts on real recordings. A seed changes the split of the source, not the data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import io

import geneval_core as geneval
from benchmarks.table import print_table
from benchmarks.verdicts.tally import HEADER, tally

EEG_RATE, BEARING_RATE = 173.61, 12_000


@dataclass
class Case:
    """A target whose name has a comma and a number is pooled with its like."""

    source: pd.DataFrame
    same: dict
    changed: dict
    options: dict


def gait(folder):
    frame = pd.read_parquet(folder / "hapt.parquet")
    doing = {name: rows.drop(columns="activity") for name, rows in frame.groupby("activity")}
    new = {name: rows.query("person > 20") for name, rows in doing.items()}
    singly = {f"one new walker, {person}": rows for person, rows in new["walk"].groupby("person")}
    return Case(
        doing["walk"].query("person <= 20"),
        {"ten new walkers": new["walk"], **singly},
        {"stairs up": new["up"], "stairs down": new["down"]},
        {"id": "window", "time": "t", "group": "person"},
    )


def eeg(folder):
    frame = pd.read_parquet(folder / "bonn.parquet")
    frame["t"] = frame.groupby("segment").cumcount() / EEG_RATE
    is_new = frame["segment"].str.slice(1).astype(int) >= 70
    part = {key: rows[["segment", "t", "eeg"]] for key, rows in frame.groupby(["set", is_new])}
    changed = {"eyes closed": part["O", True], "seizure": part["S", True]}
    options = {"id": "segment", "time": "t"}
    return Case(part["Z", False], {"other segments": part["Z", True]}, changed, options)


def bearing(folder):
    def read(name):
        arrays = io.loadmat(folder / "cwru" / f"{name}_0.mat")
        ends = {k[-7:-5]: v[:, 0] for k, v in arrays.items() if k.endswith(("DE_time", "FE_time"))}
        return pd.DataFrame(ends).assign(t=np.arange(len(ends["DE"])) / BEARING_RATE)

    inner = read("IR007")
    changed = {"ball fault": read("B007").head(30_000), "larger fault": read("IR021").head(30_000)}
    return Case(inner.head(80_000), {"later": inner.tail(30_000)}, changed, {"time": "t"})


def machine(folder):
    frame = pd.read_csv(folder / "machine-temperature.csv").drop(columns="anomaly")

    def during(first, end):
        return frame[frame["timestamp"].between(first, end, inclusive="left")]

    later, failure = during("2014-01-08", "2014-01-26"), during("2014-02-07 15", "2014-02-09 14")
    return Case(during("2013-12-19", "2014-01-07"), {"later": later}, {"failure": failure}, {})


def weaker(frame, *losses):
    """Real data, rescaled: the same response to a larger input."""
    return {f"gain − {loss:.0%} (made)": frame.assign(u=frame["u"] / (1 - loss)) for loss in losses}


def motor(folder):
    frame = pd.read_parquet(folder / "emps.parquet")
    first, later = frame.iloc[:12_420], frame.iloc[12_420:]
    return Case(first, {"later": later}, weaker(later, 0.5, 0.2), {"time": "t", "inputs": "u"})


def circuit(folder):
    rows = pd.read_parquet(folder / "silverbox.parquet").iloc
    later = rows[105_000:127_000]
    same = {"later": later, "small input": rows[1000:15_000], "large input": rows[26_000:40_000]}
    return Case(rows[40_650:100_000], same, weaker(later, 0.1), {"time": "t", "inputs": "u"})


def run(data, seeds, sets=(gait, eeg, machine, motor, bearing, circuit)):
    same, changed = {}, {}
    for read in sets:
        case = read(data / "signals")
        for seed in range(seeds):
            result = geneval.check(case.source, case.same | case.changed, seed=seed, **case.options)
            for target in result.targets:
                name = f"{read.__name__}: {target.name.split(',')[0]}"
                (same if target.name in case.same else changed).setdefault(name, []).append(target)
    for found in (changed, same):
        found["All"] = [target for targets in found.values() for target in targets]
        print_table(HEADER, (tally(*item) for item in found.items()))
