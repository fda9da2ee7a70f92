"""The candidates ranked, to tick on and off."""

from __future__ import annotations

import re
from dataclasses import replace
from html import escape
from typing import TYPE_CHECKING

import streamlit as st

from .. import domain_widgets, session, widgets
from ..waiting import finished_run, study_result

if TYPE_CHECKING:
    from geneval_core.runs.store import Run
    from geneval_core.studies.many.selection import Selection, Union

_TITLE, _STUDY = "Choose sources", "select"
_ROWS_WITHOUT_SCROLLING, _MOST_UNCOVERED = 6, 500
_EVERY_TARGET = -1


def show() -> None:
    if (finished := finished_run(_TITLE)) is None:
        return
    run, result = finished
    heading, picker = st.columns([3, 1])
    heading.title(_TITLE, anchor=False)
    job = replace(run.job(), study=_STUDY)
    if len(job.sources) == 1 and not job.settings.domain:
        if len(result.targets) == 1:
            widgets.lead(
                "There is one source, and so nothing to choose. Give several sources on the Data "
                "page, a file or folder each, to see which of them to train on."
            )
            if st.button("Choose data", type="primary"):
                session.go_to("data")
            return
        widgets.quiet("This run has one source, so all its domains are ranked against each other.")
        job = replace(job, sources=job.sources + job.targets, targets=())
    if run.follow_up(_STUDY) is None:
        run.start_follow_up(_STUDY, job)
    if (selection := study_result(run, _STUDY)) is None:
        return
    with picker:
        selection = _towards(run, selection)
    _show_ranking(run, selection)


def _towards(run: Run, selection: Selection) -> Selection:
    if not selection.has_targets or len(selection.targets) == 1:
        return selection
    target = st.selectbox(
        "Target",
        (_EVERY_TARGET, *selection.targets),
        format_func=lambda t: (
            "All targets" if t == _EVERY_TARGET else f"Target: {selection.names[t]}"
        ),
        label_visibility="collapsed",
        key=f"{session.KEPT}aim {run.id}",
    )
    return selection if target == _EVERY_TARGET else selection.towards([target])


def _show_ranking(run: Run, selection: Selection) -> None:
    from geneval_core.report import domain_wording as wording

    widgets.lead(wording.selection_headline(selection))
    _explore(run, selection)
    domain_widgets.remarks(selection)
    with st.expander("The whole ranking, with the published criterion"):
        domain_widgets.table(wording.selection_table(selection))


@st.fragment
def _explore(run: Run, selection: Selection) -> None:
    from geneval_core.report import domain_wording as wording
    from geneval_core.report.figures.domains import ranking_figure

    state, best = st.session_state, selection.unions[0]
    order = [union[0] for union in selection.unions if len(union) == 1]
    keys = {s: f"{session.KEPT}ticked {run.id} {selection.targets} {s}" for s in order}
    for source, key in keys.items():
        state.setdefault(key, source in best)
    ticked = tuple(sorted(source for source, key in keys.items() if state[key]))
    left, right = st.columns([2, 3], gap="large")
    with left:
        _show_totals(selection, ticked, best)
        height = 300 if len(order) > _ROWS_WITHOUT_SCROLLING else "content"
        with st.container(height=height, border=False, gap="xsmall"):  # type: ignore[arg-type]
            for source, key in keys.items():
                _show_candidate(selection, ticked, source, key)
        st.button(
            "Tick the best",
            disabled=ticked == best,
            on_click=lambda: state.update({key: s in best for s, key in keys.items()}),
        )
    with right:
        widgets.chart(ranking_figure(selection, ticked), "ranking")
        widgets.quiet(wording.DISTANCE_AND_COVERAGE)
    if ticked:
        _show_uncovered(selection, ticked)


def _show_totals(selection: Selection, ticked: Union, best: Union) -> None:
    if not ticked:
        widgets.lead("Tick a source to see how near it is.")
        return
    distance, coverage = selection.distance(ticked), selection.coverage(ticked)
    behind = distance - selection.distance(best)
    standing = "the best" if ticked == best else f"{behind:+.3f} against the best"
    st.html(
        f'<div class="ge-totals" role="status"><p>Distance <b>{distance:.3f}</b> {standing}</p>'
        f"<p>Coverage <b>{coverage:.0%}</b> of target samples</p></div>"
    )


def _show_candidate(selection: Selection, ticked: Union, source: int, key: str) -> None:
    """With what it adds: the choice with it, less the choice without it."""
    without = tuple(other for other in ticked if other != source)
    with_it = (*without, source)
    if without:
        farther = selection.distance(with_it) - selection.distance(without)
        wider = selection.coverage(with_it) - selection.coverage(without)
        way = "farther" if farther > 0 else "nearer"
        adds = f"With it: {abs(farther):.3f} {way}, coverage {100 * wider:+.0f} points"
    else:
        adds = f"Alone: distance {selection.distance(with_it):.3f}, "
        adds += f"coverage {selection.coverage(with_it):.0%}"
    name = selection.names[source]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        # A label is Markdown, so the name is shown apart, as text.
        st.checkbox(re.sub(r"\W+", " ", name), key=key, label_visibility="collapsed")
        noise = " (looks like noise)" * (source in selection.noise)
        st.html(
            f'<p class="ge-text"><b>{escape(name)}</b>{noise}</p><p class="ge-quiet">{adds}</p>'
        )


def _show_uncovered(selection: Selection, ticked: Union) -> None:
    st.header("What nothing covers", anchor=False)
    rows, counts = [], []
    for target in selection.targets:
        if (name := selection.names[target]) and ticked != (target,):
            count, samples = selection.uncovered(ticked, target, _MOST_UNCOVERED)
            counts.append(f"{count:,} of the {len(selection.samples[target]):,} of {name}")
            rows += [{"Target": name, "Sample": sample} for sample in samples]
    widgets.text(f"Samples outside the bound of every ticked source: {'; '.join(counts)}.")
    if rows:
        st.dataframe(rows, hide_index=True, height=min(240, 38 + 35 * len(rows)))
