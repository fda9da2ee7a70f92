"""A batch of samples as a fit sees it."""

from __future__ import annotations

from dataclasses import dataclass

import torch

from geneval_core.compute.device import tensor
from geneval_core.kinds.recordings.probe import Probe
from geneval_core.kinds.recordings.template.model import Model
from geneval_core.kinds.recordings.template.per_sample import PerSample
from geneval_core.kinds.recordings.windows import (
    Batch,
    column_indices,
    noise_power,
    one_batch,
    spread_out,
)

FEWEST_ROWS = 20
LONGEST_FIT = 1000  # rows; a recording of up to twice as many stays whole
_QUIET = 1e-6  # of a state's variance


@dataclass(frozen=True)
class Observed(PerSample):
    """Samples come first, and rows last. Rows past a sample's end last no time, and weigh 0."""

    measured: torch.Tensor
    inputs: torch.Tensor
    durations: torch.Tensor  # from each row to the next, in the template's unit
    weights: torch.Tensor  # of each measured value's error
    lengths: torch.Tensor
    noise_variance: torch.Tensor  # what a perfect fit would leave, weighted as its errors are

    @staticmethod
    def of(model: Model, batch: Batch, raw: torch.Tensor) -> Observed:
        count, most = len(model.measured), model.tuning.most_trust
        scale = tensor(model.scale[list(model.measured)], raw)
        noise = noise_power(raw[:, :count], batch.lengths) / scale**2
        trust = -0.5 * torch.log(noise + _QUIET)
        trust = (trust - trust.mean(1, keepdim=True)).exp().clamp(1 / most, most)
        real = torch.arange(raw.shape[2], device=raw.device) < batch.lengths[:, None, None]
        durations = torch.diff(batch.time, append=batch.time[:, -1:]) / model.time_unit
        weights = (trust / scale)[:, :, None] * real
        left = (noise * trust**2).mean(1)
        return Observed(raw[:, :count], raw[:, count:], durations, weights, batch.lengths, left)

    @staticmethod
    def of_windows(model: Model, probe: Probe, most: int = 256) -> Observed:
        batch = one_batch(probe.recordings, spread_out(probe.windows, most), probe.device)
        raw = batch.values[:, column_indices(probe.recordings, model.columns)]
        return Observed.of(model, batch, raw)

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def count(self) -> torch.Tensor:
        return self.lengths * self.measured.shape[1]

    @property
    def variance(self) -> torch.Tensor:
        """What a constant would leave."""
        mean = (self.measured * self.weights).sum(2) / self.weights.sum(2)
        return ((self.measured - mean[:, :, None]) * self.weights).square().sum((1, 2)) / self.count

    def inputs_between(self, model: Model) -> torch.Tensor:
        """Half substeps × inputs × samples × rows: held, or along a cubic through the rows."""
        now = self.inputs.transpose(0, 1)
        moments = 2 * model.substeps + 1
        if model.held or len(now) == 0:
            return now.expand(moments, *now.shape)
        rise = torch.diff(now, append=now[:, :, -1:])
        after = self.durations
        before = torch.roll(after, 1, 1)
        rate = rise / (after + 1e-300)
        # The slope of a parabola through three rows; at either end, that of a line.
        share = torch.where(after > 0, before, 0) + (before == 0)
        other = torch.where(before > 0, after, 0) + (after == 0)
        slope = (share * rate + other * torch.roll(rate, 1, 2)) / (share + other)
        leaving, arriving = slope * after - rise, torch.roll(slope, -1, 2) * after - rise
        s = torch.linspace(0, 1, moments, dtype=now.dtype, device=now.device)[:, None, None, None]
        return now + s * rise + s * (1 - s) * ((1 - s) * leaving - s * arriving)
