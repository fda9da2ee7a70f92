"""The files of a finished check."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

import streamlit as st

from geneval_core.runs.uploads import without_storage_paths

if TYPE_CHECKING:
    from geneval_core.runs.store import Run
    from geneval_core.studies.result import Result


def show_downloads(run: Run, result: Result) -> None:
    from geneval_core.data.writing import spreadsheet_csv

    def report() -> str:
        from geneval_core.report.page import report_html
        from geneval_core.studies.fitted import load_bound

        credit = run.job().credit or "Simulated data." * run.job().is_simulated
        page = report_html(load_bound(run.bound_file), result, run.provenance(), credit)
        return without_storage_paths(page)

    files = (
        ("Download the report", "report.html", report),
        ("Download the samples", "samples.csv", lambda: spreadsheet_csv(result.samples)),
        ("Download the JSON", "result.json", lambda: json.dumps(result.to_dict(), indent=2)),
        ("Download the bound", "source.bound", run.bound_file.read_bytes),
    )
    with st.container(horizontal=True, width="content"):
        for label, name, content in files:
            st.download_button(label, content, name, on_click="ignore")
