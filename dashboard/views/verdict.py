"""A card for each target, and the distributions behind it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st

from geneval_core.settings import MAX_ALPHA

from .. import session, widgets
from ..downloads import show_downloads
from ..next_steps import show_label_first, show_subgroups
from ..waiting import finished_run

if TYPE_CHECKING:
    from geneval_core.data.domain import Skipped
    from geneval_core.runs.store import Run
    from geneval_core.studies.result import Result

_ALPHAS = (0.001, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, MAX_ALPHA)


def show() -> None:
    if (finished := finished_run("Verdict")) is None:
        return
    from geneval_core.report import wording
    from geneval_core.report.cards import card_html
    from geneval_core.report.figures.distributions import rho_figure, score_figure

    run, result = finished
    job = run.job()
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.title("Verdict", anchor=False, width="content")
        show_downloads(run, result)
    if job.credit or job.is_simulated:
        widgets.quiet(job.credit or "Simulated data.")
    st.html(f'<div class="ge-cards">{"".join(card_html(result, t) for t in result.targets)}</div>')
    for warning in result.warnings:
        widgets.warning(warning)

    st.header("Samples against the bound", anchor=False)
    slider, picker = st.columns(2, gap="large")
    with slider:
        _alpha_slider(run, result)
    with picker:
        number = widgets.pick_target(result)
    scored = result.scored[number]
    left, right = st.columns(2, gap="large")
    with left:
        widgets.chart(score_figure(result, scored), "scores")
        widgets.quiet("How unlike the source each sample's law is. The shaded part is inside.")
    with right:
        widgets.chart(rho_figure(result, scored), "rho")
        widgets.quiet(
            "The published score, with its domain conformal bound. It misses many changes."
        )
    show_subgroups(result, number)
    show_label_first(run, result, number)
    _details(result)
    widgets.quiet(wording.CAVEAT)


def _alpha_slider(run: Run, result: Result) -> None:
    key, asked = f"alpha {run.id}", session.alpha() or result.alpha
    asked = asked if 0 < asked <= MAX_ALPHA else result.alpha
    st.session_state[key] = asked
    st.select_slider(
        "α: the share of the source's own samples that may fall outside",
        sorted({*_ALPHAS, asked}),
        format_func=lambda alpha: f"{100 * alpha:g}%",
        key=key,
        on_change=lambda: session.set_alpha(st.session_state[key]),
    )


def _details(result: Result) -> None:
    from geneval_core.report import wording

    with st.expander("The statistics, and what was chosen"):
        for target in result.targets:
            rho = wording.percent(target.inside_rho)
            widgets.text(
                f"{target.name}: {wording.statistics(target)} Within the ρ interval: {rho}."
            )
        for line in (wording.source_sentence(result), wording.rho_sentence(result), *result.notes):
            widgets.quiet(f"{line}.")
    _listing("Skipped", [(s.name, s.skipped) for s in (result.source.scored, *result.scored)])
    images = result.data or result
    marked = [(s.name, s.ungradable_list) for s in (*images.scored, images.source.scored)]
    _listing("Ungradable, but scored", marked)


def _listing(title: str, domains: list[tuple[str, tuple[Skipped, ...]]]) -> None:
    rows = [
        {"Domain": name, "Name": item.name, "Why": item.reason}
        for name, items in domains
        for item in items
    ]
    if rows:
        with st.expander(f"{title}: {len(rows):,}", expanded=len(rows) <= 5):
            st.dataframe(rows, hide_index=True)
