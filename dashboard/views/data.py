"""Choose the source and the targets, see what was detected, and start the run."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from geneval_core.errors import InputError
from geneval_core.runs.store import FAILED, Job, Origin
from geneval_core.settings import Settings
from geneval_core.simulators.catalogue import Simulation

from .. import methods, options, origins, session, widgets

if TYPE_CHECKING:
    from geneval_core.studies.preview import Preview

_HEADINGS = {"source": "Source: what the model was built on", "target": "Target: what it will meet"}
_ADVANCED = ("alpha", "score", "rule", "device", "seed", "degree", "terms")
_PLOTTED_COLUMNS = 3
_BUTTON_WIDTH = 240


def show() -> None:
    heading, action = st.columns([4, 1], vertical_alignment="center")
    with heading:
        st.title("Data")
        widgets.quiet("Give a source and a target of one kind: recordings, or fundus photographs.")
    chosen: dict[str, tuple[Origin, ...]] = {}
    previews: dict[str, Preview] = {}
    slots: dict[str | None, Any] = {}
    problems: list[tuple[str | None, str]] = []
    for column, (role, title) in zip(st.columns(2, border=True), _HEADINGS.items(), strict=True):
        with column:
            st.subheader(title, anchor=False)
            try:
                chosen[role] = origins.pick_origins(role)
                if chosen[role]:
                    previews[role] = _preview(_identity(chosen[role]), chosen[role])
            except InputError as error:
                problems.append((role, str(error)))
            slots[role] = st.container()
            if role in previews:
                _show_preview(previews[role], role)

    has_columns = "source" in previews and previews["source"].columns is not None
    picked: dict[str, Any] = {}
    with st.container(border=has_columns):
        if has_columns:
            st.subheader("Columns and window", anchor=False)
            picked = options.column_options(previews["source"])
            picked |= methods.method_options(previews["source"], chosen["source"])
            slots["template"] = st.container()
        slots[None] = st.container()
    with st.expander("More options"):
        picked |= options.advanced_options(has_columns)
    slots |= dict.fromkeys(_ADVANCED, st.container())

    job = None
    try:
        settings = Settings.of(**picked)
        if has_columns:
            with slots[None]:
                targets = (
                    chosen["target"] if "target" in previews and previews["target"].columns else ()
                )
                both = chosen["source"], targets
                for note in _plan(_identity(both[0] + both[1]), settings, *both):
                    widgets.quiet(f"{note}.")
        if len(previews) == 2:
            job = Job(chosen["source"], chosen["target"], settings)
    except InputError as error:
        problems.append((error.field, str(error)))
    for field, message in problems or _last_failure(job):
        with slots.get(field, slots[None]):
            widgets.error(message)
    places: dict[str, Any] = {"top": action, "bottom": st} if has_columns else {"top": action}
    ready = job is not None
    pressed = [
        place.button(
            "Run the check", key=key, type="primary", disabled=not ready, width=_BUTTON_WIDTH
        )
        for key, place in places.items()
    ]
    if any(pressed) and job:
        origins.hand_over_uploads()
        st.session_state["last job"] = _job_identity(job)
        session.start_run(job, from_form=True)


def _last_failure(job: Job | None) -> list[tuple[str | None, str]]:
    """The error of the last run, for as long as the form would start the same one."""
    run = session.form_run()
    if run is None or job is None or st.session_state["last job"] != _job_identity(job):
        return []
    status = run.status()
    return [(status.field, status.error)] if status.state == FAILED else []


def _job_identity(job: Job) -> str:
    return f"{_identity(job.sources)} {_identity(job.targets)} {job.settings}"


def _identity(chosen: tuple[Origin, ...]) -> str:
    """Changes when the files do."""
    paths = [path for path in _paths(chosen) if path.exists()]
    return f"{chosen} {[path.stat().st_mtime_ns for path in paths]}"


@st.cache_resource(max_entries=16, show_spinner="Reading…")
def _preview(identity: str, _chosen: tuple[Origin, ...]) -> Preview:
    from geneval_core.studies.preview import preview_paths, preview_simulation

    if isinstance(_chosen[0], Simulation):
        return preview_simulation(_chosen[0])
    return preview_paths(_paths(_chosen))


@st.cache_resource(max_entries=16, show_spinner="Choosing the law and the window…")
def _plan(
    identity: str, settings: Settings, _sources: tuple[Origin, ...], _targets: tuple[Origin, ...]
) -> tuple[str, ...]:
    from geneval_core.studies.preview import planned_choices

    sources, targets = _paths(_sources), _paths(_targets)
    return planned_choices(sources, targets, settings) if sources else ()


def _paths(chosen: tuple[Origin, ...]) -> list[Path]:
    return [origin for origin in chosen if isinstance(origin, Path)]


def _show_preview(preview: Preview, role: str) -> None:
    widgets.quiet(preview.summary)
    if preview.thumbnails:
        images = "".join(widgets.image_tag(jpeg, "A photograph") for jpeg in preview.thumbnails)
        st.html(f'<div class="ge-thumbnails">{images}</div>')
    if preview.head is not None:
        from geneval_core.figures.traces import signals_figure

        plot, rows = st.tabs(["Plot", "First rows"])
        with plot:
            widgets.chart(signals_figure(preview.signals(_PLOTTED_COLUMNS)), f"{role} plot")
        rows.dataframe(preview.head.head(50).astype(str), hide_index=True, height=240)
