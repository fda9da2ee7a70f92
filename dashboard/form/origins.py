"""Where the source or the targets come from: uploads, local paths or a simulator."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import streamlit as st

from geneval_core.runs.access import permitted_path
from geneval_core.runs.draft import PATHS, SIMULATOR, UPLOAD
from geneval_core.runs.job import Origin
from geneval_core.runs.uploads import folder_of, uploaded_domains

from .. import warming
from ..components import controls, uploads
from .fields import Fields
from .simulator import pick_simulations

_WAYS = {UPLOAD: "Upload", PATHS: "Local path", SIMULATOR: "Simulator"}
_UPLOADS = {
    "source": "Files of the source: tables, signals, photographs, zips, or a saved bound",
    "target": "Files of the target: tables, signals, photographs or zips",
    "labels": "A table of labels, grades or devices, by file name",
}
# Many files are more likely the recordings of one domain than a domain each.
_EACH_ALONE = {
    "source": ("Each file is a source of its own, such as a hospital", 12),
    "target": ("Judge each file as a target of its own", 5),
}


def pick_origins(fields: Fields, role: str) -> tuple[Origin, ...]:
    way = _pick_way(fields, role, list(_WAYS))
    if way == SIMULATOR:
        return pick_simulations(fields, role)
    if way == PATHS:
        return _local(fields, role, "Files or folders of the {} on this machine, one a line")
    if not (files := _uploaded(fields, role)):
        return ()
    warming.wait_for_studies()
    folder, each_alone = files[0].parent, fields.draft.inputs[role].each_alone
    if uploaded_domains(folder, True) == uploaded_domains(folder, False):
        return uploaded_domains(folder, True)
    label, most = _EACH_ALONE[role]
    each_alone = len(uploaded_domains(folder, True)) <= most if each_alone is None else each_alone
    controls.entry(st.toggle, label, each_alone, _saver(fields, role, "each_alone"))
    return uploaded_domains(folder, each_alone)


def pick_labels(fields: Fields) -> tuple[Path, ...]:
    """A table with a row for each image, or one such table for each domain."""
    if _pick_way(fields, "labels", [UPLOAD, PATHS]) == PATHS:
        return _local(fields, "labels", "Tables of {} on this machine, one a line")
    return tuple(_uploaded(fields, "labels"))


def _pick_way(fields: Fields, role: str, ways: list[str]) -> str:
    return controls.one_of(
        f"Take the {role} from",
        ways,
        fields.draft.inputs[role].way,
        _saver(fields, role, "way"),
        st.radio,
        format_func=_WAYS.__getitem__,
        horizontal=True,
        label_visibility="collapsed",
    )


def _uploaded(fields: Fields, role: str) -> list[Path]:
    files = fields.draft.inputs[role].files

    def use(folder: Path | None) -> None:
        with fields.tab.editing() as draft:
            draft.inputs[role].folder, draft.credit = str(folder or ""), ""

    def keep(kept: list[Path]) -> None:
        use(folder_of(role, kept) if kept else None)

    uploads.uploader(_UPLOADS[role], role, use, files)
    uploads.file_list(files, f"files {role}", keep)
    return files


def _local(fields: Fields, role: str, label: str) -> tuple[Path, ...]:
    typed = fields.draft.inputs[role].paths
    controls.entry(
        st.text_area, label.format(role), typed, _saver(fields, role, "paths"), height=76
    )
    return tuple(permitted_path(line) for line in typed.splitlines() if line.strip())


def _saver(fields: Fields, role: str, name: str) -> controls.Save:
    def save(value: Any) -> None:
        with fields.tab.editing() as draft:
            setattr(draft.inputs[role], name, value)

    return save
