"""The worked examples that ship with the product."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from geneval_core.runs.job import Job
from geneval_core.settings import Settings


@dataclass(frozen=True)
class Example:
    title: str
    label: str
    question: str
    action: str
    job: Job


def worked_examples() -> list[Example]:
    folder = Path(str(resources.files("geneval_sample_data")))
    declared = tomllib.loads((folder / "examples.toml").read_text(encoding="utf-8"))
    examples = []
    for entry in declared["example"]:
        sources, targets = (
            tuple(folder / name for name in entry.pop(role)) for role in ("sources", "targets")
        )
        job = Job(sources, targets, Settings.of(**entry.pop("options", {})), entry.pop("credit"))
        examples.append(Example(**entry, job=job))
    return examples
