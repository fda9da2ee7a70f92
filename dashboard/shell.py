"""The frame around every page."""

from __future__ import annotations

from importlib import resources

import streamlit as st

from geneval_core.errors import InputError

from . import session, warming, widgets
from .views import data, equations, model, runs, sources, start, verdict, violations

_PAGES = {
    "start": start,
    "data": data,
    "verdict": verdict,
    "equations": equations,
    "violations": violations,
    "choose-sources": sources,
    "model": model,
    "runs": runs,
}


def show() -> None:
    assets = resources.files("geneval_assets")
    st.set_page_config("GenEval", str(assets / "icon.svg"), layout="wide")
    st.logo(str(assets / "logo.svg"), size="large")
    st.html(f"<style>{(assets / 'style.css').read_text(encoding='utf-8')}</style>")
    pages = {
        name: st.Page(
            view.show,
            title=name.replace("-", " ").capitalize(),
            url_path=name,
            default=name == "start",
        )
        for name, view in _PAGES.items()
    }
    page = st.navigation(list(pages.values()), position="top")
    session.begin(pages)
    if page.title != "Start":
        warming.wait_for_figures()
    try:
        page.run()
    except InputError as error:
        widgets.error(str(error))
    warming.warm_up()
