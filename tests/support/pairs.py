"""Simulated pairs of a source and a target, by seed: changed ones, and awkward healthy ones."""

import numpy as np
import pandas as pd
from scipy import signal

from tests.support import made_tables
from tests.support.plants import PLANTS, record

DUFFING = PLANTS["Duffing"]


def admissions(count, seed):
    """Columns with heavy tails, and a code with hundreds of rare values."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.uniform(25, 90, count).round(),
            "pulse": random.normal(78, 11, count).round(),
            "glucose": np.exp(random.normal(4.75, 0.28, count)).round(),
            "troponin": np.exp(random.normal(2, 1.6, count)).round(1),
            "stay": np.ceil(2 / random.random(count) ** 0.9),
            "unit": random.choice(["medical", "surgical", "burns"], count, p=[0.7, 0.29, 0.01]),
            "diagnosis": [f"D{code}" for code in random.zipf(1.25, count) % 2500],
        }
    )


def coupled_log(rows, seed, sign=1, season=0.0):
    """Two sensors that share most of their coloured noise, and perhaps a daily cycle."""
    random = np.random.default_rng(seed)
    shared, *own = signal.lfilter([1], [1, -0.85], random.normal(size=(3, rows)))
    cycle = season * np.sin(2 * np.pi * (np.arange(rows) / 288 + random.random()))
    inlet, outlet = 3 * shared + own[0] + cycle, 3 * shared + own[1] + cycle
    return pd.DataFrame({"t": np.arange(rows), "inlet": 80 + inlet, "outlet": 60 + sign * outlet})


def runs(count, seed, first=0, **options):
    frame = record(DUFFING, count, seed, **{"rows": 200} | options)
    return frame.assign(run=frame["run"] + first)


def with_noise(frame, noise):
    return frame.assign(x=frame["x"] + noise[0], v=frame["v"] + noise[1])


def _another_unit(seed):
    target = admissions(200, 1000 + seed)
    return admissions(1000, seed), target.assign(glucose=(target["glucose"] / 18).round(1)), {}


def _error_codes(seed):
    source = runs(120, seed)
    source.loc[source.sample(12, random_state=seed).index, "v"] = -999
    return source, runs(60, 1000 + seed, scale={"k": 1.5}), {}


def _mixed(seed, healthy, faulty, **fault):
    parts = runs(healthy, 1000 + seed), runs(faulty, 2000 + seed, healthy, **fault)
    return runs(120, seed), pd.concat(parts), {}


CHANGED = {
    "Glucose in another unit": _another_unit,
    "Every patient a child": lambda s: (
        admissions(1000, s),
        admissions(200, 1000 + s).assign(age=6),
        {},
    ),
    "Error codes in the source, a stiffer target": _error_codes,
    "A sensor wired backwards": lambda s: (
        coupled_log(8000, s),
        coupled_log(8000, 1000 + s, -1),
        {},
    ),
    "Faulty runs stop early": lambda s: _mixed(s, 30, 70, rows=30, scale={"k": 3}),
    "A new minority of 7%": lambda s: _mixed(s, 465, 35, scale={"k": 2}),
    "Fifty times the noise": lambda s: (runs(120, s), runs(60, 1000 + s, noise=0.5), {}),
}


def _pair(make, source, target, **options):
    return lambda seed: (make(source, seed), make(target, 1000 + seed), options)


def _heavy_noise(count, seed):
    noise = np.random.default_rng(seed).standard_t(3, (2, 200 * count))
    return with_noise(runs(count, seed, noise=0), 0.006 * noise)


def _coloured_noise(count, seed):
    white = np.random.default_rng(seed).normal(size=(2, 200 * count))
    return with_noise(runs(count, seed, noise=0), 0.004 * signal.lfilter([1], [1, -0.9], white))


def _people(count, seed):
    """Twelve rows a person, who differ from each other as much as their rows do."""
    random = np.random.default_rng(seed)
    rows = np.repeat(random.normal(size=(count, 8)), 12, 0) + random.normal(size=(12 * count, 8))
    return pd.DataFrame(rows, columns=list("abcdefgh")).assign(person=np.arange(12 * count) // 12)


def _machines(count, seed):
    """Long recordings, each of a machine with parameters of its own."""
    return runs(count, seed, rows=2400)


HEALTHY = {
    "Recordings": _pair(runs, 120, 60),
    "Recordings, heavy-tailed noise": _pair(_heavy_noise, 120, 60),
    "Recordings, coloured noise": _pair(_coloured_noise, 120, 60),
    "Long recordings of 20 machines, then 8": _pair(_machines, 20, 8),
    "One log, coloured noise": _pair(coupled_log, 8000, 8000),
    "One log, seasons": _pair(lambda rows, s: coupled_log(rows, s, season=12), 8000, 8000),
    "Table, heavy tails and rare codes": _pair(admissions, 1000, 200),
    "Table with gaps": _pair(made_tables.patients, 600, 200),
    "Table of 60 people, then 30": _pair(_people, 60, 30, group="person"),
    "Table of 20 people, then 10": _pair(_people, 20, 10, group="person"),
    "Embeddings": _pair(made_tables.embeddings, 400, 200),
}
