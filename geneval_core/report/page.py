"""A check as one HTML file, which opens offline and prints."""

from __future__ import annotations

from dataclasses import asdict
from importlib import resources
from typing import Any

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from geneval_core.conformal.laws import ROWS
from geneval_core.report import wording
from geneval_core.report.cards import card_html
from geneval_core.report.figures.columns import subgroup_figure
from geneval_core.report.figures.distributions import rho_figure, score_figure
from geneval_core.report.typeset import equations_html
from geneval_core.studies import term_wording
from geneval_core.studies.fitted import FittedBound
from geneval_core.studies.parameters import parameter_text, terms_with_parameters
from geneval_core.studies.recover import recovery_of
from geneval_core.studies.result import Result
from geneval_core.studies.scored import Scored
from geneval_core.studies.target import TargetResult

_MOST_ROWS, _MOST_EQUATIONS, _MOST_DETAILED = 15, 12, 20
_PAGE_WIDTH = 700  # pixels, which fit A4 and Letter


def report_html(
    bound: FittedBound, result: Result, provenance: dict[str, Any], credit: str = ""
) -> str:
    assets = resources.files("geneval_assets")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    settings = asdict(bound.settings) | {"alpha": result.alpha}
    pairs = list(zip(result.scored, result.targets, strict=True))
    return environment.from_string((assets / "report.html").read_text(encoding="utf-8")).render(
        style=(assets / "style.css").read_text(encoding="utf-8"),
        plotly=get_plotlyjs(),
        result=result,
        wording=wording,
        credit=credit,
        cards=[card_html(result, target) for target in result.targets],
        sections=[_section(bound, result, *pair) for pair in pairs[:_MOST_DETAILED]],
        most=_MOST_ROWS,
        settings={
            name: ", ".join(value) if isinstance(value, tuple) else value
            for name, value in settings.items()
            if value not in (None, ())
        },
        **provenance,
    )


def _section(
    bound: FittedBound, result: Result, scored: Scored, target: TargetResult
) -> dict[str, Any]:
    form = result.source.description.form
    figures = [score_figure(result, scored), rho_figure(result, scored)]
    if result.by and target.by:
        figures.append(subgroup_figure(target.by, result.by, 1 - result.usual_outside))
    table = result.table(scored)
    worst = table[~table["inside"]].nlargest(_MOST_ROWS, "score")
    return {
        "target": target,
        "figures": [_figure_html(figure) for figure in figures],
        "changes": [
            (
                term_wording.term_name(form, c.equation, c.term),
                *term_wording.values_of(form, c),
                c.effect,
            )
            for c in target.changed[:_MOST_ROWS]
        ],
        "worst": [
            (wording.sample_name(scored, row), score) for row, score in worst["score"].items()
        ],
        "laws": _laws(bound, result, scored, target),
    }


def _laws(
    bound: FittedBound, result: Result, scored: Scored, target: TargetResult
) -> list[tuple[str, str, dict[str, str]]]:
    """For the source and the target: its name, its equations as HTML, and its parameters."""
    marked = [(change.equation, change.term) for change in target.changed]
    marked += terms_with_parameters(bound.extractor, [name for _, name in marked])
    laws = []
    # A table's relations are the source's alone.
    for side in (result.source.scored, scored)[
        : 1 if result.source.description.form == ROWS else 2
    ]:
        found = recovery_of(result.source.kind, bound.extractor, side.terms, len(side.samples))
        moved = [state for state, _ in marked if state in found.equations]
        states = list(dict.fromkeys([*moved, *found.equations]))[:_MOST_EQUATIONS]
        shown = {state: terms for state, terms in found.equations.items() if state in states}
        parameters = {name: parameter_text(p) for name, p in (found.parameters or {}).items()}
        more = len(found.equations) - len(shown)
        name = side.name + f" ({more} more equations are not shown)" * bool(more)
        if shown:
            laws.append(
                (name, equations_html(found.form, shown, marked, found.hidden_states), parameters)
            )
    return laws


def _figure_html(figure: go.Figure) -> str:
    figure.update_layout(
        template="plotly_white", width=_PAGE_WIDTH, height=min(figure.layout.height, 420) * 0.85
    )
    return figure.to_html(full_html=False, include_plotlyjs=False, config={"staticPlot": True})
