"""Each term's value in the source and in a target, and how far it moved."""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st

from geneval_core.kinds.registry import form_of

from ..view import RunView
from . import controls, widgets

if TYPE_CHECKING:
    from geneval_core.conformal.changes import Change
    from geneval_core.studies.result import Result

_MOST_ROWS, _ROWS_WITHOUT_SCROLLING = 200, 10


def show_terms(view: RunView) -> None:
    from geneval_core.report.figures.distributions import term_figure

    widgets.heading("Term by term")
    left, right = st.columns(2, gap="large")
    with left:
        changes = show_term_table(view.result, view.number)
    terms = {view.form.heading(c.equation, c.term): (c.equation, c.term) for c in changes}
    if not terms:
        return
    with right:
        shown = controls.passing(f"term {view.key}", None)
        name = controls.one_of("Each sample's value of", list(terms), *shown)
        widgets.chart(term_figure(view.result, view.scored, *terms[name], name), "term")


def show_term_table(result: Result, number: int) -> list[Change]:
    """Those that count as changed come first. Returns all, in that order."""
    form = form_of(result.source.description)
    shifts = sorted(result.scored[number].shifts, key=lambda shift: not shift.counts)
    rows = []
    for shift in shifts[:_MOST_ROWS]:
        before, after = form.values(shift.change)
        rows.append(
            {
                "What": form.heading(shift.change.equation, shift.change.term),
                "Source": before,
                "Target": after,
                "Deviations": shift.change.effect,
                "Changed": "yes" if shift.counts else "",
            }
        )
    about = "The size of the move, in standard deviations of the source's samples."
    st.dataframe(
        rows,
        hide_index=True,
        height=370 if len(rows) > _ROWS_WITHOUT_SCROLLING else "auto",
        column_config={"Deviations": st.column_config.NumberColumn(format="%.1f", help=about)},
    )
    return [shift.change for shift in shifts]
