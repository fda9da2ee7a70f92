"""What one browser tab is looking at. The run's id and α are in the URL, to survive a reload."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import streamlit as st

from geneval_core.runs.job import Job
from geneval_core.runs.store import Run

if TYPE_CHECKING:
    from geneval_core.studies.fitted import FittedBound
    from geneval_core.studies.result import Result

# Widgets whose keys start with this keep their values while another page is shown.
KEPT = "kept "


def begin(pages: dict[str, Any]) -> None:
    state = st.session_state
    if "pages" not in state:
        state["run"], state["alpha"] = st.query_params.get("run"), None
        with suppress(ValueError):
            state["alpha"] = float(st.query_params.get("alpha", ""))
    state["pages"] = pages
    state.setdefault("opened", set()).add(state["run"])
    for key in [str(key) for key in state if str(key).startswith(KEPT)]:
        state[key] = state[key]
    if _url() != st.query_params.to_dict():
        st.query_params.from_dict(_url())


def go_to(page: str) -> None:
    st.switch_page(st.session_state["pages"][page], query_params=_url())


def current_run() -> Run | None:
    return Run.find(st.session_state["run"] or "")


def start_run(job: Job, from_form: bool = False) -> None:
    open_run(Run.start(job), from_form)


def has_opened(run: Run) -> bool:
    return run.id in st.session_state["opened"]


def open_run(run: Run, from_form: bool = False) -> None:
    st.session_state.update(
        run=run.id, alpha=None, target=0, form_run=run.id if from_form else None
    )
    go_to("verdict")


def form_run() -> Run | None:
    """The run that the Data page last started."""
    return Run.find(st.session_state.get("form_run") or "")


def set_alpha(alpha: float) -> None:
    st.session_state["alpha"] = alpha


def alpha() -> float | None:
    return st.session_state["alpha"]


@st.cache_resource(max_entries=16, show_spinner=False)
def result_of(run_id: str, alpha: float | None = None) -> Result:
    from geneval_core.storage import container as stored
    from geneval_core.studies.result import Result

    if alpha is not None:
        return result_of(run_id).at(alpha)
    return stored.load(Run(run_id).result_file, Result)


@st.cache_resource(max_entries=4, show_spinner="Opening the source's law…")
def bound_of(run_id: str) -> FittedBound:
    from geneval_core.studies.fitted import load_bound

    return load_bound(Run(run_id).bound_file)


@st.cache_resource(max_entries=4, show_spinner=False)
def content_of(run_id: str, number: int) -> Any:
    from geneval_core.storage import container as stored

    return stored.load(Run(run_id).content_file(number), object)


@st.cache_resource(max_entries=16, show_spinner=False)
def study_of(run_id: str) -> Any:
    from geneval_core.storage import container as stored

    return stored.load(Run(run_id).result_file, object)


def _url() -> dict[str, str]:
    return {key: str(value) for key in ("run", "alpha") if (value := st.session_state[key])}
