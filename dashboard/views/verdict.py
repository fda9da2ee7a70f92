"""A card for each target, and the distributions behind it."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

import streamlit as st

from geneval_core.settings import MAX_ALPHA

from .. import session, widgets
from ..downloads import show_downloads
from ..next_steps import show_label_first, show_subgroups
from ..waiting import finished_run

if TYPE_CHECKING:
    from geneval_core.runs.store import Run
    from geneval_core.studies.result import Result, TargetResult

_MARKS = {"inside": "✓", "outside": "✕", "inconclusive": "?"}
_ALPHAS = (0.001, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, MAX_ALPHA)


def show() -> None:
    if (finished := finished_run("Verdict")) is None:
        return
    from geneval_core.figures.distributions import rho_figure, score_figure
    from geneval_core.studies import wording

    run, result = finished
    job = run.job()
    st.title("Verdict")
    if job.credit or job.is_simulated:
        widgets.quiet(job.credit or "Simulated data.")
    st.html(f'<div class="ge-cards">{"".join(_card(result, t) for t in result.targets)}</div>')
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
    show_downloads(run, result)
    widgets.quiet(wording.CAVEAT)


def _card(result: Result, target: TargetResult) -> str:
    from geneval_core.studies import wording

    def bar(kind: str, low: float, high: float) -> str:
        return f'<span class="{kind}" style="left:{low:.2%};width:{high - low:.2%}"></span>'

    gauge = bar("share", 0, target.inside) + bar("interval", *target.inside_ci)
    gauge += bar("expected", *target.expected_inside)
    headline = wording.headline(result, target, lambda name: f"<b>{escape(name)}</b>")
    skipped = f" {target.skipped:,} skipped, listed below." if target.skipped else ""
    skipped += f" {target.failed:,} fits failed, and count as outside." if target.failed else ""
    beside = wording.label_sentence(target), wording.invariance_sentence(target)
    return f"""
    <section class="ge-card {target.verdict}{" concept" * (target.shift == "concept")}">
      <header>
        <span class="ge-mark">{_MARKS[target.verdict]}</span>
        <span class="ge-verdict">{target.verdict.title()}</span>
        <span class="ge-tag">{wording.situation(target)}</span>
      </header>
      <p class="ge-lead">{headline}</p>
      <div class="ge-gauge">{gauge}</div>
      <p class="ge-quiet">{target.samples:,} samples.
        Likely share {wording.span(target.inside_ci)} (line);
        with no change {wording.span(target.expected_inside)} (dashed).{skipped}</p>
      <p>{escape(wording.main_change(result, target))} {escape(wording.range_sentence(target))}</p>
      {"".join(f"<p>{escape(sentence)}</p>" for sentence in beside if sentence)}
      <p><b>Next.</b> {escape(wording.advice(target))}</p>
    </section>"""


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
    from geneval_core.studies import wording

    with st.expander("The statistics, and what was chosen"):
        for target in result.targets:
            rho = wording.percent(target.inside_rho)
            widgets.text(
                f"{target.name}: {wording.statistics(target)} Within the ρ interval: {rho}."
            )
        for line in (wording.source_sentence(result), wording.rho_sentence(result), *result.notes):
            widgets.quiet(f"{line}.")
    skipped = [
        {"Domain": scored.name, "Name": item.name, "Why": item.reason}
        for scored in (result.source.scored, *result.scored)
        for item in scored.skipped
    ]
    if skipped:
        with st.expander(f"Skipped: {len(skipped):,}", expanded=len(skipped) <= 5):
            st.dataframe(skipped, hide_index=True)
