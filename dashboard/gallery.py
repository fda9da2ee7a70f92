"""Photographs, a page at a time, each beside the source's most similar one."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

import streamlit as st

from geneval_core.errors import InputError

from . import session, widgets

if TYPE_CHECKING:
    import pandas as pd

    from geneval_core.runs.store import Run
    from geneval_core.studies.result import Result

_A_PAGE, _SIDE = 9, 240


def show_gallery(run: Run, result: Result, number: int, table: pd.DataFrame) -> None:
    """`table` has the samples in the order to show, indexed by their numbers."""
    pages = -(-len(table) // _A_PAGE)
    words, switch, pager = st.columns([4, 1, 1], vertical_alignment="bottom")
    with_rays = not result.backbone and switch.toggle("Draw the rays", True)
    with words:
        widgets.quiet(
            "Each image is beside the source's that the backbone finds most like it."
            if result.backbone
            else "Cyan rays are those along which a photograph is least like the source's. "
            "They point to a difference in the image, not to a disease."
        )
    page = pager.number_input(f"Page, of {pages}", 1, pages, key=f"page {run.id} {number}")
    scored, pairs = result.scored[number], []
    with st.spinner("Drawing…"):
        for sample, row in table.iloc[(page - 1) * _A_PAGE : page * _A_PAGE].iterrows():
            nearest = int(scored.scores.nearest[sample])
            state = "Inside" if row["inside"] else "Outside"
            own = f"<b>{state}</b>, score {row['score']:.3g}<br>{escape(row['sample'])}"
            if reason := row.get("ungradable"):
                own += f"<br><b>Ungradable:</b> {escape(reason)}"
            other = (
                f"Nearest in the source<br>{escape(result.source.scored.samples.names[nearest])}"
            )
            figures = (
                f"<figure>{picture(run.id, domain, index, with_rays and domain > 0)}"
                f"<figcaption>{caption}</figcaption></figure>"
                for domain, index, caption in ((number + 1, sample, own), (0, nearest, other))
            )
            pairs.append(f'<div class="ge-pair">{"".join(figures)}</div>')
    st.html(f'<div class="ge-gallery">{"".join(pairs)}</div>')


@st.cache_data(max_entries=200, show_spinner=False)
def picture(run_id: str, domain: int, sample: int, with_rays: bool) -> str:
    from geneval_core.data.pixels import thumbnail
    from geneval_core.studies.exhibits import photograph

    result = session.result_of(run_id)
    scored = (result.source.scored, *result.scored)[domain]
    content = session.content_of(run_id, domain)
    try:
        if result.backbone:
            jpeg = thumbnail(content.files[scored.samples.item[sample]], _SIDE)
        else:
            jpeg = photograph(scored, content, sample, with_rays)
    except InputError as error:
        return f'<p class="ge-quiet">It has changed since the run: {escape(error.problem)}.</p>'
    return widgets.image_tag(jpeg, scored.samples.names[sample])
