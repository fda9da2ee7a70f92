"""ẋ = Θθ integrated against test functions, so that no noisy derivative is taken."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

from geneval_core.compute.device import Device, tensor
from geneval_core.data.domain import Recordings, Segments
from geneval_core.kinds.library import Library, highest_degree, monomial_count
from geneval_core.kinds.recordings.refit import Moments
from geneval_core.kinds.recordings.windows import Batch, batches, column_indices, noise_power
from geneval_core.kinds.sparse import thresholded_least_squares

USUAL_WIDTH = 21
_BLOCK = 16  # test functions in one matrix product


@dataclass(frozen=True)
class WeakForm:
    """The library's first `states` variables have equations; the rest are inputs.

    Time is counted in the source's usual steps.
    """

    library: Library
    states: int
    width: int = USUAL_WIDTH
    held: bool = False  # an input keeps its value until the next row
    filters: tuple[np.ndarray, ...] = ()  # where the states are weighted sums of a sensor's rows
    # Of the published law: its threshold, its ridge, and the most terms in its library.
    rho_threshold: float = 0.1
    rho_ridge: float = 0.05
    rho_terms: int = 40

    def terms(self, raw: torch.Tensor, pace: torch.Tensor) -> torch.Tensor:
        """The library at every row, padded with zeros to whole blocks of test functions."""
        if self.held:
            raw = raw.clone()
            raw[:, self.states :, 1:] = (raw[:, self.states :, 1:] + raw[:, self.states :, :-1]) / 2
        rows = raw.shape[2]
        terms = raw.new_empty(len(raw), len(self.library), self._padded(rows))
        terms[:, :, rows:] = 0
        self.library.fill(terms[:, :, :rows], raw, pace)
        return terms

    def integrals(self, terms: torch.Tensor, raw: torch.Tensor, batch: Batch) -> torch.Tensor:
        """[Θ y] under each test function: samples × (terms + equations) × functions."""
        states = self.library.scaled(raw)[:, : self.states]
        states = torch.nn.functional.pad(states, (0, terms.shape[2] - states.shape[2]))
        phi, slope = (tensor(matrix, raw) for matrix in _test_functions(self.width))
        stride = _BLOCK * _spacing(self.width)
        both = torch.cat([_under(phi, terms, stride), _under(slope, states, stride)], 1)
        functions = torch.arange(both.shape[2], device=raw.device)
        return both.mul_(functions < self.integral_count(batch)[:, None, None])

    def moments(self, terms: torch.Tensor, raw: torch.Tensor, batch: Batch) -> Moments:
        both = self.integrals(terms, raw, batch)
        return Moments(both @ both.mT, self.integral_count(batch))

    def integral_count(self, batch: Batch) -> torch.Tensor:
        return (batch.lengths - self.width) // _spacing(self.width) + 1

    def noise_power(self, raw: torch.Tensor, batch: Batch) -> torch.Tensor:
        scale = tensor(self.library.scale[: self.states], raw)
        power = noise_power(raw[:, : self.states], batch.lengths) / scale**2
        return power * tensor(self._colours(), raw) if self.filters else power

    def _colours(self) -> np.ndarray:
        """How much more filtered noise weighs in an integral than its sixth differences say."""
        slope = _test_functions(self.width)[1][:, 0]
        sixth = np.diff(np.eye(7), 6)[:, 0]

        def gain(weights: np.ndarray, of: np.ndarray) -> float:
            return float(np.sum(np.convolve(weights, of) ** 2) / np.sum(of**2))

        return np.array([gain(weights, slope) / gain(weights, sixth) for weights in self.filters])

    def slope_gain(self) -> float:
        """The variance of an integral of y, for noise of variance 1."""
        return float(np.sum(_test_functions(self.width)[1][:, 0] ** 2))

    def published_theta(
        self, terms: torch.Tensor, raw: torch.Tensor, batch: Batch, speed: float
    ) -> torch.Tensor:
        """The published law: central differences and thresholded least squares, on each sample.

        `speed` is the reference's RMS derivative, which frees the threshold from the unit of time.
        """
        variables, rows = raw.shape[1:]
        degree = highest_degree(variables, self.rho_terms, self.library.degree)
        states = self.library.scaled(raw)[:, : self.states]
        slopes = torch.gradient(states, dim=2, edge_order=2)[0] / speed
        theta = terms[:, : monomial_count(variables, degree), :rows]
        if bool((batch.lengths < rows).any()):
            last = torch.where(batch.lengths < rows, batch.lengths - 1, rows)
            theta = theta * (torch.arange(rows, device=raw.device) < last[:, None, None])
        gram, moments = theta @ theta.mT, slopes @ theta.mT
        return thresholded_least_squares(gram, moments, self.rho_threshold, self.rho_ridge).flatten(
            1
        )

    def padded(self, values: torch.Tensor) -> torch.Tensor:
        """With zeros to whole blocks of test functions."""
        return torch.nn.functional.pad(values, (0, self._padded(values.shape[2]) - values.shape[2]))

    def _padded(self, rows: int) -> int:
        spacing = _spacing(self.width)
        blocks = -(-((rows - self.width) // spacing + 1) // _BLOCK)
        return max(rows, (blocks * _BLOCK - 1) * spacing + self.width)


def _under(block: torch.Tensor, values: torch.Tensor, stride: int) -> torch.Tensor:
    """The rows' sums under each test function. In this order, the product copies no rows."""
    spans = values.flatten(0, 1).unfold(1, len(block), stride).permute(1, 2, 0)
    sums = torch.bmm(block.T.contiguous().expand(len(spans), -1, -1), spans)
    return sums.flatten(0, 1).T.unflatten(0, values.shape[:2])


def _spacing(width: int) -> int:
    return (width - 1) // 5


@cache
def _test_functions(width: int) -> tuple[np.ndarray, np.ndarray]:
    """A block of shifted (1 − s²)⁴ as the columns of a matrix, and minus their slopes."""
    s = np.linspace(-1, 1, width)
    phi, slope = (1 - s**2) ** 4, s * (1 - s**2) ** 3
    phi, slope = phi / phi.sum(), slope / (slope @ np.arange(width))  # exact on a straight line
    spacing = _spacing(width)
    blocks = np.zeros((2, (_BLOCK - 1) * spacing + width, _BLOCK))
    for column in range(_BLOCK):
        blocks[:, column * spacing : column * spacing + width, column] = phi, slope
    return blocks[0], blocks[1]


def weak_moments(
    form: WeakForm, recordings: Recordings, windows: Segments, step: float, device: Device
) -> Moments:
    columns = column_indices(recordings, form.library.variables)
    parts = []
    for batch in batches(recordings, windows, step, device, len(form.library) + form.states):
        raw = batch.values[:, columns]
        parts.append(form.moments(form.terms(raw, batch.pace), raw, batch))
    return Moments.joined(parts)
