"""Recordings cut into samples, and samples gathered into batches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from geneval_core.compute.device import Device, batch_size, local
from geneval_core.data.domain import Recordings, Segments

_SIXTH_DIFFERENCE_GAIN = 924  # the sum of its squared weights


@dataclass(frozen=True)
class Windowing:
    """With `whole`, a stretch is one sample unless it is over twice the source's usual length."""

    window: int
    stride: int
    whole: bool = False
    shortest: int = 0

    def cut(self, segments: Segments) -> Segments:
        lengths = segments.lengths
        intact = (lengths <= 2 * self.window) & self.whole
        counts = np.maximum((lengths - self.window) // self.stride + 1, 0)
        counts = np.where(intact, lengths >= self.shortest, counts)
        owner = np.repeat(np.arange(len(segments)), counts)
        number = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
        start = segments.start[owner] + number * self.stride
        end = np.where(intact[owner], segments.end[owner], start + self.window)
        return Segments(segments.recording[owner], start, end)

    def scaled(self, factor: float) -> Windowing:
        window, stride, shortest = (
            round(rows * factor) for rows in (self.window, self.stride, self.shortest)
        )
        return Windowing(window, stride, self.whole, shortest)

    def describe(self) -> str:
        if self.whole:
            return f"Samples: each recording is one (usually {self.window} rows)"
        return f"Samples: windows of {self.window} rows, stride {self.stride}"


@dataclass(frozen=True)
class Batch:
    """Windows padded to one length by repeating their last row."""

    values: torch.Tensor  # samples × columns × rows, with `history` rows in front
    pace: torch.Tensor  # samples × rows: the time that each row stands for, in usual steps
    lengths: torch.Tensor
    history: torch.Tensor  # how many of the rows in front really exist
    time: torch.Tensor  # samples × rows, since each sample's first

    def part(self, samples: slice, device: str) -> Batch:
        return Batch(*(values[samples].to(str(device)) for values in vars(self).values()))


def batch_positions(windows: Segments, floats_per_row: int, device: Device) -> list[np.ndarray]:
    """The windows of each batch. Those of like length go together."""
    lengths = windows.lengths
    order, done, positions = np.argsort(-lengths, stable=True), 0, []
    while done < len(order):
        rows = int(lengths[order[done]])
        size = batch_size(floats_per_row * max(rows, floats_per_row), local(device))
        positions.append(order[done : done + size])
        done += size
    return positions


def gather(recordings: Recordings, windows: Segments, step: float, history: int = 0) -> Batch:
    """On the CPU."""
    starts, time, lengths = recordings.segments.start, recordings.time, windows.lengths
    first = starts[np.searchsorted(starts, windows.start, "right") - 1]
    start, rows = windows.start[:, None], int(lengths.max())
    index = np.clip(start + np.arange(-history, rows), first[:, None], windows.end[:, None] - 1)
    values = torch.from_numpy(recordings.values).index_select(0, torch.from_numpy(index.ravel()))
    elapsed = time[index[:, history:]] - time[start]
    pace = np.gradient(elapsed, axis=1) / step
    ends = np.flatnonzero(lengths < rows)
    pace[ends, lengths[ends] - 1] *= 2  # a central difference saw the padding there
    others = pace, lengths, np.minimum(windows.start - first, history), elapsed
    return Batch(values.reshape(*index.shape, -1).mT.contiguous(), *map(torch.from_numpy, others))


def batches(
    recordings: Recordings,
    windows: Segments,
    step: float,
    device: Device,
    floats_per_row: int,
    history: int = 0,
) -> Iterator[Batch]:
    """For the few windows that a law is chosen on, so no larger than a CPU's."""
    for chosen in batch_positions(windows, floats_per_row, "cpu"):
        yield gather(recordings, windows[chosen], step, history).part(slice(None), local(device))


def one_batch(recordings: Recordings, windows: Segments, device: Device) -> Batch:
    return gather(recordings, windows, recordings.step).part(slice(None), local(device))


def noise_power(values: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """Each column's sensor noise, from sixth differences, which a smooth signal hardly has."""
    real = torch.arange(6, values.shape[2], device=values.device) < lengths[:, None, None]
    power = (torch.diff(values, n=6) * real).square().sum(2) / (lengths[:, None] - 6)
    return power / _SIXTH_DIFFERENCE_GAIN


def spread_out(windows: Segments, most: int) -> Segments:
    """At most `most` windows, evenly spaced."""
    return windows[np.unique(np.linspace(0, len(windows) - 1, min(most, len(windows))).astype(int))]


def column_indices(recordings: Recordings, names: Sequence[str]) -> list[int]:
    return [recordings.columns.index(name) for name in names]
