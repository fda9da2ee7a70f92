"""The radial law dx = f(x) dr + Σ dW of a batch of photographs: its f, and its noise term."""

from __future__ import annotations

import numpy as np
import torch

from geneval_core.kinds.fundus.rays import OUTER, PUBLISHED_POINTS, Sampling
from geneval_core.kinds.library import Library
from geneval_core.kinds.sparse import thresholded_least_squares

CHANNELS = ("R", "G", "B")
PAIRS = ((0, 1), (0, 2), (1, 2))  # of channels
LIBRARY = Library(CHANNELS, np.zeros(3), np.ones(3), degree=3)
RADIAL_STEP = OUTER / (PUBLISHED_POINTS - 1)
THRESHOLD, RIDGE = 0.1, 0.05
SCALES = ("fine detail", "medium detail", "coarse shading")
_VARIANCE_FLOOR = 1e-8


def published_theta(rays: torch.Tensor) -> torch.Tensor:
    """SINDy for d(R, G, B)/dr, with cubics: images × 3 × terms, of images × rays × points × 3."""
    colours = rays[:, :, :-1].flatten(1, 2).mT.double()
    both = colours.new_empty(len(rays), len(LIBRARY) + 3, colours.shape[2])
    LIBRARY.fill(both[:, :-3], colours.contiguous(), 1.0)
    both[:, -3:] = (rays[:, :, 1:].flatten(1, 2).mT - colours) / RADIAL_STEP
    gram = both @ both[:, :-3].mT
    return thresholded_least_squares(gram[:, :-3].contiguous(), gram[:, -3:], THRESHOLD, RIDGE)


def noise_term(rays: torch.Tensor, sampling: Sampling) -> torch.Tensor:
    """The residual's covariance along each ray: images × steps × rays × 3 × 3.

    Colours are in logarithms, so that exposure drops out.
    """
    logs = torch.log(rays + sampling.dark).permute(0, 3, 1, 2).contiguous().double()
    return torch.stack([_ray_covariances(logs, step) for step in sampling.steps], 1)


def matrix_logarithm(covariance: torch.Tensor) -> torch.Tensor:
    """The six distinct entries, weighted so that their distance is the log-Euclidean metric."""
    values, vectors = torch.linalg.eigh(covariance)
    logarithm = (vectors * (values.clamp(min=0) + _VARIANCE_FLOOR).log()[..., None, :]) @ vectors.mT
    across = logarithm[..., [0, 0, 1], [1, 2, 2]] * 2**0.5
    return torch.cat([logarithm.diagonal(dim1=-2, dim2=-1), across], -1)


def _ray_covariances(logs: torch.Tensor, step: int) -> torch.Tensor:
    images, _, rays, points = logs.shape
    end = points // step * step
    blocks = sum((logs[..., first:end:step] for first in range(1, step)), logs[..., :end:step])
    blocks = blocks / step  # several times faster than `mean` over so short an axis
    differences = blocks.diff(dim=3)
    level = blocks[..., 1:-1] - blocks.mean((2, 3), keepdim=True)
    radius = torch.linspace(-1, 1, level.shape[3], dtype=logs.dtype, device=logs.device)
    plain = torch.stack([torch.ones_like(radius), radius])[:, None].expand(images, 2, rays, -1)
    terms = torch.cat([plain, level, differences[..., :-1]], 1).flatten(2)
    target = differences[..., 1:].flatten(2)
    gram = terms @ terms.mT
    gram.diagonal(dim1=1, dim2=2).add_(1e-6 * terms.shape[2])
    weights = torch.linalg.solve(gram, terms @ target.mT)
    errors = (target - weights.mT @ terms).unflatten(2, (rays, -1)).transpose(1, 2)
    return errors @ errors.mT / errors.shape[3]
