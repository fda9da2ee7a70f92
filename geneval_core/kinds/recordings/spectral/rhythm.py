"""How regularly a signal's bursts recur, as heartbeats or impacts do.

Band powers cannot tell when a burst comes. The autocorrelation of the envelope can.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from geneval_core.kinds.recordings.spectral.form import TINY

_REGULAR = 0.8  # the median window's correlation, one period on


@dataclass(frozen=True)
class Rhythm:
    """The period is sought between `shortest` and `longest`. All are in the source's rows."""

    smoothing: int
    shortest: int
    longest: int

    @staticmethod
    def of(values: torch.Tensor, lengths: torch.Tensor) -> Rhythm | None:
        """None unless these windows have a clear rhythm."""
        rows = int(lengths.min())
        wide = Rhythm(max(rows // 16, 3), rows // 8, rows // 2)
        found = wide.measure(values, lengths)
        if float(found["regularity"].median()) < _REGULAR:
            return None
        # The low quartile is that of the period itself, where some windows found its double.
        period = float(np.quantile(found["period"].cpu().numpy(), 0.25))
        return Rhythm(wide.smoothing, round(period / 1.4), min(round(period * 1.4), rows * 2 // 3))

    def measure(
        self, values: torch.Tensor, lengths: torch.Tensor, pace: float = 1.0
    ) -> dict[str, torch.Tensor]:
        """The highest correlation of the envelope with itself at a later time, and that lag."""
        rows = values.shape[2] - 1
        real = torch.arange(rows, device=values.device) < lengths[:, None] - 1
        power = values.diff().square()
        power = (power / (power.sum(2, keepdim=True) + TINY)).sum(1, keepdim=True)
        hann = torch.hann_window(self.smoothing + 2, False, dtype=power.dtype, device=power.device)
        smooth = torch.fft.irfft(torch.fft.rfft(power, 2 * rows) * torch.fft.rfft(hann, 2 * rows))
        envelope = smooth[:, 0, len(hann) // 2 :][:, :rows].clamp(min=0).sqrt() * real
        envelope = (envelope - envelope.sum(1, keepdim=True) / (lengths[:, None] - 1)) * real
        products = torch.fft.irfft(torch.fft.rfft(envelope, 2 * rows).abs().square())
        first = min(round(self.shortest / pace), rows - 1)
        lags = torch.arange(
            first, min(round(self.longest / pace), rows - 1) + 1, device=real.device
        )
        # Each lag is normalised by the energy of the two parts that it lays over each other.
        energy = envelope.square().cumsum(1)
        early = energy.gather(1, (lengths[:, None] - 2 - lags).clamp(min=0))
        late = (energy[:, -1:] - energy[:, lags - 1]).clamp(min=0)
        correlation = products[:, lags] / ((early * late).sqrt() + 1e-9 * energy[:, -1:] + TINY)
        best, at = correlation.clamp(-1, 1).max(1)
        return {"regularity": best, "period": lags[at].to(best.dtype) * pace}
