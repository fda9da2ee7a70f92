"""The witnesses' opinions, blended into one belief about each sample's class."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from geneval_core.studies.many.witnesses import UNKNOWN, Testimony


def belief_of(said: Testimony, blend: np.ndarray, teachers: int) -> np.ndarray:
    """Samples × classes. A domain that lies apart from few others need not share their mix."""
    mixed = np.tensordot(special.softmax(blend[:-1]), said.shares, 1) + 1e-3 / said.shares.shape[2]
    belief = mixed ** np.exp(blend[-1]) / said.class_shares ** (said.separation / teachers)
    return belief / belief.sum(1, keepdims=True)


def best_blend(
    checks: dict[int, Testimony], classes: Sequence[np.ndarray], teachers: int
) -> np.ndarray:
    """The witnesses' log weights and log sharpness: equal, unless held-out domains object."""
    equal = np.zeros(len(next(iter(checks.values())).shares) + 1)
    if teachers == 1:
        return equal

    def loss(blend: np.ndarray) -> float:
        briers = (_brier(classes[d], belief_of(t, blend, teachers - 1)) for d, t in checks.items())
        return sum(briers) + 0.02 * float(blend @ blend)

    return optimize.minimize(loss, equal, method="L-BFGS-B", options={"maxiter": 12}).x


def is_informative(
    checks: dict[int, Testimony], classes: Sequence[np.ndarray], blend: np.ndarray
) -> bool:
    """Whether the witnesses know more than how common each class is."""
    own, blind = 0.0, 0.0
    for domain, said in checks.items():
        own += _brier(classes[domain], belief_of(said, blend, len(checks)))
        blind += _brier(classes[domain], np.broadcast_to(said.class_shares, said.shares.shape[1:]))
    return own < 0.99 * blind


def _brier(classes: np.ndarray, belief: np.ndarray) -> float:
    rows = np.flatnonzero(classes != UNKNOWN)
    return float(np.mean(1 - 2 * belief[rows, classes[rows]] + (belief[rows] ** 2).sum(1)))
