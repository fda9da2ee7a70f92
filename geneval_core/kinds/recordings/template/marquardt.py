"""Levenberg–Marquardt for many samples at once. Each has its own damping, and stops by itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from geneval_core.compute.device import tensor
from geneval_core.kinds.recordings.template.per_sample import PerSample
from geneval_core.kinds.recordings.template.problem import Problem, part_of

PRIOR_DEVIATION = 0.5  # of a parameter's logarithm
_LEAST_VARIANCE, _LEAST_DAMPING = 1e-12, 1e-10
_MOST_ROUNDS, _ROUNDS_A_WEIGHT = 50, 15
_SLOW = 0.05  # a smaller fall of the cost moves on to the next weight
_SETTLED = 0.3  # of the variance: a step that promises less moves no parameter by half its error
_LONGEST_STEP = 1.0
_CORRELATED = 20  # errors beyond the noise follow each other, so this many rows count as one
_FEWEST_ERRORS = 20  # and yet a short sample still counts as this many


@dataclass(frozen=True)
class Fit(PerSample):
    """With v = [δq, 1], the cost near q is vᵀ·local·v when the nodes follow."""

    q: torch.Tensor
    nodes: torch.Tensor
    variance: torch.Tensor  # the cost a measured value
    local: torch.Tensor


@dataclass(frozen=True)
class _Point(PerSample):
    q: torch.Tensor
    nodes: torch.Tensor
    errors: torch.Tensor
    gaps: torch.Tensor


@dataclass(frozen=True)
class _Course(PerSample):
    """How each sample's search stands."""

    sample: torch.Tensor
    stage: torch.Tensor
    waited: torch.Tensor  # rounds in this stage
    damping: torch.Tensor
    weight: torch.Tensor
    stiffness: torch.Tensor  # of the prior


def fit_parameters(
    problem: Problem,
    nodes: torch.Tensor,
    q: torch.Tensor,
    prior: torch.Tensor | None,
    weights: Sequence[float] | None = None,
    bold: bool = False,
) -> Fit:
    """With no `prior`, only the nodes are fitted. A `bold` fit hardly minds its prior."""
    schedule, size = q.new_tensor(weights or problem.weights), q.shape[1] + 1
    point = _Point(q, nodes, *problem.linearise(nodes, q))
    zeros, samples = q.new_zeros(len(q)), torch.arange(len(q), device=q.device)
    done = Fit(q.clone(), nodes.clone(), zeros.clone(), q.new_empty(len(q), size, size))
    course = _Course(samples, 0 * samples, 0 * samples, zeros + 1e-2, zeros, zeros)
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        stage = course.stage if rounds_left else torch.full_like(course.stage, len(schedule) - 1)
        cost = problem.cost(point.errors, point.gaps, schedule[stage])
        variance = (cost / problem.observed.count).clamp(min=_LEAST_VARIANCE)
        stiffness = (
            variance / 100 if bold else wary_variance(variance, problem)
        ) / PRIOR_DEVIATION**2
        course = replace(course, weight=schedule[stage], stiffness=stiffness)
        q, nodes, hoped = _propose(problem, point, course, prior)
        before = _objective(problem, point, course, prior)
        settled = ((before - hoped).abs() < _SETTLED * variance) & (course.damping < 1e-2)
        stop = (stage == len(schedule) - 1) & (settled | (course.damping > 1e6) | (not rounds_left))
        if stop.any():
            last = point[stop]
            local = local_cost(part_of(problem, stop), last.errors, last.gaps, course.weight[stop])
            found = Fit(last.q, last.nodes, variance[stop].nan_to_num(torch.inf), local)
            # A settled step is too small to need a trial.
            found.q[settled[stop]], found.nodes[settled[stop]] = (
                q[stop & settled],
                nodes[stop & settled],
            )
            done.put(course.sample[stop], found)
            if stop.all():
                break
            problem, point, course = part_of(problem, ~stop), point[~stop], course[~stop]
            q, nodes, before = q[~stop], nodes[~stop], before[~stop]
        trial = _Point(q, nodes, *problem.linearise(nodes, q))
        after = _corrected(problem, trial, course, prior, before)
        if (worse := ~(after <= before)).any():
            trial.put(worse, point[worse])
        slow = ~worse & (after > (1 - _SLOW) * before)
        point, course = trial, _onward(course, worse, slow, len(schedule))
    return done


def local_cost(
    problem: Problem, errors: torch.Tensor, gaps: torch.Tensor, weight: torch.Tensor
) -> torch.Tensor:
    """A `Fit`'s `local`, from what `linearise` gave."""
    return problem.reduce(errors, gaps, weight, torch.full_like(weight, _LEAST_DAMPING))[0]


def wary_variance(variance: torch.Tensor, problem: Problem) -> torch.Tensor:
    """Weighs the prior, so that parameters stay near their guesses until the states settle."""
    observed = problem.observed
    alike = (observed.count / _FEWEST_ERRORS).clamp(max=_CORRELATED)
    return variance + alike * (variance - 1.5 * observed.noise_variance).clamp(min=0)


def _objective(
    problem: Problem, point: _Point, course: _Course, prior: torch.Tensor | None
) -> torch.Tensor:
    return problem.cost(point.errors, point.gaps, course.weight) + _penalty(point.q, course, prior)


def _penalty(q: torch.Tensor, course: _Course, prior: torch.Tensor | None) -> torch.Tensor | float:
    return 0.0 if prior is None else course.stiffness * (q - prior).square().sum(1)


def _propose(
    problem: Problem, point: _Point, course: _Course, prior: torch.Tensor | None
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The next q and nodes, and the objective that they would have if all were linear."""
    local, response = problem.reduce(point.errors, point.gaps, course.weight, course.damping)
    q = point.q.clone()
    if prior is not None:
        low, high = tensor(problem.model.limits, q)
        gradient = local[:, :-1, -1] + course.stiffness[:, None] * (q - prior)
        pinned = ((q <= low) & (gradient > 0)) | ((q >= high) & (gradient < 0))
        diagonal = (course.stiffness + course.damping)[:, None] + 1e15 * pinned
        step = torch.linalg.solve_ex(local[:, :-1, :-1] + torch.diag_embed(diagonal), gradient)[0]
        q = (q - step / (step.abs().amax(1, keepdim=True) / _LONGEST_STEP).clamp(min=1)).clamp(
            low, high
        )
    move = torch.nn.functional.pad(q - point.q, (0, 1), value=1.0)
    hoped = (move[:, None] @ local @ move[..., None]).flatten() + _penalty(q, course, prior)
    return q, point.nodes - (response @ move[:, None, :, None])[..., 0], hoped


def _corrected(
    problem: Problem,
    trial: _Point,
    course: _Course,
    prior: torch.Tensor | None,
    before: torch.Tensor,
) -> torch.Tensor:
    """The trial's objective, after a second step in place for those that rose.

    A good step along a curved valley opens the gaps. Refusing it would make the fit crawl.
    """
    after = _objective(problem, trial, course, prior)
    if (rose := after > before).any():
        part, own = part_of(problem, rose), course[rose]
        q, nodes, _ = _propose(part, trial[rose], replace(own, damping=10 * own.damping), prior)
        second = _Point(q, nodes, *part.linearise(nodes, q))
        trial.put(rose, second)
        after[rose] = _objective(part, second, own, prior)
    return after


def _onward(course: _Course, worse: torch.Tensor, slow: torch.Tensor, stages: int) -> _Course:
    damping = torch.where(worse, (course.damping * 10).clamp(min=1e-6), course.damping / 5)
    moves = (course.stage < stages - 1) & (slow | (course.waited + 1 >= _ROUNDS_A_WEIGHT))
    return replace(
        course,
        stage=course.stage + moves,
        waited=(course.waited + 1) * ~moves,
        damping=damping.clamp(min=_LEAST_DAMPING),
    )
