"""A domain's equations, as numbers and as text."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from geneval_core.conformal.changes import typical
from geneval_core.conformal.laws import Terms

Equations = dict[str, dict[str, float]]
NO_RELATIONS = "No column follows from the others."
UNKNOWN = "?"  # stands for a coefficient that the data cannot determine
_LEFT_SIDES = {
    "derivative": "d({})/dt",
    "template": "d({})/dt",
    "rows": "{}",
    "step": "{}",
    "radial": "d({})/dr",
}


def equations_of(terms: Terms) -> Equations:
    """Typical coefficients, without the terms that most samples lack."""
    equations: Equations = {term.equation: {} for term in terms.terms if term.in_equation}
    common = np.mean(terms.values != 0, axis=0) >= 0.5
    for term, value, kept in zip(terms.terms, typical(terms.values), common, strict=True):
        if term.in_equation and kept:
            equations[term.equation][term.name] = float(value)
    return equations


def left_side(form: str, state: str) -> str:
    return _LEFT_SIDES[form].format(state)


def number(value: float, digits: int = 4) -> str:
    """Significant figures, so that 0.00004 is never printed as 0.000."""
    text = f"{value:#.{digits}g}".replace(".e", "e").rstrip(".")
    return "0" if value == 0 else text


def equation_text(form: str, state: str, coefficients: Mapping[str, float | None]) -> str:
    parts = [
        (f"+ {UNKNOWN}" if value is None else f"{'-' if value < 0 else '+'} {number(abs(value))}")
        + ("" if term == "1" else f" {term}")
        for term, value in coefficients.items()
    ]
    right = " ".join(parts).removeprefix("+ ") or "0"
    return f"{left_side(form, state)} = {'-' + right[2:] if right.startswith('- ') else right}"


def percent(share: float) -> str:
    """Never 0% or 100% by rounding alone."""
    if 0 < share < 0.005 or 0.995 <= share < 1:
        return "under 1%" if share < 0.5 else "over 99%"
    return f"{share:.0%}"
