"""Equations as HTML. It wraps on a narrow screen, and a column's name cannot become LaTeX."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from html import escape

from geneval_core.studies.equations import UNKNOWN, left_side, number


def equations_html(
    form: str,
    equations: Mapping[str, Mapping[str, float | None]],
    marked: Collection[tuple[str, str]],
    hidden: Collection[str] = (),
) -> str:
    lines = []
    for state, coefficients in equations.items():
        parts: list[str] = []
        for term, value in coefficients.items():
            sign = "− " if value and value < 0 else "+ " if parts else ""
            tag = "mark" if (state, term) in marked else "span"
            parts.append(f"<{tag}>{sign}{_number(value)}{_term(term)}</{tag}>")
        left = escape(left_side(form, state))
        note = ' <span class="ge-quiet">(hidden)</span>' * (state in hidden)
        lines.append(f'<p class="ge-equation"><i>{left}</i> = {" ".join(parts) or "0"}{note}</p>')
    return "".join(lines)


def _number(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    digits, _, exponent = number(abs(value)).partition("e")
    power = f"×10<sup>{int(exponent)}</sup>".replace("-", "−") if exponent else ""
    return digits + power


def _term(term: str) -> str:
    if term == "1":
        return ""
    raised = re.sub(r"\^(\d+)", r"<sup>\1</sup>", escape(term))
    return f" <i>{raised.replace('*', '·')}</i>"
