"""Choose the source and the targets, see what was detected, and start the run."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from geneval_core.errors import InputError
from geneval_core.runs.job import Job, Origin
from geneval_core.runs.store import FAILED
from geneval_core.runs.uploads import new_upload_folder
from geneval_core.settings import Settings
from geneval_core.simulators.catalogue import Simulation

from .. import kind_options, methods, options, origins, session, widgets

if TYPE_CHECKING:
    from geneval_core.studies.preview import Preview

_HEADINGS = {"source": "Source: what the model was built on", "target": "Target: what it will meet"}
_ADVANCED = ("alpha", "score", "rule", "device", "seed", "degree", "terms", "scheduler")
_PLOTTED_COLUMNS, _SHOWN_COLUMNS = 3, 60
_BUTTON_WIDTH = 240


def show() -> None:
    heading, action = st.columns([4, 1], vertical_alignment="center")
    with heading:
        st.title("Data", anchor=False)
        widgets.quiet(
            "Give a source and a target of one kind: recordings, images, a table or embeddings."
        )
    chosen: dict[str, tuple[Origin, ...]] = {}
    previews: dict[str, Preview] = {}
    slots: dict[str | None, Any] = {}
    problems: list[tuple[str | None, str]] = []
    plain = Settings(limits=options.chosen_limits())
    for column, (role, title) in zip(st.columns(2, border=True), _HEADINGS.items(), strict=True):
        with column:
            st.subheader(title, anchor=False)
            try:
                chosen[role] = origins.pick_origins(role)
                if chosen[role]:
                    previews[role] = _preview(_identity(chosen[role]), plain, chosen[role])
            except InputError as error:
                problems.append((role, str(error)))
            slots[role] = st.container()
            if role in previews:
                _show_preview(previews[role], role)

    form = _Form()
    has_form = "source" in previews and previews["source"].kind is not None
    with st.container(border=has_form):
        try:
            if has_form:
                _ask(form, previews, chosen, slots)
        except InputError as error:
            problems.append((error.field, str(error)))
        slots[None] = st.container()
    with st.expander("More options"):
        if form.recordings:
            form.picked |= kind_options.outcome_options(form.recordings)
        form.picked |= options.advanced_options(form.recordings is not None)
    slots |= dict.fromkeys(_ADVANCED, st.container())

    job = None
    try:
        settings = Settings.of(**form.picked)
        if has_form and previews["source"].head is not None and not problems:
            with slots[None]:
                tabular = "target" in previews and previews["target"].head is not None
                both = chosen["source"], chosen["target"] if tabular else ()
                for note in _plan(
                    _identity(both[0] + both[1]), replace(settings, scheduler=None), *both
                ):
                    widgets.quiet(f"{note}.")
        if (len(previews) == 2 or form.targets) and not problems:
            job = Job(chosen["source"], chosen["target"], settings)
    except InputError as error:
        problems.append((error.field, str(error)))
    for option, message in problems or _last_failure(job):
        with slots.get(option, slots[None]):
            widgets.error(message)
    places: dict[str, Any] = {"top": action, "bottom": st} if has_form else {"top": action}
    ready = job is not None
    pressed = [
        place.button(
            "Run the check", key=key, type="primary", disabled=not ready, width=_BUTTON_WIDTH
        )
        for key, place in places.items()
    ]
    if any(pressed) and job:
        origins.hand_over_uploads()
        kind_options.hand_over_labels()
        st.session_state["last job"] = _job_identity(job)
        session.start_run(_dealt(job, form.targets) if form.targets else job, from_form=True)


@dataclass
class _Form:
    picked: dict[str, Any] = field(default_factory=dict)
    recordings: Preview | None = None  # the source, if that is its kind
    targets: list[str] = field(default_factory=list)  # domains of the source's own table


def _ask(
    form: _Form,
    previews: dict[str, Preview],
    chosen: dict[str, tuple[Origin, ...]],
    slots: dict[str | None, Any],
) -> None:
    source = previews["source"]
    if source.head is None:
        st.subheader("Model and labels", anchor=False)
        form.picked |= kind_options.backbone_options(source)
        slots["backbone"] = slots["features"] = st.container()
        names = [name for preview in previews.values() for name in preview.names]
        if labels := kind_options.pick_labels():
            form.picked["labels"] = str(labels)
            names = list(_label_columns(_identity((labels,)), labels))
        if names:
            form.picked |= kind_options.label_options(list(dict.fromkeys(names)))
        return
    st.subheader("Columns", anchor=False)
    form.picked |= kind_options.pick_kind(source)
    if any(form.picked.values()):
        settings = Settings.of(**form.picked, limits=options.chosen_limits())
        source = _preview(_identity(chosen["source"]), settings, chosen["source"])
    if form.picked["domain"] and not chosen.get("target") and _paths(chosen["source"]):
        form.targets = st.multiselect(
            "With no target given: the domains to take as targets. The others are the source.",
            source.domains,
            max_selections=max(len(source.domains) - 1, 1),
            key=f"{session.KEPT}{hash(source.domains)} targets",
        )
    if source.columns is not None:
        form.recordings = source
        form.picked |= options.column_options(source)
        form.picked |= methods.method_options(source, chosen["source"])
        slots["template"] = st.container()
    elif source.roles is not None:
        others = previews["target"].names if "target" in previews else ()
        form.picked |= kind_options.row_options(source, list(others))
        form.picked["kind"] = source.kind  # naming a column's type would otherwise change it


def _dealt(job: Job, targets: list[str]) -> Job:
    """The job with the source's domains in files of their own, some of them as targets."""
    from geneval_core.data.dealing import write_domains

    files = write_domains(_paths(job.sources), job.settings, new_upload_folder("source"))
    sources = tuple(path for name, path in files.items() if name not in targets)
    return Job(sources, tuple(files[name] for name in targets), replace(job.settings, domain=None))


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
def _preview(identity: str, settings: Settings, _chosen: tuple[Origin, ...]) -> Preview:
    from geneval_core.studies.preview import preview_paths, preview_simulation

    if isinstance(_chosen[0], Simulation):
        return preview_simulation(_chosen[0], settings)
    return preview_paths(_paths(_chosen), settings)


@st.cache_resource(max_entries=4, show_spinner="Reading…")
def _label_columns(identity: str, _path: Path) -> tuple[str, ...]:
    from geneval_core.studies.preview import label_columns

    return label_columns(_path)


@st.cache_resource(max_entries=16, show_spinner="Choosing the law…")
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
        images = "".join(widgets.image_tag(jpeg, "An image") for jpeg in preview.thumbnails)
        st.html(f'<div class="ge-thumbnails">{images}</div>')
    if preview.head is None:
        return
    rows: Any = st
    if preview.columns is not None:
        from geneval_core.report.figures.traces import signals_figure

        plot, rows = st.tabs(["Plot", "First rows"])
        with plot:
            widgets.chart(signals_figure(preview.signals(_PLOTTED_COLUMNS)), f"{role} plot")
    shown = preview.head.iloc[:50, :_SHOWN_COLUMNS].astype(str).fillna("")
    rows.dataframe(shown, hide_index=True, height=240 if preview.columns else 180)
