"""One run, in a process of its own: python -m geneval_core.runs.worker RUN_ID"""

from __future__ import annotations

import itertools
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from geneval_core.errors import InputError, blaming
from geneval_core.progress import Progress
from geneval_core.runs.store import CHECK, FAILED, RUNNING, WAITING, Origin, Run, Status, home

_POLL_SECONDS = 0.2


def work(run: Run) -> None:
    with run.life:
        try:
            run.report(Status(WAITING, "Waiting for a free core"))
            with _free_core():
                run.report(Status(RUNNING, "Starting"))
                _study(run)
        except InputError as error:
            run.report(Status(FAILED, error=str(error), field=error.field))


def _study(run: Run) -> None:
    # Imported late, so that a run that waits in the queue holds little memory.
    from geneval_core.laws.cache import caching
    from geneval_core.laws.device import pick_device
    from geneval_core.studies import stored

    job = run.job()
    progress = _reporter(run, pick_device(job.settings.device))
    with blaming("source"):
        sources = [_path(origin, run.folder / "source", progress) for origin in job.sources]
    with blaming("target"):
        targets = [_path(origin, run.folder / "target", progress) for origin in job.targets]
    with caching():  # so that the studies that follow a check measure no image again
        result = _STUDIES[job.study](run, sources, targets, progress)
    stored.save(result, run.result_file)  # last, because it marks the run as done


def _check(run: Run, sources: list[Path], targets: list[Path], progress: Progress) -> object:
    from geneval_core.studies import stored
    from geneval_core.studies.check import check_against_source

    numbers = itertools.count()

    def keep(content: object) -> None:
        stored.save(content, run.content_file(next(numbers)))

    bound, result = check_against_source(sources, targets, run.job().settings, progress, keep)
    bound.save(run.bound_file)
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


_STUDIES = {
    CHECK: _check,
    "matrix": _matrix,
    "leave-one-out": _matrix,
    "select": _select,
    "accuracy": _accuracy,
    "backtest": _backtest,
    "category-shift": _categories,
}


def _path(origin: Origin, folder: Path, progress: Progress) -> Path:
    if isinstance(origin, Path):
        return origin
    from geneval_core.simulators.files import write_simulation

    progress(f"Simulating {origin.scenario}", 0, 1)
    path = folder / origin.file_name(is_target=folder.name == "target")
    write_simulation(origin, path)
    return path


def _reporter(run: Run, device: str) -> Progress:
    current, began, reported = "", 0.0, 0.0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal current, began, reported
        now = time.monotonic()
        if stage != current:
            current, began = stage, now
        elif now - reported < _POLL_SECONDS:
            return
        reported = now
        left = (now - began) * (total - done) / done if done and now - began > 0.5 else None
        run.report(Status(RUNNING, stage, done / total, left, device))

    return report


@contextmanager
def _free_core() -> Iterator[None]:
    for core in itertools.cycle(range(os.cpu_count() or 1)):
        with suppress(Timeout), FileLock(home() / f"core-{core}.lock").acquire(timeout=0.05):
            yield
            return


def _exit_on_cancel(run: Run) -> None:
    while not run.is_cancelled:
        time.sleep(_POLL_SECONDS)
    os._exit(0)  # files are renamed into place, so no moment is unsafe


if __name__ == "__main__":
    this_run = Run(sys.argv[1])
    threading.Thread(target=_exit_on_cancel, args=(this_run,), daemon=True).start()
    work(this_run)
