"""Equations as SymPy objects, built from our own parse: no user's text reaches `sympify`."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from geneval_core.systems.declaration import Template
from geneval_core.systems.expressions import Expression
from geneval_core.systems.template_file import parse_template

_MOST_TERMS = 200


@dataclass(frozen=True)
class ExpandedTerm:
    """One term of an equation that was multiplied out: a coefficient times some variables."""

    equation: str
    name: str
    coefficient: Any
    factor: Any  # what it multiplies, which `name` names
    symbols: tuple[Any, ...]  # all of the template's parameters

    @property
    def parameters(self) -> set[str]:
        return {symbol.name for symbol in self.coefficient.free_symbols}

    @property
    def nonlinear_parameters(self) -> set[str]:
        """Those inside the factor, such as k in x/(k + x)."""
        return {symbol.name for symbol in self.factor.free_symbols & set(self.symbols)}

    @property
    def formula(self) -> str:
        return as_text(self.coefficient.as_coeff_Mul()[1])

    def evaluate(self, values: np.ndarray) -> np.ndarray:
        """For samples × parameters."""
        return _numbers(self.coefficient, dict(zip(self.symbols, values.T, strict=True)))

    def magnitude(self, values: np.ndarray) -> np.ndarray:
        """The value of `formula`."""
        return self.evaluate(values) / float(self.coefficient.as_coeff_Mul()[0])


def as_sympy(expression: Expression) -> Any:
    symbols = {name: sympy.Symbol(name, real=True) for name in expression.names}
    built = expression.evaluate(symbols, sympy)
    built = sympy.Float(built) if isinstance(built, float) else built
    whole = (number for number in built.atoms(sympy.Float) if float(number).is_integer())
    return built.xreplace(
        {number: sympy.Integer(int(number)) for number in whole if abs(number) < 1e9}
    )


def as_text(expression: Any) -> str:
    """As terms are named everywhere: x^2*v, abs(v)."""
    return sympy.sstr(expression, full_prec=False).replace("**", "^").replace("Abs(", "abs(")


def expanded_terms(template: Template) -> tuple[ExpandedTerm, ...]:
    return _expanded_terms(template.text)


def removable_parameters(template: Template) -> list[str]:
    """Those whose zero removes terms and no other parameter, and leaves the rest finite."""
    terms, names = expanded_terms(template), []
    for name in template.parameters:
        zero = {sympy.Symbol(name, real=True): sympy.Integer(0)}
        left = [(term.coefficient * term.factor).xreplace(zero) for term in terms]
        kept = {symbol.name for part in left for symbol in part.free_symbols}
        finite = not any(part.has(sympy.zoo, sympy.nan) for part in left)
        if finite and 0 in left and kept >= template.parameters.keys() - {name}:
            names.append(name)
    return names


@lru_cache(maxsize=16)
def _expanded_terms(text: str) -> tuple[ExpandedTerm, ...]:
    template = parse_template(text, "the template")
    symbols = tuple(sympy.Symbol(name, real=True) for name in template.parameters)
    order = template.states + template.inputs
    variables = [sympy.Symbol(name, real=True) for name in order]
    terms = []
    for state, equation in template.equations.items():
        coefficients: dict[Any, Any] = {}
        for term in _addends(as_sympy(equation), variables):
            coefficient, rest = term.as_independent(*variables, as_Add=False)
            coefficients[rest] = coefficients.get(rest, 0) + coefficient
        terms += [
            ExpandedTerm(state, _term_name(factor, order), coefficient, factor, symbols)
            for factor, coefficient in coefficients.items()
            if coefficient != 0
        ]
    return tuple(terms)


def _addends(expression: Any, variables: Collection[Any]) -> list[Any]:
    """Products of sums are multiplied out; powers, denominators and functions stay as written."""
    if expression.is_Add and expression.has(*variables):
        return [term for part in expression.args for term in _addends(part, variables)]
    terms = [sympy.Integer(1)]
    for factor in sympy.Mul.make_args(expression):
        parts = (
            _addends(factor, variables) if factor.is_Add and factor.has(*variables) else [factor]
        )
        if len(terms) * len(parts) > _MOST_TERMS:
            return [expression]
        terms = [term * part for term in terms for part in parts]
    return terms


def _term_name(term: Any, order: tuple[str, ...]) -> str:
    factors = sympy.Mul.make_args(term)
    powers = [factor.as_base_exp() for factor in factors]
    if all(base.is_Symbol and power.is_Integer and power > 0 for base, power in powers):
        return "*".join(
            map(as_text, sorted(factors, key=lambda f: order.index(f.as_base_exp()[0].name)))
        )
    return as_text(term)


def _numbers(expression: Any, values: Mapping[Any, np.ndarray]) -> np.ndarray:
    if expression.is_Symbol:
        return values[expression]
    if not expression.free_symbols:
        return np.full(len(next(iter(values.values()))), float(expression))
    parts = [_numbers(part, values) for part in expression.args]
    name = type(expression).__name__
    with np.errstate(all="ignore"):
        if name in ("Add", "Mul"):
            return np.sum(parts, axis=0) if name == "Add" else np.prod(parts, axis=0)
        return getattr(np, {"Pow": "power", "Abs": "abs"}.get(name, name))(*parts)
