"""Welch's averaged periodogram for a batch of windows, as `scipy.signal.csd` gives it for one."""

from __future__ import annotations

import torch


def segment_spectra(values: torch.Tensor, lengths: torch.Tensor, segment: int) -> torch.Tensor:
    """Samples × columns × segments × bins: the transforms of half-overlapping Hann segments.

    They are scaled so that the sum of X·conj(Y) over segments is the one-sided cross-spectral
    density, at a rate of one row a unit of time. Segments beyond a sample's length are zero.
    """
    pieces = values.unfold(2, segment, segment // 2)
    hann = torch.hann_window(segment, dtype=values.dtype, device=values.device)
    spectra = torch.fft.rfft((pieces - pieces.mean(3, keepdim=True)) * hann)
    counts = segment_counts(lengths, segment).to(values.dtype)[:, None]
    whole = torch.arange(pieces.shape[2], device=values.device) < counts
    spectra *= (whole / (counts * hann.square().sum()).sqrt())[:, None, :, None]
    spectra[..., 1:-1] *= 2**0.5
    return spectra


def segment_counts(lengths: torch.Tensor, segment: int) -> torch.Tensor:
    return ((lengths - segment) // (segment // 2) + 1).clamp(min=1)


def cross_density(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """Column by column. Its phase is that of `second` against `first`."""
    return (first.conj() * second).sum(2)


def density(spectra: torch.Tensor) -> torch.Tensor:
    return (spectra.real.square() + spectra.imag.square()).sum(2)


def means(values: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """Samples × columns, without the padding."""
    real = torch.arange(values.shape[2], device=values.device) < lengths[:, None, None]
    return (values * real).sum(2) / lengths[:, None]
