"""Did the law of the label given the rest change, or only where the rows lie?

A model's error cannot tell: an imperfect model does worse wherever the rows move. So take out of
the label, and out of the domain, all that the other columns predict. Under one law the two
remainders are unrelated, and it is enough that either prediction is good.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from geneval_core.conformal.changes import SIGNIFICANCE

SAME, CHANGED, UNKNOWN = "same", "changed", "unknown"
MOST_ROWS = 1500
_SMALLEST_EFFECT, _LARGEST_MISSED = 0.2, 0.4  # in deviations of the label
_OVERLAP_ODDS, _FEWEST_GROUPS = 10, 20
_FOLDS, _TREES, _MOST_DIRECTIONS = 3, 40, 130
Learner = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Labelled:
    points: np.ndarray
    outcomes: np.ndarray  # a column for a number, or one for each class
    groups: np.ndarray


@dataclass(frozen=True)
class Concept:
    """`effect` is how far the label's expectation moved, in deviations of the label.

    `overlap` is the share of the target that has rows like it in the source. Only they can tell.
    """

    verdict: str
    p_value: float | None
    effect: float | None
    overlap: float


def compare_laws(source: Labelled, target: Labelled) -> Concept:
    points = np.vstack([source.points, target.points]).astype(float).clip(-8, 8)
    outcomes = np.vstack([source.outcomes, target.outcomes])
    in_target = np.arange(len(points)) >= len(source.points)
    own = [np.unique(side.groups, return_inverse=True)[1] for side in (source, target)]
    if min(codes.max() + 1 for codes in own) < _FEWEST_GROUPS:
        return Concept(UNKNOWN, None, None, float("nan"))
    groups = np.append(own[0], own[0].max() + 1 + own[1])
    folds = groups % _FOLDS

    chance = _held_out(_boosted(_logistic), points, in_target[:, None] * 1.0, folds)[:, 0]
    odds = special.logit(chance.clip(1e-6, 1 - 1e-6)) - special.logit(in_target.mean())
    shared = np.abs(odds) < np.log(_OVERLAP_ODDS)
    overlap = float(shared[in_target].mean())
    if min(len(set(groups[shared & side])) for side in (in_target, ~in_target)) < _FEWEST_GROUPS:
        return Concept(UNKNOWN, None, None, overlap)

    expected = _held_out(_boosted(_ridge), points, outcomes, folds)
    # The source's own rule is the likeliest thing to have failed, and pooling would blur it.
    rule = _held_out(_ridge, points, outcomes, folds, ~in_target)
    directions = np.hstack([rule, expected, points[:, : _MOST_DIRECTIONS * (not _wide(points))]])
    directions = directions[shared] - directions[shared].mean(0)
    directions = (directions / (directions.std(0) + 1e-9)).clip(-3, 3)
    directions = np.column_stack([np.ones(len(directions)), directions])

    domain_left = (in_target - chance)[shared, None] * directions
    deviation = np.maximum(outcomes.std(0), 0.3)  # so that a rare class must move by 6 points
    label_left = (outcomes - expected)[shared] / deviation
    weight = (domain_left**2).sum(0) + 1e-12
    codes = np.unique(groups[shared], return_inverse=True)[1]
    effects, errors = [], []
    for column in label_left.T:
        sums = np.zeros((codes.max() + 1, len(weight)))
        np.add.at(sums, codes, domain_left * column[:, None])
        effects.append(np.abs(sums.sum(0)) / weight)
        errors.append(sums.std(0) * np.sqrt(len(sums)) / weight + 1e-9)
    effect, error = np.array(effects), np.array(errors)
    # Against a small effect, not none: with many rows, the learners' own bias would be found.
    p = 2 * effect.size * special.ndtr(-(effect - _SMALLEST_EFFECT / 4).clip(0) / error)
    best = np.unravel_index(np.argmin(p + (effect < _SMALLEST_EFFECT) * p.max()), p.shape)
    verdict = UNKNOWN
    if p[best] < SIGNIFICANCE and effect[best] >= _SMALLEST_EFFECT:
        verdict = CHANGED
    elif np.max((effect + 2 * error)[:, : 1 + outcomes.shape[1]]) < _LARGEST_MISSED:
        verdict = SAME
    return Concept(verdict, min(float(p[best]), 1.0), float(effect[best]), overlap)


def errors_of_source_law(source: Labelled, target: Labelled) -> tuple[float, float]:
    """The RMS error, on each side, of a law that was learned from the source alone."""
    points = np.vstack([source.points, target.points]).astype(float).clip(-8, 8)
    outcomes = np.vstack([source.outcomes, target.outcomes])
    in_source = np.arange(len(points)) < len(source.points)
    folds = np.unique(np.append(source.groups, target.groups), return_inverse=True)[1] % _FOLDS
    squares = (outcomes - _held_out(_boosted(_ridge), points, outcomes, folds, in_source)) ** 2
    return float(np.sqrt(squares[in_source].mean())), float(np.sqrt(squares[~in_source].mean()))


def _held_out(
    learner: Learner,
    points: np.ndarray,
    outcomes: np.ndarray,
    folds: np.ndarray,
    usable: np.ndarray | bool = True,
) -> np.ndarray:
    predicted = np.empty(outcomes.shape)
    for fold in np.unique(folds):
        taught = (folds != fold) & usable
        predicted[folds == fold] = learner(points[taught], outcomes[taught], points[folds == fold])
    return predicted


def _wide(points: np.ndarray) -> bool:
    return points.shape[1] > _MOST_DIRECTIONS


def _ridge(points: np.ndarray, outcomes: np.ndarray, new: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import Ridge

    return Ridge(points.shape[1]).fit(points, outcomes).predict(new).reshape(len(new), -1)


def _logistic(points: np.ndarray, outcomes: np.ndarray, new: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    strength = min(1.0, 5 / points.shape[1]) / (10 if _wide(points) else 1)
    model = LogisticRegression(C=strength, max_iter=1000, tol=1e-3).fit(points, outcomes[:, 0])
    return model.predict_proba(new)[:, 1:]


def _boosted(linear: Learner) -> Learner:
    """The linear learner, and a forest for what it leaves."""
    from sklearn.ensemble import ExtraTreesRegressor

    def learn(points: np.ndarray, outcomes: np.ndarray, new: np.ndarray) -> np.ndarray:
        both = np.vstack([points, new])
        first = linear(points, outcomes, both)
        both = np.hstack([first, both[:, :_MOST_DIRECTIONS]])
        forest = ExtraTreesRegressor(
            _TREES, min_samples_leaf=5, max_features=min(both.shape[1], 20), random_state=0
        )
        forest.fit(both[: len(points)], (outcomes - first[: len(points)]).squeeze())
        return first[len(points) :] + forest.predict(both[len(points) :]).reshape(len(new), -1)

    return learn
