"""Equations for a paper or for a program."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Mapping
from typing import Any

import sympy

from geneval_core.errors import InputError
from geneval_core.systems.expressions import parse_expression
from geneval_core.systems.symbolic import as_sympy
from geneval_core.systems.template import Template

_DIGITS = 6
_LATEX_ESCAPES = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}"}
_DIFFERENTIALS = {"derivative": "t", "template": "t", "radial": "r"}


def sums_of_terms(
    equations: Mapping[str, Mapping[str, Any]], variables: Collection[str]
) -> dict[str, Any]:
    """The right sides. A term that is no formula, such as x[-1], becomes one symbol."""

    def term(name: str) -> Any:
        try:
            return as_sympy(parse_expression(name, [*variables, *equations], ""))
        except InputError:
            return sympy.Symbol(name, real=True)

    return {
        state: sympy.Add(
            *(sympy.Float(value, _DIGITS) * term(name) for name, value in terms.items())
        )
        for state, terms in equations.items()
    }


def filled_template(template: Template, known: Mapping[str, float]) -> dict[str, Any]:
    """The right sides, with a symbol left for each parameter that is not `known`."""
    values = {sympy.Symbol(name, real=True): sympy.Float(v, _DIGITS) for name, v in known.items()}
    return {state: as_sympy(side).xreplace(values) for state, side in template.equations.items()}


def latex(form: str, sides: Mapping[str, Any]) -> str:
    lines = []
    for state, side in sides.items():
        names = {symbol: _latex_name(symbol.name) for symbol in side.free_symbols}
        left = _latex_name(state)
        if form in _DIFFERENTIALS:
            left = rf"\frac{{d{left}}}{{d{_DIFFERENTIALS[form]}}}"
        lines.append(f"{left} &= {sympy.latex(side, symbol_names=names)}")
    return "\n".join([r"\begin{aligned}", " \\\\\n".join(lines), r"\end{aligned}"])


def python(sides: Mapping[str, Any]) -> str:
    """A module that defines `equations`. Users' names appear in it as string literals only."""
    symbols = sorted({s for side in sides.values() for s in side.free_symbols}, key=str)
    taken, renamed = {"equations", *dir(sympy)}, {}
    for symbol in symbols:
        name = re.sub(r"\W|^(?=\d)", "_", symbol.name, flags=re.ASCII)
        while name in taken or keyword.iskeyword(name):
            name += "_"
        taken.add(name)
        renamed[symbol] = sympy.Symbol(name, real=True)
    lines = ["from sympy import *", ""]
    lines += [f"{new} = Symbol({old.name!r}, real=True)" for old, new in renamed.items()]
    entries = (
        f"    {state!r}: S({sympy.sstr(side.xreplace(renamed), full_prec=False)}),"
        for state, side in sides.items()
    )
    return "\n".join([*lines, "equations = {", *entries, "}"])


def _latex_name(name: str) -> str:
    if re.fullmatch(r"[A-Za-z]\d*'*", name) or name in sympy.core.alphabets.greeks:
        plain = name.rstrip("'")
        return sympy.latex(sympy.Symbol(plain)) + name[len(plain) :]
    escaped = re.sub(r"[\\^~{}$&#%_]", lambda m: _LATEX_ESCAPES.get(m[0], "\\" + m[0]), name)
    return rf"\text{{{escaped}}}"
