"""Where the source or the targets come from: an upload, a local path or a simulator."""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path

import streamlit as st

from geneval_core.errors import listed
from geneval_core.runs.access import permitted_path
from geneval_core.runs.store import Origin
from geneval_core.runs.uploads import new_upload_folder, save_upload, uploaded_domains
from geneval_core.simulators.catalogue import SCENARIOS, Simulation

from . import widgets
from .session import KEPT

_UPLOAD, _FOLDER, _SIMULATOR = "Upload", "Local path", "Simulator"
_NO_PARAMETER = "None"


def pick_origins(role: str) -> tuple[Origin, ...]:
    key = f"{KEPT}{role} way"
    st.session_state.setdefault(key, _UPLOAD)
    ways = (_UPLOAD, _FOLDER, _SIMULATOR)
    way = st.radio(
        f"Take the {role} from", ways, key=key, horizontal=True, label_visibility="collapsed"
    )
    return {_UPLOAD: _uploaded, _FOLDER: _local, _SIMULATOR: _simulated}[way](role)


def _uploaded(role: str) -> tuple[Origin, ...]:
    state = st.session_state
    folder: Path = state.setdefault(f"{role} folder", new_upload_folder(role))
    turn = state.setdefault(f"{role} turn", 0)
    files = st.file_uploader(
        f"Files of the {role}: tables, photographs or zips",
        accept_multiple_files=True,
        key=f"{role} upload {turn}",
    )
    if files:
        # An upload holds several times its size in memory; a new key lets the widget drop it.
        for file in files:
            save_upload(folder, file.name, file)
        state[f"{role} turn"] += 1
        st.rerun()
    names = sorted(file.name for file in folder.glob("*"))
    if not names:
        return ()
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.text(f"Uploaded {listed(names, 3)}")
        if st.button("Remove", key=f"{role} remove"):
            if state.get("submitted folders", set()).isdisjoint({folder}):
                shutil.rmtree(folder.parent, ignore_errors=True)
            del state[f"{role} folder"]
            st.rerun()
    each_alone = False
    if role == "target" and uploaded_domains(folder, True) != uploaded_domains(folder, False):
        state.setdefault(f"{KEPT}each alone", len(names) <= 5)
        each_alone = st.toggle("Judge each file as a target of its own", key=f"{KEPT}each alone")
    return uploaded_domains(folder, each_alone)


def hand_over_uploads() -> None:
    """A run now refers to the uploaded files, so Remove must leave them on disk."""
    state = st.session_state
    folders = {state[key] for key in ("source folder", "target folder") if key in state}
    state["submitted folders"] = state.get("submitted folders", set()) | folders


def _local(role: str) -> tuple[Origin, ...]:
    label = f"Files or folders of the {role} on this machine, one a line"
    lines = st.text_area(label, key=f"{KEPT}{role} paths", height=76).splitlines()
    return tuple(permitted_path(line) for line in lines if line.strip())


def _simulated(role: str) -> tuple[Origin, ...]:
    state, key = st.session_state, f"{KEPT}{role} "
    is_source = role == "source"
    defaults = {"n": 200 if is_source else 100, "noise": 1.0, "severity": 1.0, "factor": 1.3}
    for name, value in defaults.items():
        state.setdefault(key + name, value)
    names = list(SCENARIOS)
    if not is_source and state.get(f"{KEPT}source way") == _SIMULATOR:
        system = Simulation(state[f"{KEPT}source scenario"]).system
        names = [name for name in names if Simulation(name).system == system]
    if state.get(key + "scenario") not in names:
        state[key + "scenario"] = names[0]
    scenario = st.selectbox(
        f"Scenario of the {role}",
        names,
        key=key + "scenario",
        format_func=lambda n: f"{n}: {SCENARIOS[n]}",
    )
    left, right = st.columns(2)
    simulation = Simulation(
        scenario,
        n=left.slider("Samples", 20, 2000, step=20, key=key + "n"),
        seed=0 if is_source else 1,
        noise=right.slider("Sensor noise, %", 0.0, 5.0, step=0.5, key=key + "noise") / 100,
    )
    if simulation.has_severity:
        severity = left.slider("Severity", 0.0, 2.0, step=0.1, key=key + "severity")
        return (replace(simulation, severity=severity),)
    if is_source or simulation.is_photographs:
        return (simulation,)
    from geneval_core.systems.template import builtin_template

    parameters = [_NO_PARAMETER, *builtin_template(simulation.system).parameters]
    parameter = left.selectbox("Change a parameter", parameters, key=f"{key}{simulation.system}")
    if parameter == _NO_PARAMETER:
        return (simulation,)
    factor = right.slider("By the factor", 0.5, 1.5, step=0.05, key=key + "factor")
    return (replace(simulation, scale={parameter: factor}),)
