"""The source's equations with more or fewer terms."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import streamlit as st

from ..view import RunView
from . import controls, widgets
from .laws import export_buttons, recoveries

if TYPE_CHECKING:
    from geneval_core.studies.sparsity import Curve

_OPTIMIZERS = {"stlsq": "Thresholded least squares", "sr3": "SR3", "ensemble": "Ensemble"}


@st.fragment
def show_sparsity(view: RunView) -> None:
    from geneval_core.report.figures.sparsity import curve_figure
    from geneval_core.report.laws import recovery_html

    if not view.has_source:
        return
    widgets.heading("More or fewer terms")
    label = "Explore the source's equations at other sparsities"
    if not controls.entry(st.toggle, label, *controls.passing(f"explore {view.check.id}", False)):
        return
    left, right = st.columns(2, gap="large")
    options: dict[str, Any] = {"format_func": _OPTIMIZERS.__getitem__, "horizontal": True}
    chosen = controls.passing("optimizer", None)
    optimizer = controls.one_of("Optimiser", list(_OPTIMIZERS), *chosen, left.radio, **options)
    curve = _curve(view.check.id, optimizer, view)
    points = {point.sparsity: point for point in (*curve.points, curve.chosen)}
    key = f"sparsity {view.check.id} {optimizer}"
    sparsity = controls.entry(
        left.select_slider,
        "Drop the terms that move an equation by less than",
        *controls.passing(key, curve.chosen.sparsity),
        options=sorted(points),
        format_func=lambda share: f"{100 * share:g}%",
        key=key,
    )
    shown = points[sparsity]
    sparser = replace(recoveries(view)[0], equations=shown.equations)
    with right:
        widgets.chart(curve_figure(curve, shown), "sparsity")
    with left:
        st.html(recovery_html(view.result, sparser, list(shown.equations), ()))
        widgets.quiet(f"{shown.terms} terms leave {shown.error:.1%}. The verdict does not change.")
        name = f"{view.result.source.scored.name} with {shown.terms} terms"
        export_buttons(sparser, name, "sparse")


@st.cache_resource(max_entries=8, show_spinner="Solving at each sparsity…")
def _curve(check_id: str, optimizer: str, _view: RunView) -> Curve:
    from geneval_core.studies.sparsity import sparsity_curve

    bound = _view.bound
    return sparsity_curve(
        bound.extractor, _view.source_content, optimizer, None, bound.settings.seed
    )
