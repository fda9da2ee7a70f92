"""A liquid time-constant network that reads a sample and gives its parameters in one pass."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from ncps.torch import LTC
from ncps.wirings import FullyConnected

from geneval_core.compute.device import tensor
from geneval_core.kinds.recordings.template.marquardt import (
    PRIOR_DEVIATION,
    Fit,
    inflated_variance,
    local_cost,
)
from geneval_core.kinds.recordings.template.model import Model
from geneval_core.kinds.recordings.template.observed import Observed
from geneval_core.kinds.recordings.template.problem import Problem
from geneval_core.kinds.recordings.template.quality import QUIET_VARIANCE
from geneval_core.kinds.recordings.template.shooting import Shooting
from geneval_core.kinds.recordings.template.starts import start_paths
from geneval_core.progress import Progress

_UNITS, _STEPS, _UNFOLDS = 12, 24, 2
_THRESHOLD = 0.02  # of its guess: a smaller parameter is zero
_EPOCHS_A_WEIGHT, _LEARNING_RATE = 25, 0.02
_HEAD_DEVIATION = 0.3  # a prior on the head's weights; the features vary by about a tenth
_SETTLED = 0.1  # of χ² a sample
_NOISE_ALONE = 1.2  # times the noise: no other start of the hidden states could do better
_SEEDING = threading.Lock()


@dataclass(frozen=True)
class Network:
    cell: dict[str, np.ndarray]  # the LTC's weights, by name
    head: np.ndarray  # parameters × (features + 1)
    signal_centre: np.ndarray
    signal_scale: np.ndarray
    feature_centre: np.ndarray

    def parameters(self, model: Model, observed: Observed) -> torch.Tensor:
        like = observed.durations
        ltc = _new_ltc(len(self.signal_centre), 0, like)
        ltc.load_state_dict({name: tensor(weights, like) for name, weights in self.cell.items()})
        signals = (_signals(observed) - tensor(self.signal_centre, like)) / tensor(
            self.signal_scale, like
        )
        with torch.no_grad():
            q = (
                _with_one(_features(ltc, signals) - tensor(self.feature_centre, like))
                @ tensor(self.head, like).T
            )
        negligible = q.sinh().abs() < _THRESHOLD * tensor(np.abs(np.sinh(model.guess)), like)
        return q.where(~negligible, 0).clamp(*tensor(model.limits, like))


def train_network(
    model: Model,
    observed: Observed,
    seed: int,
    progress: Progress,
    refine: Callable[[Problem, Fit], tuple[Model, Fit]],
) -> tuple[Model, Network]:
    """The loss is the error of the measured states, as an ODE solver rebuilds them.

    Gradient descent alone crawls on so ill-conditioned a loss. So in each epoch the solver gives
    its gradient and curvature at the network's answers, Adam moves the LTC's weights on them, and
    the linear head takes a damped Gauss–Newton step. `refine` settles the solver's choices.
    """
    signals = _signals(observed)
    centre, scale = signals.mean((0, 1)), signals.std((0, 1), correction=0) + 1e-12
    first, *later = Shooting.weights
    trainers = []
    for number, start in enumerate(model.starts):
        progress("Training the network", number, len(model.starts) + 1)
        trainer = _Trainer(model, observed, (signals - centre) / scale, seed, start)
        trainer.train(first)
        if (trainer.variance / observed.noise_variance).median() < _NOISE_ALONE:
            break
        trainers.append(trainer)
    else:
        trainer = min(trainers, key=lambda trainer: float(trainer.variance.median()))
    for weight in later:
        trainer.train(weight)
    trainer.adopt(refine(*trainer.best_samples(later[-1]))[0])
    trainer.train(later[-1])
    cell = {name: value.cpu().numpy() for name, value in trainer.ltc.state_dict().items()}
    arrays = (trainer.head, centre, scale, trainer.feature_centre)
    return trainer.problem.model, Network(cell, *(array.cpu().numpy() for array in arrays))


class _Trainer:
    def __init__(
        self, model: Model, observed: Observed, signals: torch.Tensor, seed: int, start: str
    ) -> None:
        self.problem, self.signals = Shooting(model, observed), signals
        self.ltc = _new_ltc(signals.shape[2], seed, signals)
        learned = [weights for weights in self.ltc.parameters() if weights.requires_grad]
        self.adam = torch.optim.Adam(learned, _LEARNING_RATE)
        self.feature_centre = _features(self.ltc, signals).detach().mean(0)
        self.untrained = torch.nn.functional.pad(tensor(model.guess, signals)[:, None], (_UNITS, 0))
        self.head, self.q = self.untrained, self.untrained[:, -1].repeat(len(signals), 1)
        self.nodes = self.problem.nodes(start_paths(model, observed, self.q, (start,))[0])
        self.variance = torch.ones_like(self.q[:, 0])

    def best_samples(self, gap_weight: float) -> tuple[Problem, Fit]:
        best = self.variance.argsort()[:3]
        problem = Shooting(self.problem.model, self.problem.observed[best])
        q, nodes, variance = self.q[best], self.nodes[best], self.variance[best]
        weight = torch.full_like(variance, gap_weight)
        local = local_cost(problem, *problem.linearise(nodes, q), weight)
        return problem, Fit(q, nodes, variance, local)

    def adopt(self, model: Model) -> None:
        self.nodes = model.from_states(self.problem.model.to_states(self.nodes))
        self.problem = Shooting(model, self.problem.observed)

    def train(self, gap_weight: float) -> None:
        problem, damping = self.problem, 1e-2
        weight, count = torch.full_like(self.variance, gap_weight), problem.observed.count
        linear = problem.linearise(self.nodes, self.q)
        for _ in range(_EPOCHS_A_WEIGHT):
            self.variance = problem.cost(*linear, weight) / count + QUIET_VARIANCE / 100
            local, response = problem.reduce(*linear, weight, torch.full_like(weight, damping))
            local.diagonal(dim1=1, dim2=2)[:, :-1] += damping
            inflated = inflated_variance(self.variance, problem)
            local = (local / inflated[:, None, None]).nan_to_num(0.0, 0.0, 0.0)
            before = copy.deepcopy(self.ltc.state_dict())
            head, q = self._step(local)
            nodes = self.nodes - (response @ _with_one(q - self.q)[:, None, :, None])[..., 0]
            tried = problem.linearise(nodes, q)
            ratio = (problem.cost(*tried, weight) / count + QUIET_VARIANCE / 100) / self.variance
            gain = -(count * self.variance / inflated * ratio.nan_to_num(1e3).log()).sum()
            gain += self._penalty(self.head) - self._penalty(head)
            if gain > 0:
                self.head, self.q, self.nodes, linear = head, q, nodes, tried
                if damping < 1e-3 and gain < _SETTLED * len(count):
                    return
            else:
                self.ltc.load_state_dict(before)
            damping = damping / 10 if gain > 0 else max(10 * damping, 1e-4)

    def _step(self, local: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The new head, and the answers that it gives."""
        features = _with_one(_features(self.ltc, self.signals) - self.feature_centre)
        if len(features) > 1:  # one sample has nothing to be told apart from
            move = _with_one(features @ self._best_head(local, features.detach()).T - self.q)
            self.adam.zero_grad()
            (move[:, None] @ local @ move[..., None]).sum().backward()
            self.adam.step()
            with torch.no_grad():
                features = _with_one(_features(self.ltc, self.signals) - self.feature_centre)
        head = self._best_head(local, features.detach())
        return head, (features.detach() @ head.T).clamp(*tensor(self.problem.model.limits, head))

    def _best_head(self, local: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        curvature, gradient = local[:, :-1, :-1], local[:, :-1, -1]
        matrix = torch.einsum("spq,sfg->pfqg", curvature, features[:, :, None] * features[:, None])
        pull = (curvature @ (self.q - self.untrained[:, -1])[..., None])[..., 0] - gradient
        matrix = matrix.flatten(2).flatten(0, 1) + torch.diag(self._prior_weights().flatten())
        change = torch.linalg.solve_ex(matrix, (pull.T @ features).flatten())[0]
        return self.untrained + change.reshape(self.untrained.shape)

    def _prior_weights(self) -> torch.Tensor:
        prior_weight = torch.full_like(self.untrained, _HEAD_DEVIATION**-2)
        prior_weight[:, -1] = PRIOR_DEVIATION**-2
        return prior_weight * len(self.signals)

    def _penalty(self, head: torch.Tensor) -> torch.Tensor:
        return (self._prior_weights() * (head - self.untrained).square()).sum()


def _new_ltc(signals: int, seed: int, like: torch.Tensor) -> LTC:
    # ncps draws its first weights from the global generator, which is left as it was found.
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed % 2**63)
        return LTC(signals, FullyConnected(_UNITS), ode_unfolds=_UNFOLDS).to(like)


def _signals(observed: Observed) -> torch.Tensor:
    """Samples × steps × columns: means of equal shares of each sample, however long it is."""
    sums = torch.nn.functional.pad(
        torch.cat([observed.measured, observed.inputs], 1).cumsum(2), (1, 0)
    )
    shares = torch.arange(_STEPS + 1, device=sums.device)
    edges = (shares * observed.lengths[:, None] // _STEPS)[:, None].expand(-1, sums.shape[1], -1)
    first = edges[..., :-1]
    end = torch.maximum(edges[..., 1:], first + 1)
    return ((sums.gather(2, end) - sums.gather(2, first)) / (end - first)).mT


def _features(ltc: LTC, signals: torch.Tensor) -> torch.Tensor:
    # No time spans are passed: ncps broadcasts a batch of them against its units.
    return ltc(signals, signals.new_zeros(len(signals), _UNITS))[0].mean(1)


def _with_one(values: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.pad(values, (0, 1), value=1.0)
