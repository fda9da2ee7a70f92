"""What was settled when the source was read. A bound keeps it, and reads its targets alike."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from geneval_core.data.error_codes import ErrorCodes


@dataclass(frozen=True)
class Conventions:
    """The defaults are how format 1 read its data."""

    error_codes: ErrorCodes | None = None  # the rule that finds them; None takes them as values

    def codes_in(self, values: np.ndarray, missing: tuple[str, ...]) -> list[float]:
        """Those that the rule finds, and the numbers among those that the user named."""
        named = [float(text) for text in missing if is_number(text)]
        return named + (self.error_codes.find(values) if self.error_codes else [])


FORMAT_1 = Conventions()


def is_number(text: str) -> bool:
    try:
        return bool(np.isfinite(float(text)))
    except ValueError:
        return False
