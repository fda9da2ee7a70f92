"""Each sample's fit of a template, from as many starts as it needs."""

from __future__ import annotations

import numpy as np
import torch

from geneval_core.laws.device import tensor
from geneval_core.laws.hidden.marquardt import Fit, fit_parameters
from geneval_core.laws.hidden.model import Model
from geneval_core.laws.hidden.observed import Observed
from geneval_core.laws.hidden.physics import Physics
from geneval_core.laws.hidden.problem import Problem
from geneval_core.laws.hidden.shooting import Shooting
from geneval_core.laws.hidden.starts import constant_start, simulated_starts

PROBLEMS: dict[str, type[Problem]] = {"template": Shooting, "ltc": Shooting, "pinn": Physics}
QUIET_VARIANCE = 1e-7  # of a state's own: below this, a misfit is numerical
_POOR = 3.0  # times the variance that was to be expected
_DRAWS, _MOST_SEARCHES, _SEARCH_DEVIATION = 4, 4, 0.4


def fit_near(
    problem: Problem, q: torch.Tensor, prior: torch.Tensor | None, usual_variance: float
) -> Fit:
    """From parameters that are about right: the cheap start, then others for the poor fits."""
    model, observed = problem.model, problem.observed
    nodes = problem.nodes(model.from_states(constant_start(model, observed)))
    fit = fit_parameters(problem, nodes, q, prior)
    expected = observed.noise_variance.clamp(min=max(usual_variance, QUIET_VARIANCE))
    poor = torch.nonzero(~(fit.variance < _POOR * expected)).flatten()
    if len(poor) and model.hidden:
        again = type(problem)(model, observed[poor])
        fit.keep_better(poor, best_of_starts(again, q[poor], prior, with_constant=False))
    return fit


def best_of_starts(
    problem: Problem,
    q: torch.Tensor,
    prior: torch.Tensor | None,
    with_constant: bool = True,
    weights: tuple[float, ...] | None = None,
) -> Fit:
    model, observed = problem.model, problem.observed
    starts = [constant_start(model, observed)] * with_constant
    starts += simulated_starts(model, observed, q) if model.hidden else []
    nodes = torch.cat([problem.nodes(model.from_states(start)) for start in starts])
    owner = torch.arange(len(q), device=q.device).repeat(len(starts))
    repeated = type(problem)(model, observed[owner])
    return _best(fit_parameters(repeated, nodes, q[owner], prior, weights), len(q))


def search(problem: Problem, random: np.random.Generator) -> Fit:
    """From the template's guesses, which may be far off: then from others drawn around them."""
    model, observed = problem.model, problem.observed
    guess = tensor(model.guess, observed.durations)
    fit = best_of_starts(problem, guess.repeat(len(observed), 1), guess)
    for attempt in range(_MOST_SEARCHES):
        misfit = misfit_ratio(fit, observed)
        if misfit.min() < _POOR / 2:
            break
        # The most promising sample is searched: one good fit is a start for all the others.
        sample = misfit.argsort()[attempt % len(misfit)].reshape(1)
        drawn = model.guess + _SEARCH_DEVIATION * random.standard_normal((_DRAWS, len(guess)))
        again = type(problem)(model, observed[sample.repeat(_DRAWS)])
        found = best_of_starts(again, tensor(drawn.clip(*model.limits), guess), guess)
        # Several starts at the best cost so far: the template, not the start, is the limit.
        agreeing = int(((found.variance / fit.variance[sample]).log().abs() < 0.05).sum())
        improved = bool(found.variance.min() < 0.9 * fit.variance[sample])
        fit.keep_better(sample, _best(found, 1))
        if agreeing >= 2 and not improved:
            break
    return fit


def misfit_ratio(fit: Fit, observed: Observed) -> torch.Tensor:
    """About 1 when nothing but sensor noise is left."""
    return fit.variance / (observed.noise_variance + 10 * QUIET_VARIANCE)


def has_failed(fit: Fit, observed: Observed) -> torch.Tensor:
    """It diverged, or is hardly better than a constant although there was more than noise."""
    return ~(fit.variance < torch.maximum(observed.variance / 2, _POOR * observed.noise_variance))


def floats_per_row(model: Model, method: str) -> int:
    """What a batch's size is reckoned from."""
    states = len(model.scale)
    return 30 * states**2 if method == "pinn" else 2 * (states + len(model.guess) + 1)


def _best(fits: Fit, samples: int) -> Fit:
    attempt = fits.variance.reshape(-1, samples).argmin(0)
    return fits[attempt * samples + torch.arange(samples, device=attempt.device)]
