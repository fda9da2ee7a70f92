"""The commands over many domains: `matrix`, `select`, `accuracy`, `backtest`, `category-shift`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from geneval_core.cli import terminal
from geneval_core.cli.options import PATHS, JsonFlag, with_settings
from geneval_core.progress import Progress
from geneval_core.settings import Settings

Domains = Annotated[list[Path], typer.Argument(metavar="P…", help=PATHS)]


PredictionsOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="F…", help="The model's answers, if they are not a column."),
]
AnswersOption = Annotated[
    Path | None, typer.Option(metavar="F", help="An audit's sheet of the target, filled in.")
]


def paths_option(text: str) -> Any:
    return typer.Option(metavar="P…", help=text)


@with_settings("by")
def matrix(
    options: dict[str, Any],
    paths: Domains,
    leave_one_out: Annotated[
        bool, typer.Option("--leave-one-out", help="Judge each against all the others, pooled.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Judge every domain against every other."""
    settings = Settings.of(**options)
    from geneval_core.studies.many.matrix import cross_check

    run_study(lambda progress: cross_check(paths, settings, leave_one_out, progress), as_json)


@with_settings("by")
def select(
    options: dict[str, Any],
    source: Annotated[list[Path], paths_option(f"The candidates. {PATHS}")],
    target: Annotated[list[Path] | None, paths_option("Default: the other candidates.")] = None,
    answers: AnswersOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank the sources, and unions of them, to train on."""
    settings = Settings.of(**options)
    from geneval_core.studies.audit.plan import answers_by_sample
    from geneval_core.studies.many.selection import select_sources

    labels = answers_by_sample(answers, settings.label)
    run_study(
        lambda progress: select_sources(source, target or None, settings, progress, labels), as_json
    )


@with_settings("by", "alpha", "score", "rule")
def accuracy(
    options: dict[str, Any],
    source: Annotated[list[Path], paths_option("What the model was trained on, with labels.")],
    target: Annotated[
        list[Path], paths_option("The new data. Labelled ones calibrate the others.")
    ],
    predictions: PredictionsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Estimate a model's accuracy on targets that have no labels."""
    settings, files = Settings.of(**options), predictions or None
    from geneval_core.studies.many.accuracy import estimate_accuracy

    run_study(
        lambda progress: estimate_accuracy(source, target, files, settings, progress), as_json
    )


@with_settings("by")
def backtest(options: dict[str, Any], paths: Domains, as_json: JsonFlag = False) -> None:
    """Hold each labelled domain out, and compare the ranking and the estimate with the truth."""
    settings = Settings.of(**options)
    from geneval_core.studies.many.backtest import back_test

    run_study(lambda progress: back_test(paths, settings, progress), as_json)


@with_settings("by")
def category_shift(
    options: dict[str, Any],
    source: Annotated[list[Path], paths_option("Labelled data to drop classes from. Pooled.")],
    target: Annotated[list[Path], paths_option("Labelled data that has them all. Pooled.")],
    drop: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help="Default: each class in turn.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Drop a class from the source, and see whether its samples fall outside."""
    settings = Settings.of(**options)
    from geneval_core.studies.many.category_shift import drop_classes

    run_study(
        lambda progress: drop_classes(source, target, drop or (), settings, progress), as_json
    )


def run_study(study: Callable[[Progress], Any], as_json: bool) -> Any:
    from geneval_core.cli.domain_reports import print_study

    with terminal.progress() as progress:
        result = study(progress)
    if as_json:
        terminal.print_json(result.to_dict())
    else:
        print_study(result)
    return result
