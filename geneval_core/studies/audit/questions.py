"""Is a metric above a goal? If the labels cannot say, how many more would? What would mend it?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from geneval_core.errors import InputError, Option, listed
from geneval_core.studies.audit.metrics import Metric
from geneval_core.studies.audit.survey import Share, Survey

DEFAULT_GOAL = 0.8
Goal = Mapping[str, float] | str | None


@dataclass(frozen=True)
class Question:
    """Its fields are the keys of its JSON."""

    metric: str
    goal: float
    is_above: bool | None  # None while the interval holds the goal
    more_labels: int | None  # that would settle it, if the estimate stays; None if no number would


@dataclass(frozen=True)
class Threshold:
    """Calling a sample positive from this probability on. Its fields are the keys of its JSON."""

    value: float
    sensitivity: Metric
    specificity: Metric | None
    is_assured: bool  # the interval reaches the goal, and not just the estimate


def parse_goal(goal: Goal, offered: Sequence[str]) -> tuple[str, float] | None:
    """`{"sensitivity": 0.9}`, "sensitivity=0.9" or "sensitivity=90%"."""
    if goal is None:
        usual = [name for name in ("sensitivity", "accuracy") if name in offered]
        return (usual[0], DEFAULT_GOAL) if usual else None
    try:
        ((name, given),) = [goal.split("=")] if isinstance(goal, str) else goal.items()
        value = float(str(given)[:-1]) / 100 if str(given).endswith("%") else float(given)
    except (ValueError, TypeError, AttributeError):
        name, value = "", np.nan
    is_share = "accuracy" in offered
    if name.strip() not in offered or not 0 < value < (1 if is_share else np.inf):
        what = "a value between 0 and 1" if is_share else "a positive value"
        remedy = f"Give one of {listed(offered)} with {what}, such as {offered[0]}=0.8"
        raise InputError(Option("goal"), f"{goal!r} is not a goal", remedy, "goal")
    return name.strip(), value


def question_of(
    name: str,
    goal: float,
    metric: Metric | None,
    share: Share | None,
    labelled: int,
    population: int,
) -> Question:
    if metric is None:
        return Question(name, goal, None, None)
    low, high = metric.interval
    if not low <= goal <= high:
        return Question(name, goal, bool(low > goal), 0)
    totals = np.unique(np.geomspace(labelled, population, 200).round().astype(int))[1:]
    for total in totals.tolist():
        shrink = (1 / total - 1 / population) / (1 / labelled - 1 / population)  # of the variance
        if share is None:
            ends = metric.estimate + np.sqrt(shrink) * (np.array([low, high]) - metric.estimate)
        else:  # the part of the width that is due to missing answers stays
            then = replace(share, size=share.size / shrink if shrink else np.inf).interval
            ends = np.array([low, high]) + then - share.interval
        if not ends[0] <= goal <= ends[1]:
            return Question(name, goal, None, total - labelled)
    return Question(name, goal, None, None)


def threshold_for(
    goal: float, survey: Survey, true: np.ndarray, scores: np.ndarray
) -> Threshold | None:
    """The highest threshold whose sensitivity is above the goal.

    Thresholds are tested from the lowest up, until one fails. That fixed sequence keeps the level.
    """
    if np.isnan(scores).any() or not (true == 1).any():
        return None
    values = np.unique(scores[true == 1])
    shares = [survey.ratio((scores >= value) * 1.0, (true == 1) * 1.0) for value in values]
    sensitivities = [Metric.of(share) for share in shares if share]
    assured = int(np.cumprod([own.interval[0] > goal for own in sensitivities]).sum())
    chosen = (assured or sum(own.estimate >= goal for own in sensitivities)) - 1
    specificity = survey.ratio((scores < values[chosen]) * 1.0, (true == 0) * 1.0)
    other = Metric.of(specificity) if specificity else None
    return Threshold(float(values[chosen]), sensitivities[chosen], other, assured > 0)
