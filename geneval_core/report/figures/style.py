"""One palette (Okabe and Ito's, safe for colour-blind readers) that reads on light and dark."""

from __future__ import annotations

import html

import numpy as np
import plotly.graph_objects as go

SOURCE, TARGET, VIOLATION, NEUTRAL = "#3D94CC", "#E69F00", "#D55E00", "#8A9099"
BOUND_FILL, VIOLATION_FILL = "rgba(61, 148, 204, 0.13)", "rgba(213, 94, 0, 0.2)"
_MOST_POINTS = 2000


def text(name: str, most: int = 40) -> str:
    """A user's name, shortened, and escaped because Plotly reads tags and `%{…}`."""
    shown = name if len(name) <= most else f"{name[: most - 1]}…"
    return html.escape(shown, quote=False).replace("%{", "%\u200b{")


def styled(figure: go.Figure, height: int) -> go.Figure:
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": None}
    figure.update_layout(height=height, margin={"l": 8, "r": 8, "t": 32, "b": 8}, legend=legend)
    return figure.update_xaxes(automargin=True).update_yaxes(automargin=True)


def extremes(values: np.ndarray) -> np.ndarray:
    """The positions of each bin's lowest and highest value: few points, and no spike is lost."""
    if len(values) <= _MOST_POINTS:
        return np.arange(len(values))
    size = -(-2 * len(values) // _MOST_POINTS)
    bins = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    starts = np.arange(len(bins)) * size
    return np.unique(np.concatenate([starts + bins.argmin(1), starts + bins.argmax(1)]))
