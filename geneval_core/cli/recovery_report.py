"""Recovered equations as a person reads them in a terminal."""

from __future__ import annotations

from geneval_core.cli.reports import print_context, print_warnings
from geneval_core.cli.terminal import say
from geneval_core.studies.equations import equation_text
from geneval_core.studies.recover import Recovery


def print_recovery(recovery: Recovery) -> None:
    say(f"Equations of {recovery.samples} samples", "bold")
    print_context(recovery.kind, recovery.notes, recovery.skipped_list)
    print_warnings(recovery.warnings)
    say()
    for state, coefficients in recovery.equations.items():
        say(equation_text(recovery.form, state, coefficients))
