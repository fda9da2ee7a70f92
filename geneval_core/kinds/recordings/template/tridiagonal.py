"""Symmetric block-tridiagonal systems, many at once."""

from __future__ import annotations

import numpy as np
import torch
from scipy.linalg.lapack import dgbsv
from torch.nn.functional import pad


def solve_tridiagonal(
    diagonal: torch.Tensor, upper: torch.Tensor, right: torch.Tensor
) -> torch.Tensor:
    """Shapes: samples × blocks × n × (n, n, columns). The last block of `upper` is zero."""
    return (as_banded if diagonal.is_cpu else by_cyclic_reduction)(diagonal, upper, right)


def as_banded(diagonal: torch.Tensor, upper: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """One call of LAPACK a sample, so that one that diverged spoils no other."""
    samples, blocks, n, columns = right.shape
    width = 2 * n - 1
    # LAPACK stores each column with its diagonal entry at 2·width.
    bands = np.zeros((samples, blocks, n, 3 * width + 1))
    own, above = diagonal.numpy(), upper.numpy()
    for column in range(n):
        top = 2 * width - column
        bands[:, 1:, column, top - n : top] = above[:, :-1, :, column]
        bands[:, :, column, top : top + n] = own[..., column]
        bands[:, :, column, top + n : top + 2 * n] = above[:, :, column]
    solved = right.numpy().reshape(samples, blocks * n, columns).copy()
    for band, sides in zip(bands.reshape(samples, blocks * n, -1), solved, strict=True):
        *_, solution, is_singular = dgbsv(width, width, band.T, sides, overwrite_ab=True)
        sides[:] = np.nan if is_singular else solution
    return torch.from_numpy(solved).view(right.shape)


def by_cyclic_reduction(
    diagonal: torch.Tensor, upper: torch.Tensor, right: torch.Tensor
) -> torch.Tensor:
    """For a GPU: eliminating every other block at once takes only log₂(blocks) batched steps."""
    blocks, n = diagonal.shape[1:3]
    if blocks == 1:
        return _inverse(diagonal) @ right
    odd, spare = blocks // 2, blocks % 2
    to_odd, from_odd = upper[:, 0::2][:, :odd], upper[:, 1::2]
    solved = _inverse(diagonal[:, 1::2]) @ torch.cat([to_odd.mT, from_odd, right[:, 1::2]], 3)
    on_left = pad(to_odd @ solved, (0, 0, 0, 0, 0, spare))
    on_right = pad(from_odd.mT @ solved[..., n:], (0, 0, 0, 0, 1, spare - 1))
    even = by_cyclic_reduction(
        diagonal[:, 0::2] - on_left[..., :n] - on_right[..., :n],
        -on_left[..., n : 2 * n],
        right[:, 0::2] - on_left[..., 2 * n :] - on_right[..., n:],
    )
    neighbours = torch.cat([even[:, :odd], pad(even[:, 1:], (0, 0, 0, 0, 0, 1 - spare))], 2)
    result = torch.empty_like(right)
    result[:, 0::2] = even
    result[:, 1::2] = solved[..., 2 * n :] - solved[..., : 2 * n] @ neighbours
    return result


def _inverse(blocks: torch.Tensor) -> torch.Tensor:
    """Gauss–Jordan across the batch, which for tiny definite blocks beats a call for each."""
    work = blocks.permute(2, 3, 0, 1).clone(memory_format=torch.contiguous_format)
    for pivot in range(len(work)):
        reciprocal, column = 1 / work[pivot, pivot], work[:, pivot].clone()
        work[:, pivot] = 0
        work[pivot, pivot] = 1
        row = work[pivot] * reciprocal
        work.addcmul_(column[:, None], row[None], value=-1)
        work[pivot] = row
    return work.permute(2, 3, 0, 1).contiguous()
