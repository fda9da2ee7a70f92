"""Terms and their moves in words, for each form of law."""

from __future__ import annotations

from geneval_core.conformal.changes import Change
from geneval_core.conformal.laws import (
    GAPS,
    LABEL_LAW,
    MEAN,
    NEW_CATEGORIES,
    RELATION,
    RESIDUAL,
    ROWS,
    SHARE,
    SPREAD,
)
from geneval_core.studies.equations import left_side, number, percent

_COLOURS = {"R": "red", "G": "green", "B": "blue"}
_ASPECTS = {
    MEAN: "the mean of {}",
    SPREAD: "the spread of {}",
    RELATION: "the error of predicting {} from the other columns",
    GAPS: "the share of gaps in {}",
    NEW_CATEGORIES: "the share of new categories in {}",
    LABEL_LAW: "the error of the source's law for the label {}",
}


def term_label(form: str, equation: str, term: str) -> str:
    if form == ROWS:
        share = f"the share of {{}} = {equation.removeprefix(SHARE)}"
        return _ASPECTS.get(equation, share).replace("{}", term, 1)
    if form == "radial":
        colours = " and ".join(_COLOURS[letter] for letter in equation.split("–"))
        return f"{term} {'of' if '–' in equation else 'in'} {colours}"
    if form == "template" and term != RESIDUAL:
        return f"the parameter {term}"
    if form == "template":
        return f"the part of {equation} that the template leaves unexplained"
    what = {RESIDUAL: "the unexplained residual", "1": "the constant"}.get(term, f"the term {term}")
    where = f"the prediction of {equation}" if form == "step" else left_side(form, equation)
    return f"in {where}, {what}"


def term_name(form: str, equation: str, term: str) -> str:
    """As a heading, where `term_label` suits a sentence."""
    if form == ROWS:
        return f"{term}: {equation}"
    if form == "radial":
        return term_label(form, equation, term)
    if form == "template":
        return f"residual of {equation}" if term == RESIDUAL else term
    return f"{'constant' if term == '1' else term} in {left_side(form, equation)}"


def change_sentence(form: str, change: Change) -> str:
    label = term_label(form, change.equation, change.term)
    before, after = values_of(form, change)
    if change.source == 0 and form != ROWS:
        return f"{label} is new, at {after}"
    return f"{label} moved from {before} to {after}"


def values_of(form: str, change: Change) -> tuple[str, str]:
    if form == ROWS and change.equation.startswith((GAPS, NEW_CATEGORIES, SHARE)):
        return percent(change.source), percent(change.target)
    # As many digits as it takes to show the move.
    digits = next((n for n in range(3, 9) if _differ(change, n)), 3)
    return number(change.source, digits), number(change.target, digits)


def is_relation(change: Change) -> bool:
    return change.equation == RELATION


def _differ(change: Change, digits: int) -> bool:
    return number(change.source, digits - 1) != number(change.target, digits - 1)
