"""The command `recover`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from geneval_core.cli import terminal
from geneval_core.cli.options import PATHS, JsonFlag, with_settings
from geneval_core.settings import Settings


@with_settings("alpha", "score", "rule")
def recover(
    options: dict[str, Any],
    path: Annotated[list[Path], typer.Argument(metavar="P…", help=PATHS)],
    as_json: JsonFlag = False,
) -> None:
    """Print the equations of one data set."""
    settings = Settings.of(**options)
    from geneval_core.cli.recovery_report import print_recovery
    from geneval_core.studies.recover import recover_equations

    with terminal.progress() as progress:
        recovery = recover_equations(path, settings, progress)
    if as_json:
        terminal.print_json(recovery.to_dict())
    else:
        print_recovery(recovery)
