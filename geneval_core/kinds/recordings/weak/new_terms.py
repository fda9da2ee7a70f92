"""The terms that a target needs and the source did not.

They name what changed, and play no part in any score.
"""

from __future__ import annotations

import numpy as np

from geneval_core.kinds.recordings.refit import Moments, PooledLaw
from geneval_core.kinds.recordings.weak.selection import partial_out, pool_with_spread, solve_terms

_NEW_TERM_GAIN = 0.1
_MOST_NEW_TERMS = 3


def with_new_terms(law: PooledLaw, moments: Moments, suspects: np.ndarray) -> PooledLaw | None:
    """None if the law lacks nothing. `suspects` (equations × terms) marks what may be added."""
    grams, size = moments.gram.cpu().numpy(), suspects.shape[1]
    total = grams.sum(0)
    terms, coefficients = [], []
    for equation in range(len(suspects)):
        old = law.terms_of(equation)
        known = law.coefficients[equation, : len(old)]
        part = [*range(size), size + equation]
        pooled = pool_with_spread(
            *(total[np.ix_(part, part)], grams[:, old][:, :, part], old, known),
            noise=law.noise[equation],
            spread=1.0,
        )
        new = _best_additions(pooled, old, suspects[equation])
        terms.append(old + new)
        coefficients.append(solve_terms(pooled, old + new) if new else known)
    if sum(map(len, terms)) == law.used.sum():
        return None
    return PooledLaw.of(terms, coefficients, law.noise.tolist())


def _best_additions(pooled: np.ndarray, old: list[int], allowed: np.ndarray) -> list[int]:
    new: list[int] = []
    first = partial_out(pooled, old)[-1, -1]
    while len(new) < _MOST_NEW_TERMS and allowed.any():
        rest = partial_out(pooled, old + new)
        left = np.diag(rest)[:-1]
        usable = allowed & (left > 1e-9 * np.diag(pooled)[:-1])
        gain = np.where(usable, rest[-1, :-1] ** 2 / np.maximum(left, 1e-300), 0)
        if gain.max() <= max(_NEW_TERM_GAIN * rest[-1, -1], _NEW_TERM_GAIN**2 * first):
            break
        new.append(int(gain.argmax()))
    return new
