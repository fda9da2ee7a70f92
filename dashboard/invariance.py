"""The verdict on the images beside the verdict on their embeddings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import domain_widgets, widgets

if TYPE_CHECKING:
    from geneval_core.studies.result import Result


def show_invariance(result: Result) -> None:
    from geneval_core.report import wording
    from geneval_core.report.domain_wording import invariance_table
    from geneval_core.studies import term_wording

    for target in result.targets:
        widgets.text(f"{target.name}: {wording.invariance_sentence(target)}")
        if result.data and target.data and target.data.changed:
            form = result.data.source.description.form
            widgets.quiet(
                f"In the images, {term_wording.change_sentence(form, target.data.changed[0])}."
            )
    if result.data and len(result.targets) > 1:
        domain_widgets.table(invariance_table(result.data, result))
