"""Warnings about many files, told briefly."""

from __future__ import annotations

from collections.abc import Sequence

from geneval_core.data.domain import Table
from geneval_core.errors import first_few


def condensed(warnings: Sequence[str], tables: Sequence[Table]) -> tuple[str, ...]:
    """What holds for several files is said once, so that it does not crowd out the rest."""
    known, places = {table.place for table in tables}, dict[str, list[str]]()
    for warning in warnings:
        place, _, text = warning.partition(": ")
        if place in known:
            places.setdefault(f": {text}", []).append(place)
        else:
            places[warning] = [""]
    return first_few(
        [own[0] + f" and {len(own) - 1} more" * (len(own) > 1) + t for t, own in places.items()]
    )
