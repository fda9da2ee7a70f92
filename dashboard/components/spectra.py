"""The spectra of a spectral law: a target's, over the source's band."""

from __future__ import annotations

import streamlit as st

from ..view import RunView
from . import controls, widgets
from .samples import moved_columns

_SHOWN_AT_ONCE = 4


def show_spectra(view: RunView) -> None:
    from geneval_core.kinds.recordings.spectral.wording import spectra
    from geneval_core.report.figures.spectra import spectrum_figure

    sides = view.result.source.scored, view.scored
    found = spectra(sides[0].terms, sides[1].terms)
    columns = moved_columns(view, tuple(dict.fromkeys(spectrum.column for spectrum in found)))
    if len(found) > _SHOWN_AT_ONCE:
        usual = columns[: max(1, _SHOWN_AT_ONCE * len(columns) // len(found))]
        columns = controls.some_of(
            "Columns", columns, *controls.passing(f"spectra {view.key}", usual)
        )
    shown = [spectrum for column in columns for spectrum in found if spectrum.column == column]
    places = st.columns(2, gap="large") if len(shown) > 1 else [st.container()]
    for number, spectrum in enumerate(shown):
        with places[number % len(places)]:
            widgets.chart(
                spectrum_figure(spectrum, [side.name for side in sides]), f"spectrum {number}"
            )
    widgets.quiet("A line is the median sample, and its band holds 90% of the samples.")
