"""Pieces that the studies of many domains share."""

from __future__ import annotations

from html import escape
from typing import Any

import streamlit as st

from . import widgets

_MOST_NOTES = 2


def table(rows: list[list[str]]) -> None:
    """The header comes first. Cells are text, whatever they hold."""
    head = "".join(f"<th>{escape(cell)}</th>" for cell in rows[0])
    body = "".join(
        f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in rows[1:]
    )
    st.html(f'<table class="ge-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>')


def remarks(study: Any) -> None:
    """What a study left out, and its warnings."""
    for item in study.unusable:
        widgets.warning(f"Left out {item.name}. {item.reason}")
    for warning in study.warnings[:_MOST_NOTES]:
        widgets.warning(warning)
    if more := study.warnings[_MOST_NOTES:]:
        with st.expander(f"{len(more)} more notes"):
            for warning in more:
                widgets.warning(warning)
