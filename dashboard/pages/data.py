"""Edit the draft: choose the source and the targets, see what was detected, and start the run."""

from __future__ import annotations

from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import streamlit as st

from geneval_core.errors import InputError, blaming
from geneval_core.runs.access import is_shared
from geneval_core.runs.draft import Draft, draft_files
from geneval_core.runs.job import Job, Origin
from geneval_core.runs.store import FAILED
from geneval_core.runs.tasks import JUDGING
from geneval_core.settings import Settings

from .. import session, warming
from ..components import controls, widgets
from ..components.header import show_header
from ..form import columns, images, methods, options, origins, previews
from ..form.fields import Fields
from ..messages import failure_of

if TYPE_CHECKING:
    from geneval_core.kinds.preview import Preview
    from geneval_core.studies.preview import Plan

_HEADINGS = {"source": "Source: what the model was built on", "target": "Target: what it will meet"}
_ASKED = "run asked"
_BUTTON_WIDTH = 200


@dataclass
class _Form:
    fields: Fields
    origins: dict[str, tuple[Origin, ...]] = field(default_factory=dict)
    previews: dict[str, Preview] = field(default_factory=dict)
    target_domains: tuple[str, ...] = ()
    problems: list[InputError] = field(default_factory=list)


def show() -> None:
    tab = session.tab()
    show_header("Data", tab.run)
    warming.wait_for_tables()
    form = _Form(Fields(tab, _draft(tab)))
    top = st.container(horizontal=True, vertical_alignment="center")
    places = _ask_sides(form)
    _ask_options(form)
    job, plan = _job(form), None
    if tab.passing.pop(_ASKED, False) and job and not form.problems:
        tab.start(job, form.fields.draft)
        st.rerun()
    planning = _planning(form)
    if planning and planning.done():
        plan = _plan(form, planning)
    for role, preview in form.previews.items():
        with places[role]:
            previews.show_preview(preview, role, plan and plan.window)
    with form.fields.slots["plan"]:
        for note in (
            plan.notes if plan else ("Choosing the law..",) * bool(planning and not planning.done())
        ):
            widgets.quiet(f"{note}.")
    _show_problems(form, job)
    with top:
        _opening(tab, form.fields.draft)
    ready = bool(job and not form.problems)
    for key, place in {"top": top, "bottom": st.container()}.items():
        with place:
            # The page starts it, since only the page knows which options apply after the last edit.
            controls.button(
                "Run the check",
                lambda: tab.passing.update({_ASKED: True}),
                **{"key": key, "type": "primary", "disabled": not ready, "width": _BUTTON_WIDTH},
            )
    if planning and not plan and not form.problems:
        warming.finish(planning)
        st.rerun()


def _draft(tab: session.Tab) -> Draft:
    try:
        return tab.draft()
    except InputError as error:
        widgets.error(error)
        tab.open_draft(None)
        return Draft()


def _opening(tab: session.Tab, draft: Draft) -> None:
    widgets.quiet(
        "Give a source and a target of one kind: recordings, images, a table or embeddings."
    )
    if draft != Draft():
        controls.button("Start afresh", lambda: tab.open_draft(None), type="tertiary")
    elif not is_shared() and (earlier := draft_files()):
        controls.button("Continue the last draft", lambda: tab.open_draft(earlier[0].stem))


def _ask_sides(form: _Form) -> dict[str, Any]:
    """Gives the place of each side's preview."""
    fields, places = form.fields, {}
    plain = Settings(limits=options.chosen_limits(fields))
    for column, (role, title) in zip(st.columns(2, border=True), _HEADINGS.items(), strict=True):
        with column:
            st.subheader(title, anchor=False)
            try:
                with blaming(role):
                    form.origins[role] = chosen = origins.pick_origins(fields, role)
                    if chosen:
                        form.previews[role] = previews.preview_of(chosen, plain)
                    if len(form.previews) == len(_HEADINGS):
                        form.previews["source"].require_alike(form.previews[role])
            except InputError as error:
                error.field = role
                form.problems.append(error)
            fields.problems_here(role)
            places[role] = st.container()
    return places


def _ask_options(form: _Form) -> None:
    fields, source = form.fields, form.previews.get("source")
    main = st.container(border=bool(source and source.asks))
    more = st.expander("More options")
    with more:
        options.ask_judging(fields, source.settings if source else Settings())
    with main:
        try:
            for section in source.asks if source else ():
                _SECTIONS[section](form, more)
        except InputError as error:
            form.problems.append(error)
        fields.problems_here(None)
        fields.problems_here("plan")
    if source and not source.kind:  # it is too large to show its options
        fields.picked = (
            fields.draft.options | fields.picked | {"scheduler": fields.picked.get("scheduler")}
        )


def _ask_tables(form: _Form, more: Any) -> None:
    fields, sources = form.fields, form.origins["source"]
    source = form.previews["source"]
    st.subheader("Columns", anchor=False)
    columns.ask_kind(fields, source)
    reading = {name: fields.picked.get(name) for name in ("kind", "domain", "missing", "limits")}
    if reading["kind"] or reading["domain"] or reading["missing"]:
        source = previews.preview_of(sources, Settings.of(**reading))
    if reading["domain"] and not form.origins.get("target") and len(source.domains) > 1:
        form.target_domains = columns.ask_target_domains(fields, source.domains)
    if found := source.columns:
        columns.ask_signals(fields, source.names, found)
        with more:
            options.ask_library(fields)
            columns.ask_roles(fields, source.names, columns.OUTCOMES)
        methods.ask_method(fields, found, sources[0])
    if roles := source.roles:
        others = form.previews.get("target", source).names
        columns.ask_factors(fields, source.names, roles, others)
        fields.picked["kind"] = source.kind  # naming a column's type would otherwise change it


def _ask_backbone(form: _Form, more: Any) -> None:
    st.subheader("Model and labels", anchor=False)
    images.ask_backbone(form.fields, form.previews["source"].settings.backbone or "")


def _ask_labels(form: _Form, more: Any) -> None:
    names = [name for preview in form.previews.values() for name in preview.names]
    if labels := origins.pick_labels(form.fields):
        form.fields.picked["labels"] = (
            [str(file) for file in labels] if labels[1:] else str(labels[0])
        )
        names = list(previews.columns_of(labels))
    if names and not form.previews["source"].is_bound:
        images.ask_label_roles(form.fields, list(dict.fromkeys(names)))


def _ask_batches(form: _Form, more: Any) -> None:
    widgets.text("The saved bound has settled the columns and the law.")
    if (target := form.previews.get("target")) and target.coarse:
        domain, rate, missing = st.columns([1, 1, 2])
        form.fields.column(domain, "domain", target.coarse)
        columns.ask_missing(form.fields, missing)
        if target.columns:
            columns.ask_rate(form.fields, rate)


_SECTIONS = {
    "columns": _ask_tables,
    "backbone": _ask_backbone,
    "labels": _ask_labels,
    "domain": _ask_batches,
}


def _settings(form: _Form) -> Settings:
    picked = {k: None if (k, v) == ("domain", "none") else v for k, v in form.fields.picked.items()}
    if form.previews["source"].is_bound:
        picked = {name: picked.get(name) for name in (*JUDGING, "backbone")}
    return Settings.of(**picked)


def _job(form: _Form) -> Job | None:
    if form.problems or "source" not in form.previews:
        return None
    try:
        settings = _settings(form)
    except InputError as error:
        form.problems.append(error)
        return None
    sources, targets = form.origins["source"], form.origins["target"]
    job = Job(
        sources, targets, settings, form.fields.draft.credit, target_domains=form.target_domains
    )
    return job if targets or form.target_domains else None


def _planning(form: _Form) -> Future[Plan] | None:
    if form.problems or "source" not in form.previews or not form.previews["source"].can_plan:
        return None
    targets = (
        form.origins["target"] if form.previews.get("target", form.previews["source"]).kind else ()
    )
    return previews.plan_of(form.origins["source"], targets, _settings(form))


def _plan(form: _Form, planning: Future[Plan]) -> Plan | None:
    try:
        return planning.result()
    except InputError as error:
        form.problems.append(error)
        return None


def _show_problems(form: _Form, job: Job | None) -> None:
    """Or the failure of the last run, for as long as the form would start the same one."""
    slots, run = form.fields.slots, form.fields.tab.run
    problems: list[tuple[str | None, Any]] = [(error.field, error) for error in form.problems]
    if not problems and run and run.job() == job and (status := run.status()).state == FAILED:
        problems = [(status.field, failure_of(status))]
    for option, problem in problems:
        with slots.get(option, slots[None]):
            widgets.error(problem)
