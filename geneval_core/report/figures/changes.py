"""The map of what moved: targets down, terms across."""

from __future__ import annotations

import textwrap

import numpy as np
import plotly.graph_objects as go

from geneval_core.conformal.laws import ROWS
from geneval_core.report.figures import style
from geneval_core.studies.equations import left_side
from geneval_core.studies.result import Result

_MOST_TERMS = 14
_CHARACTERS_ACROSS, _LONGEST_LINE = 140, 20
_FULL_COLOUR = 6  # deviations


def mapped_terms(result: Result) -> list[tuple[str, str]]:
    """The equation and term of each column: those that moved most, in any target."""
    shifts = [shift for scored in result.scored for shift in scored.shifts]
    shifts.sort(key=lambda shift: (not shift.counts, -shift.change.effect))
    terms = list(dict.fromkeys((s.change.equation, s.change.term) for s in shifts))[:_MOST_TERMS]
    # Long names leave room for fewer columns, if they are to stay level and apart.
    lines = [line for equation, term in terms for line in _lines(result, equation, term)]
    return terms[: _CHARACTERS_ACROSS // min(max(map(len, lines), default=1), _LONGEST_LINE)]


def change_map(result: Result) -> go.Figure:
    """A point's x is its position in `mapped_terms`, and its y is the number of its target."""
    terms = mapped_terms(result)
    moves = np.zeros((len(result.scored), len(terms)))
    labels = np.full(moves.shape, "·", object)
    for row, scored in enumerate(result.scored):
        for shift in scored.shifts:
            change = shift.change
            if shift.counts and (change.equation, change.term) in terms:
                cell = row, terms.index((change.equation, change.term))
                moves[cell] = change.effect if shift.rose else -change.effect
                size = f"{change.effect:.1f}" if change.effect < 100 else "99+"
                labels[cell] = f"{'▲' if shift.rose else '▼'} {size}"
    scale = [
        [0, "rgba(61,148,204,0.8)"],
        [0.5, "rgba(138,144,153,0.12)"],
        [1, "rgba(230,120,0,0.8)"],
    ]
    figure = go.Figure()
    figure.add_heatmap(
        z=moves,
        zmin=-_FULL_COLOUR,
        zmax=_FULL_COLOUR,
        colorscale=scale,
        showscale=False,
        xgap=3,
        ygap=3,
        hoverinfo="skip",
    )
    # A heatmap takes no clicks, so clear markers lie over its cells.
    rows, columns = np.indices(moves.shape).reshape(2, -1)
    figure.add_scatter(
        x=columns,
        y=rows,
        mode="markers+text",
        text=labels.ravel(),
        textfont={"size": 15, "weight": 600},
        marker={"symbol": "square", "size": 36, "color": "rgba(0,0,0,0)"},
        unselected={"textfont": {"color": style.NEUTRAL}},
        hovertemplate="Show these samples<extra></extra>",
    )
    ticks = [
        f"<b>{first}</b><br>" + "<br>".join(rest)
        for first, *rest in (
            [style.text(line, _LONGEST_LINE) for line in _lines(result, *t)] for t in terms
        )
    ]
    names = [style.text(scored.name, 24) for scored in result.scored]
    plain = {"showgrid": False, "zeroline": False, "fixedrange": True}
    figure.update_xaxes(
        tickvals=np.arange(len(terms)),
        ticktext=ticks,
        tickangle=0,
        range=[-0.5, len(terms) - 0.5],
        title="Column and aspect"
        if result.source.description.form == ROWS
        else "Equation and term",
        **plain,
    )
    figure.update_yaxes(
        tickvals=np.arange(len(names)), ticktext=names, range=[len(names) - 0.5, -0.5], **plain
    )
    return style.styled(figure, 130 + 44 * len(names)).update_layout(margin_t=4, dragmode=False)


def _lines(result: Result, equation: str, term: str) -> list[str]:
    if result.source.description.form == ROWS:
        return [term, *textwrap.wrap(equation, 11, break_long_words=False)[:3]]
    if result.source.description.form == "derivative":
        equation = left_side("derivative", equation)
    return [equation, *("constant" if term == "1" else term).split(" ", 1)]
