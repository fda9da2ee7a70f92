"""Each sample's fit of a template, from as many starts as it needs."""

from __future__ import annotations

import numpy as np
import torch

from geneval_core.laws.device import tensor
from geneval_core.laws.hidden.marquardt import Fit, fit_parameters
from geneval_core.laws.hidden.model import Model
from geneval_core.laws.hidden.physics import Physics
from geneval_core.laws.hidden.problem import Problem
from geneval_core.laws.hidden.quality import Quality
from geneval_core.laws.hidden.shooting import Shooting
from geneval_core.laws.hidden.starts import start_paths

PROBLEMS: dict[str, type[Problem]] = {"template": Shooting, "ltc": Shooting, "pinn": Physics}
_DRAWS, _MOST_SEARCHES, _SEARCH_DEVIATION = 4, 4, 0.3


def fit_near(
    problem: Problem, q: torch.Tensor, prior: torch.Tensor | None, unexplained: float
) -> Fit:
    """From parameters that are about right: the likeliest start, then others for the poor fits."""
    model, observed = problem.model, problem.observed
    fit = best_of_starts(problem, q, prior, model.starts[:1])
    poor = torch.nonzero(Quality.of(problem, fit).is_poor(unexplained)).flatten()
    if len(poor) and model.starts[1:]:
        again = type(problem)(model, observed[poor])
        fit.keep_better(poor, best_of_starts(again, q[poor], prior, model.starts[1:]))
    return fit


def best_of_starts(
    problem: Problem,
    q: torch.Tensor,
    prior: torch.Tensor | None,
    starts: tuple[str, ...],
    weights: tuple[float, ...] | None = None,
) -> Fit:
    model, observed = problem.model, problem.observed
    nodes = torch.cat([problem.nodes(path) for path in start_paths(model, observed, q, starts)])
    owner = torch.arange(len(q), device=q.device).repeat(len(starts))
    repeated = type(problem)(model, observed[owner])
    return _best(fit_parameters(repeated, nodes, q[owner], prior, weights), len(q))


def search(problem: Problem, random: np.random.Generator) -> Fit:
    """From the template's guesses, which may be far off: then from others drawn around them."""
    model, observed = problem.model, problem.observed
    guess = tensor(model.guess, observed.durations)
    fit = best_of_starts(problem, guess.repeat(len(observed), 1), guess, model.starts)
    for attempt in range(_MOST_SEARCHES):
        quality = Quality.of(problem, fit)
        if not quality.is_poor().all():
            break
        # The most promising sample is searched: one good fit is a start for all the others.
        sample = quality.misfit.argsort()[attempt % len(observed)].reshape(1)
        drawn = model.guess + _SEARCH_DEVIATION * random.standard_normal((_DRAWS, len(guess)))
        again = type(problem)(model, observed[sample.repeat(_DRAWS)])
        found = best_of_starts(again, tensor(drawn.clip(*model.limits), guess), guess, model.starts)
        # Several starts at the best cost so far: the template, not the start, is the limit.
        agreeing = int(((found.variance / fit.variance[sample]).log().abs() < 0.02).sum())
        improved = bool(found.variance.min() < 0.9 * fit.variance[sample])
        fit.keep_better(sample, _best(found, 1))
        if agreeing >= 4 and not improved:
            break
    return fit


def floats_per_row(model: Model, method: str) -> int:
    """What a batch's size is reckoned from."""
    states = len(model.scale)
    return 30 * states**2 if method == "pinn" else 2 * (states + len(model.guess) + 1)


def _best(fits: Fit, samples: int) -> Fit:
    attempt = fits.variance.reshape(-1, samples).argmin(0)
    return fits[attempt * samples + torch.arange(samples, device=attempt.device)]
