"""The Equations page for tables and embeddings: what moved in each column, and the relations."""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st

from . import session, widgets
from .term_table import show_term_table

if TYPE_CHECKING:
    from geneval_core.runs.store import Run
    from geneval_core.studies.result import Result

_MOST_EQUATIONS = 6


def show_relations(run: Run, result: Result, number: int) -> None:
    from geneval_core.report import wording

    if sentence := wording.label_sentence(result.targets[number]):
        widgets.text(sentence)
    if result.backbone:
        _with_backbone(result, number)
        return
    _columns(run, result, number)
    _equations(run, result, number)


def _with_backbone(result: Result, number: int) -> None:
    from geneval_core.report.wording import invariance_sentence

    widgets.text(invariance_sentence(result.targets[number]))
    pixels, embeddings = st.columns(2, gap="large")
    with pixels:
        st.header("What moved in the images", anchor=False)
        if result.data and (own := result.data_of[number]) is not None:
            show_term_table(result.data, own)
    with embeddings:
        st.header("What moved in the embeddings", anchor=False)
        show_term_table(result, number)


def _columns(run: Run, result: Result, number: int) -> None:
    from geneval_core.report.figures import columns
    from geneval_core.report.figures.distributions import number_figure
    from geneval_core.studies import row_exhibits
    from geneval_core.studies.term_wording import is_relation

    st.header("Column by column", anchor=False)
    left, right = st.columns(2, gap="large")
    with left:
        moved = [change.term for change in show_term_table(result, number)]
    sides = session.content_of(run.id, 0), session.content_of(run.id, number + 1)
    factors = dict.fromkeys(sides[0].numeric + sides[0].categorical)
    names = result.source.scored.name, result.scored[number].name
    with right:
        picker, switch = st.columns(2, vertical_alignment="bottom")
        ordered = dict.fromkeys(name for name in [*moved, *factors] if name in factors)
        column = picker.selectbox("Column", list(ordered))
        if column in sides[0].categorical:
            shares = row_exhibits.category_shares(sides, column)
            widgets.chart(columns.shares_figure(shares, names, column), "column")
            return
        bound = session.bound_of(run.id)
        both = [found for rows in sides if (found := row_exhibits.predicted(bound, rows, column))]
        changes = [change for change in result.targets[number].changed if change.term == column]
        broken = bool(changes) and is_relation(changes[0])
        if both and switch.toggle("Against its relation", broken):
            widgets.chart(columns.relation_figure(both, names, column), "column")
        else:
            index = sides[0].numeric.index(column)
            values = sides[0].numbers[:, index], sides[1].numbers[:, index]
            widgets.chart(number_figure(values, names, column), "column")


def _equations(run: Run, result: Result, number: int) -> None:
    from geneval_core.report.typeset import equations_html
    from geneval_core.studies.row_exhibits import target_equations

    description, scored = result.source.description, result.scored[number]
    st.header("The relations", anchor=False)
    if not description.equations:
        widgets.quiet(f"There are none to print. {description.notes[-1]}.")
        return
    broken = [change.term for change in result.targets[number].changed]
    order = sorted(description.equations, key=lambda name: [*broken, name].index(name))
    if len(order) > _MOST_EQUATIONS and not st.toggle(f"Show all {len(order)} relations"):
        order = order[:_MOST_EQUATIONS]
    own = target_equations(session.bound_of(run.id), session.content_of(run.id, number + 1))
    sides = {
        f"Source: {result.source.scored.name}": description.equations,
        f"Target: {scored.name}": own,
    }
    for column, (title, equations) in zip(st.columns(2, border=True), sides.items(), strict=True):
        with column:
            widgets.quiet(title)
            shown = {name: equations[name] for name in order if name in equations}
            st.html(equations_html(description.form, shown, ()))
    widgets.quiet(
        "The target's relations have the source's terms, fitted again, less those that too few of "
        "its rows show. [ward=A] is 1 where ward is A, else 0. They describe, and are no causes."
    )
