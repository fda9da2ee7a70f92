"""The map of what moved: terms down, targets across."""

from __future__ import annotations

import textwrap

import numpy as np
import plotly.graph_objects as go

from geneval_core.kinds.registry import form_of
from geneval_core.report.figures import style
from geneval_core.studies.result import Result

_MOST_TERMS, _FEWEST_TERMS = 8, 4
_LONGEST_LINE, _ROOMY_TARGETS = 26, 3
_FULL_COLOUR = 6  # deviations
_SCALE = [[0, "rgba(61,148,204,0.6)"], [0.5, "rgba(138,144,153,0.12)"], [1, "rgba(230,120,0,0.6)"]]


def mapped_terms(result: Result) -> list[tuple[str, str]]:
    """The equation and term of each row: those that moved most, in any target."""
    shifts = [shift for scored in result.scored for shift in scored.shifts]
    shifts.sort(key=lambda shift: (not shift.counts, -shift.change.effect))
    terms = list(dict.fromkeys((s.change.equation, s.change.term) for s in shifts))
    moved = len({(s.change.equation, s.change.term) for s in shifts if s.counts})
    return terms[: min(max(moved, _FEWEST_TERMS), _MOST_TERMS)]


def change_map(result: Result, clicked: tuple[int, int] | None = None) -> go.Figure:
    """A point's x is the number of its target, and its y is its position in `mapped_terms`."""
    terms, form = mapped_terms(result), form_of(result.source.description)
    moves = np.zeros((len(terms), len(result.scored)))
    labels = np.full(moves.shape, "·", object)
    for column, scored in enumerate(result.scored):
        for shift in scored.shifts:
            change = shift.change
            if shift.counts and (change.equation, change.term) in terms:
                cell = terms.index((change.equation, change.term)), column
                moves[cell] = change.effect if shift.rose else -change.effect
                size = f"{change.effect:.1f}" if change.effect < 100 else "99+"
                labels[cell] = f"{'▲' if shift.rose else '▼'} {size}"
    figure = go.Figure()
    figure.add_heatmap(
        z=moves, zmin=-_FULL_COLOUR, zmax=_FULL_COLOUR, colorscale=_SCALE, **style.CELLS
    )
    rows, columns = np.indices(moves.shape).reshape(2, -1)
    style.add_cell_texts(figure, columns, rows, labels.ravel(), clicked)
    headings = style.labels([form.heading(*term) for term in terms], 2 * _LONGEST_LINE)
    ticks = ["<br>".join(textwrap.wrap(h, _LONGEST_LINE, break_long_words=False)) for h in headings]
    room = 22 if len(result.scored) <= _ROOMY_TARGETS else 14
    style.name_cells(figure, style.labels([scored.name for scored in result.scored], room), ticks)
    figure = style.styled(figure.update_xaxes(side="top"), 60 + 40 * len(terms))
    return figure.update_layout(dragmode=False)
