"""Each sample's fit of a template, from as many starts as it needs."""

from __future__ import annotations

import numpy as np
import torch

from geneval_core.laws.device import tensor
from geneval_core.laws.hidden.marquardt import PRIOR_DEVIATION, Fit, fit_parameters
from geneval_core.laws.hidden.model import Model
from geneval_core.laws.hidden.physics import Physics
from geneval_core.laws.hidden.problem import Problem, part_of
from geneval_core.laws.hidden.quality import Quality
from geneval_core.laws.hidden.shooting import Shooting
from geneval_core.laws.hidden.starts import start_paths

PROBLEMS: dict[str, type[Problem]] = {"template": Shooting, "ltc": Shooting, "pinn": Physics}
_DRAWS, _SEARCH_DEVIATION = 8, 0.3
_TIE, _ENOUGH_TIES = 4.0, 4


def fit_near(
    problem: Problem, q: torch.Tensor, prior: torch.Tensor | None, unexplained: float
) -> Fit:
    """From the likeliest start of the hidden states, then from the others for the poor fits."""
    first, others = problem.model.starts[:1], problem.model.starts[1:]

    def from_others(part: Problem, own: torch.Tensor) -> Fit:
        return best_of_starts(part, own, prior, others)

    def states_first(part: Problem, own: torch.Tensor) -> Fit:
        """Poor hidden states would drag good parameters away, so those wait for them."""
        nodes = best_of_starts(part, own, None, first + others).nodes
        return fit_parameters(part, nodes, own, prior, part.weights[-1:])

    fit = best_of_starts(problem, q, prior, first)
    is_hard = first != ("constant",) and prior is not None
    for retry in [from_others] * bool(others) + [states_first] * is_hard:
        poor = torch.nonzero(Quality.of(problem, fit).is_poor(unexplained)).flatten()
        if len(poor) == 0:
            break
        again = retry(part_of(problem, poor), q[poor])
        better = again.variance < fit.variance[poor]
        fit.put(poor[better], again[better])
    return fit


def best_of_starts(
    problem: Problem,
    q: torch.Tensor,
    prior: torch.Tensor | None,
    starts: tuple[str, ...],
) -> Fit:
    model, observed = problem.model, problem.observed
    nodes = torch.cat([problem.nodes(path) for path in start_paths(model, observed, q, starts)])
    owner = torch.arange(len(q), device=q.device).repeat(len(starts))
    repeated = part_of(problem, owner)
    return _best(fit_parameters(repeated, nodes, q[owner], prior), len(q))


def search(problem: Problem, random: np.random.Generator) -> tuple[Fit, np.ndarray]:
    """From the template's guesses, which may be far off; then from others drawn around them.

    Also gives the covariance of q among rival fits that are about as good as the best.
    """
    model, observed = problem.model, problem.observed
    guess = tensor(model.guess, observed.durations)
    fit = fit_near(problem, guess.repeat(len(observed), 1), guess, 0.0)
    # The most promising sample is searched: one good fit is a start for all the others.
    sample = Quality.of(problem, fit).misfit.nan_to_num(1e300).argmin().reshape(1)
    one, tried = part_of(problem, sample), fit[sample]
    # Several hidden states can swap roles, so there a good fit may still have a better rival.
    is_simple = len(model.hidden) < 3 and not Quality.of(one, tried).is_poor()
    for _ in range(0 if is_simple else problem.searches):
        drawn = model.guess + _SEARCH_DEVIATION * random.standard_normal((_DRAWS, len(guess)))
        again = part_of(problem, sample.repeat(_DRAWS))
        q = tensor(drawn.clip(*model.limits), guess)
        tried = tried.joined(best_of_starts(again, q, guess, model.starts[1:] or model.starts))
        if (_handicaps(one, tried, guess) < _TIE).sum() >= _ENOUGH_TIES:
            break
    handicaps = _handicaps(one, tried, guess)
    best = handicaps.argmin().reshape(1)
    fit.put(sample, tried[best])
    apart = (tried.q - tried.q[best]).nan_to_num(0.0) * torch.exp(-handicaps / 4)[:, None]
    return fit, (apart.T @ apart / (handicaps < _TIE).sum()).cpu().numpy()


def _handicaps(problem: Problem, tried: Fit, guess: torch.Tensor) -> torch.Tensor:
    """How much worse than the best each fit of one sample is, as a χ² with the prior's."""
    best = Quality.of(problem, tried[tried.variance.argmin().reshape(1)])
    cost = best.count * tried.variance / best.effective_variance
    cost = (cost + ((tried.q - guess) / PRIOR_DEVIATION).square().sum(1)).nan_to_num(1e300)
    return cost - cost.min()


def floats_per_row(model: Model, method: str) -> int:
    """What a batch's size is reckoned from."""
    states = len(model.scale)
    return 30 * states**2 if method == "pinn" else 2 * (states + len(model.guess) + 1)


def _best(fits: Fit, samples: int) -> Fit:
    attempt = fits.variance.reshape(-1, samples).argmin(0)
    return fits[attempt * samples + torch.arange(samples, device=attempt.device)]
