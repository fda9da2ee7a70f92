"""Each sample's fit of a template, from as many starts as it needs."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch

from geneval_core.kinds.recordings.template.marquardt import Fit, fit_parameters
from geneval_core.kinds.recordings.template.physics import Physics
from geneval_core.kinds.recordings.template.problem import Problem, part_of
from geneval_core.kinds.recordings.template.quality import Quality
from geneval_core.kinds.recordings.template.shooting import Shooting
from geneval_core.kinds.recordings.template.starts import start_paths

Fitter = Callable[[Problem, torch.Tensor, torch.Tensor | None, tuple[str, ...]], Fit]
PROBLEMS: dict[str, type[Problem]] = {"template": Shooting, "ltc": Shooting, "pinn": Physics}


def fit_near(
    problem: Problem, q: torch.Tensor, prior: torch.Tensor | None, unexplained: float
) -> Fit:
    """From the likeliest start of the hidden states, then from the others for the poor fits."""
    first, others = problem.model.starts[:1], problem.model.starts[1:]

    fit = best_of_starts(problem, q, prior, first)
    is_hard = first != ("constant",) and prior is not None
    retries: list[tuple[Fitter, tuple[str, ...]]] = [(best_of_starts, others)] * bool(others)
    for retry, starts in retries + [(states_first, first + others)] * is_hard:
        poor = torch.nonzero(Quality.of(problem, fit).is_poor(unexplained)).flatten()
        if len(poor) == 0:
            break
        again = retry(part_of(problem, poor), q[poor], prior, starts)
        fit.put(poor, again.where(again.variance < fit.variance[poor], fit[poor]))
    return fit


def best_of_starts(
    problem: Problem,
    q: torch.Tensor,
    prior: torch.Tensor | None,
    starts: tuple[str, ...],
    weak_prior: bool = False,
    hopeless: float = math.inf,
) -> Fit:
    model, observed = problem.model, problem.observed
    nodes = torch.cat([problem.nodes(path) for path in start_paths(model, observed, q, starts)])
    owner = torch.arange(len(q), device=q.device).repeat(len(starts))
    repeated = part_of(problem, owner)
    fits = fit_parameters(repeated, nodes, q[owner], prior, None, weak_prior, hopeless)
    return _best(fits, len(q))


def states_first(
    problem: Problem,
    q: torch.Tensor,
    prior: torch.Tensor | None,
    starts: tuple[str, ...],
    hopeless: float = math.inf,
) -> Fit:
    """Poor hidden states would drag good parameters away, so those wait for them."""
    nodes = best_of_starts(problem, q, None, starts, hopeless=hopeless).nodes
    return fit_parameters(problem, nodes, q, prior, problem.weights[-1:], hopeless=hopeless)


def _best(fits: Fit, samples: int) -> Fit:
    attempt = fits.variance.reshape(-1, samples).argmin(0)
    return fits[attempt * samples + torch.arange(samples, device=attempt.device)]
