"""A check as one HTML file, which opens offline and prints."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from importlib import resources
from typing import Any

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from geneval_core.kinds.registry import KINDS, form_of
from geneval_core.report import wording
from geneval_core.report.cards import card_html
from geneval_core.report.figures.columns import subgroup_figure
from geneval_core.report.figures.distributions import rho_figure, score_figure
from geneval_core.report.figures.sample_map import map_figure
from geneval_core.report.laws import marked_terms, recovery_html, recovery_in
from geneval_core.report.pictures import photograph_tag
from geneval_core.studies.fitted import FittedBound
from geneval_core.studies.parameters import parameter_text
from geneval_core.studies.plot_data.ranking import ranked, standings
from geneval_core.studies.plot_data.sample_map import sample_map
from geneval_core.studies.result import Result

_MOST_ROWS, _MOST_EQUATIONS, _MOST_DETAILED, _MOST_PHOTOGRAPHS = 15, 12, 20, 8
_MOST_TERMS_IN_PLACE = 24  # longer laws go to the appendix
_PAGE_WIDTH = 700  # pixels, which fit A4 and Letter


def report_html(
    bound: FittedBound,
    result: Result,
    provenance: dict[str, Any],
    credit: str = "",
    content: Callable[[int], Any] | None = None,
    first: int = 0,
) -> str:
    """`content` gives a target's data by its number, for its photographs. Target `first` leads."""
    assets = resources.files("geneval_assets")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    settings = asdict(bound.settings) | {"alpha": result.alpha, "by": result.by}
    numbers = sorted(range(len(result.targets)), key=lambda number: number != first)
    return environment.from_string((assets / "report.html").read_text(encoding="utf-8")).render(
        style=(assets / "style.css").read_text(encoding="utf-8"),
        plotly=get_plotlyjs(),
        result=result,
        wording=wording,
        credit=credit,
        cards=[card_html(result, result.targets[number]) for number in numbers],
        sections=[_section(bound, result, number, content) for number in numbers[:_MOST_DETAILED]],
        template=recovery_in(bound, result.source.scored).template_text,
        most=_MOST_ROWS,
        settings={
            name: ", ".join(value) if isinstance(value, tuple) else value
            for name, value in settings.items()
            if value not in (None, ()) and value is not False
        },
        **provenance,
    )


def _section(
    bound: FittedBound, result: Result, number: int, content: Callable[[int], Any] | None
) -> dict[str, Any]:
    scored, target = result.scored[number], result.targets[number]
    form, sides = form_of(result.source.description), (result.source.scored, scored)
    figures = [map_figure(sample_map(result, scored), sides)]
    figures += [score_figure(result, scored), rho_figure(result, scored)]
    breakdown = None
    if result.by and target.by:
        figure = subgroup_figure(target.by, result.by, 1 - result.usual_outside)
        breakdown = wording.subgroup_sentence(result.by, target.by), _figure_html(figure)
    order = ranked(result, scored)[:_MOST_ROWS]
    worst = standings(result, scored, order).query("not Inside")
    photographs = []
    if content and "photographs" in KINDS[result.source.kind].plots:
        files = content(number)
        photographs = [
            (photograph_tag(scored, files, int(order[row]), with_rays=False), name)
            for row, name in worst["Sample"].head(_MOST_PHOTOGRAPHS).items()
        ]
    return {
        "target": target,
        "figures": [_figure_html(figure) for figure in figures],
        "breakdown": breakdown,
        "changes": [
            (form.heading(change.equation, change.term), *form.values(change), change.effect)
            for change in target.changed[:_MOST_ROWS]
        ],
        "worst": list(zip(worst["Sample"], worst["Score"], strict=True)),
        "photographs": photographs,
        "laws": _laws(bound, result, number),
    }


def _laws(bound: FittedBound, result: Result, number: int) -> list[dict[str, Any]]:
    """The source's and the target's; only the source's if the samples share their equations."""
    laws = []
    own = (result.scored[number],) * form_of(result.source.description).has_coefficients
    for side in (result.source.scored, *own):
        found = recovery_in(bound, side)
        marked = marked_terms(found, result.targets[number])
        moved = {state for state, _ in marked}
        first = sorted(found.equations, key=lambda state: state not in moved)[:_MOST_EQUATIONS]
        states = [state for state in found.equations if state in first]
        more = len(found.equations) - len(states)
        law = {
            "name": side.name + f" ({more} more equations are not shown)" * bool(more),
            "html": recovery_html(result, found, states, marked),
            "parameters": {n: parameter_text(p) for n, p in (found.parameters or {}).items()},
            "is_long": sum(len(found.equations[state]) for state in states) > _MOST_TERMS_IN_PLACE,
        }
        laws += [law] * bool(states)
    return laws


def _figure_html(figure: go.Figure) -> str:
    figure.update_layout(
        template="plotly_white", width=_PAGE_WIDTH, height=min(figure.layout.height, 420) * 0.85
    )
    return figure.to_html(full_html=False, include_plotlyjs=False, config={"staticPlot": True})
