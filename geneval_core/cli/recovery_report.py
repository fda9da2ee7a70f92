"""Recovered equations as a person reads them in a terminal."""

from __future__ import annotations

import sys

from geneval_core.cli.reports import print_context, print_warnings
from geneval_core.cli.terminal import say
from geneval_core.numerals import number
from geneval_core.studies.equations import NO_RELATIONS, equation_text
from geneval_core.studies.parameters import (
    added_text,
    dropped_text,
    parameter_text,
    unknown_sentence,
)
from geneval_core.studies.recover import Recovery


def print_recovery(recovery: Recovery) -> None:
    say(f"Equations of {recovery.samples} sample{'s' * (recovery.samples != 1)}", "bold")
    print_context(recovery.kind, recovery.notes, recovery.skipped_list)
    print_warnings(recovery.warnings)
    say()
    for state, coefficients in recovery.equations.items():
        hidden = "   (hidden)" * (state in recovery.hidden_states)
        say(equation_text(recovery.form, state, coefficients) + hidden)
    for column, values in (recovery.typical or {}).items():
        say(column, "bold")
        for term, value in values.items():
            say(f"  {term}: {number(value)}")
    if not (recovery.equations or recovery.typical):
        say(NO_RELATIONS)
    if recovery.added is not None:
        say()
        changes = [*map(added_text, recovery.added), *map(dropped_text, recovery.dropped or ())]
        for change in changes or ["No further term improves the fit to held-out samples"]:
            say(f"{change}.", "bold")
    if recovery.parameters is not None:
        say()
        width = max(map(len, recovery.parameters))
        for name, found in recovery.parameters.items():
            say(f"{name:{width}}  {parameter_text(found)}")
        say(unknown_sentence(recovery.parameters))
    if recovery.curve is not None:
        say()
        say("Sparsity  Terms  Held-out error", "bold")
        for point in recovery.curve:
            mark = "  <" * (point.sparsity == recovery.sparsity)
            say(f"{point.sparsity:<10g}{point.terms:<7}{point.error:.2%}{mark}")


def print_export(recovery: Recovery, language: str) -> None:
    from geneval_core.studies import export

    for warning in recovery.warnings:
        say(f"Warning: {warning}", "yellow", sys.stderr)
    if language == "template":
        text = str(recovery.template_text).rstrip()
    else:
        text = recovery.to_latex() if language == "latex" else export.python(recovery.to_sympy())
    for line in text.split("\n"):
        say(line)
