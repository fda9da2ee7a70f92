"""The verdict on the images beside the verdict on their embeddings."""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st

from . import widgets

if TYPE_CHECKING:
    from geneval_core.studies.result import Result


def show_invariance(result: Result) -> None:
    from geneval_core.studies import wording

    if result.backbone is None:
        widgets.quiet(
            "For images, name a backbone on the Data page to see whether the model absorbs a "
            "shift. For other data, check the model's embeddings as data of their own."
        )
        return
    for target in result.targets:
        widgets.text(f"{target.name}: {wording.invariance_sentence(target)}")
        if result.data and target.data and target.data.changed:
            form = result.data.source.description.form
            widgets.quiet(
                f"In the images, {wording.change_sentence(form, target.data.changed[0])}."
            )
    if len(result.targets) > 1:
        rows = [
            {
                "Target": target.name,
                "Images": f"{target.data.verdict}, {wording.percent(target.data.inside)} inside"
                if target.data
                else "no verdict",
                "Embeddings": f"{target.verdict}, {wording.percent(target.inside)} inside",
                "The shift": target.invariance,
            }
            for target in result.targets
        ]
        st.dataframe(rows, hide_index=True)
