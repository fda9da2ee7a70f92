"""Photographs within HTML, for the dashboard and the report alike."""

from __future__ import annotations

import base64
from html import escape
from typing import TYPE_CHECKING

from geneval_core.errors import InputError

if TYPE_CHECKING:
    from geneval_core.data.domain import Photographs
    from geneval_core.studies.scored import Scored


def image_tag(image: bytes, description: str) -> str:
    kind = {b"\x89PNG": "png", b"<svg": "svg+xml"}.get(image[:4], "jpeg")
    data = base64.b64encode(image).decode()
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{data}">'


def photograph_tag(scored: Scored, photographs: Photographs, sample: int, with_rays: bool) -> str:
    from geneval_core.studies.plot_data.photographs import photograph

    try:
        jpeg = photograph(scored, photographs, sample, with_rays)
    except InputError as error:
        return f'<p class="ge-quiet">It has changed since the run: {escape(error.problem)}.</p>'
    return image_tag(jpeg, scored.samples.names[sample])
