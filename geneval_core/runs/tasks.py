"""The studies that a worker can run. Each imports its machinery when it is called."""

from __future__ import annotations

import itertools
from pathlib import Path

from geneval_core.progress import Progress
from geneval_core.runs.job import CHECK
from geneval_core.runs.store import Run


def _check(run: Run, sources: list[Path], targets: list[Path], progress: Progress) -> object:
    from geneval_core.storage import container as stored
    from geneval_core.studies.check import check_against_source
    from geneval_core.studies.provenance import provenance_of

    numbers = itertools.count()

    def keep(content: object) -> None:
        stored.save(content, run.content_file(next(numbers)))

    bound, result = check_against_source(sources, targets, run.job().settings, progress, keep)
    bound.save(run.bound_file)
    run.keep_provenance(provenance_of(sources, targets, bound.settings))
    return result


def _matrix(run: Run, sources: list[Path], targets: list[Path], progress: Progress) -> object:
    from geneval_core.studies.many.matrix import cross_check

    job = run.job()
    return cross_check(sources + targets, job.settings, job.study == "leave-one-out", progress)


def _select(run: Run, sources: list[Path], targets: list[Path], progress: Progress) -> object:
    from geneval_core.studies.many.selection import select_sources

    return select_sources(sources, targets or None, run.job().settings, progress)


def _accuracy(run: Run, sources: list[Path], targets: list[Path], progress: Progress) -> object:
    from geneval_core.studies.many.accuracy import estimate_accuracy

    job = run.job()
    return estimate_accuracy(sources, targets, job.predictions or None, job.settings, progress)


def _backtest(run: Run, sources: list[Path], targets: list[Path], progress: Progress) -> object:
    from geneval_core.studies.many.backtest import back_test

    return back_test(sources + targets, run.job().settings, progress)


def _categories(run: Run, sources: list[Path], targets: list[Path], progress: Progress) -> object:
    from geneval_core.studies.many.category_shift import drop_classes

    return drop_classes(sources, targets, (), run.job().settings, progress)


STUDIES = {
    CHECK: _check,
    "matrix": _matrix,
    "leave-one-out": _matrix,
    "select": _select,
    "accuracy": _accuracy,
    "backtest": _backtest,
    "category-shift": _categories,
}
