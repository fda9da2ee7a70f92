"""Each term's value in the source and in a target, and how far it moved."""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st

if TYPE_CHECKING:
    from geneval_core.conformal.changes import Change
    from geneval_core.studies.result import Result

_MOST_ROWS, _ROWS_WITHOUT_SCROLLING = 200, 10


def show_term_table(result: Result, number: int) -> list[Change]:
    """Those that count as changed come first. Returns all, in that order."""
    from geneval_core.studies import term_wording

    form = result.source.description.form
    shifts = sorted(result.scored[number].shifts, key=lambda shift: not shift.counts)
    rows = []
    for shift in shifts[:_MOST_ROWS]:
        before, after = term_wording.values_of(form, shift.change)
        rows.append(
            {
                "What": term_wording.term_name(form, shift.change.equation, shift.change.term),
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
