"""A model's accuracy without labels, whether it absorbs the shift, and how far to trust both."""

from __future__ import annotations

from dataclasses import replace
from html import escape
from typing import TYPE_CHECKING, Any

import streamlit as st

from .. import domain_widgets, model_form, widgets
from ..invariance import show_invariance
from ..waiting import finished_run, study_result

if TYPE_CHECKING:
    from geneval_core.runs.job import Job
    from geneval_core.runs.store import Run
    from geneval_core.studies.many.accuracy import Accuracy, TargetAccuracy
    from geneval_core.studies.result import Result


def show() -> None:
    if (finished := finished_run("Model")) is None:
        return
    run, result = finished
    st.title("Model", anchor=False)
    job = _accuracy(run)
    st.header("Does the model absorb the shift?", anchor=False)
    _invariance(run, result)
    st.header("Back-test against the baselines", anchor=False)
    _backtest(run, job)
    st.header("Would a new class be noticed?", anchor=False)
    _categories(run, job)


def _accuracy(run: Run) -> Job:
    """Returns the job whose label the other studies share."""
    if (latest := run.follow_up("accuracy")) is None:
        job = replace(model_form.detected_job(run), study="accuracy")
        if job.settings.label and job.settings.prediction:
            latest = run.start_follow_up("accuracy", job)
    else:
        job = latest.job()
    with st.container():  # so that the form keeps its place, and its files, when a result comes
        accuracy = latest and study_result(run, "accuracy")
        if accuracy:
            _show_accuracy(accuracy)
        elif latest is None:
            widgets.lead(
                "Add a model's predictions, to estimate its accuracy where labels are missing."
            )
    with st.expander("Label and predictions", expanded=not latest or bool(latest.status().error)):
        if sent := model_form.accuracy_form(run, job):
            run.start_follow_up("accuracy", sent)
            st.rerun()
    return job


def _show_accuracy(accuracy: Accuracy) -> None:
    from geneval_core.report import domain_wording as wording
    from geneval_core.report.figures.domains import accuracy_figure

    cards = "".join(_card(target, accuracy.level) for target in accuracy.targets)
    st.html(f'<div class="ge-cards">{cards}</div>')
    if any(target.interval for target in accuracy.targets):
        widgets.chart(accuracy_figure(accuracy), "accuracy")
    widgets.quiet(" ".join([*wording.measured_sentences(accuracy), wording.ESTIMATE_CAVEAT]))
    widgets.quiet(f"{accuracy.notes[-1]}.")
    domain_widgets.remarks(accuracy)


def _card(target: TargetAccuracy, level: float) -> str:
    from geneval_core.report import domain_wording as wording
    from geneval_core.report.wording import span

    figure = f"Likely {span(target.interval)} right" if target.interval else "No estimate"
    return f"""
    <section class="ge-card inconclusive">
      <header>
        <span class="ge-verdict">{figure}</span><span class="ge-tag">{escape(target.name)}</span>
      </header>
      <p>{escape(wording.accuracy_sentence(target, level))}</p>
    </section>"""


def _invariance(run: Run, result: Result) -> None:
    if result.backbone:
        show_invariance(result)
        return
    latest = run.follow_up("embeddings")
    with st.container():
        if latest is None:
            widgets.quiet(
                "If a target is outside but the model's embeddings of it are inside, the model "
                "absorbs the shift. If both are outside, it does not."
            )
        elif (embedded := study_result(run, "embeddings")) and embedded.backbone:
            show_invariance(embedded)
        elif embedded:
            from geneval_core.report import domain_wording as wording

            domain_widgets.table(wording.invariance_table(result, embedded))
    with st.expander("Embeddings", expanded=bool(latest and latest.status().error)):
        if sent := model_form.embeddings_form(run, widgets.of_images(result)):
            run.start_follow_up("embeddings", sent)
            st.rerun()


def _backtest(run: Run, job: Job) -> None:
    what = (
        "Trains a simple model on each labelled domain and tests it on the others, to show how "
        "well the ranking and the estimate work on your data. It needs three labelled domains."
    )
    if (backtest := _on_request(run, job, "backtest", "Run the back-test", what)) is None:
        return
    from geneval_core.report import domain_wording as wording
    from geneval_core.report.figures.domains import backtest_figure

    widgets.lead(wording.backtest_headline(backtest))
    criteria, estimates, unions, sources = wording.backtest_tables(backtest)
    left, right = st.columns(2, gap="large")
    with left:
        domain_widgets.table(criteria)
    with right:
        widgets.chart(backtest_figure(backtest), "backtest")
    domain_widgets.table(estimates)
    for column, table in zip(st.columns(2, gap="large"), (unions, sources), strict=True):
        with column:
            domain_widgets.table(table)
    widgets.quiet(wording.BACKTEST_NOTE)
    domain_widgets.remarks(backtest)


def _categories(run: Run, job: Job) -> None:
    what = "Drops each class from the sources in turn. Its samples should then fall outside."
    if shift := _on_request(run, job, "category-shift", "Drop each class", what):
        from geneval_core.report import domain_wording as wording

        widgets.lead(wording.category_headline(shift))
        domain_widgets.table(wording.category_table(shift))
        domain_widgets.remarks(shift)


def _on_request(run: Run, job: Job, study: str, action: str, what: str) -> Any:
    """A study of the label, which is offered afresh when the label is another."""
    latest = run.follow_up(study)
    if latest and latest.job().settings.label == job.settings.label:
        return study_result(run, study)
    widgets.quiet(what + " Name the label above first." * (not job.settings.label))
    if st.button(action, disabled=not job.settings.label):
        run.start_follow_up(study, replace(job, study=study, predictions=()))
        st.rerun()
    return None
