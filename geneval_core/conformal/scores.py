"""How unusual a sample is, by what the reference side alone has shown."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from geneval_core.conformal.bound import Scores
from geneval_core.laws.laws import Laws

NEIGHBOURS = 5
MOST_REFERENCE_POINTS = 1500  # a cap keeps the time in proportion to the samples
_FAR = 1e12
_CHUNK = 512


@dataclass(frozen=True)
class View:
    """Distances to the nearest reference samples, on the scale of their tail share."""

    centre: np.ndarray
    scale: np.ndarray
    points: np.ndarray
    log_distances: np.ndarray  # the reference's own, distinct and rising
    surprises: np.ndarray  # −log of the share of the reference that is at least as far
    slope: float

    def surprise(self, distances: np.ndarray) -> np.ndarray:
        logs = _log(distances)
        beyond = np.maximum(logs - self.log_distances[-1], 0) * self.slope
        return np.interp(logs, self.log_distances, self.surprises) + beyond


@dataclass(frozen=True)
class Scorer:
    views: dict[str, View]
    members: np.ndarray  # the source samples that are the views' points
    direction: np.ndarray  # the mean of the reference's unit θ
    reach_centre: np.ndarray
    reach_scale: np.ndarray

    def score(self, laws: Laws, device: str, is_reference: np.ndarray | None = None) -> Scores:
        """`is_reference` marks the source's reference samples, whose ρ leaves themselves out."""
        found = {
            name: _nearest(
                _standard(laws.views[name], view.centre, view.scale), view.points, device
            )
            for name, view in self.views.items()
        }
        surprises = [self.views[name].surprise(distances) for name, (distances, _) in found.items()]
        nearest = self.members[next(iter(found.values()))[1]]
        return self._scores(laws, np.max(surprises, axis=0), nearest, is_reference)

    def _scores(
        self, laws: Laws, law: np.ndarray, nearest: np.ndarray, is_reference: np.ndarray | None
    ) -> Scores:
        unit = _unit(laws.theta)
        rho = unit @ self.direction
        if is_reference is not None:
            count, own = is_reference.sum(), (unit**2).sum(1)
            rho = np.where(is_reference, (count * rho - own) / max(count - 1, 1), rho)
        reach = _standard(laws.reach, self.reach_centre, self.reach_scale)
        return Scores(law, rho, reach.max(1), reach.argmax(1), nearest)


def fit_scorer(
    laws: Laws, is_reference: np.ndarray, by_group: bool, device: str
) -> tuple[Scorer, Scores]:
    """The scorer, and the source's scores. No reference sample is a neighbour of its own kin."""
    reference = np.flatnonzero(is_reference)
    members = reference[:: -(-len(reference) // MOST_REFERENCE_POINTS)]
    kin = _Kin.of(laws, members, by_group, device)
    views, surprises, neighbours = {}, [], []
    for name, rows in laws.views.items():
        centre, scale = _centre_and_scale(rows[reference])
        standard = _standard(rows, centre, scale)
        distances, nearest = _nearest(standard, standard[members], device, kin)
        own = np.sort(_log(distances[members]))
        logs, first = np.unique(own, return_index=True)
        tail = own[-max(5, len(own) // 10) :]
        # The tail's own rate of decay goes on, within limits that junk or ties cannot upset.
        slope = float(np.clip(1 / (tail.mean() - tail[0] + 1e-9), 2, 8))
        tail_shares = (len(own) - first) / len(own)
        views[name] = View(centre, scale, standard[members], logs, -np.log(tail_shares), slope)
        surprises.append(views[name].surprise(distances))
        neighbours.append(members[nearest])
    reach = laws.reach[reference]
    middle, high = np.quantile(reach, [0.5, 0.95], axis=0)
    scale = high - middle + 0.01 * np.abs(reach).mean(0).clip(max=reach.std(0).max()) + 1e-300
    scorer = Scorer(views, members, _unit(laws.theta[reference]).mean(0), middle, scale)
    return scorer, scorer._scores(laws, np.max(surprises, axis=0), neighbours[0], is_reference)


@dataclass(frozen=True)
class _Kin:
    """Samples of one group, or windows that overlap: each is too like the other to vouch for it."""

    low: torch.Tensor
    high: torch.Tensor
    members: torch.Tensor

    @staticmethod
    def of(laws: Laws, members: np.ndarray, by_group: bool, device: str) -> _Kin:
        samples = laws.samples
        if by_group or samples.start is None or samples.end is None:
            low, high = samples.groups, samples.groups + 1
        else:
            first = samples.item.astype(np.int64) * (int(samples.end.max()) + 1)
            low, high = first + samples.start, first + samples.end
        return _Kin(*(torch.tensor(array, device=device) for array in (low, high, members)))

    def mask(self, rows: slice) -> torch.Tensor:
        low, high = self.low[rows, None], self.high[rows, None]
        return (low < self.high[self.members]) & (high > self.low[self.members])


def _nearest(
    rows: np.ndarray, points: np.ndarray, device: str, kin: _Kin | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The mean distance to the nearest points, and the index of the nearest."""
    queries, reference = (torch.tensor(array, device=device) for array in (rows, points))
    norms = reference.square().sum(1)
    means, nearest = [], []
    for first in range(0, len(rows), _CHUNK):
        chunk = slice(first, first + _CHUNK)
        # A query's own norm is the same for every point, so the order does not need it.
        order = torch.addmm(norms, queries[chunk], reference.T, alpha=-2)
        if kin is not None:
            order.masked_fill_(kin.mask(chunk), torch.inf)
        ranks, index = order.topk(min(NEIGHBOURS, len(points)), largest=False)
        distances = (reference[index] - queries[chunk, None]).norm(dim=2)
        means.append(distances.where(ranks.isfinite(), torch.nan).nanmean(1).nan_to_num(0.0))
        nearest.append(index[:, 0])
    return torch.cat(means).cpu().numpy(), torch.cat(nearest).cpu().numpy()


def _centre_and_scale(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Views come in units near 1, so a spread far below that is rounding."""
    rows = np.nan_to_num(rows, nan=0.0).clip(-_FAR, _FAR)
    tamed = np.clip(rows, *np.quantile(rows, [0.01, 0.99], axis=0))
    return np.median(rows, axis=0), np.maximum(tamed.std(0), 0.1)


def _standard(rows: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """A sample whose numbers overflowed is as far away as can be, never inside."""
    with np.errstate(all="ignore"):
        return np.nan_to_num((rows - centre) / scale, nan=_FAR).clip(-_FAR, _FAR)


def _unit(theta: np.ndarray) -> np.ndarray:
    theta = np.nan_to_num(theta.astype(float), nan=0.0, posinf=0.0, neginf=0.0)
    return theta / (np.linalg.norm(theta, axis=1, keepdims=True) + 1e-300)


def _log(distances: np.ndarray) -> np.ndarray:
    return np.log(distances + 0.05)  # finite for ties, and flat where distances are mere rounding
