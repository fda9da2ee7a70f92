"""An alarm that stays valid however often it is looked at: a conformal test martingale.

If nothing has changed, each score's rank among the calibration's and the earlier ones is uniform,
and independent of the ranks before it. No bet on high ranks then gains on average, so the chance
that a stake of 1 ever grows to 1/α is at most α (Ville's inequality).
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from geneval_core.conformal.bound import Calibration
from geneval_core.conformal.laws import Samples

_BOLDNESS = np.array([0.15, 0.3, 0.5, 0.7, 0.85])[:, None]  # ε of the bets ε·p^(ε − 1)
_EARLY = 200  # the stake is spread over all moments of change; 30% goes to so many first ones
_BLOCK = 512
_NEARLY_INDEPENDENT = 0.1


@dataclass(frozen=True)
class Watch:
    """Positions count the scores that were given."""

    log_wealth: np.ndarray
    alarm: int | None


def watch(calibration: np.ndarray, scores: np.ndarray, alpha: float) -> Watch:
    before, after = _winnings(calibration, scores)
    unspent = (1 + np.arange(len(scores) + 1) / _EARLY) ** -0.5
    staked = after + np.logaddexp.accumulate(np.log(-np.diff(unspent)) - before, axis=1)
    mixed = np.logaddexp.reduce(staked, axis=0) - math.log(len(_BOLDNESS))
    log_wealth = np.logaddexp(mixed, np.log(unspent[1:]))
    crossed = np.flatnonzero(log_wealth >= -math.log(alpha))
    return Watch(log_wealth, int(crossed[0]) if len(crossed) else None)


def likeliest_change(calibration: np.ndarray, scores: np.ndarray) -> int:
    """The first score after a change that lasts to the end of these."""
    before, after = _winnings(calibration, scores)
    return int(np.logaddexp.reduce(after[:, -1:] - before, axis=0).argmax())


def _winnings(calibration: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bets × scores: the log of what a stake from the start is worth before and after each."""
    gains = np.log(_BOLDNESS) + (_BOLDNESS - 1) * np.log(_online_p_values(calibration, scores))
    after = np.cumsum(gains, axis=1)
    return after - gains, after


def spacing(calibration: Calibration, samples: Samples) -> int:
    """Related samples would be the same bet made twice, so only every so-manyth is used."""
    effective = float(calibration.dependence.effective(samples.groups, samples.item)[0])
    return math.ceil(len(samples) / effective - _NEARLY_INDEPENDENT)


def independent_scores(calibration: Calibration) -> np.ndarray:
    """As many of its quantiles as the calibration is worth."""
    scores = calibration.scores
    if calibration.effective >= (1 - _NEARLY_INDEPENDENT) * len(scores):
        return scores
    count = max(round(calibration.effective), 1)
    return scores[np.ceil(np.arange(1, count + 1) / count * len(scores)).astype(int) - 1]


def _online_p_values(calibration: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Ties count against the alarm, which keeps it valid without drawing lots."""
    pool, parts = np.sort(calibration), [np.zeros(0)]
    for first in range(0, len(scores), _BLOCK):
        block = scores[first : first + _BLOCK]
        higher = len(pool) - np.searchsorted(pool, block) + np.tril(block >= block[:, None]).sum(1)
        parts.append(higher / (len(pool) + np.arange(1, len(block) + 1)))
        ordered = np.sort(block)
        pool = np.insert(pool, np.searchsorted(pool, ordered), ordered)
    return np.concatenate(parts)
