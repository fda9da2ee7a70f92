"""Arithmetic that users type. It is parsed into a small tree and never run as code."""

from __future__ import annotations

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from geneval_core.errors import InputError, Text, listed

FUNCTIONS = ("sin", "cos", "tan", "tanh", "exp", "log", "sqrt", "abs", "sign")
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_MAX_LENGTH = 1000
_Compiled = Callable[[Mapping[str, Any], ModuleType], Any]


@dataclass(frozen=True)
class Expression:
    text: str
    names: frozenset[str]
    _compiled: _Compiled

    def evaluate(self, values: Mapping[str, Any], arrays: ModuleType) -> Any:
        """`arrays` is numpy, torch or sympy, whichever `values` belong to."""
        return self._compiled(values, arrays)


def parse_expression(
    text: str, known: Collection[str], place: Text, constants: Mapping[str, float] | None = None
) -> Expression:
    """Parse `text`, whose variables must be among `known`. Those may hold spaces or signs."""
    fixed = constants or {}
    aliases: dict[str, str] = {}

    def alias(match: re.Match[str]) -> str:
        aliases[f"_v{len(aliases)}"] = match[0]
        return f"_v{len(aliases) - 1}"

    def refuse(problem: str) -> InputError:
        remedy = f"Use numbers, + - * / ^, {', '.join(FUNCTIONS)} and the names {listed(known, 20)}"
        return InputError(place, f"in {text[:80]!r}, {problem}", remedy, "terms")

    def build(node: ast.expr) -> _Compiled | float:
        match node:
            case ast.Constant(value=float(number) | int(number)):
                return float(number)
            case ast.Name(id=name) if aliases.get(name) in fixed:
                return fixed[aliases[name]]
            case ast.Name(id=name) if name in aliases:
                return lambda values, _: values[aliases[name]]
            case ast.Name(id="pi"):
                return math.pi
            case ast.Name(id=name):
                raise refuse(f"the name {name!r} is unknown")
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return build(operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return _combine(operator.mul, -1.0, build(operand))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return _combine(_OPERATORS[type(op)], build(left), build(right))
            case ast.Call(func=ast.Name(id=name), args=[inner], keywords=[]) if name in FUNCTIONS:
                return _call(name, build(inner))
            case ast.Call(func=ast.Name(id=name)):
                raise refuse(f"{aliases.get(name, name)!r} is not a known function of one value")
        raise refuse("there is something other than arithmetic")

    if len(text) > _MAX_LENGTH or re.search(r"\b_v\d", text):
        raise refuse(f"there are over {_MAX_LENGTH} characters, or a reserved name")
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True))) or "(?!)"
    source = re.sub(rf"(?<![\w.])({names})(?![\w(])", alias, text).replace("^", "**")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python's hints about its own syntax
            built = build(ast.parse(source.strip(), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise refuse("a bracket, a value or an operator is missing") from error
    except (ArithmeticError, ValueError, TypeError) as error:
        raise refuse("a constant part has no finite value") from error
    return Expression(text, frozenset(aliases.values()).difference(fixed), _callable(built))


def _callable(part: _Compiled | float) -> _Compiled:
    return part if callable(part) else lambda *_: part


def _combine(
    function: Callable[[Any, Any], Any], left: _Compiled | float, right: _Compiled | float
) -> _Compiled | float:
    if not callable(left) and not callable(right):
        return float(function(left, right))
    first, second = _callable(left), _callable(right)
    if function is operator.pow and right == 3:  # a general power is many times slower
        return lambda values, arrays: (base := first(values, arrays)) * base * base
    if function is operator.pow and right == 2:
        return lambda values, arrays: (base := first(values, arrays)) * base
    return lambda values, arrays: function(first(values, arrays), second(values, arrays))


def _call(name: str, inner: _Compiled | float) -> _Compiled | float:
    if callable(inner):
        # SymPy alone spells it Abs; Python's own serves all three.
        if name == "abs":
            return lambda values, arrays: abs(inner(values, arrays))
        return lambda values, arrays: getattr(arrays, name)(inner(values, arrays))
    plain = {"abs": abs, "sign": lambda value: (value > 0) - (value < 0)}
    return float((plain.get(name) or getattr(math, name))(inner))  # type: ignore[operator]
