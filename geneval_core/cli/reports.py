"""Results as a person reads them in a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from geneval_core.cli.terminal import say
from geneval_core.conformal.subgroups import Subgroup
from geneval_core.data.domain import Skipped
from geneval_core.kinds.registry import form_of
from geneval_core.numerals import number, percent
from geneval_core.report import wording
from geneval_core.report.advice import advice
from geneval_core.report.stream_wording import stream_sentence, stretch_sentence
from geneval_core.studies.result import Result
from geneval_core.studies.target import TargetResult

_STYLES = {"inside": "bold blue", "outside": "bold red", "inconclusive": "bold yellow"}
_MOST_CHANGES, _MOST_SKIPPED = 6, 20


def print_check(result: Result) -> None:
    print_source(result)
    for target in result.targets:
        say()
        _print_target(result, target)
    say()
    say(wording.CAVEAT, "dim")


def print_source(result: Result) -> None:
    say(wording.source_sentence(result), "bold")
    notes = (*result.notes, wording.rho_sentence(result))
    print_context(result.source.kind, notes, result.source.scored.skipped)
    print_warnings(result.warnings)


def _print_target(result: Result, target: TargetResult) -> None:
    say(
        f"{target.name}: {target.verdict} ({wording.situation(target).lower()})",
        _STYLES[target.verdict],
    )
    say(f"  {wording.headline(result, target)}")
    say(f"  {wording.statistics(target)}")
    say(f"  {wording.reason_sentence(target)}")
    for words in (wording.minority_sentence, wording.not_run_sentence, wording.ungradable_sentence):
        if sentence := words(target):
            say(f"  {sentence}")
    if sentence := wording.sensitivity_sentence(target, len(target.sensitivity)):
        say(f"  {sentence}")
    say(f"  {wording.range_sentence(target)} Within the ρ interval: {percent(target.inside_rho)}.")
    say("  Changed:" if target.changed else f"  {wording.main_change(result, target)}")
    for change in target.changed[:_MOST_CHANGES]:
        sentence = form_of(result.source.description).sentence(change)
        say(f"    {sentence} ({change.effect:.1f} deviations)")
    if len(target.changed) > _MOST_CHANGES:
        say(f"    and {len(target.changed) - _MOST_CHANGES} more, which --json lists")
    for new in target.added:
        term = f"{number(new.coefficient)} {new.term}"
        others = f", or else {', '.join(new.alternatives)}" * bool(new.alternatives)
        say(
            f"  New in the equation of {new.equation}: {term}{others}",
            "bold",
        )
    if sentence := stretch_sentence(target):
        say(f"  {sentence}")
    if target.alarm or (target.alarm_too_few and target.verdict != "inside"):
        stream = stream_sentence(target.alarm, bool(target.alarm_too_few), with_batches=False)
        say(f"  Read as a stream: {stream}")
    for sentence in (wording.label_sentence(target), wording.invariance_sentence(target)):
        if sentence:
            say(f"  {sentence}", "bold")
    if result.data and target.data and target.data.changed:
        form = form_of(result.data.source.description)
        say(f"  In the images, {form.sentence(target.data.changed[0])}.")
    if result.by:
        _print_subgroups(result.by, target.by)
    _print_skipped(target.skipped_list)
    _print_skipped((target.data or target).ungradable_list, "Ungradable, but scored")
    say(f"  {advice(target)}")
    if target.label_first and target.verdict != "inside":
        say("  Label these first (with the share of the outside samples that each stands for):")
        for pick in target.label_first:
            say(f"    {pick.label} ({percent(pick.stands_for)})")


def _print_subgroups(column: str, subgroups: Sequence[Subgroup]) -> None:
    say(f"  By {column}: {wording.subgroup_sentence(column, subgroups)}")
    width = max(len(group.value) for group in subgroups)
    for group in subgroups:
        figures = f"{group.samples:7,} samples {group.inside:5.0%} inside"
        words = group.verdict + ", differs from the rest" * group.differs
        if group.source_inside is not None:
            words += f"; {percent(group.source_inside)} in the source"
        say(
            f"    {group.value:{width}} {figures} {f'({wording.span(group.inside_ci)})':10} {words}"
        )


def print_context(kind: str, notes: Sequence[str], skipped: Sequence[Skipped]) -> None:
    for note in (f"Kind: {kind}", *notes):
        say(f"  {note}")
    _print_skipped(skipped)


def print_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", "yellow")


def _print_skipped(skipped: Sequence[Skipped], heading: str = "Skipped") -> None:
    if skipped:
        say(f"  {heading} {len(skipped)}:")
    for item in skipped[:_MOST_SKIPPED]:
        say(f"    {item.name}: {item.reason}")
    if len(skipped) > _MOST_SKIPPED:
        say(f"    and {len(skipped) - _MOST_SKIPPED} more, which --json lists")
