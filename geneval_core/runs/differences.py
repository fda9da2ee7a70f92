"""How the jobs of some runs differ."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from geneval_core.runs.job import Origin
from geneval_core.runs.store import DONE, Run
from geneval_core.simulators.catalogue import Simulation


def differences(runs: Sequence[Run]) -> dict[str, list[str]]:
    """For each option, input or field of a simulator that is not the same in all: their values."""
    described = [_described(run) for run in runs]
    names = dict.fromkeys(name for own in described for name in own)
    values = {name: [own.get(name, "none") for own in described] for name in names}
    return {name: own for name, own in values.items() if len(set(own)) > 1}


def _described(run: Run) -> dict[str, str]:
    job = run.job()
    found: dict[str, object] = asdict(job.settings) | {"target domains": job.target_domains}
    if (template := Path(job.settings.template or "")).is_file():
        found["template"] = f"own text {hashlib.sha256(template.read_bytes()).hexdigest()[:6]}"
    found["labels"] = tuple(file.name for file in job.label_files)
    inputs = run.provenance()["inputs"] if run.status().state == DONE else []
    for role, origins in (("source", job.sources), ("target", job.targets)):
        found[role] = tuple(map(_name, origins))
        simulations = [asdict(origin) for origin in origins if isinstance(origin, Simulation)]
        for name in [*simulations[0]][1:] if simulations else ():
            found[f"the {role}'s {name}"] = tuple(
                dict.fromkeys(_text(s[name]) for s in simulations)
            )
        if not simulations:
            digests = tuple(digest[:6] for own, _, digest in inputs if own == role)
            found[f"the {role}'s content (SHA-256)"] = digests or "unknown"
    return {name: _text(value) for name, value in found.items()}


def _name(origin: Origin) -> str:
    return origin.name if isinstance(origin, Path) else origin.scenario


def _text(value: object) -> str:
    if isinstance(value, dict):
        value = tuple(f"{name} × {factor:g}" for name, factor in value.items())
    if isinstance(value, tuple):
        return ", ".join(value) or "none"
    return (
        "automatic" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
    )
