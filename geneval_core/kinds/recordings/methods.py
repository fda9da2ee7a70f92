"""The one place that picks how the law of recordings is recovered."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from geneval_core.data.columns import Columns, detect_columns
from geneval_core.data.domain import Recordings, Stretches, Table
from geneval_core.errors import InputError
from geneval_core.kinds.recordings.choice import Choice, choose
from geneval_core.progress import Progress
from geneval_core.settings import Settings
from geneval_core.systems.template import builtin_names
from geneval_core.systems.template_file import load_template


class Chooser(Protocol):
    def columns(self, table: Table) -> Columns: ...

    def choose(
        self,
        recordings: Recordings,
        reference: Stretches,
        columns: Columns,
        device: str,
        progress: Progress,
    ) -> Choice: ...


@dataclass(frozen=True)
class LibraryChooser:
    """Finds the terms itself, in a library."""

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
        choice = choose(recordings, reference, columns, self.settings, device)
        if self.settings.method != "pinn":
            return choice
        from geneval_core.kinds.recordings.pinn.law import with_pinn_law

        return with_pinn_law(choice, recordings, reference, self.settings, device)


def chooser_for(settings: Settings, hold_out: bool) -> Chooser:
    method = settings.method or ("sindy" if settings.template is None else "template")
    if settings.template is None:
        if method in ("template", "ltc"):
            remedy = f"Give --template a TOML file, or one of {', '.join(builtin_names())}"
            raise InputError("--method", f"{method} needs a template", remedy, "template")
        return LibraryChooser(settings)
    if method == "sindy":
        remedy = "Leave --template out, or choose the method template, ltc or pinn"
        raise InputError("--method", "sindy finds its own terms", remedy, "template")
    # SymPy and ncps take a second to import, which a run without a template need not wait for.
    from geneval_core.kinds.recordings.template.choice import TemplateChooser

    return TemplateChooser(load_template(settings.template), method, settings, hold_out)
