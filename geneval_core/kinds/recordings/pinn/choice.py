"""The method `pinn`, with a template or without one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from geneval_core.data.columns import Columns, detect_columns
from geneval_core.data.domain import Recordings, Stretches, Table
from geneval_core.kinds.recordings.choice import Choice, choose
from geneval_core.kinds.recordings.pinn.law import with_pinn_law
from geneval_core.progress import Progress
from geneval_core.settings import Settings


def chooser(settings: Settings, hold_out: bool) -> Any:
    if settings.template is None and settings.hidden is None:
        return PinnChooser(settings)
    # SymPy takes a second to import, which a run without a template need not wait for.
    from geneval_core.kinds.recordings.template import choice

    return choice.chooser(settings, hold_out)


@dataclass(frozen=True)
class PinnChooser:
    """Takes the columns and samples that the default law would have."""

    settings: Settings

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
        usual = choose(recordings, reference, columns, self.settings, device)
        return with_pinn_law(usual, recordings, reference, self.settings, device)
