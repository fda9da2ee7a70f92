"""The few windows of the reference side on which every choice is made."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from geneval_core.data.domain import Recordings, Segments
from geneval_core.kinds.recordings.refit import Moments
from geneval_core.kinds.recordings.weak.form import WeakForm, weak_moments
from geneval_core.kinds.recordings.windows import Batch, column_indices, one_batch, spread_out


@dataclass(frozen=True)
class Probe:
    recordings: Recordings
    windows: Segments
    device: str

    def values(self, variables: tuple[str, ...]) -> np.ndarray:
        rows = self.windows.rows()
        rows = rows[:: 1 + len(rows) // 50_000]
        return self.recordings.values[rows[:, None], column_indices(self.recordings, variables)]

    def moments(self, form: WeakForm, most: int = 256) -> Moments:
        fitting = 2**25 // (len(form.library) + form.states) ** 2
        windows = spread_out(self.windows, max(2, min(most, fitting)))
        return weak_moments(form, self.recordings, windows, self.recordings.step, self.device)

    def batch(self, form: WeakForm, most: int) -> tuple[Batch, torch.Tensor]:
        batch = one_batch(self.recordings, spread_out(self.windows, most), self.device)
        return batch, batch.values[:, column_indices(self.recordings, form.library.variables)]
