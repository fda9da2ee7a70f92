"""Stored runs: reopen, rename, compare, stop, resume and delete them, and free the disk."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import streamlit as st

from geneval_core.errors import InputError
from geneval_core.runs import storage
from geneval_core.runs.access import is_shared
from geneval_core.runs.commands import repeating_commands
from geneval_core.runs.store import CANCELLED, DONE, FAILED, Run

from .. import session, widgets
from ..downloads import show_downloads

_A_PAGE = 50
_STOPPED = (CANCELLED, FAILED)


def show() -> None:
    st.title("Runs", anchor=False)
    # Other people may use a shared server, so there a tab sees only the runs that it has opened.
    runs = [run for run in storage.stored_runs() if not is_shared() or session.has_opened(run)]
    if runs:
        widgets.lead(f"{len(runs):,} stored. Tick one to work with it, or several to compare them.")
        chosen = _pick(runs)
        if len(chosen) == 1:
            _one(chosen[0])
        elif chosen:
            _compare(chosen)
    else:
        widgets.lead("No run is stored yet. Every check that you start will be kept here.")
        if st.button("Choose data", type="primary"):
            session.go_to("data")
    if not is_shared():
        _disk()


def _pick(runs: list[Run]) -> list[Run]:
    if (pages := -(-len(runs) // _A_PAGE)) > 1:
        page = st.number_input(f"Page, of {pages}", 1, pages, width=160)
        runs = runs[(page - 1) * _A_PAGE : page * _A_PAGE]
    rows = [
        {
            "Name": run.name(),
            "Started": run.started,
            "State": _state(run),
            "Size": _size(storage.size_of(run.folder)),
        }
        for run in runs
    ]
    first = [number for number, run in enumerate(runs) if run == session.current_run()]
    picked = st.dataframe(
        rows,
        hide_index=True,
        height=min(250, 38 + 35 * len(rows)),
        on_select="rerun",
        selection_default={"selection": {"rows": first or [0]}},
        key=f"runs {hash(tuple(runs))}",
    )
    return [runs[number] for number in picked["selection"]["rows"]]


def _state(run: Run) -> str:
    if (state := run.status().state) != DONE:
        return state.capitalize()
    verdicts = [row["Verdict"] for row in _verdicts(run.id)]
    return ", ".join(f"{verdicts.count(word)} {word}" for word in dict.fromkeys(verdicts))


@st.cache_data(max_entries=1000, show_spinner="Opening the results…")
def _verdicts(run_id: str) -> list[dict[str, Any]]:
    from geneval_core.report import wording

    try:
        result = session.result_of(run_id)
    except InputError:
        return [{"Verdict": "unreadable"}]
    return [
        {
            "Source": result.source.scored.name,
            "Target": target.name,
            "α": result.alpha,
            "Verdict": target.verdict,
            "Inside": f"{wording.percent(target.inside)} ({wording.span(target.inside_ci)})",
            "What changed": wording.main_change(result, target),
        }
        for target in result.targets
    ]


def _one(run: Run) -> None:
    status, key = run.status(), f"name {run.id}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Name",
            run.name(),
            120,
            key,
            on_change=lambda: run.rename(st.session_state[key]),
            width=420,
        )
        if st.button("Open", type="primary"):
            session.open_run(run)
        if status.state in _STOPPED and st.button("Resume"):
            run.resume()
            session.open_run(run)
        if status.state not in (DONE, *_STOPPED) and st.button("Cancel"):
            run.cancel()
            st.rerun()
        _delete([run])
    if status.state == FAILED:
        widgets.error(status.error)
    if status.state == DONE:
        show_downloads(run, session.result_of(run.id))
    command = repeating_commands(run.job())
    with st.expander("The command that repeats this run"):
        st.code(command, "bash", wrap_lines=True)
        st.download_button("Download the command", f"{command}\n", "repeat.sh", on_click="ignore")


def _compare(runs: list[Run]) -> None:
    done = [run for run in runs if run.status().state == DONE]
    rows = [{"Run": run.name(), **row} for run in done for row in _verdicts(run.id)]
    if rows:
        st.dataframe(rows, hide_index=True)
    settings = [asdict(run.job().settings) for run in runs]
    differing = [name for name in settings[0] if len({own[name] for own in settings}) > 1]
    for name in differing:
        values = ("automatic" if own[name] is None else str(own[name]) for own in settings)
        widgets.quiet(f"They differ in {name}: {' against '.join(values)}.")
    if not differing:
        widgets.quiet("Their settings are the same.")
    _delete(runs)


def _delete(runs: list[Run]) -> None:
    with st.popover("Delete" if len(runs) == 1 else f"Delete these {len(runs)}"):
        widgets.text("Results, and uploads that no other run reads, are removed for good.")
        if st.button("Delete for good", type="primary", key=f"delete {runs}"):
            for run in runs:
                storage.delete_run(run)
            st.rerun()


def _disk() -> None:
    st.header("On this disk", anchor=False)
    sizes = storage.sizes()
    kinds = {
        "runs": ("Results, bounds and checkpoints. Delete them above.", None),
        "uploads": (
            "Without them, results stay readable, but lose their images and cannot be repeated.",
            storage.delete_uploads,
        ),
        "cache": (
            "What images have shown. Without it, they are measured again.",
            storage.delete_cache,
        ),
    }
    for column, (name, (about, delete)) in zip(
        st.columns(3, border=True), kinds.items(), strict=True
    ):
        with column:
            widgets.lead(f"{name.capitalize()}: {_size(sizes[name])}")
            widgets.quiet(about)
            if delete and sizes[name]:
                with st.popover(f"Delete the {name}"):
                    st.button(f"Delete the {name} for good", type="primary", on_click=delete)


def _size(count: int) -> str:
    if count < 10**6:
        return f"{-(-count // 1000)} kB"
    return f"{count / 1e6:.1f} MB" if count < 10**9 else f"{count / 1e9:.2f} GB"
