"""How well a fit rebuilt the measured states."""

from __future__ import annotations

from dataclasses import dataclass

import torch

from geneval_core.kinds.recordings.template.marquardt import Fit
from geneval_core.kinds.recordings.template.per_sample import PerSample
from geneval_core.kinds.recordings.template.problem import Problem


@dataclass(frozen=True)
class Quality(PerSample):
    """Variances are weighted as the fit's errors are, and there is one for each sample."""

    errors: torch.Tensor  # samples × measured states × rows
    variance: torch.Tensor
    noise: torch.Tensor  # the part of it that is white, which is the sensor's
    count: torch.Tensor
    quiet: torch.Tensor  # the numerical floor, which `variance` and `noise` include
    failed: torch.Tensor  # diverged, or hardly better than a constant though there was a signal

    @staticmethod
    def of(problem: Problem, fit: Fit) -> Quality:
        observed, quiet = problem.observed, problem.model.tuning.quiet_variance
        states = problem.model.to_states(problem.path(fit.nodes, fit.q))
        rebuilt = torch.stack([states[state] for state in problem.model.measured], 1)
        errors = ((rebuilt - observed.measured) * observed.weights).nan_to_num(0.0, 0.0, 0.0)
        white = torch.diff(errors).square().sum((1, 2)) / observed.count / 2
        noise = torch.minimum(white, 1.5 * observed.noise_variance) + quiet
        fitted = fit.variance < torch.maximum(observed.variance / 2, 3 * noise)
        floor = torch.full_like(noise, quiet)
        return Quality(errors, fit.variance + quiet, noise, observed.count, floor, ~fitted)

    @property
    def misfit(self) -> torch.Tensor:
        """About 1 when nothing but sensor noise is left."""
        return self.variance / self.noise

    @property
    def effective_variance(self) -> torch.Tensor:
        """Errors that follow each other, as a wrong template's do, say less than white ones."""
        return self.variance * (2 * self.misfit - 1).clamp(1, 100)

    def excess(self, unexplained: float | torch.Tensor) -> torch.Tensor:
        """The variance over what the noise, and a usual misfit of this size, account for."""
        return self.variance / (self.noise + unexplained)

    def worst_stretch(self, rows: int) -> torch.Tensor:
        """Faults are often brief: the largest mean error over some rows, in its deviations."""
        means = torch.nn.functional.avg_pool1d(self.errors, rows, 1)
        return means.abs().amax((1, 2)) * (rows / self.noise).sqrt()

    def is_poor(self, standard_errors: float, unexplained: float = 0.0) -> torch.Tensor:
        return ~(
            self.excess(3 * unexplained + 3 * self.quiet) < 1 + standard_errors / self.count.sqrt()
        )

    def unexplained(self) -> float:
        """The usual variance beyond the noise, and beyond what chance would add to it."""
        return float(
            (self.variance - self.noise * (1 + 1 / self.count.sqrt())).median().clamp(min=0)
        )
