"""Taking equations away: as code, and with more or fewer terms."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import streamlit as st

from . import session, widgets

if TYPE_CHECKING:
    from geneval_core.runs.store import Run
    from geneval_core.studies.recover import Recovery
    from geneval_core.studies.sparsity import Curve

_OPTIMIZERS = {"stlsq": "Thresholded least squares", "sr3": "SR3", "ensemble": "Ensemble"}


def export_buttons(recovery: Recovery, key: str) -> None:
    def as_python() -> str:
        from geneval_core.studies import export

        return export.python(recovery.to_sympy())

    files = ("LaTeX", "equations.tex", recovery.to_latex), ("SymPy", "equations.py", as_python)
    with st.container(horizontal=True):
        for label, name, content in files:
            st.download_button(
                f"Save as {label}",
                content,
                name,
                key=f"{key} {name}",
                on_click="ignore",
                type="tertiary",
            )


@st.fragment
def show_sparsity(run: Run) -> None:
    st.header("More or fewer terms", anchor=False)
    if not st.toggle("Explore the source's equations at other sparsities"):
        return
    from geneval_core.report.figures.sparsity import curve_figure
    from geneval_core.report.typeset import equations_html
    from geneval_core.studies.recover import recovery_of

    left, right = st.columns(2, gap="large")
    optimizer = left.radio(
        "Optimiser", _OPTIMIZERS, format_func=_OPTIMIZERS.__getitem__, horizontal=True
    )
    curve = _curve(run.id, optimizer)
    points = {point.sparsity: point for point in curve.points}
    label = "Drop the terms that move an equation by less than"
    shown = points[
        left.select_slider(label, points, curve.chosen.sparsity, lambda share: f"{100 * share:g}%")
    ]
    with right:
        widgets.chart(curve_figure(curve, shown), "sparsity")
    bound = session.bound_of(run.id)
    source = recovery_of(bound.source.kind, bound.extractor, bound.source.scored.terms, 0)
    with left:
        st.html(equations_html(source.form, shown.equations, ()))
        widgets.quiet(f"{shown.terms} terms leave {shown.error:.1%}. The verdict does not change.")
        export_buttons(replace(source, equations=shown.equations), "sparse")


@st.cache_resource(max_entries=8, show_spinner="Solving at each sparsity…")
def _curve(run_id: str, optimizer: str) -> Curve:
    from geneval_core.studies.sparsity import sparsity_curve

    bound, recordings = session.bound_of(run_id), session.content_of(run_id, 0)
    return sparsity_curve(bound.extractor, recordings, optimizer, None, bound.settings.seed)
