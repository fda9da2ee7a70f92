"""The same recordings at another rate, in another order, or with values missing."""

from dataclasses import replace

import numpy as np

from tests.support.plants import record

# Of a recording at twice the source's rate, every so many rows.
RATES = {"As the source": 2, "Twice the rate": 1, "Half the rate": 4, "Two thirds of the rate": 3}


def every(frame, rows):
    return frame[frame.groupby("run").cumcount() % rows == 0]


def with_holes(frame, share, seed):
    signals = frame.columns.drop(["run", "t"])
    holes = np.random.default_rng(seed).random(frame[signals].shape) < share
    return frame.assign(**frame[signals].mask(holes))


def restated_recordings(fine):
    """`fine` has twice the source's rate."""
    usual = every(fine, 2)
    return {name: every(fine, rows) for name, rows in RATES.items()} | {
        "Columns reversed": usual[usual.columns[::-1]],
        "5% of values missing": with_holes(usual, 0.05, 0),
    }


def finely(plant, count, seed, **changes):
    return record(replace(plant, step=plant.step / 2), count, seed, rows=800, **changes)
