"""A differential equation's coefficients and residuals, by name and in the user's units."""

from __future__ import annotations

import numpy as np

from geneval_core.conformal import RESIDUAL
from geneval_core.conformal.laws import Term, Terms
from geneval_core.kinds.library import Library
from geneval_core.kinds.recordings.refit import RESOLUTION, PooledLaw

RESIDUAL_RESOLUTION = 0.5  # of its logarithm


def units_of(law: PooledLaw, library: Library, step: float) -> np.ndarray:
    """For each used slot, the factor from a fitted coefficient to the user's."""
    equation, _ = np.nonzero(law.used)
    return library.scale[equation] / library.term_scale[law.terms[law.used]] / step


def named_terms(
    law: PooledLaw,
    library: Library,
    step: float,
    own: np.ndarray,
    mean_square: np.ndarray,
    excess: np.ndarray,
    tested: np.ndarray | None = None,
    least: np.ndarray | float = 0.0,
) -> Terms:
    """`own` is samples × used slots, as is `tested` if it differs. `least` is a slot's resolution.

    Of a residual, the RMS is shown and the `excess` is tested.
    """
    states, units = library.variables[: len(law.used)], units_of(law, library, step)
    sizes = np.maximum(RESOLUTION * np.abs(law.coefficients[law.used]), least) * units
    named = [
        Term(states[equation], library.names[term], size, proportional=True)
        for equation, term, size in zip(
            np.nonzero(law.used)[0], law.terms[law.used], sizes, strict=True
        )
    ]
    named += [
        Term(state, RESIDUAL, RESIDUAL_RESOLUTION, in_equation=False, rises_only=True)
        for state in states
    ]
    evidence = np.hstack([(own if tested is None else tested) * units, excess])
    own, rms = own * units, np.sqrt(mean_square) * library.scale[: len(states)] / step
    return Terms(tuple(named), np.hstack([own, rms]), evidence)
