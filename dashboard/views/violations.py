"""Which terms moved in which target, and the samples that fall outside."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import streamlit as st

from .. import session, widgets
from ..gallery import show_gallery
from ..over_time import show_over_time
from ..source_map import show_source_map
from ..waiting import finished_run

if TYPE_CHECKING:
    import pandas as pd

    from geneval_core.runs.store import Run
    from geneval_core.studies.result import Result

_MOST_ROWS, _MOST_RECORDINGS, _SHOWN_COLUMNS = 1000, 200, 3
_HEADINGS: dict[str, Any] = {"Most unusual": st.column_config.TextColumn(width="medium")}
_OF_RECORDINGS = {
    "sample": "Recording",
    "start": "From row",
    "end": "Before row",
    "score": "Score",
    "rho": "ρ",
    "p_value": "p-value",
    "inside": "Inside",
    "value": "The term's value",
}


def show() -> None:
    if (finished := finished_run("Violations")) is None:
        return
    from geneval_core.report import wording
    from geneval_core.report.figures.changes import change_map, mapped_terms
    from geneval_core.studies import term_wording
    from geneval_core.studies.exhibits import ranked_samples
    from geneval_core.studies.row_exhibits import ranked_rows

    run, result = finished
    number = widgets.title_with_target("Violations", result)
    scored, key = result.scored[number], f"map {run.id}"
    cell = _clicked(key)
    term = mapped_terms(result)[cell["x"]] if cell and cell["y"] == number else None
    ranked = ranked_rows if result.source.description.form == "rows" else ranked_samples
    table = ranked(result, scored, term)
    outside = int((~table["inside"]).sum())
    widgets.lead(
        f"{outside:,} of the {len(table):,} samples of {scored.name} fall outside the bound; "
        f"about {result.usual_outside * len(table):,.0f} would by chance. "
        f"{wording.stretch_sentence(result.targets[number])}"
    )

    def follow_click() -> None:
        if clicked := _clicked(key):
            st.session_state["target"] = clicked["y"]

    widgets.chart(change_map(result), key, on_select=follow_click, selection_mode="points")
    order = "worst first"
    if term:
        order = f"by the move of {term_wording.term_name(result.source.description.form, *term)}"
    widgets.quiet(
        "▲ rose and ▼ fell, in standard deviations of the source; a dot did not move. "
        f"Click a cell to sort by it. The samples below are {order}."
    )
    if widgets.of_images(result):
        show_gallery(run, result, number, table)
    elif widgets.of_rows(result):
        _samples(table, _with_cells(run, result, number, table.head(_MOST_ROWS), term))
    else:
        _timeline(run, result, number, table, term)
        _samples(
            table, table.head(_MOST_ROWS).drop(columns="target").rename(columns=_OF_RECORDINGS)
        )
    show_over_time(result, number, not (widgets.of_images(result) or widgets.of_rows(result)))
    show_source_map(run)


def _with_cells(
    run: Run, result: Result, number: int, table: pd.DataFrame, term: tuple[str, str] | None
) -> pd.DataFrame:
    from geneval_core.studies.row_exhibits import with_cells

    first = [*(term or ())[1:], *(change.term for change in result.targets[number].changed)]
    return with_cells(
        table, session.bound_of(run.id), session.content_of(run.id, number + 1), first
    )


def _samples(table: pd.DataFrame, shown: pd.DataFrame) -> None:
    st.header("Samples", anchor=False)
    if len(table) > _MOST_ROWS:
        widgets.quiet(f"The first {_MOST_ROWS:,}. The Verdict page has them all to download.")
    st.dataframe(shown, hide_index=True, height=300, column_config=_HEADINGS)


def _clicked(key: str) -> dict[str, Any] | None:
    points = st.session_state.get(key, {}).get("selection", {}).get("points")
    return points[0] if points else None


def _timeline(
    run: Run, result: Result, number: int, table: pd.DataFrame, term: tuple[str, str] | None
) -> None:
    from geneval_core.report.figures.traces import timeline_figure
    from geneval_core.studies.exhibits import timeline

    scored, recordings = result.scored[number], session.content_of(run.id, number + 1)
    items = list(dict.fromkeys(scored.samples.item[table.index].tolist()))[:_MOST_RECORDINGS]
    moved = [term[0]] if term else []
    moved += [change.equation for change in result.targets[number].changed]
    first = list(dict.fromkeys([*moved, *recordings.columns]))[:_SHOWN_COLUMNS]
    left, right = st.columns([1, 3])
    item = left.selectbox("Recording", items, format_func=recordings.names.__getitem__)
    columns = right.multiselect("Columns", recordings.columns, first) or first[:1]
    line = timeline(result, scored, recordings, item, result.targets[number].alarm)
    widgets.chart(timeline_figure(line, columns, widgets.time_name(result)), "timeline")
