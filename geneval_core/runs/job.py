"""What a run is asked to do."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from geneval_core.data.files import stem
from geneval_core.settings import Settings
from geneval_core.simulators.catalogue import Simulation

CHECK = "check"

Origin = Path | Simulation


@dataclass(frozen=True)
class Job:
    sources: tuple[Origin, ...]
    targets: tuple[Origin, ...]
    settings: Settings
    credit: str = ""  # where the data comes from, when the job itself cannot tell
    study: str = CHECK  # or another key of `tasks.STUDIES`
    predictions: tuple[Path, ...] = ()

    @property
    def is_simulated(self) -> bool:
        return any(isinstance(origin, Simulation) for origin in self.sources + self.targets)

    @property
    def title(self) -> str:
        def names(origins: tuple[Origin, ...]) -> str:
            words = [stem(o.name) if isinstance(o, Path) else o.scenario for o in origins]
            return ", ".join(words[:3]) + f" and {len(words) - 3} more" * (len(words) > 3)

        return f"{names(self.targets)} against {names(self.sources)}"

    def to_dict(self) -> dict[str, Any]:
        def plain(origins: tuple[Origin, ...]) -> list[Any]:
            return [str(o.absolute()) if isinstance(o, Path) else asdict(o) for o in origins]

        paths = ("sources", "targets", "predictions")
        return asdict(self) | {name: plain(getattr(self, name)) for name in paths}

    @staticmethod
    def from_dict(stored: dict[str, Any]) -> Job:
        sources, targets = (
            tuple(Path(o) if isinstance(o, str) else Simulation(**o) for o in stored[role])
            for role in ("sources", "targets")
        )
        settings, study = Settings.of(**stored["settings"]), stored.get("study", CHECK)
        predictions = tuple(map(Path, stored.get("predictions", ())))
        return Job(sources, targets, settings, stored["credit"], study, predictions)
