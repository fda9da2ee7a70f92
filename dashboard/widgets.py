"""Small pieces that pages share. Whatever may hold a user's names is escaped here."""

from __future__ import annotations

import base64
from html import escape
from typing import TYPE_CHECKING, Any

import streamlit as st

from .messages import for_a_page

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from geneval_core.studies.result import Result


def text(words: str) -> None:
    st.html(f'<p class="ge-text">{escape(words)}</p>')


def lead(words: str) -> None:
    st.html(f'<p class="ge-lead">{escape(words)}</p>')


def quiet(words: str) -> None:
    st.html(f'<p class="ge-quiet">{escape(words)}</p>')


def warning(words: str) -> None:
    st.html(f'<p class="ge-note" role="status"><b>Note.</b> {escape(for_a_page(words))}</p>')


def error(words: str) -> None:
    shown = escape(for_a_page(words))
    st.html(f'<p class="ge-note error" role="alert"><b>Problem.</b> {shown}</p>')


def image_tag(image: bytes, description: str) -> str:
    data, kind = base64.b64encode(image).decode(), "png" if image[1:4] == b"PNG" else "jpeg"
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{data}">'


def chart(figure: Figure, key: str, **options: Any) -> Any:
    return st.plotly_chart(figure, key=key, config={"displayModeBar": False}, **options)


def pick_target(result: Result, labelled: bool = True) -> int:
    """The number of the target that this tab is looking at, on every page."""
    names, state = [target.name for target in result.targets], st.session_state
    current = min(state.get("target", 0), len(names) - 1)
    if len(names) == 1:
        return 0
    state["target picker"] = current
    return st.selectbox(
        "Target",
        range(len(names)),
        format_func=lambda number: "Target: " * (not labelled) + names[number],
        label_visibility="visible" if labelled else "collapsed",
        key="target picker",
        on_change=lambda: state.update(target=state["target picker"]),
    )


def title_with_target(title: str, result: Result) -> int:
    heading, picker = st.columns([3, 1])
    heading.title(title, anchor=False)
    with picker:
        return pick_target(result, labelled=False)


def of_images(result: Result) -> bool:
    return result.source.kind == "images"


def of_rows(result: Result) -> bool:
    """Whether the samples are rows of a table or of embeddings."""
    return result.source.description.form == "rows" and not of_images(result)


def time_name(result: Result) -> str:
    column = result.source.description.choices["time"]
    return "Row" if column == "none" else column
