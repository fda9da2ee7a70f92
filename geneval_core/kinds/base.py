"""What a kind of data must offer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from geneval_core.compute.device import Device
from geneval_core.conformal.laws import Laws
from geneval_core.data.domain import Domain
from geneval_core.progress import Progress


@dataclass(frozen=True)
class Description:
    """What an extractor chose, and how its laws are written."""

    form: str  # such as "derivative", "step" or "radial"
    reach_names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    choices: dict[str, Any] = field(default_factory=dict)  # the detected options, by name
    # Of a table: {column: {term: coefficient}}. Its rows have no coefficients of their own.
    equations: dict[str, dict[str, float]] = field(default_factory=dict)


class Extractor(Protocol):
    """Turns a target into laws, using only what it learned from the source's reference side."""

    @property
    def description(self) -> Description: ...

    def read(self, domains: Sequence[Domain]) -> Any:
        """The domains' content, pooled, as `extract` takes it."""

    def extract(self, content: Any, device: Device, progress: Progress) -> Laws: ...


@dataclass(frozen=True)
class Source:
    """An extractor, with the laws of the source that it was fitted on."""

    extractor: Extractor
    content: Any
    laws: Laws
    is_reference: np.ndarray
    split_by_group: bool
    warnings: tuple[str, ...] = ()
