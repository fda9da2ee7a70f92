"""The command line that repeats a run."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from pathlib import Path

from geneval_core.runs.job import Job, Origin
from geneval_core.settings import Settings


def repeating_commands(job: Job, alpha: float | None = None) -> str:
    """Of a check. Simulations are written to the current folder first."""
    lines = []

    def path(origin: Origin, is_target: bool) -> str:
        if isinstance(origin, Path):
            return str(origin)
        name = origin.file_name(is_target)
        lines.append(f"{origin.command()} --out {shlex.quote(name)}")
        return name

    words = ["geneval", "check", "--source", *(path(origin, False) for origin in job.sources)]
    words += ["--target", *(path(origin, True) for origin in job.targets)]
    usual = asdict(Settings())
    for name, value in (asdict(job.settings) | ({"alpha": alpha} if alpha else {})).items():
        if value != usual[name]:
            text = (",".join(value) or "none") if isinstance(value, tuple) else str(value)
            words.append(f"--{name.replace('_', '-')}={text}")
    return "\n".join([*lines, shlex.join(words)])
