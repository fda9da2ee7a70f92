"""The map of samples, which leads from a point to the sample behind it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import streamlit as st

from ..view import RunView
from . import controls, widgets
from .samples import show_samples

if TYPE_CHECKING:
    import numpy as np
    from plotly.graph_objects import Figure

    from geneval_core.studies.plot_data.sample_map import SampleMap


@st.fragment
def show_sample_map(view: RunView) -> None:
    from geneval_core.report.figures.sample_map import drawn_samples

    place = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        words = st.container()
        # Streamlit takes either clicks or a lasso.
        lasso = controls.entry(st.toggle, "Lasso", *controls.passing("lasso", False))
    points, figure = _map(f"{view.key} {view.result.alpha}", lasso, view)
    with place:
        modes = ("lasso",) if lasso else ("points",)
        chosen = widgets.chart(figure, "sample map", on_select="rerun", selection_mode=modes)
    drawn = drawn_samples(points)
    count, everyone = sum(map(len, drawn[1:])), len(points.target)
    some = f" {count:,} of the {everyone:,} are drawn; a lasso takes all." * (count < everyone)
    with words:
        how = "Draw around some points to open them." if lasso else "Click one to open it."
        widgets.quiet(f"Each point is a sample's law. {how}{some}")
    with st.container(border=True, key="opened"):
        show_samples(view, *_selected(points, drawn, chosen["selection"]))


def _selected(
    points: SampleMap, drawn: tuple[np.ndarray, ...], selection: dict[str, Any]
) -> tuple[str, bool, np.ndarray]:
    """What they are in words, whether they are the target's, and their numbers."""
    import numpy as np

    from geneval_core.report.figures.sample_map import SOURCE
    from geneval_core.studies.plot_data.sample_map import within

    for lasso in selection["lasso"][:1]:
        outline = np.stack([lasso["x"], lasso["y"]], 1)
        if len(samples := within(points.target, outline)):
            outside = np.sum(~points.inside[samples])
            words = f"{len(samples):,} in the lasso, {outside:,} of them outside"
            return words, True, points.worst_first(samples)
        if len(samples := within(points.source, outline)):
            return f"{len(samples):,} of the source in the lasso", False, points.shown[samples]
    for point in selection["points"][-1:]:
        sample = drawn[point["curve_number"]][[point["point_index"]]]
        if point["curve_number"] == SOURCE:
            return "Of the source", False, points.shown[sample]
        return "Clicked", True, sample
    return "Least like the source", True, points.scores.argmax(0, keepdims=True)


@st.cache_resource(max_entries=16, show_spinner=False)
def _map(identity: str, lasso: bool, _view: RunView) -> tuple[SampleMap, Figure]:
    from geneval_core.report.figures.sample_map import map_figure
    from geneval_core.studies.plot_data.sample_map import sample_map

    sides = _view.result.source.scored, _view.scored
    points = sample_map(_view.result, _view.scored)
    figure = map_figure(points, sides)
    return points, figure.update_layout(dragmode="lasso" if lasso else "pan")
