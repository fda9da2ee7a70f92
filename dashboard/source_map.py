"""The map of the share inside, with every domain of a run as a source and as a target."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import streamlit as st

from geneval_core.runs.store import Run

from . import domain_widgets, widgets
from .waiting import study_result

if TYPE_CHECKING:
    from geneval_core.studies.many.matrix import Matrix

_WAYS = {"matrix": "Each alone", "leave-one-out": "All the others, pooled"}


def show_source_map(run: Run) -> None:
    st.header("Every source against every target", anchor=False)
    study = st.radio("Sources", _WAYS, format_func=_WAYS.__getitem__, horizontal=True)
    job = replace(run.job(), study=study)
    if run.follow_up(study) is None:
        if not st.button("Draw the map"):
            return
        run.start_follow_up(study, job)
        st.rerun()
    if (matrix := study_result(run, study)) is None:
        return
    from geneval_core.report import domain_wording as wording
    from geneval_core.report.figures.domains import inside_map

    widgets.lead(wording.matrix_headline(matrix))
    key = f"{study} {run.id}"
    chosen = widgets.chart(inside_map(matrix), key, on_select="rerun", selection_mode="points")
    widgets.quiet(
        f"The share of each target inside each source's bound, at α = {matrix.alpha:g}: ✓ inside, "
        f"✕ outside, ? inconclusive. {wording.NOT_ACCURACY} Click a cell to see its samples."
    )
    for point in chosen["selection"]["points"][:1]:
        _show_cell(matrix, point["y"], point["x"])
    domain_widgets.remarks(matrix)


def _show_cell(matrix: Matrix, row: int, column: int) -> None:
    if (cell := matrix.cells[row][column]) is None:
        return
    outside = round((1 - cell.inside) * cell.samples)
    widgets.text(
        f"{outside:,} of the {cell.samples:,} samples of {matrix.domains[column]} fall outside "
        f"the bound of {matrix.sources[row]}."
    )
    if cell.worst:
        st.dataframe({"Farthest outside first": cell.worst}, hide_index=True, height=210)
