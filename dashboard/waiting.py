"""What a page of results shows until there is a result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import streamlit as st

from geneval_core.errors import InputError
from geneval_core.runs.store import CANCELLED, DONE, FAILED, RUNNING, WAITING, Run

from . import session, widgets

if TYPE_CHECKING:
    from geneval_core.studies.result import Result

_DEVICES = {"cpu": "CPU", "cuda": "GPU", "cluster": "cluster"}


def finished_run(title: str) -> tuple[Run, Result] | None:
    """The tab's run and its result. Until it has one, this shows what to do or to wait for."""
    run = session.current_run()
    status = run.status() if run else None
    if run and status and status.state == DONE:
        try:
            return run, session.result_of(run.id, session.alpha())
        except InputError as refusal:
            result = session.result_of(run.id)
            widgets.error(f"{refusal} This page shows α = {result.alpha:g}.")
            return run, result
    st.title(title, anchor=False)
    if run is None or status is None:
        widgets.lead("Nothing has been checked yet. Open a worked example, or bring your own data.")
        with st.container(horizontal=True):
            if st.button("Choose data", type="primary"):
                session.go_to("data")
            if st.button("See the examples"):
                session.go_to("start")
    elif status.state in (FAILED, CANCELLED):
        if status.state == FAILED:
            widgets.error(status.error)
        else:
            widgets.lead("The run was cancelled.")
        with st.container(horizontal=True):
            if st.button("Back to the data", type="primary"):
                session.go_to("data")
            if st.button("Resume", help="What was finished is not done again."):
                run.resume()
                st.rerun()
    else:
        _progress(run)
    return None


def study_result(run: Run, name: str) -> Any:
    """The result of a run's follow-up. Until it has one, this shows its progress or its failure."""
    study = run.follow_up(name)
    assert study is not None
    status = study.status()
    if status.state == DONE:
        return session.study_of(study.id)
    if status.state in (WAITING, RUNNING):
        _progress(study)
        return None
    if status.state == FAILED:
        widgets.error(status.error)
    else:
        widgets.lead("It was cancelled.")
    if st.button("Try again" if status.state == FAILED else "Resume", key=f"again {study.id}"):
        study.resume()
        st.rerun()
    return None


@st.fragment(run_every=0.4)
def _progress(run: Run) -> None:
    status = run.status()
    if status.state not in (WAITING, RUNNING):
        st.rerun()
    widgets.lead(f"{status.stage}…")
    st.progress(status.share)
    facts = [f"On the {_DEVICES[status.device]}."] if status.device else []
    if status.seconds_left is not None:
        facts.append(f"About {_duration(status.seconds_left)} left in this stage.")
    widgets.quiet(
        " ".join([*facts, "You can reload or close this tab: its address keeps the run."])
    )
    if st.button("Cancel", key=f"cancel {run.id}"):
        run.cancel()
        st.rerun()


def _duration(seconds: float) -> str:
    return f"{seconds + 0.5:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
