"""One sample at a time, with a button for each label. Every answer is saved with the run."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from html import escape
from typing import TYPE_CHECKING

import streamlit as st

from ..view import RunView, content_of
from . import controls, samples, widgets

if TYPE_CHECKING:
    from geneval_core.studies.audit.plan import AuditPlan

CANNOT_TELL = "cannot tell"
_MOST_BUTTONS, _MOST_TRACES = 10, 4


def given(view: RunView, plan: AuditPlan) -> dict[str, str]:
    """In the order in which they were given."""
    return dict(view.run.choices().get("answers", {}).get(plan.label, {}))


def show_next(view: RunView, plan: AuditPlan, answers: dict[str, str]) -> None:
    waiting = [row for row, name in enumerate(plan.samples) if name not in answers]
    done = plan.budget - len(waiting)
    if waiting:
        name = plan.samples[waiting[0]]
        widgets.lead(f"Sample {done + 1:,} of {plan.budget:,}: what is its {plan.label}?")
        _show_sample(view, plan, waiting[0])
    else:
        widgets.lead(f"All {plan.budget:,} samples have an answer.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if waiting:
            _ask(view, plan, name)
        if own := given(view, plan):
            undo = partial(_save, view, plan, list(own)[-1], None)
            controls.button("Undo", undo, key=f"undo {len(own)}", type="tertiary")
    st.progress(done / plan.budget)


def _ask(view: RunView, plan: AuditPlan, name: str) -> None:
    """Each sample has its own keys, so that a double click cannot answer for the next one."""
    save = partial(_save, view, plan, name)
    if not plan.classes:
        controls.optional_number(
            "Its value", None, save, key=f"answer {name}", placeholder="", format="%g", width=200
        )
    elif len(plan.classes) > _MOST_BUTTONS:
        controls.one_of("Its class", ["", *plan.classes], "", save, key=f"answer {name}", width=280)
    else:
        for own in sorted(plan.classes):
            controls.button(
                controls.as_text(own),
                partial(save, own),
                key=f"answer {name} {own}",
                type="primary",
            )
    controls.button("Cannot tell", partial(save, CANNOT_TELL), key=f"no answer {name}")


def _save(view: RunView, plan: AuditPlan, name: str, answer: object) -> None:
    own = {other: value for other, value in given(view, plan).items() if other != name}
    own |= {} if answer is None else {name: str(answer)}
    view.run.choose(answers=view.run.choices().get("answers", {}) | {plan.label: own})


def _show_sample(view: RunView, plan: AuditPlan, row: int) -> None:
    """Without the model's answer or the verdict, which would sway the person."""
    assert plan.places is not None
    target, _, item, start, end = plan.places[row].tolist()
    numbers = {scored.name: n for n, scored in enumerate(view.result.scored)}
    number = numbers.get(plan.targets[target], target)
    scored = view.result.scored[number]
    own = (scored.samples.item == item).nonzero()[0][:1]
    if "photographs" in view.plots and len(own):
        picture = samples.picture(view.check.id, number + 1, int(own[0]), False)
        captioned = samples.figure(picture, escape(plan.samples[row]))
        st.html(f'<div class="ge-pair ge-single">{captioned}</div>')
    elif scored.samples.are_windows and len(own):
        from geneval_core.report.figures import style
        from geneval_core.report.figures.traces import sample_figure
        from geneval_core.studies.plot_data.recordings import trace

        # The check may have cut the recording into other windows than the audit did.
        window = replace(scored.samples[own], start=own * 0 + start, end=own * 0 + end)
        recordings = content_of(view.check.id, number + 1)
        signals, columns = trace(replace(scored, samples=window), recordings, 0), recordings.columns
        widgets.quiet(plan.samples[row])
        shown = columns[:_MOST_TRACES]
        height = max(80, 200 // len(shown))
        figure = sample_figure(signals, None, shown, view.time_name, style.TARGET, height)
        widgets.chart(figure, "to label")
    else:
        cells = {name: own[row] for name, own in plan.details.items()}
        widgets.record({"sample": plan.samples[row]} | cells)
