"""Terms and their moves in words, by the name of a form."""

from __future__ import annotations

from geneval_core.conformal.changes import Change
from geneval_core.conformal.laws import RELATION
from geneval_core.kinds.registry import FORMS


def term_label(form: str, equation: str, term: str) -> str:
    return FORMS[form].label(equation, term)


def term_name(form: str, equation: str, term: str) -> str:
    return FORMS[form].heading(equation, term)


def change_sentence(form: str, change: Change) -> str:
    return FORMS[form].sentence(change)


def values_of(form: str, change: Change) -> tuple[str, str]:
    return FORMS[form].values(change)


def is_relation(change: Change) -> bool:
    return change.equation == RELATION
