"""Public recordings, each split into a source and targets. `folder` is the data's `signals/`."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.io import loadmat


@dataclass(frozen=True)
class Comparison:
    source: pd.DataFrame
    same: dict[str, pd.DataFrame]  # targets in the source's own condition
    changed: dict[str, pd.DataFrame]
    options: dict = field(default_factory=dict)


def gait(folder):
    """Twenty people's walking against ten others'."""
    rows = pd.read_parquet(folder / "hapt.parquet")
    parts = dict(list(rows.drop(columns="activity").groupby([rows.person > 20, rows.activity])))
    changed = {"Stairs up": parts[True, "up"], "Stairs down": parts[True, "down"]}
    options = {"id": "window", "time": "t", "group": "person"}
    return Comparison(parts[False, "walk"], {"New people": parts[True, "walk"]}, changed, options)


def eeg(folder):
    """Seventy segments of a healthy EEG against the last thirty of each set."""
    rows = pd.read_parquet(folder / "bonn.parquet")
    rows["t"] = rows.groupby("segment").cumcount() / 173.61
    held = rows.segment.str[1:].astype(int) >= 70
    parts = dict(list(rows[["segment", "t", "eeg"]].groupby([held, rows.set])))
    changed = {"Eyes closed": parts[True, "O"], "Seizure": parts[True, "S"]}
    options = {"id": "segment", "time": "t"}
    return Comparison(parts[False, "Z"], {"Other segments": parts[True, "Z"]}, changed, options)


def temperature(folder):
    log = pd.read_csv(folder / "machine-temperature.csv", usecols=["timestamp", "value"])

    def during(first, end):
        return log[log.timestamp.between(first, end, inclusive="left")]

    same = {"Later weeks": during("2014-01-08", "2014-01-26")}
    changed = {"Failure": during("2014-02-07 15", "2014-02-09 14")}
    return Comparison(during("2013-12-19", "2014-01-07"), same, changed)


def motor(folder):
    """A loss of gain is made by scaling the recorded force up."""
    rows = pd.read_parquet(folder / "emps.parquet")
    first, second = rows[:12_420], rows[12_420:]
    changed = {f"Gain − {loss}% (made)": _weaker(second, loss) for loss in (50, 20)}
    return Comparison(first, {"Second half": second}, changed, {"time": "t", "inputs": ["u"]})


def bearing(folder):
    """A small fault of the inner race against two other faults."""

    def vibration(name):
        arrays = loadmat(folder / "cwru" / f"{name}.mat")
        ends = {k[-7:-5]: v.ravel() for k, v in arrays.items() if k[-7:] in ("DE_time", "FE_time")}
        return pd.DataFrame(ends).assign(t=lambda frame: frame.index / 12_000)

    known = vibration("IR007_0")
    faults = {"Ball fault": "B007_0", "Larger fault": "IR021_0"}
    changed = {name: vibration(file)[:30_000] for name, file in faults.items()}
    return Comparison(known[:80_000], {"Later stretch": known[-30_000:]}, changed, {"time": "t"})


def circuit(folder):
    rows = pd.read_parquet(folder / "silverbox.parquet")
    later = rows[105_000:127_000]
    same = {"Later stretch": later, "Small input": rows[1000:15_000]}
    same["Large input"] = rows[26_000:40_000]
    changed = {"Gain − 10% (made)": _weaker(later, 10)}
    return Comparison(rows[40_650:100_000], same, changed, {"time": "t", "inputs": ["u"]})


def ecg(folder):
    """Ten minutes less their premature beats, the other twenty, and such beats' rows in them."""
    import wfdb

    path = str(folder / "mitbih" / "100")
    record, notes = wfdb.rdrecord(path), wfdb.rdann(path, "atr")
    rows = pd.DataFrame(record.p_signal, columns=record.sig_name)
    rows["t"], split = rows.index / record.fs, 600 * record.fs
    beats = notes.sample[np.isin(notes.symbol, ["A", "V"])]
    calm = np.abs(np.arange(split)[:, None] - beats[beats < split + record.fs]).min(1) > record.fs
    return rows[:split][calm], rows[split:], beats[beats >= split] - split


def _weaker(rows, percent):
    return rows.assign(u=rows.u / (1 - percent / 100))


TUNED_ON = {"Gait": gait, "EEG": eeg, "Temperature": temperature, "Motor": motor}
SET_ASIDE = {"Bearing": bearing, "Circuit": circuit}
