"""Levenberg–Marquardt for many samples at once. Each has its own damping, and stops by itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import torch

from geneval_core.laws.device import tensor
from geneval_core.laws.hidden.problem import Problem

PRIOR_DEVIATION = 0.5  # of a parameter's logarithm
LEAST_VARIANCE = 1e-12
LEAST_DAMPING = 1e-10
_MOST_ROUNDS, _ROUNDS_A_WEIGHT = 60, 12
_SLOW = 0.1  # a smaller fall of the cost moves on to the next weight
_SETTLED = 0.3  # of the variance: a step that promises less moves no parameter by half its error
_LONGEST_STEP = 1.0
_CORRELATED = 20  # errors beyond the noise follow each other, so this many rows count as one


@dataclass(frozen=True)
class Fit:
    """With v = [δq, 1], the cost near q is vᵀ·local·v when the nodes follow."""

    q: torch.Tensor
    nodes: torch.Tensor
    variance: torch.Tensor  # the cost a measured value
    local: torch.Tensor

    def __getitem__(self, index: torch.Tensor) -> Fit:
        return Fit(*(getattr(self, field.name)[index] for field in fields(self)))

    def keep_better(self, index: torch.Tensor, other: Fit) -> None:
        """`other` fitted the samples at `index` again."""
        better = other.variance < self.variance[index]
        for field in fields(self):
            getattr(self, field.name)[index[better]] = getattr(other, field.name)[better]


def fit_parameters(
    problem: Problem,
    nodes: torch.Tensor,
    q: torch.Tensor,
    prior: torch.Tensor | None,
    weights: Sequence[float] | None = None,
) -> Fit:
    """With no `prior`, the parameters stay as they are and only the nodes are fitted."""
    model, schedule = problem.model, q.new_tensor(weights or problem.weights)
    nodes, q = nodes.clone(), q.clone()
    low, high = tensor(model.limits, q)
    errors, gaps = problem.linearise(nodes, q)
    size = q.shape[1] + 1
    done = Fit(q.clone(), nodes.clone(), q.new_empty(len(q)), q.new_empty(len(q), size, size))
    active = torch.arange(len(q), device=q.device)
    stage, waited = torch.zeros_like(active), torch.zeros_like(active)
    damping = torch.full_like(done.variance, 1e-2)
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        weight = schedule[stage if rounds_left else torch.full_like(stage, -1)]
        cost = problem.cost(errors, gaps, weight)
        variance = (cost / problem.observed.count).clamp(min=LEAST_VARIANCE)
        beyond_noise = (variance - 1.5 * problem.observed.noise_variance).clamp(min=0)
        stiffness = (variance + _CORRELATED * beyond_noise) / PRIOR_DEVIATION**2
        local, response = problem.reduce(errors, gaps, weight, damping)
        offset = torch.zeros_like(q) if prior is None else q - prior
        step = torch.zeros_like(q)
        if prior is not None:
            step = _step(local, offset, stiffness, damping, q <= low, q >= high)
            step = torch.clamp(q + step, low, high) - q
        move = torch.cat([step, torch.ones_like(q[:, :1])], 1)
        before = cost + stiffness * offset.square().sum(1)
        penalty = stiffness * (offset + step).square().sum(1)
        promised = before - penalty - (move[:, None] @ local @ move[..., None]).flatten()
        trial = nodes - (response @ move[:, None, :, None])[..., 0], q + step

        last = stage == len(schedule) - 1
        settled = (promised.abs() < _SETTLED * variance) & (damping < 1e-2)
        stop = last & (settled | (damping > 1e6)) | (rounds_left == 0)
        if stop.any():
            index, taken = active[stop], (stop & settled)[:, None]
            done.q[index] = torch.where(taken, trial[1], q)[stop]
            done.nodes[index] = torch.where(taken[..., None], trial[0], nodes)[stop]
            done.variance[index] = variance.nan_to_num(torch.inf)[stop]
            part = type(problem)(model, problem.observed[stop])
            least = torch.full_like(weight[stop], LEAST_DAMPING)
            done.local[index] = part.reduce(errors[stop], gaps[stop], weight[stop], least)[0]
            if stop.all():
                break
            on = ~stop
            problem, trial = (
                type(problem)(model, problem.observed[on]),
                (trial[0][on], trial[1][on]),
            )
            active, stage, waited, damping, last = (
                values[on] for values in (active, stage, waited, damping, last)
            )
            nodes, q, errors, gaps, weight, before, penalty = (
                values[on] for values in (nodes, q, errors, gaps, weight, before, penalty)
            )

        tried = problem.linearise(*trial)
        after = problem.cost(*tried, weight) + penalty
        worse = ~(after <= before)
        if worse.any():
            for new, old in zip((*trial, *tried), (nodes, q, errors, gaps), strict=True):
                new[worse] = old[worse]
        (nodes, q), (errors, gaps) = trial, tried
        damping = torch.where(worse, (damping * 10).clamp(min=1e-4), damping / 10)
        damping.clamp_(min=LEAST_DAMPING)
        waited += 1
        on_to_next = ~last & (
            (~worse & (after > (1 - _SLOW) * before)) | (waited >= _ROUNDS_A_WEIGHT)
        )
        stage, waited = stage + on_to_next, waited * ~on_to_next
    return done


def _step(
    local: torch.Tensor,
    offset: torch.Tensor,
    stiffness: torch.Tensor,
    damping: torch.Tensor,
    at_low: torch.Tensor,
    at_high: torch.Tensor,
) -> torch.Tensor:
    gradient = local[:, :-1, -1] + stiffness[:, None] * offset
    pinned = (at_low & (gradient > 0)) | (at_high & (gradient < 0))
    diagonal = (stiffness + damping)[:, None] + 1e15 * pinned
    step = -torch.linalg.solve_ex(local[:, :-1, :-1] + torch.diag_embed(diagonal), gradient)[0]
    return step / (step.abs().amax(1, keepdim=True) / _LONGEST_STEP).clamp(min=1)
