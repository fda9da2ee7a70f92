"""What GenEval keeps on disk: listing it, sizing it and deleting it."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from geneval_core.data.places import cache_folder, home
from geneval_core.errors import InputError
from geneval_core.runs.store import RUNNING, WAITING, Run


def stored_runs() -> list[Run]:
    """The newest first. Studies that follow a run belong to it, and are not listed."""
    return sorted((run for run in _all_runs() if run.parent() is None), key=lambda run: run.id)[
        ::-1
    ]


def size_of(folder: Path | None) -> int:
    total = 0
    for parent, _, names in os.walk(folder) if folder else ():
        for name in names:
            with suppress(OSError):  # a worker may have renamed it meanwhile
                total += Path(parent, name).stat().st_size
    return total


def sizes() -> dict[str, int]:
    folders = {"runs": home() / "runs", "uploads": home() / "uploads", "cache": cache_folder()}
    return {name: size_of(folder) for name, folder in folders.items()}


def delete_run(run: Run) -> None:
    """With its studies, and with the uploads that no other run reads."""
    runs = _all_runs()
    gone = [other for other in runs if run.id in (other.id, other.parent())]
    own = {folder for other in gone for folder in _uploads_of(other)}
    needed = {folder for other in runs if other not in gone for folder in _uploads_of(other)}
    for other in gone:
        other.stop()
        (other.folder / "job.json").unlink(missing_ok=True)  # first, so that no half run is listed
    for folder in [*(other.folder for other in gone), *(own - needed)]:
        shutil.rmtree(folder, ignore_errors=True)


def delete_uploads() -> None:
    """Results stay readable; runs that are still at work keep theirs."""
    busy = [run for run in _all_runs() if run.status().state in (WAITING, RUNNING)]
    needed = {folder for run in busy for folder in _uploads_of(run)}
    for folder in {*(home() / "uploads").glob("*")} - needed:
        shutil.rmtree(folder, ignore_errors=True)


def delete_cache() -> None:
    """Only the cache's own files, since the folder may be one that the user named."""
    if folder := cache_folder():
        for path in list(folder.glob(f"??/{'[0-9a-f]' * 64}.npz")):
            path.unlink(missing_ok=True)


def _all_runs() -> list[Run]:
    return [run for path in (home() / "runs").glob("*") if (run := Run.find(path.name))]


def _uploads_of(run: Run) -> set[Path]:
    uploads = home() / "uploads"
    try:
        job = run.job()
    except InputError:
        return set()
    named = (job.settings.labels, job.settings.template, job.settings.backbone)
    paths = [*job.sources, *job.targets, *job.predictions, *(Path(name) for name in named if name)]
    inside = [p.relative_to(uploads) for p in paths if isinstance(p, Path) and uploads in p.parents]
    return {uploads / path.parts[0] for path in inside if ".." not in path.parts}
