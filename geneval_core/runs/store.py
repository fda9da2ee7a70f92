"""Runs on disk. A run is a folder, so a reload or a restarted server loses nothing."""

from __future__ import annotations

import json
import re
import secrets
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from geneval_core.data.places import home
from geneval_core.data.writing import write_text
from geneval_core.errors import InputError
from geneval_core.runs.job import Job
from geneval_core.runs.launching import launch, replace_spare

FORMAT = 1
WAITING, RUNNING, DONE, FAILED, CANCELLED = "waiting", "running", "done", "failed", "cancelled"
_SECONDS_TO_START, _SECONDS_TO_STOP = 60, 10
_SECONDS_TO_DRAW = 1  # the page of the result comes before the next worker's imports
_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{16}")


@dataclass(frozen=True)
class Status:
    state: str
    stage: str = ""
    share: float = 0.0  # of the stage
    seconds_left: float | None = None
    device: str = ""
    error: str = ""
    field: str | None = None  # the option at fault


@dataclass(frozen=True)
class Run:
    id: str

    @staticmethod
    def find(run_id: str) -> Run | None:
        run = Run(run_id)
        return run if _ID.fullmatch(run_id) and (run.folder / "job.json").is_file() else None

    @staticmethod
    def create(job: Job, parent: Run | None = None) -> Run:
        run = Run(f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(8)}")
        if parent is not None:
            run._write("parent.json", {"run": parent.id})
        run._write("job.json", job.to_dict())  # last, because it makes the folder a run
        return run

    @staticmethod
    def start(job: Job, parent: Run | None = None) -> Run:
        run = Run.create(job, parent)
        run._launch()
        return run

    def resume(self) -> None:
        """Carry on after a Cancel or a failure. Batches that were finished are not done again."""
        if self.status().state not in (CANCELLED, FAILED):
            return
        self.stop()
        for name in ("status.json", "cancel"):
            (self.folder / name).unlink(missing_ok=True)
        (self.folder / "job.json").touch()  # from which the worker's time to start is counted
        self._launch()

    def stop(self) -> None:
        """Cancel, and wait until the worker is gone."""
        self.cancel()
        with suppress(Timeout), self.life.acquire(timeout=_SECONDS_TO_STOP):
            pass

    def _launch(self) -> None:
        write_text(self.log, "")
        worker = launch(self.id, self.log)
        threading.Thread(target=self._see_out, args=(worker,), daemon=True).start()

    def _see_out(self, worker: subprocess.Popen[bytes]) -> None:
        self._record_death(worker)
        time.sleep(_SECONDS_TO_DRAW)
        replace_spare()

    @property
    def started(self) -> str:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.strptime(self.id[:15], "%Y%m%d-%H%M%S"))

    def name(self) -> str:
        return self._read("name.json")["name"] if self._has("name.json") else self.job().title

    def rename(self, name: str) -> None:
        self._write("name.json", {"name": name.strip() or self.job().title})

    def provenance(self) -> dict[str, Any]:
        return self._read("provenance.json")

    def keep_provenance(self, provenance: dict[str, Any]) -> None:
        self._write("provenance.json", provenance)

    def parent(self) -> str | None:
        """The id of the run that this one is a study of."""
        return self._read("parent.json")["run"] if self._has("parent.json") else None

    @property
    def folder(self) -> Path:
        return home() / "runs" / self.id

    @property
    def log(self) -> Path:
        return self.folder / "worker.log"

    @property
    def result_file(self) -> Path:
        return self.folder / "result.zip"

    @property
    def bound_file(self) -> Path:
        return self.folder / "source.bound"

    @property
    def checkpoints(self) -> Path:
        return self.folder / "checkpoints"

    def content_file(self, number: int) -> Path:
        """Number 0 is the source, and the targets follow."""
        return self.folder / f"content-{number}.zip"

    @property
    def life(self) -> FileLock:
        """Held by the worker. The system frees it when the worker dies, however it dies."""
        return FileLock(self.folder / "worker.lock")

    @property
    def is_cancelled(self) -> bool:
        return self._has("cancel")

    def job(self) -> Job:
        return Job.from_dict(self._read("job.json"))

    def follow_up(self, name: str) -> Run | None:
        """The latest run that was started from this one under that name."""
        pointer = f"follow-up-{name}.json"
        return Run.find(self._read(pointer)["run"]) if self._has(pointer) else None

    def start_follow_up(self, name: str, job: Job) -> Run:
        """It takes the place of the one before, which is cancelled if it is still at work."""
        if earlier := self.follow_up(name):
            earlier.cancel()
        run = Run.start(job, self)
        self._write(f"follow-up-{name}.json", {"run": run.id})
        return run

    def cancel(self) -> None:
        (self.folder / "cancel").touch()

    def report(self, status: Status) -> None:
        self._write("status.json", asdict(status))

    def status(self) -> Status:
        began = self._has("status.json")
        age = time.time() - (self.folder / "job.json").stat().st_mtime
        # Life first: a worker that ends between the two looks has then left its last word.
        alive = self._is_locked() if began else age < _SECONDS_TO_START
        if self.result_file.exists():
            return Status(DONE)
        if self.is_cancelled:
            return Status(CANCELLED)
        status = Status(**self._read("status.json")) if began else Status(WAITING, "Starting")
        return status if alive or status.state == FAILED else self._death("stopped without a word")

    def _is_locked(self) -> bool:
        try:
            with self.life.acquire(timeout=0.05):  # another page may be looking too
                return False
        except Timeout:
            return True

    def _record_death(self, worker: subprocess.Popen[bytes]) -> None:
        code = worker.wait()
        # By now the run may have been deleted, or resumed by another worker.
        if code and self._has("job.json") and not self._is_locked():
            how = f"was killed by signal {-code}" if code < 0 else f"ended with code {code}"
            with suppress(InputError):  # with a full disk, the freed lock still tells
                self.report(self._death(how))

    def _death(self, how: str) -> Status:
        lines = self.log.read_text(errors="replace").splitlines() if self.log.exists() else []
        reason = f"Its last words: {lines[-1]}" if lines else "It may have run out of memory."
        return Status(FAILED, error=f"The worker {how}. {reason} Its log is {self.log}.")

    def _has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def _write(self, name: str, content: dict[str, Any]) -> None:
        write_text(self.folder / name, json.dumps({"format": FORMAT, **content}))

    def _read(self, name: str) -> dict[str, Any]:
        content = json.loads((self.folder / name).read_text(encoding="utf-8"))
        if content["format"] > FORMAT:
            raise InputError(str(self.folder), "a later version stored it", "Upgrade GenEval")
        return {key: value for key, value in content.items() if key != "format"}
