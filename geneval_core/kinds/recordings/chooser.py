"""What a method gives the extractor: the columns' roles, a law, and the windows that suit it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from geneval_core.data.columns import Columns, detect_columns
from geneval_core.data.domain import Recordings, Stretches, Table
from geneval_core.errors import InputError, phrase
from geneval_core.kinds.recordings.law import SeriesLaw
from geneval_core.kinds.recordings.windows import Cutting
from geneval_core.progress import Progress
from geneval_core.settings import Settings


@dataclass(frozen=True)
class Choice:
    columns: Columns
    law: SeriesLaw
    cutting: Cutting
    warnings: tuple[str, ...] = ()


class Chooser(Protocol):
    def columns(self, table: Table) -> Columns: ...

    def choose(
        self,
        recordings: Recordings,
        reference: Stretches,
        columns: Columns,
        device: str,
        progress: Progress,
    ) -> Choice:
        """From the rows of `reference` alone."""


@dataclass(frozen=True)
class PlainChooser:
    """For a law that takes the columns as they are detected."""

    settings: Settings
    fit: Callable[[Recordings, Stretches, Columns, Settings, str], Choice]

    def columns(self, table: Table) -> Columns:
        return detect_columns(table, self.settings)

    def choose(
        self,
        recordings: Recordings,
        reference: Stretches,
        columns: Columns,
        device: str,
        progress: Progress,
    ) -> Choice:
        return self.fit(recordings, reference, columns, self.settings, device)


def settled(recordings: Recordings, choice: Choice) -> Choice:
    """With the shortest sample that the law can describe."""
    law, cutting = choice.law, choice.cutting
    if cutting.window < law.shortest:
        problem = f"samples of {cutting.window} rows are too short for this law"
        remedy = phrase("Give recordings, or a {--window}, of at least {} rows", law.shortest)
        raise InputError(recordings.place, problem, remedy, "window")
    shortest = max(law.shortest, cutting.window // 10)
    return replace(choice, cutting=replace(cutting, shortest=shortest))


def unused_terms(settings: Settings, law: str) -> tuple[str, ...]:
    warning = f"The degree and further terms were not used: {law} has no library."
    return (warning,) if settings.terms or settings.degree else ()
