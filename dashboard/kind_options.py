"""The form for the kind of data, and for what tables and images need."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from geneval_core.runs.access import permitted_path
from geneval_core.runs.uploads import new_upload_folder, save_upload
from geneval_core.settings import is_backbone_file

from .session import KEPT

if TYPE_CHECKING:
    from geneval_core.studies.preview import Preview

_NONE = "none"
_KINDS = {"series": "Recordings", "table": "A table: a row is a sample", "embeddings": "Embeddings"}
_ROLES = {
    "label": ("Label", "What a model is to predict. It is no factor; its own law is tested."),
    "prediction": ("Prediction", "A model's class, or its probability of the positive class."),
    "confidence": ("Confidence", "How sure the model was of its class, from 0 to 1."),
    "group": ("Group", "Samples that share it, such as a patient, count as related."),
    "domain": ("Domain", "Splits the data into sites, such as hospitals."),
}
_MOST_LISTED_COLUMNS = 300


def pick_kind(preview: Preview) -> dict[str, Any]:
    """The kind and the domain column come first, because the other choices follow from them."""
    assert preview.head is not None
    key = _key(preview)
    st.session_state.setdefault(key + "kind", preview.kind)
    left, right, _ = st.columns([2, 1, 2])
    kind = left.selectbox("Kind", list(_KINDS), format_func=_KINDS.__getitem__, key=key + "kind")
    domain = _pick_role(right, "domain", _coarse(preview), key, None)
    # The domains of a long table may be detected as another kind than the whole of it.
    return {"kind": kind if kind != preview.kind or domain else None, "domain": domain}


def row_options(preview: Preview, others: list[str]) -> dict[str, Any]:
    """Only what the user corrected is passed on. `others` are the target's columns."""
    assert preview.head is not None and preview.roles is not None
    found, names = preview.roles, list(preview.head)
    key = f"{_key(preview)}{hash(found)} "
    options: dict[str, Any] = {}
    roles = ("label", "prediction", "confidence", "group")
    for place, role in zip(st.columns(len(roles)), roles, strict=True):
        offered = list(dict.fromkeys(names + others)) if role in roles[1:3] else names
        chosen = _pick_role(place, role, _listed(offered), key, getattr(found, role, None))
        if chosen != getattr(found, role, None):
            options[role] = chosen or _NONE
    key += str(options)  # a column that gets a role leaves the lists
    for name, usual in (("categorical", found.categorical), ("ignore", found.ignored)):
        st.session_state.setdefault(key + name, [n for n in usual if n not in options.values()])
    left, right = st.columns(2)
    offered = list(dict.fromkeys([*_listed(names), *found.categorical, *found.ignored]))
    rest = "All other columns are read as numbers."
    categorical = left.multiselect("Categories", offered, key=key + "categorical", help=rest)
    ignored = right.multiselect("Left out", offered, key=key + "ignore")
    taken = {*ignored, *options.values()}
    released = [name for name in found.categorical + found.ignored if name not in categorical]
    return options | {
        "ignore": [name for name in ignored if name not in found.ignored],
        "categorical": [n for n in categorical if n not in taken and n not in found.categorical],
        "numeric": [name for name in released if name not in taken],
    }


def outcome_options(preview: Preview) -> dict[str, Any]:
    """For recordings."""
    assert preview.head is not None
    roles = ("label", "prediction", "confidence")
    places = zip(st.columns(len(roles)), roles, strict=True)
    names = _listed(list(preview.head))
    return {role: _pick_role(place, role, names, _key(preview), None) for place, role in places}


def backbone_options(preview: Preview) -> dict[str, Any]:
    key = f"{KEPT}backbone {preview.is_fundus} "
    st.session_state.setdefault(key + "name", "" if preview.is_fundus else "resnet18")
    left, right = st.columns([3, 1])
    name = left.text_input(
        "Backbone: a timm model's name, or an ONNX file on this machine",
        key=key + "name",
        placeholder="None: judge fundus photographs by their own law",
        help="Its embeddings are judged beside the images. A timm model is downloaded once.",
    ).strip()
    features = right.selectbox(
        "Read from it",
        ("pooled", "maps"),
        format_func={"pooled": "The pooled embedding", "maps": "The feature map"}.__getitem__,
        key=key + "features",
        disabled=not name,
    )
    if not name:
        return {}
    backbone = str(permitted_path(name)) if is_backbone_file(name) else name
    return {"backbone": backbone, "features": features}


def pick_labels() -> Path | None:
    """A table with a row for each image."""
    state = st.session_state
    if "labels upload" in state:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"Labels: {state['labels upload'].name}")
            if st.button("Remove", key="labels remove"):
                folder = state.pop("labels upload").parent
                if folder not in state.get("submitted labels", set()):
                    shutil.rmtree(folder.parent, ignore_errors=True)
                st.rerun()
        return Path(state["labels upload"])
    left, right = st.columns(2)
    typed = right.text_input("Or its path on this machine", key=f"{KEPT}labels path").strip()
    if file := left.file_uploader("A table of labels, grades or devices, by file name"):
        save_upload(folder := new_upload_folder("labels"), file.name, file)
        state["labels upload"] = next(folder.iterdir())
        st.rerun()
    return permitted_path(typed) if typed else None


def hand_over_labels() -> None:
    """A run now refers to the uploaded table, so Remove must leave it on disk."""
    if upload := st.session_state.get("labels upload"):
        st.session_state.setdefault("submitted labels", set()).add(upload.parent)


def label_options(names: list[str]) -> dict[str, Any]:
    """The roles of the columns of the images' table."""
    key = f"{KEPT}{hash(tuple(names))} "
    return {
        role: _pick_role(place, role, names, key, role if role in ("label", "prediction") else None)
        for place, role in zip(st.columns(len(_ROLES)), _ROLES, strict=True)
    }


def _pick_role(place: Any, role: str, names: list[str], key: str, usual: str | None) -> str | None:
    title, explanation = _ROLES[role]
    if st.session_state.get(key + role) not in [_NONE, *names]:
        st.session_state[key + role] = usual if usual in names else _NONE
    chosen = place.selectbox(title, [_NONE, *names], key=key + role, help=explanation)
    return None if chosen == _NONE else str(chosen)


def _coarse(preview: Preview) -> list[str]:
    assert preview.head is not None
    return [name for name in preview.head if preview.head[name].astype(str).nunique() <= 60]


def _listed(names: list[str]) -> list[str]:
    """Of thousands of coordinates, those at the ends, where the other columns are."""
    half = _MOST_LISTED_COLUMNS // 2
    return names if len(names) <= _MOST_LISTED_COLUMNS else names[:half] + names[-half:]


def _key(preview: Preview) -> str:
    return f"{KEPT}{hash(preview.names)} "
