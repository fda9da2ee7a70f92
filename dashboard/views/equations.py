"""The source's equations beside a target's."""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st

from .. import session, widgets
from ..sparsity import export_buttons, show_sparsity
from ..term_table import show_term_table
from ..waiting import finished_run

if TYPE_CHECKING:
    from geneval_core.runs.store import Run
    from geneval_core.studies.recover import Recovery
    from geneval_core.studies.result import Result

_MOST_EQUATIONS, _MOST_STATES = 8, 4
_BY_THE_SOURCE = "What the source's law would have done", "By the source's law"
# For each form: the heading, the name of the rebuilt line, and how it was made.
_REBUILDING = {
    "step": (*_BY_THE_SOURCE, "Each row is predicted from the rows before it."),
    "derivative": (
        *_BY_THE_SOURCE,
        "It runs freely from the first row, so a chaotic plant drifts even under its own law.",
    ),
    "template": (
        "The states, as reconstructed",
        "Fitted",
        "The template is fitted to this sample alone. A hidden state is inferred, and its size is "
        "arbitrary where a parameter that scales it cannot be determined.",
    ),
}
_ABOUT_PHOTOGRAPHS = (
    "Photographs are judged by the noise term of their radial law: how rough the colours are along "
    "rays from the centre, at three scales, and how they move together. The equations below give ρ."
)


def show() -> None:
    if (finished := finished_run("Equations")) is None:
        return
    from geneval_core.report import wording

    run, result = finished
    number = widgets.title_with_target("Equations", result)
    widgets.lead(wording.main_change(result, result.targets[number]))
    form = result.source.description.form
    if form == "rows":
        from ..relations import show_relations

        show_relations(run, result, number)
    elif form == "radial":
        widgets.quiet(_ABOUT_PHOTOGRAPHS)
        _terms(result, number)
        st.header("The radial equations", anchor=False)
        _equations(run, result, number)
    else:
        for warning in result.scored[number].warnings if form == "template" else ():
            widgets.warning(warning)
        _equations(run, result, number)
        _terms(result, number)
        _trajectory(run, result, number)
        if form == "derivative":
            show_sparsity(run)


def _equations(run: Run, result: Result, number: int) -> None:
    from geneval_core.report.typeset import equations_html
    from geneval_core.studies.parameters import terms_with_parameters
    from geneval_core.studies.recover import recovery_of

    form, extractor = result.source.description.form, session.bound_of(run.id).extractor
    marked = [(change.equation, change.term) for change in result.targets[number].changed]
    sides = {"Source": result.source.scored, "Target": result.scored[number]}
    found = [
        recovery_of(result.source.kind, extractor, s.terms, len(s.samples)) for s in sides.values()
    ]
    states = list(found[0].equations)
    if len(states) > _MOST_STATES:  # what moved must not lie below the fold
        states = list(dict.fromkeys([state for state, _ in marked if state in states] + states))
    if len(states) > _MOST_EQUATIONS and not st.toggle(f"Show all {len(states)} equations"):
        states = states[:_MOST_EQUATIONS]
    marked += terms_with_parameters(extractor, [name for _, name in marked])
    for column, role, recovery in zip(st.columns(2, border=True), sides, found, strict=True):
        with column:
            widgets.quiet(f"{role}: {sides[role].name}")
            shown = {state: recovery.equations[state] for state in states}
            st.html(equations_html(form, shown, marked, recovery.hidden_states))
            export_buttons(recovery, role)
    if form == "step":
        widgets.quiet(
            "x[-1] is x one row back, and Δx[-1] is the step that led to it. "
            "A term that the table below does not list is the source's in both."
        )
    _parameters(*found)


def _parameters(source: Recovery, target: Recovery) -> None:
    from geneval_core.studies.parameters import parameter_text, unknown_sentence

    if not (source.parameters and target.parameters):
        return
    st.header("Parameters", anchor=False)
    rows = [
        {
            "Parameter": name,
            "Source": parameter_text(found),
            "Target": parameter_text(target.parameters[name]),
        }
        for name, found in source.parameters.items()
    ]
    st.dataframe(rows, hide_index=True)
    widgets.quiet(unknown_sentence(source.parameters))


def _terms(result: Result, number: int) -> None:
    from geneval_core.report.figures.distributions import term_figure
    from geneval_core.studies import term_wording

    scored, form = result.scored[number], result.source.description.form
    st.header("Term by term", anchor=False)
    left, right = st.columns(2, gap="large")
    with left:
        changes = show_term_table(result, number)
    labels = [term_wording.term_name(form, change.equation, change.term) for change in changes]
    with right:
        picked = st.selectbox(
            "Each sample's value of", range(len(changes)), format_func=labels.__getitem__
        )
        change = changes[picked]
        widgets.chart(
            term_figure(result, scored, change.equation, change.term, labels[picked]), "term"
        )


def _trajectory(run: Run, result: Result, number: int) -> None:
    from geneval_core.report.figures.traces import rebuilt_figure
    from geneval_core.report.wording import sample_name
    from geneval_core.studies.exhibits import rebuilt

    scored = result.scored[number]
    order = result.scores_of(scored).argsort()
    samples = {
        "A typical sample": order[len(order) // 2],
        "The worst": order[-1],
        "The best": order[0],
    }
    heading, line, how = _REBUILDING[result.source.description.form]
    st.header(heading, anchor=False)
    left, right = st.columns([2, 3], gap="large")
    sample = int(samples[left.radio("Sample", list(samples), horizontal=True)])
    trace = rebuilt(
        session.bound_of(run.id), scored, session.content_of(run.id, number + 1), sample
    )
    states = list(trace.rebuilt)
    if len(states) > _MOST_STATES:
        moved = [c.equation for c in result.targets[number].changed if c.equation in states]
        states = right.multiselect(
            "States", states, list(dict.fromkeys(moved + states))[:_MOST_STATES]
        )
    widgets.quiet(f"{sample_name(scored, sample)}. {how}")
    if states:
        widgets.chart(rebuilt_figure(trace, states, widgets.time_name(result), line), "rebuilt")
