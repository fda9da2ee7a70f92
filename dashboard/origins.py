"""Where the source or the targets come from: an upload, a local path or a simulator."""

from __future__ import annotations

import shutil
from pathlib import Path

import streamlit as st

from geneval_core.errors import listed
from geneval_core.runs.access import permitted_path
from geneval_core.runs.job import Origin
from geneval_core.runs.uploads import new_upload_folder, save_upload, uploaded_domains

from . import widgets
from .session import KEPT
from .simulator_form import pick_simulations

_UPLOAD, _FOLDER, _SIMULATOR = "Upload", "Local path", "Simulator"
_EACH_ALONE = {
    "source": ("Each file is a source of its own, such as a hospital", 12),
    "target": ("Judge each file as a target of its own", 5),
}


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
    if uploaded_domains(folder, True) != uploaded_domains(folder, False):
        # Many files are more likely the recordings of one domain than a domain each.
        (label, most), key = _EACH_ALONE[role], f"{KEPT}{role} each alone {len(names)}"
        state.setdefault(key, len(names) <= most)
        each_alone = st.toggle(label, key=key)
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
    follows_source = role == "target" and st.session_state.get(f"{KEPT}source way") == _SIMULATOR
    return pick_simulations(role, follows_source)
