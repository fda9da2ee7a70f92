"""A target's spectrum over the source's."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from geneval_core.kinds.recordings.spectral.wording import Spectrum
from geneval_core.report.figures import style

_LOOKS = (
    (style.SOURCE, "rgba(61, 148, 204, 0.22)", "circle"),
    (style.TARGET, "rgba(230, 159, 0, 0.16)", "diamond"),
)


def spectrum_figure(spectrum: Spectrum, names: Sequence[str]) -> go.Figure:
    figure, bands = go.Figure(), np.arange(len(spectrum.bands))
    for (low, median, high), name, (colour, fill, symbol) in zip(
        (spectrum.source, spectrum.target), style.labels(names, 24), _LOOKS, strict=True
    ):
        around = {"x": np.append(bands, bands[::-1]), "y": np.append(low, high[::-1])}
        figure.add_scatter(
            **around, mode="none", fill="toself", fillcolor=fill, showlegend=False, hoverinfo="skip"
        )
        marker = {"color": colour, "symbol": symbol, "size": 7}
        figure.add_scatter(
            x=bands,
            y=median,
            name=name,
            marker=marker,
            mode="lines+markers",
            hovertemplate="%{y:.3g}",
        )
    figure.update_xaxes(
        tickvals=bands, ticktext=spectrum.bands, title=f"Frequency, {spectrum.unit}", zeroline=False
    )
    figure.update_yaxes(title=f"{style.text(spectrum.column, 20)}: {spectrum.quantity}")
    if spectrum.logarithmic:
        figure.update_yaxes(type="log", exponentformat="power", dtick=1)
    return style.styled(figure, 340)
