"""Worker processes. A small run is mostly imports, so the dashboard keeps one ready."""

from __future__ import annotations

import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

_COMMAND = (sys.executable, "-P", "-m", "geneval_core.runs.worker")
_lock = threading.Lock()
_spare: subprocess.Popen[bytes] | None = None
_wants_spare = False


def keep_a_spare() -> None:
    """From now on. The spare waits for a run's id on its input, so it ends with this process."""
    global _wants_spare
    if not _wants_spare:
        _wants_spare = True
        replace_spare()


def replace_spare() -> None:
    global _spare
    with _lock:
        if _wants_spare and (_spare is None or _spare.poll() is not None):
            _spare = _start((), subprocess.PIPE, subprocess.DEVNULL)


def launch(run_id: str, log: Path) -> subprocess.Popen[bytes]:
    global _spare
    with _lock:
        spare, _spare = _spare, None
    if spare is not None and spare.stdin is not None and spare.poll() is None:
        with suppress(OSError):
            with spare.stdin:
                spare.stdin.write(run_id.encode())
            return spare
    with log.open("ab") as output:
        return _start((run_id,), subprocess.DEVNULL, output)


def _start(
    arguments: tuple[str, ...], stdin: int, output: int | IO[bytes]
) -> subprocess.Popen[bytes]:
    """In a session of its own, so that a run outlives the server."""
    return subprocess.Popen(
        [*_COMMAND, *arguments], stdin=stdin, stdout=output, stderr=output, start_new_session=True
    )
