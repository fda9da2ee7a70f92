"""The form for the method that recovers a law, and for a template."""

from __future__ import annotations

import hashlib
import json
from typing import TYPE_CHECKING, Any

import streamlit as st

from geneval_core.data.writing import write_text
from geneval_core.runs.job import Origin
from geneval_core.runs.uploads import new_upload_folder
from geneval_core.simulators.catalogue import Simulation

from . import widgets
from .session import KEPT

if TYPE_CHECKING:
    from geneval_core.studies.preview import Preview

_NONE, _OWN = "None: find the equations", "My own equations"
_METHODS = {
    "sindy": "sindy: sparse regression",
    "template": "template: multiple shooting",
    "ltc": "ltc: liquid time-constant network",
    "pinn": "pinn: network of time (a baseline)",
}
_WHY = "If you know the form of the equations, only some of their states need be measured."


def method_options(preview: Preview, sources: tuple[Origin, ...]) -> dict[str, Any]:
    from geneval_core.systems.template import builtin_names, builtin_template

    assert preview.columns is not None
    names = builtin_names()
    # A simulator that hides states is best judged by its own equations.
    system = sources[0].system if isinstance(sources[0], Simulation) else ""
    hides = system in names and len(builtin_template(system).states) > len(preview.columns.states)
    key = f"{KEPT}{hash((system, preview.columns))} template"
    st.session_state.setdefault(key, system if hides else _NONE)
    left, right = st.columns(2)
    chosen = left.selectbox("Template", [_NONE, _OWN, *names], key=key, help=_WHY)
    offered = ("sindy", "pinn") if chosen == _NONE else ("template", "ltc", "pinn")
    method = right.selectbox(
        "Method", offered, format_func=_METHODS.__getitem__, key=f"{KEPT}method {offered[0]}"
    )
    if chosen == _NONE:
        return {"method": None if method == "sindy" else method}
    given = _first_draft(preview) if chosen == _OWN else builtin_template(chosen).text
    st.session_state.setdefault(f"{key} {chosen}", given)
    with st.expander("The equations, with first guesses of their parameters", chosen == _OWN):
        widgets.quiet(
            "Each equation is a state's rate of change. A state is measured when a column has its "
            "name, and hidden otherwise. Press Ctrl+Enter to apply an edit."
        )
        text = st.text_area("The template, as TOML", key=f"{key} {chosen}", height=260)
        st.html("<style>[aria-label='The template, as TOML'] { font-family: monospace; }</style>")
    return {
        "method": method,
        "template": chosen if text == given and chosen != _OWN else _saved(text),
    }


def _first_draft(preview: Preview) -> str:
    """A template that is valid for these columns, to edit."""
    assert preview.columns is not None
    states = dict(enumerate(preview.columns.states[:5], 1))
    lines = [
        f"inputs = {json.dumps(preview.columns.inputs, ensure_ascii=False)}",
        "",
        "[equations]",
    ]
    for number, state in states.items():
        name, side = (
            json.dumps(part, ensure_ascii=False) for part in (state, f"-k{number} * {state}")
        )
        lines.append(f"{state if state.isascii() and state.isidentifier() else name} = {side}")
    return "\n".join([*lines, "", "[parameters]", *(f"k{number} = 1.0" for number in states), ""])


def _saved(text: str) -> str:
    """A file for each text, so that a run's template stays as it was while the form goes on."""
    from geneval_core.systems.template_file import parse_template

    parse_template(text, "The template")
    folder = st.session_state.setdefault("template folder", new_upload_folder("source"))
    path = folder / f"template-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}.toml"
    if not path.exists():
        write_text(path, text)
    return str(path)
