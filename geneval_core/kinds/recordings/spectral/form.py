"""What is measured in a window: band powers, levels, correlations, and the response to inputs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from geneval_core.compute.device import tensor
from geneval_core.kinds.recordings.spectral import welch
from geneval_core.kinds.recordings.spectral.bands import Bands

TINY = 1e-30


@dataclass(frozen=True)
class SpectralForm:
    """The first `states` variables are described; the rest are inputs. All are standardised."""

    variables: tuple[str, ...]
    states: int
    centre: np.ndarray
    scale: np.ndarray
    bands: Bands
    pairs: np.ndarray  # 2 × pairs: the states whose correlation is measured
    response: np.ndarray  # states × inputs × bins × (real, imaginary): the transfer function
    static_gain: np.ndarray  # states × inputs

    @property
    def has_inputs(self) -> bool:
        return len(self.variables) > self.states

    def standard(self, raw: torch.Tensor) -> torch.Tensor:
        return (raw - tensor(self.centre, raw)[:, None]) / tensor(self.scale, raw)[:, None]

    def response_at(self, frequencies: np.ndarray) -> np.ndarray:
        known, own = self.response @ [1, 1j], self.bands.frequencies()
        rows = [np.interp(frequencies, own, row) for row in known.reshape(-1, len(own))]
        return np.reshape(rows, (*known.shape[:2], len(frequencies))).astype(complex)

    def measure(
        self, raw: torch.Tensor, lengths: torch.Tensor, pace: float = 1.0
    ) -> dict[str, torch.Tensor]:
        """Powers, levels and correlations are of what the inputs leave unexplained."""
        values, count = self.standard(raw), self.states
        spectra = welch.segment_spectra(values, lengths, self.bands.rows(pace))
        level = welch.means(values, lengths)
        weights = tensor(self.bands.weights(pace), raw)
        frequencies = self.bands.frequencies(pace)
        left, found = spectra[:, :count], {}
        peak = _peak(welch.density(left), tensor(frequencies, raw))
        if self.has_inputs:
            response = tensor(self.response_at(frequencies), raw)
            driven = torch.einsum("yuf,nusf->nysf", response, spectra[:, count:])
            left = left - driven
            cross = welch.cross_density(driven, left)
            found = {
                "driven": welch.density(driven) @ weights,
                "in phase": cross.real @ weights,
                "in quadrature": cross.imag @ weights,
            }
        density = welch.density(left)
        power = density @ weights
        if self.has_inputs:  # less what the window's own gain explains
            own = found["in phase"].square() + found["in quadrature"].square()
            power = (power - own / (found["driven"] + TINY)).clamp(min=0)
        first, second = tensor(self.pairs, raw)
        total = density[..., 1:].sum(2) + TINY
        cross = welch.cross_density(left[:, first], left[:, second])[..., 1:].sum(2)
        coherency = cross / (total[:, first] * total[:, second]).sqrt()
        return found | {
            "power": power,
            "level": level[:, :count] - level[:, count:] @ tensor(self.static_gain, raw).T,
            "correlation": coherency.real,
            "lead": -coherency.imag,  # positive where the first of the pair comes first
            "peak": peak,
            "segments": welch.segment_counts(lengths, self.bands.rows(pace)),
        }


def _peak(density: torch.Tensor, frequencies: torch.Tensor) -> torch.Tensor:
    """The centroid of the strongest bin and its two neighbours."""
    strongest = density[..., 1:].argmax(2, keepdim=True) + 1
    near = (torch.arange(len(frequencies), device=density.device) - strongest).abs() <= 1
    return (density * near) @ frequencies / ((density * near).sum(2) + TINY)
