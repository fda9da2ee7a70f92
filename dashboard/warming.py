"""While a person reads the first page, the libraries of the later ones are loaded."""

from __future__ import annotations

import importlib
import threading

import streamlit as st

from geneval_core.runs.launching import keep_a_spare

_loading_figures = threading.Lock()


@st.cache_resource(show_spinner=False)
def warm_up() -> None:
    """Once for the server."""
    keep_a_spare()
    threading.Thread(target=_load, daemon=True).start()


def wait_for_figures() -> None:
    """Plotly and Streamlit look pandas up without importing it, and trip over half of it."""
    with _loading_figures:
        pass


def _load() -> None:
    with _loading_figures:
        importlib.import_module("geneval_core.report.figures.distributions")
    importlib.import_module("geneval_core.studies.check")
