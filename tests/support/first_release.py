"""Calls that between them use every keyword of release 0.1.0, and give every key of its JSON.

`tests/cli/first_release.json` records what that release answered. Both stay as they are.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import geneval_core as geneval

GREEN = Path(__file__).parents[1] / "storage" / "formats" / "1" / "green.onnx"
# Their keys are the user's own names: of states, terms, parameters or domains.
NAMED_BY_THE_DATA = ("equations", "parameters", "sources")


def recordings(_folder, _eyes):
    options = {"rows": 100, "noise": 0.01, "spread": 0.03, "severity": 1}
    source = geneval.simulate("lotka", n=70, seed=0, **options).assign(note=1)
    sickly = geneval.simulate("lotka", n=30, seed=1, scale={"death": 1.5}, **options)
    roles = {"time": "t", "id": "id", "states": ["x1", "x2"], "inputs": "u", "ignore": ["note"]}
    law = {"kind": "series", "method": "sindy", "degree": 2, "terms": ["sin(u)"], "seed": 1}
    bound = geneval.fit(source, **roles, **law, alpha=0.1, device="cpu", limits=2)
    monitor = geneval.monitor(bound, state=None)
    monitor.feed(sickly)
    prey = geneval.simulate("lotka", n=3, rows=100, measured="x1,x2")
    return {
        "bound": bound,
        "check of recordings": bound.check(sickly, score="rho", rule="paper"),
        "monitor": monitor,
        "recovery by an optimizer": geneval.recover(source[:1000], optimizer="stlsq", sparsity=0.1),
        "recovery by a template": geneval.recover(data=prey, template="lotka"),
    }


def long_log(_folder, _eyes):
    def log(seed, gains):
        random = np.random.default_rng(seed)
        u, y = random.normal(size=len(gains)), np.zeros(len(gains))
        for row in range(1, len(y)):
            y[row] = 0.5 * y[row - 1] + gains[row] * u[row - 1] + 0.05 * random.normal()
        return pd.DataFrame({"t": np.arange(len(y)), "y": y, "u": u})

    source, target = log(0, np.ones(6000)), log(1, np.repeat([1, 3], [1000, 2000]))
    return {"check of a log": geneval.check(source, target, inputs=["u"], window=40, stride=40)}


def _patients(domains):
    table = geneval.simulate("anti-causal", n=160, domains=domains)
    rows = np.arange(len(table))
    return table.assign(
        domain=domains, sex=rows % 2, patient=rows // 2, said=table["label"], sure=0.9
    )


def tables(_folder, _eyes):
    source, target = _patients("A"), _patients("B")
    moved = source.columns.drop(["domain", "label"])[0]
    target[moved] += 3 * source[moved].std()
    roles = {"label": "label", "prediction": "said", "confidence": "sure", "group": "patient"}
    kinds = {"categorical": ["sex"], "numeric": [moved]}
    return {
        "check of tables": geneval.check(
            source=source, target=target, **roles, **kinds, by="sex", domain="domain"
        )
    }


def many_domains(folder, _eyes):
    table = geneval.simulate("anti-causal", n=80, domains="A,B,C")
    parts = {name: rows.drop(columns="domain") for name, rows in table.groupby("domain")}
    a, b, c = parts.values()
    with_gap = parts | {"gone": folder / "gone.csv"}
    three = [rows.assign(label=np.arange(len(rows)) % 3) for rows in (pd.concat([a, b]), c)]
    return {
        "matrix": geneval.matrix(domains=with_gap, leave_one_out=False),
        "selection": geneval.select(source={"A": a, "B": b}, target=c),
        "accuracy": geneval.accuracy({"A": a, "B": b}, c, predictions=c["label"].to_numpy()),
        "backtest": geneval.backtest(parts),
        "category shift": geneval.category_shift(*three, drop=2),
    }


def photographs(folder, eyes):
    source, target = folder / "source", folder / "target"
    for own, whole, count in (source, eyes / "source", 60), (target, eyes / "fresh", 8):
        own.mkdir()
        for file in sorted(whole.glob("*.*g"))[:count]:
            shutil.copy(file, own / f"{own.name}-{file.name}")
        (own / f"{own.name}-broken.jpg").write_text("no image")
        dark = np.asarray(Image.open(file).convert("RGB")) // 6
        Image.fromarray(dark).save(own / f"{own.name}-dark.png")
    names = [file.name for side in (source, target) for file in sorted(side.iterdir())]
    pd.DataFrame({"file": names, "ward": np.arange(len(names)) % 2}).to_csv(
        folder / "wards.csv", index=False
    )
    options = {"labels": folder / "wards.csv", "by": "ward", "features": "pooled"}
    return {"check of photographs": geneval.check(source, target, backbone=GREEN, **options)}


SCENARIOS = (recordings, long_log, tables, many_domains, photographs)


def key_paths(value, path=""):
    """Each key's path, such as "targets/*/verdict", with the JSON type of a value found there."""
    if value is None:
        return {path: "null"}
    if not isinstance(value, list | dict):
        return {path: {str: "text", bool: "truth"}.get(type(value), "number")}
    if isinstance(value, list):
        children = [("*", item) for item in value]
    else:
        is_free = path.removesuffix("/*").endswith(NAMED_BY_THE_DATA)
        is_free &= not path.endswith(("parameters/*", "sources/*"))
        children = [("*" if is_free else key, item) for key, item in value.items()]
    found = {path: type(value).__name__}
    for key, item in children:
        for inner, kind in key_paths(item, f"{path}/{key}").items():
            if found.get(inner, "null") == "null":
                found[inner] = kind
    return found


def has_attribute(value, path):
    """Whether a key's path can be followed through a result's attributes."""
    step, _, rest = path.removeprefix("/").partition("/")
    if not step:
        return True
    if step == "*":
        items = value.values() if isinstance(value, Mapping) else value or ()
        return any(has_attribute(item, rest) for item in items)
    if isinstance(value, Mapping):
        return step in value and has_attribute(value[step], rest)
    return hasattr(value, step) and has_attribute(getattr(value, step), rest)
