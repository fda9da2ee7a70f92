"""The form for the method that recovers a law, and for a template."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from geneval_core.runs.store import Origin

if TYPE_CHECKING:
    from geneval_core.studies.preview import Preview


def method_options(preview: Preview, sources: tuple[Origin, ...]) -> dict[str, Any]:
    return {}
