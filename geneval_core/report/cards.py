"""A target's verdict as a card of HTML, for the dashboard and the report alike."""

from __future__ import annotations

from html import escape

from geneval_core.conformal.verdict import INSIDE
from geneval_core.report import wording
from geneval_core.report.advice import advice
from geneval_core.report.stream_wording import stretch_sentence
from geneval_core.studies.result import Result
from geneval_core.studies.target import TargetResult


def card_html(result: Result, target: TargetResult) -> str:
    def bar(kind: str, low: float, high: float) -> str:
        return f'<span class="{kind}" style="left:{low:.2%};width:{high - low:.2%}"></span>'

    gauge = bar("share", 0, target.inside) + bar("interval", *target.inside_ci)
    gauge += bar("expected", *target.expected_inside)
    headline = wording.headline(result, target, lambda name: f"<b>{escape(name)}</b>")
    skipped = f" {target.skipped:,} skipped, listed below." if target.skipped else ""
    skipped += f" {target.failed:,} fits failed, and count as outside." if target.failed else ""
    beside = (
        wording.range_sentence(target) * (target.range_verdict != INSIDE),
        wording.minority_sentence(target),
        stretch_sentence(target),
        wording.ungradable_sentence(target),
        wording.label_sentence(target),
        wording.invariance_sentence(target),
        wording.sensitivity_sentence(target),
        wording.not_run_sentence(target),
    )
    return f"""
    <section class="ge-card {target.verdict}{" concept" * (target.shift == "concept")}">
      <header>
        <span class="ge-mark">{wording.MARKS[target.verdict]}</span>
        <span class="ge-verdict">{target.verdict.title()}</span>
        <span class="ge-tag">{wording.situation(target)}</span>
      </header>
      <p class="ge-lead">{headline}</p>
      <div class="ge-gauge">{gauge}</div>
      <p class="ge-quiet">{target.samples:,} samples.
        Likely share {wording.span(target.inside_ci)} (line);
        with no change {wording.span(target.expected_inside)} (dashed).{skipped}</p>
      <p><b>Why.</b> {escape(wording.reason_sentence(target))}</p>
      <p>{escape(wording.main_change(result, target))}</p>
      {"".join(f"<p>{escape(sentence)}</p>" for sentence in beside if sentence)}
      <p><b>Next.</b> {escape(advice(target))}</p>
    </section>"""
