"""A target's subgroups, and the samples to label first."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

import streamlit as st

from . import widgets
from .gallery import picture

if TYPE_CHECKING:
    from geneval_core.runs.store import Run
    from geneval_core.studies.result import Result


def show_subgroups(result: Result, number: int) -> None:
    from geneval_core.report import wording
    from geneval_core.report.figures.columns import subgroup_figure

    scored = result.scored[number]
    st.header("Subgroups", anchor=False)
    if not scored.facets:
        widgets.quiet(
            f"{scored.name} has no column such as a grade, an age or a device to break it down by. "
            "For images, add a table of labels on the Data page."
        )
        return
    picker, words = st.columns([1, 3], vertical_alignment="bottom")
    # Bands of a sensor's readings are seldom what a person wants to see first.
    usual = next((n for n, facet in enumerate(scored.facets) if not facet.edges), None)
    names = [facet.name for facet in scored.facets]
    first = 0 if scored.facet(result.by) else usual
    column = picker.selectbox("Break down by", names, first, placeholder="Choose a column")
    if column is None:
        return
    subgroups = result.subgroups(scored, column)
    with words:
        widgets.text(f"{scored.name}: {wording.subgroup_sentence(column, subgroups)}")
    widgets.chart(subgroup_figure(subgroups, column, 1 - result.usual_outside), "subgroups")
    widgets.quiet(
        "In brackets, the number of samples. The lines are 95% intervals that hold for all "
        "subgroups at once. Trying many columns will turn up a difference by chance."
    )


def show_label_first(run: Run, result: Result, number: int) -> None:
    from geneval_core.report import wording

    target = result.targets[number]
    if target.verdict == "inside" or not target.label_first:
        return
    st.header("Label these first", anchor=False)
    widgets.quiet(f"Between them, they span the part of {target.name} that lies outside.")
    items = []
    for (sample, share), pick in zip(
        result.picks(result.scored[number]), target.label_first, strict=True
    ):
        image = picture(run.id, number + 1, sample, False) if widgets.of_images(result) else ""
        name = (
            f"Row {pick.sample}"
            if widgets.of_rows(result) and pick.sample.isdecimal()
            else wording.pick_name(pick)
        )
        caption = f"<b>{escape(name)}</b><br>Stands for {wording.percent(share)}"
        items.append(f"<figure>{image}<figcaption>{caption}</figcaption></figure>")
    st.html(f'<div class="ge-picks">{"".join(items)}</div>')
