"""False alarms, detection against size, time, and the cases that GenEval loses."""

import math

import numpy as np

from benchmarks.drift_tools.cases import HARMLESS, PERCENTS, SAME_LAW, TERMS, Case
from benchmarks.drift_tools.ours import LISTED, NAMED, VERDICT
from benchmarks.table import print_table

DETECTS = 0.8
MOST_FALSE_ALARMS = 0.2
PARAMETERS = [(plant, name) for plant, names in TERMS.items() for name in names]


def alarms(answers, cases, plant=None):
    return [
        alarm
        for trial, answer in answers.items()
        if plant in (None, trial.plant)
        for case, alarm in zip(trial.cases, answer["alarms"], strict=True)
        if case in cases
    ]


def rate(answers, cases, plant=None):
    return np.mean(alarms(answers, cases, plant))


def alarms_too_often(answers):
    return rate(answers, [Case(SAME_LAW)]) > MOST_FALSE_ALARMS


def smallest_detected(answers, plant, parameter):
    """Every larger size must be detected too, so that one lucky size does not count."""
    smallest = math.inf
    for percent in reversed(PERCENTS):
        if rate(answers, [Case(parameter, percent)], plant) < DETECTS:
            break
        smallest = percent
    return smallest


def seconds(answers):
    """For a source and one target, and for each further one. Medians leave out lazy imports."""
    spent = np.array([answer["seconds"] for answer in answers.values()])
    return np.median(spent[:, :2].sum(1)), np.median(spent[:, 2:])


def size_text(percent):
    return f"{percent}%" if percent in PERCENTS else f"over {PERCENTS[-1]}%"


def label(name, answers):
    return f"{name} (does not count)" if alarms_too_often(answers) else name


def print_costs(found):
    def row(name, answers):
        raised = [alarms(answers, [Case(change)]) for change in HARMLESS]
        counts = [f"{sum(each)} of {len(each)}" for each in raised]
        return [name, *counts, *(f"{spent:.2f} s" for spent in seconds(answers))]

    header = ["False alarms, and time", *HARMLESS, "A source and a target", "A further target"]
    print_table(header, (row(*item) for item in found.items()))


def print_detection(found):
    def row(name, answers):
        by_size = [[Case(parameter, size) for _, parameter in PARAMETERS] for size in PERCENTS]
        return [label(name, answers), *(f"{rate(answers, cases):.0%}" for cases in by_size)]

    header = ["Alarms, a parameter up by", *(f"{size}%" for size in PERCENTS)]
    print_table(header, (row(*item) for item in found.items()))


def print_smallest(found):
    def row(name, answers):
        sizes = (smallest_detected(answers, *parameter) for parameter in PARAMETERS)
        return [label(name, answers), *map(size_text, sizes)]

    header = ["Smallest detected", *(f"{plant} `{name}`" for plant, name in PARAMETERS)]
    print_table(header, (row(*item) for item in found.items()))


def comparisons(found):
    """What is compared, our row, a measure in which less is better, and how to print it."""
    for ours in (NAMED, VERDICT):
        for plant, name in PARAMETERS:
            sizes = {tool: smallest_detected(each, plant, name) for tool, each in found.items()}
            yield f"Smallest detected, {plant} `{name}`", ours, sizes, size_text
    for ours in (LISTED, VERDICT):
        for change in HARMLESS:
            rates = {tool: rate(each, [Case(change)]) for tool, each in found.items()}
            yield f"False alarms, {change.lower()}", ours, rates, "{:.1%}".format
    for index, what in enumerate(("a source and a target", "a further target")):
        times = {tool: seconds(each)[index] for tool, each in found.items()}
        yield f"Time, {what}", VERDICT, times, "{:.2f} s".format


def print_losses(found, counted):
    rows = []
    for what, ours, measured, text in comparisons(found):
        for names in counted.values():
            best = min(names, key=measured.get)
            if measured[best] < measured[ours]:
                rows.append([what, ours, text(measured[ours]), best, text(measured[best])])
    print_table(["We lose", "With", "Ours", "To", "Theirs"], rows)


def print_all(found, detectors):
    counted = {}
    for detector in detectors:
        if not alarms_too_often(found[detector.name]):
            counted.setdefault(detector.features, []).append(detector.name)
    order = [VERDICT, LISTED, NAMED]
    order += [each.name for each in sorted(detectors, key=lambda d: (not d.usual, d.name.lower()))]
    found = {name: found[name] for name in order}
    print_costs(found)
    print_detection(found)
    print_smallest(found)
    if counted:
        print_losses(found, counted)
