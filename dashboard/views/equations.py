"""The source's equations beside a target's."""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st

from .. import session, widgets
from ..waiting import finished_run

if TYPE_CHECKING:
    from geneval_core.runs.store import Run
    from geneval_core.studies.result import Result

_MOST_EQUATIONS, _MOST_STATES = 8, 4
_ABOUT_PHOTOGRAPHS = (
    "Photographs are judged by the noise term of their radial law: how rough the colours are along "
    "rays from the centre, at three scales, and how they move together. The equations below give ρ."
)


def show() -> None:
    if (finished := finished_run("Equations")) is None:
        return
    from geneval_core.studies import wording

    run, result = finished
    number = widgets.title_with_target("Equations", result)
    widgets.lead(wording.main_change(result, result.targets[number]))
    if result.source.description.form == "radial":
        widgets.quiet(_ABOUT_PHOTOGRAPHS)
        _terms(result, number)
        st.header("The radial equations", anchor=False)
        _equations(result, number)
        return
    _equations(result, number)
    _terms(result, number)
    _trajectory(run, result, number)


def _equations(result: Result, number: int) -> None:
    from geneval_core.studies.equations import equations_of

    from ..typeset import equations_html

    form = result.source.description.form
    marked = [(change.equation, change.term) for change in result.targets[number].changed]
    states = list(equations_of(result.source.scored.terms))
    if len(states) > _MOST_EQUATIONS and not st.toggle(f"Show all {len(states)} equations"):
        states = list(dict.fromkeys([state for state, _ in marked] + states))[:_MOST_EQUATIONS]
    sides = {"Source": result.source.scored, "Target": result.scored[number]}
    for column, (role, scored) in zip(st.columns(2, border=True), sides.items(), strict=True):
        equations = equations_of(scored.terms)
        with column:
            widgets.quiet(f"{role}: {scored.name}")
            st.html(equations_html(form, {state: equations[state] for state in states}, marked))
    if form == "step":
        widgets.quiet(
            "x[-1] is x one row back, and Δx[-1] is the step that led to it. "
            "A term that the table below does not list is the source's in both."
        )


def _terms(result: Result, number: int) -> None:
    from geneval_core.figures.distributions import term_figure
    from geneval_core.studies import wording
    from geneval_core.studies.equations import number as figures

    scored, form = result.scored[number], result.source.description.form
    shifts = sorted(scored.shifts, key=lambda shift: not shift.counts)
    labels = [wording.term_name(form, s.change.equation, s.change.term) for s in shifts]
    st.header("Term by term", anchor=False)
    left, right = st.columns(2, gap="large")
    rows = [
        {
            "Term": label,
            "Source": figures(shift.change.source),
            "Target": figures(shift.change.target),
            "Deviations": round(shift.change.effect, 1),
            "Changed": "yes" if shift.counts else "",
        }
        for label, shift in zip(labels, shifts, strict=True)
    ]
    left.dataframe(rows, hide_index=True, height="auto")
    with right:
        picked = st.selectbox(
            "Each sample's value of", range(len(shifts)), format_func=labels.__getitem__
        )
        change = shifts[picked].change
        widgets.chart(
            term_figure(result, scored, change.equation, change.term, labels[picked]), "term"
        )


def _trajectory(run: Run, result: Result, number: int) -> None:
    from geneval_core.figures.traces import rebuilt_figure
    from geneval_core.studies.exhibits import rebuilt
    from geneval_core.studies.wording import sample_name

    scored = result.scored[number]
    order = result.scores_of(scored).argsort()
    samples = {
        "A typical sample": order[len(order) // 2],
        "The worst": order[-1],
        "The best": order[0],
    }
    st.header("What the source's law would have done", anchor=False)
    left, right = st.columns([2, 3], gap="large")
    sample = int(samples[left.radio("Sample", list(samples), horizontal=True)])
    trace = rebuilt(
        session.bound_of(run.id), scored, session.content_of(run.id, number + 1), sample
    )
    states = list(trace.measured)
    if len(states) > _MOST_STATES:
        moved = [change.equation for change in result.targets[number].changed]
        states = right.multiselect(
            "States", states, list(dict.fromkeys(moved + states))[:_MOST_STATES]
        )
    how = "Each row is predicted from the rows before it."
    if result.source.description.form != "step":
        how = "It runs freely from the first row, so a chaotic plant drifts even under its own law."
    widgets.quiet(f"{sample_name(scored, sample)}. {how}")
    if states:
        widgets.chart(rebuilt_figure(trace, states, widgets.time_name(result)), "rebuilt")
