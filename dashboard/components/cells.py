"""A chart of cells, of which one can be clicked."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import streamlit as st

from . import controls, widgets

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_LEAST_CELL_WIDTH, _NAMES_WIDTH = 62, 170


def show_cells(figure: Figure, key: str, click: controls.Save) -> None:
    """`click` gets the cell's column and row. On a narrow screen the chart scrolls sideways."""

    def save(event: dict[str, Any]) -> None:
        for point in event["selection"]["points"][:1]:
            click((int(point["x"]), int(point["y"])))

    width = _NAMES_WIDTH + _LEAST_CELL_WIDTH * len(figure.layout.xaxis.tickvals)
    st.html(f"<style>.st-key-{key} {{ min-width: {width}px; }}</style>")
    with st.container(key=f"scrolls-{key}"):
        event = widgets.chart(figure, key, on_select=controls.save_changes, selection_mode="points")
    controls.watch(key, event, save)
