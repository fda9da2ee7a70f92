"""The error of some equations against the number of their terms."""

from __future__ import annotations

from typing import TYPE_CHECKING

import plotly.graph_objects as go

from geneval_core.report.figures import style

if TYPE_CHECKING:
    from geneval_core.studies.sparsity import Curve, CurvePoint


def curve_figure(curve: Curve, shown: CurvePoint) -> go.Figure:
    figure = go.Figure()
    for name, points, mode, marker in (
        ("Each sparsity", curve.points, "lines+markers", {"color": style.SOURCE}),
        ("Shown", [shown], "markers", {"color": style.TARGET, "size": 14, "symbol": "diamond"}),
    ):
        figure.add_scatter(
            x=[point.terms for point in points],
            y=[100 * point.error for point in points],
            name=name,
            mode=mode,
            marker=marker,
            hovertemplate="%{x} terms: %{y:.3g}%<extra></extra>",
        )
    figure.update_yaxes(title="Held-out error, %", rangemode="tozero")
    return style.styled(
        figure.update_xaxes(title="Terms in all equations", rangemode="tozero"), 260
    )
