"""The audit's metrics, and the learners side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from geneval_core.report.figures import style
from geneval_core.report.label_wording import METRICS

if TYPE_CHECKING:
    from geneval_core.studies.audit.plan import AuditPlan
    from geneval_core.studies.audit.result import Audit
    from geneval_core.studies.compare.comparison import Comparison


def plan_figure(plan: AuditPlan) -> go.Figure:
    figure = go.Figure()
    figure.add_histogram(x=plan.draw.probabilities(plan.budget), marker_color=style.SOURCE)
    figure.update_xaxes(title="Chance of being drawn", tickformat=".0%", rangemode="tozero")
    return style.styled(figure.update_yaxes(title="Samples to label"), 260)


def audit_figure(audit: Audit) -> go.Figure:
    metrics = {name: metric for name, metric in audit.metrics.items() if metric}
    numbers = [(metric.estimate, *metric.interval) for metric in metrics.values()]
    values, low, high = np.array(numbers, float).reshape(-1, 3).T
    shown = ".0%" if "accuracy" in audit.metrics else ".3g"
    figure = go.Figure()
    figure.add_scatter(
        x=values,
        y=np.arange(len(values)),
        mode="markers",
        name=f"Estimate, with its {audit.level:.0%} interval",
        marker={"size": 12, "color": style.SOURCE},
        error_x={"array": high - values, "arrayminus": values - low, "thickness": 2, "width": 6},
        hovertemplate=f"%{{x:{shown}}}<extra></extra>",
    )
    if (question := audit.question) and question.metric in metrics:
        figure.add_scatter(
            x=[question.goal],
            y=[list(metrics).index(question.metric)],
            mode="markers",
            name="Goal",
            marker={"size": 11, "symbol": "diamond", "color": style.TARGET},
            hoverinfo="skip",
        )
    ends = [0, 1.02] if "accuracy" in audit.metrics else None
    figure.update_xaxes(range=ends, rangemode="tozero", tickformat=shown, fixedrange=True)
    return _with_rows(figure, [METRICS[name] for name in metrics])


def comparison_figure(comparison: Comparison) -> go.Figure:
    figure, learners = go.Figure(), comparison.learners
    each = [(row, *item) for row, own in enumerate(learners) for item in own.by_domain.items()]
    rows, names, accuracies = zip(*each, strict=True)
    figure.add_scatter(
        x=accuracies,
        y=rows,
        text=[style.text(name) for name in names],
        mode="markers",
        name="A held-out source",
        marker={"size": 8, "color": style.NEUTRAL, "opacity": 0.7},
        hovertemplate="%{text}: %{x:.1%}<extra></extra>",
    )
    for name, values, colour, symbol in (
        ("Mean", [own.mean for own in learners], style.SOURCE, "circle"),
        ("Worst", [own.worst for own in learners], style.VIOLATION, "diamond"),
    ):
        figure.add_scatter(
            x=values,
            y=np.arange(len(learners)),
            mode="markers",
            name=name,
            marker={"size": 11, "color": colour, "symbol": symbol},
            hovertemplate="%{x:.1%}<extra></extra>",
        )
    figure.update_xaxes(title="Accuracy", tickformat=".0%", fixedrange=True)
    chosen = comparison.recommended
    return _with_rows(
        figure, [f"<b>{o.name}</b>" if o.name == chosen else o.name for o in learners]
    )


def _with_rows(figure: go.Figure, names: Sequence[str]) -> go.Figure:
    rows = np.arange(len(names))
    figure.update_yaxes(tickvals=rows, ticktext=names, range=[len(rows) - 0.5, -0.5], **style.PLAIN)
    return style.styled(figure, 90 + 30 * len(names)).update_layout(showlegend=True)
