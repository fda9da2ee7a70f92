"""The source's law beside a target's, in the pictures that the law declares."""

from __future__ import annotations

import streamlit as st

from ..components import laws, trajectories, widgets
from ..components.proposed_terms import show_proposed_terms
from ..components.relations import show_relations
from ..components.sparsity import show_sparsity
from ..components.spectra import show_spectra
from ..components.terms import show_terms
from ..components.waiting import finished_run
from ..view import RunView


def _show_template(view: RunView) -> None:
    laws.show_parameters(view)
    show_proposed_terms(view)


_PLOTS = {
    "equations": laws.show_equations,
    "parameters": _show_template,
    "spectra": show_spectra,
    "terms": show_terms,
    "relations": show_relations,
    "trace": trajectories.show_rebuilt,
    "phase": trajectories.show_phase_portrait,
    "sparsity": show_sparsity,
}


def show() -> None:
    if (view := finished_run("Equations")) is None:
        return
    from geneval_core.report import wording

    widgets.lead(wording.main_change(view.result, view.target))
    for plot in view.plots:
        if plot in _PLOTS:
            with st.container():
                _PLOTS[plot](view)
