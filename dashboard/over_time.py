"""A target read as a stream."""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st

from . import widgets

if TYPE_CHECKING:
    from geneval_core.studies.result import Result


def show_over_time(result: Result, number: int, is_recordings: bool) -> None:
    """Rows and images are in no known order, so the reader must say that theirs is time."""
    from geneval_core.report import wording
    from geneval_core.report.figures.periods import period_figure
    from geneval_core.studies import over_time

    st.header("Over time", anchor=False)
    if not is_recordings and not st.toggle("The samples are in the order in which they arrived"):
        return
    scored, stream = result.scored[number], over_time.stream_of(result, number)
    dates = over_time.sample_dates(scored)
    widgets.text(wording.alarm_sentence(stream.evidence()[1], with_batches=False))
    offered = over_time.offered_periods(dates)
    period = st.radio("By", offered, horizontal=True) if len(offered) > 1 else offered[0]
    periods = over_time.by_period(result, scored, dates, period)
    axis = "Sample, in order" if isinstance(periods[0].first, int) else f"Start of the {period}"
    widgets.chart(period_figure(periods, axis), "periods")
    promise = f"However long they run, at most {100 * result.alpha:g}% of healthy streams alarm."
    widgets.quiet(" ".join(stream.warnings) or promise)
