"""The form for a study's settings. It starts from what was detected."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import streamlit as st

from geneval_core.data.limits import SERVER_LIMITS
from geneval_core.runs.access import is_shared
from geneval_core.settings import MAX_ALPHA

from .session import KEPT

if TYPE_CHECKING:
    from geneval_core.studies.preview import Preview

_NONE = "none"
_FEW_STATES = 4


def column_options(preview: Preview) -> dict[str, Any]:
    """Only what the user corrected is passed on, so that the laws may still settle the rest."""
    assert preview.head is not None and preview.columns is not None
    names, found = list(preview.head), preview.columns
    key = f"{KEPT}{hash((tuple(names), found))} "
    detected = {
        "time": found.time or _NONE,
        "id": found.id or _NONE,
        "group": _NONE,
        "states": list(found.states),
        "inputs": list(found.inputs),
    }
    for name, value in detected.items():
        st.session_state.setdefault(key + name, value)
    time, recording, group, window, stride = st.columns(5)
    states, inputs = st.columns(2) if len(found.states) <= _FEW_STATES else (st, st)
    single = [_NONE, *names]
    related = "Recordings that share it, such as a patient or a machine, count as related."
    chosen = {
        "time": time.selectbox("Time", single, key=key + "time"),
        "id": recording.selectbox("Recording id", single, key=key + "id"),
        "group": group.selectbox("Group", single, key=key + "group", help=related),
        "states": states.multiselect("States: what is measured", names, key=key + "states"),
        "inputs": inputs.multiselect("Inputs: what drives it", names, key=key + "inputs"),
    }
    options: dict[str, Any] = {name: v for name, v in chosen.items() if v != detected[name]}
    if options.keys() & {"states", "inputs"}:
        taken = {chosen["time"], chosen["id"], *chosen["inputs"]}
        options["inputs"] = chosen["inputs"]
        options["states"] = [name for name in chosen["states"] if name not in taken]
    rows: dict[str, Any] = {"value": None, "step": 1, "placeholder": "automatic"}
    options["window"] = window.number_input("Window, rows", 2, key=key + "window", **rows)
    options["stride"] = stride.number_input("Stride, rows", 1, key=key + "stride", **rows)
    return options


def chosen_limits() -> int:
    """The server's own, which only a user of this machine may raise."""
    servers = int(os.environ.get(SERVER_LIMITS, 1))
    return servers if is_shared() else int(st.session_state.setdefault(f"{KEPT}limits", servers))


def advanced_options(has_columns: bool) -> dict[str, Any]:
    st.session_state.setdefault(f"{KEPT}alpha", 0.05)
    alpha, score, rule, device, seed = st.columns(5)
    rate = "The share of the source's own fresh samples that may fall outside."
    options: dict[str, Any] = {
        "alpha": alpha.number_input(
            "α", 0.001, MAX_ALPHA, step=0.01, format="%.3f", key=f"{KEPT}alpha", help=rate
        ),
        "score": score.selectbox(
            "Score", ("law", "rho"), key=f"{KEPT}score", help="rho is the published one."
        ),
        "rule": rule.selectbox("Rule", ("conformal", "paper"), key=f"{KEPT}rule"),
        "device": device.selectbox("Device", ("auto", "cpu", "cuda"), key=f"{KEPT}device"),
        "seed": seed.number_input("Seed", 0, key=f"{KEPT}seed"),
        "limits": chosen_limits(),
    }
    if not is_shared():  # a visitor must not make the server connect to an address of theirs
        about = "Leave it empty to work on this machine. Trust the cluster as you trust this one."
        cluster, limits = st.columns([4, 1])
        address = cluster.text_input(
            "Dask scheduler", key=f"{KEPT}scheduler", placeholder="tcp://host:8786", help=about
        )
        options["scheduler"] = address.strip() or None
        about = "Multiplies every limit on the size of an input. For uploads: geneval --limits N."
        limits.number_input("Limits, times", 1, key=f"{KEPT}limits", help=about)
    if has_columns:
        degree, terms = st.columns([1, 4])
        options["degree"] = degree.number_input(
            "Degree", 1, 6, None, placeholder="automatic", key=f"{KEPT}degree"
        )
        options["terms"] = terms.text_input(
            "More terms", placeholder="sin(x), v*abs(v)", key=f"{KEPT}terms"
        )
    return options
