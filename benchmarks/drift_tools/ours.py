"""GenEval's answers, from the raw recordings and with its defaults."""

import geneval_core as geneval
from benchmarks.drift_tools.cases import TERMS
from benchmarks.drift_tools.timing import timed_answers

VERDICT = "GenEval, `outside`"
LISTED = "GenEval, any term listed"
NAMED = "GenEval, right term first"


def fit(source):
    bound = geneval.fit(source)
    return lambda target: bound.check(target).targets[0]


def names_it(plant, case, changed):
    """Where no parameter moved, any listed term counts, as a false alarm."""
    if not case.percent or not changed:
        return bool(changed)
    return (changed[0].equation, changed[0].term) in TERMS[plant][case.change]


def answers(trial, source, targets):
    results, seconds = timed_answers(fit, source, targets)
    pairs = zip(trial.cases, results, strict=True)
    alarms = {
        VERDICT: [result.verdict == "outside" for result in results],
        LISTED: [bool(result.changed) for result in results],
        NAMED: [names_it(trial.plant, case, result.changed) for case, result in pairs],
    }
    return {name: {"alarms": raised, "seconds": seconds} for name, raised in alarms.items()}
