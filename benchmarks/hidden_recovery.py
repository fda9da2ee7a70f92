"""Recovery from one recording, with all states or only x1, by every method. (Simulated.)

Usage: python -m benchmarks.hidden_recovery [REPEATS] [SYSTEM…] [METHOD…]
"""

import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pysindy

import geneval_core as geneval
from benchmarks.table import print_table
from geneval_core.systems.expressions import parse_expression
from geneval_core.systems.symbolic import expanded_terms
from geneval_core.systems.template import builtin_template
from tests.support.templates import mard, simulate_law, template_text, wrong_guesses
from tests.support.true_equations import errors

SYSTEMS = ("lotka", "lorenz", "pathogen", "f8")
METHODS = ("template", "ltc", "pinn", "sindy", "pysindy")
NOISES = (0, 0.01, 0.05)
HEADER = ["Measured", "Noise", "Method", "Start", "MARD", "Determined", "Their MARD", "Covered"]
HEADER += ["Hamming", "RMSE", "Seconds", "Failed"]


def equations_at(template, parameters):
    values = np.array([list(parameters.values())])
    equations = {state: {} for state in template.states}
    for term in expanded_terms(template):
        if coefficient := float(term.evaluate(values)[0]):
            equations[term.equation][term.name] = coefficient
    return equations


def by_pysindy(data, states, truth):
    """Given its best chance: the true degree, and the threshold that comes nearest to the truth."""
    degree = max(term.count("*") + 1 + 2 * ("^" in term) for ts in truth.values() for term in ts)
    degree = min(degree, 3)
    names, library = [*states, "u"], pysindy.PolynomialLibrary(degree)
    found = []
    for threshold in np.geomspace(1e-3, 1, 7):
        model = pysindy.SINDy(pysindy.STLSQ(threshold), library, pysindy.SmoothedFiniteDifference())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model.fit(
                data[states].to_numpy(), data.t[1], u=data[["u"]].to_numpy(), feature_names=names
            )
        terms = [name.replace(" ", "*") for name in model.get_feature_names()]
        rows = zip(states, model.coefficients(), strict=True)
        found.append({s: {t: c for t, c in zip(terms, row, strict=True) if c} for s, row in rows})
    return min(found, key=lambda equations: np.dot(errors(equations, truth), [1, 20]))


def rmse(equations, template, clean):
    """Of x1 under the recovered law from the true start, over x1's deviation."""
    if equations.keys() != set(template.states):
        return np.nan
    names = [*template.states, "u"]
    sides = [
        [(value, parse_expression(term, names, "")) for term, value in equations[state].items()]
        for state in template.states
    ]

    def slopes(state, drive):
        values = dict(zip(names, [*state, drive], strict=True))
        return [sum(value * term.evaluate(values, np) for value, term in side) for side in sides]

    start = clean[list(template.states)].to_numpy()[0]
    path = simulate_law(slopes, start, clean.t.to_numpy(), clean.u.to_numpy())
    return np.nan_to_num(
        np.sqrt(np.mean((path[:, 0] - clean.x1) ** 2)) / clean.x1.std(), nan=np.inf
    )


def trial(system, states, noise, method, seed, folder):
    template, random = builtin_template(system), np.random.default_rng(seed)
    # The treatment's efficacy is a share, so it is only drawn downward.
    scale = {p: random.uniform(0.9, 1 if p == "eta" else 1.1) for p in template.parameters}
    truth = {name: value * scale[name] for name, value in template.parameters.items()}
    guesses, true_equations = wrong_guesses(truth, random), equations_at(template, truth)
    clean, data = (
        geneval.simulate(system, n=1, seed=seed, noise=level, spread=0, scale=scale)
        for level in (0, noise)
    )
    data, result, began = data[["t", *states, "u"]], {}, time.process_time()
    (folder / "guess.toml").write_text(template_text(template, guesses))
    try:
        if method == "pysindy":
            equations = by_pysindy(data, states, true_equations)
        elif method == "sindy":
            equations = geneval.recover(data, states=states, inputs="u").equations
        else:
            found = geneval.recover(data, template=folder / "guess.toml", method=method).parameters
            values = {name: parameter.value for name, parameter in found.items()}
            known = {name: value for name, value in values.items() if found[name].identifiable}
            equations = equations_at(template, values)
            result = {
                "start": mard(guesses, truth),
                "mard": mard(values, truth),
                "known": len(known),
                "known mard": mard(known, truth),
                "covered": sum(
                    found[p].interval[0] <= truth[p] <= found[p].interval[1] for p in known
                ),
                "unknown": [name for name in values if name not in known],
            }
    except geneval.InputError:
        return None
    seconds = (time.process_time() - began) / (7 if method == "pysindy" else 1)
    hamming, of_terms = errors(equations, true_equations)
    differential = method != "sindy" or all("[" not in t for ts in equations.values() for t in ts)
    error = rmse(equations, template, clean) if differential else np.nan
    return {"mard": of_terms, "hamming": hamming, "rmse": error, "seconds": seconds} | result


def summary(trials, parameters):
    done = [found for found in trials if found]

    def shown(key, style, average=np.mean):
        values = [found[key] for found in done if not np.isnan(found.get(key, np.nan))]
        return format(average(values), style).replace("inf", "diverged") if values else "–"

    known = sum(found.get("known", 0) for found in done)
    covered = f"{sum(found['covered'] for found in done)} of {known}" if known else "–"
    return [
        *(shown("start", ".0%"), shown("mard", ".2%")),
        shown("known", ".1f") + f" of {parameters}" * bool(done and "known" in done[0]),
        *(shown("known mard", ".2%"), covered, shown("hamming", ".1f")),
        *(shown("rmse", ".2g", np.median), shown("seconds", ".2f"), len(trials) - len(done)),
    ]


def rows(system, methods, repeats, folder, unknown):
    template = builtin_template(system)
    for name, states in (("all", list(template.states)), ("x1", ["x1"])):
        for noise in NOISES:
            for method in methods:
                trials = [trial(system, states, noise, method, s, folder) for s in range(repeats)]
                if (name, noise, method) == ("x1", 0.01, "template"):
                    unknown.update(p for found in trials if found for p in found["unknown"])
                yield (
                    name,
                    f"{noise:.0%}",
                    f"`{method}`",
                    *summary(trials, len(template.parameters)),
                )


if __name__ == "__main__":
    count = next((int(word) for word in sys.argv[1:] if word.isdigit()), 5)
    chosen = [[name for name in names if name in sys.argv] or names for names in (SYSTEMS, METHODS)]
    with tempfile.TemporaryDirectory() as scratch:
        geneval.recover(geneval.simulate("lotka", n=1), template="lotka", method="ltc")  # imports
        for system_name in chosen[0]:
            print(f"### `{system_name}`\n")
            undetermined = Counter()
            print_table(HEADER, rows(system_name, chosen[1], count, Path(scratch), undetermined))
            times = ", ".join(f"{p} ({n})" for p, n in undetermined.most_common()) or "none"
            print(f"Not determined by `template` from x1 at 1% noise, of {count}: {times}.\n")
