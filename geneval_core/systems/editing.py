"""Changes to a template's text that keep the user's comments and layout."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

import tomlkit

from geneval_core.systems.template_file import parse_template


def with_terms(text: str, terms: Iterable[tuple[str, str, float]]) -> str:
    """Adds each (equation, term, guess), with a new parameter that comes after the others."""
    template = parse_template(text, "the template")
    document: Any = tomlkit.parse(text)
    taken = {*template.states, *template.inputs, *template.parameters, *template.constants}
    names = (name for n in itertools.count(1) if (name := f"added{n}") not in taken)
    equations, parameters = document["equations"], document["parameters"]
    for (equation, term, guess), name in zip(terms, names, strict=False):
        addend = name if term == "1" else f"{name}*{term}"
        side = equations[equation]
        equations[equation] = addend if side.strip() == "0" else f"{side} + {addend}"
        parameters[name] = float(f"{guess:.6g}")
    return tomlkit.dumps(document)


def with_zeros(text: str, names: Iterable[str]) -> str:
    """Makes these parameters constants of 0, which drops their terms and can be undone."""
    document: Any = tomlkit.parse(text)
    for name in names:
        del document["parameters"][name]
        document.get("bounds", {}).pop(name, None)
        document.setdefault("constants", tomlkit.table())[name] = 0.0
    return tomlkit.dumps(document)
