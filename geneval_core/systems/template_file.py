"""A template's text, checked line by line. It is data, and never runs as code."""

from __future__ import annotations

import difflib
import math
import re
import tomllib
from dataclasses import dataclass
from typing import Any

from geneval_core.errors import InputError, listed
from geneval_core.systems.declaration import SECONDS, Template
from geneval_core.systems.expressions import FUNCTIONS, Expression, parse_expression

MAX_BYTES = 100_000
MAX_STATES, MAX_PARAMETERS = 20, 100
_SECTIONS = ("equations", "parameters", "constants", "bounds", "start")
_OPTIONS = ("inputs", "positive", "hold", "time_unit")


def parse_template(text: str, place: str) -> Template:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    file = _File(text, place, _toml(text, place))
    for key in file.declared.keys() - {*_SECTIONS, *_OPTIONS}:
        near = difflib.get_close_matches(key.lower(), _SECTIONS + _OPTIONS, 1)
        remedy = f"Did you mean {near[0]}" if near else f"Use {', '.join(_SECTIONS + _OPTIONS)}"
        raise file.mistake(None, key, f"{key!r} is no part of a template", remedy)
    written, inputs = file.section("equations"), file.names("inputs")
    parameters, constants = file.numbers("parameters"), file.numbers("constants")
    for section, found, most in (
        ("equations", written, MAX_STATES),
        ("parameters", parameters, MAX_PARAMETERS),
    ):
        if not 1 <= len(found) <= most:
            remedy = f"Write 1 to {most} lines under [{section}]"
            raise file.mistake(None, section, f"it has {len(found)} {section}", remedy)
    roles = {"equations": written, None: inputs, "parameters": parameters, "constants": constants}
    known = _distinct_names(file, roles)
    equations = {state: _equation(file, state, known, constants) for state in written}
    used = {name for equation in equations.values() for name in equation.names}
    for name in (name for name in parameters if name not in used):
        remedy = "Use it, or remove it"
        raise file.mistake("parameters", name, f"no equation uses {name!r}", remedy)
    start, positive, hold = file.numbers("start"), file.names("positive"), file.declared.get("hold")
    for part, key, name in [
        *(("start", name, name) for name in start),
        *((None, "positive", name) for name in positive),
    ]:
        if name not in equations:
            remedy = f"The states are {listed(equations, MAX_STATES)}"
            raise file.mistake(part, key, f"{name!r} is not a state", remedy)
    if not isinstance(hold, bool | None):
        raise file.mistake(None, "hold", f"hold is {hold!r}", "Write true or false")
    unit = str(file.declared.get("time_unit", "s"))
    if unit not in SECONDS:
        raise file.mistake(None, "time_unit", f"{unit!r} is no unit", f"Use {listed(SECONDS)}")
    bounds = {name: _bounds(file, name, parameters) for name in file.section("bounds")}
    return Template(
        text, inputs, equations, parameters, constants, bounds, start, positive, hold, unit
    )


@dataclass(frozen=True)
class _File:
    text: str
    place: str
    declared: dict[str, Any]

    def where(self, section: str | None, key: str) -> str:
        """TOML's parser keeps no positions, so look the key up again."""
        current = None
        for number, line in enumerate(self.text.split("\n"), 1):
            if heading := re.match(r"\s*\[+\s*([^\]]*?)\s*\]", line):
                current = heading[1]
            assigned = current == section and line.partition("=")[0].strip(" \t\"'") == key
            if assigned or (heading and section is None and current == key):
                return f"{self.place}, line {number}"
        return self.place

    def mistake(self, section: str | None, key: str, problem: str, remedy: str) -> InputError:
        return InputError(self.where(section, key), problem, remedy, "template")

    def section(self, name: str) -> dict[str, Any]:
        entries = self.declared.get(name, {})
        if not isinstance(entries, dict):
            remedy = f"Write [{name}] on a line of its own, and name = value below it"
            raise self.mistake(None, name, f"{name} is not a section", remedy)
        for key in _OPTIONS:
            if isinstance(entries.get(key), list | bool) and name != "bounds":
                remedy = "Move it above the first [section]"
                raise self.mistake(name, key, f"{key} stands inside [{name}]", remedy)
        return entries

    def numbers(self, section: str) -> dict[str, float]:
        entries = self.section(section)
        for name, value in entries.items():
            if not (_is_number(value) and abs(value) < 1e100):
                problem = f"{name!r} is {str(value)[:40]!r}, not a number"
                raise self.mistake(section, name, problem, "Write it like 0.5, without quotes")
        return {name: float(value) for name, value in entries.items()}

    def names(self, key: str) -> tuple[str, ...]:
        names = self.declared.get(key, [])
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            remedy = f'Write it like {key} = ["a", "b"]'
            raise self.mistake(None, key, f"{key} is not a list of names", remedy)
        return tuple(names)


def _toml(text: str, place: str) -> dict[str, Any]:
    if len(text) > MAX_BYTES:
        problem = f"it is over {MAX_BYTES // 1000} kB"
        raise InputError(place, problem, "Give the template, not the data", "template")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = re.sub(r" \(at .*\)$", "", str(error)).lower()
        cause = "a name is given twice" if "overwrite" in cause or "twice" in cause else cause
        found = re.search(r"at line (\d+)", str(error))
        line = found[1] if found else len(text.rstrip().split("\n"))
        remedy = 'Write name = number or name = "equation", one a line, with straight quotes'
        raise InputError(f"{place}, line {line}", cause, remedy, "template") from error


def _distinct_names(file: _File, roles: dict[str | None, Any]) -> list[str]:
    known: list[str] = []
    for section, names in roles.items():
        for name in names:
            if name in known or name in FUNCTIONS or not re.search(r"[^\W\d]", name):
                problem = f"{name!r} is " + ("given twice" if name in known else "no usable name")
                raise file.mistake(section, name if section else "inputs", problem, "Rename it")
            known.append(name)
    return known


def _equation(file: _File, state: str, known: list[str], constants: dict[str, float]) -> Expression:
    text = file.declared["equations"][state]
    if not isinstance(text, str):
        remedy = f'Put its derivative in quotes, like {state} = "-rate * {state}"'
        raise file.mistake("equations", state, f"the equation of {state!r} is not text", remedy)
    try:
        return parse_expression(" ".join(text.split()), known, "", constants)
    except InputError as error:
        raise file.mistake("equations", state, error.problem, error.remedy) from error


def _bounds(file: _File, name: str, parameters: dict[str, float]) -> tuple[float, float]:
    pair = file.declared["bounds"][name]
    if name not in parameters:
        remedy = f"The parameters are {listed(parameters, 20)}"
        raise file.mistake("bounds", name, f"{name!r} is not a parameter", remedy)
    if not (isinstance(pair, list) and len(pair) == 2 and all(map(_is_number, pair))):
        remedy = f"Write it like {name} = [0, 10]"
        raise file.mistake("bounds", name, f"the bounds of {name!r} are not two numbers", remedy)
    if not (pair[0] <= parameters[name] <= pair[1] and pair[0] < pair[1]):
        problem = f"the guess {parameters[name]:g} of {name!r} is not between its bounds"
        raise file.mistake("bounds", name, problem, "Change the guess or the bounds")
    return float(pair[0]), float(pair[1])


def _is_number(value: Any) -> bool:
    if isinstance(value, float):
        return not math.isnan(value)
    return type(value) is int and abs(value) < 1e100
