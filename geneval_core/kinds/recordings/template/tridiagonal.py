"""Symmetric block-tridiagonal systems, many at once, by cyclic reduction."""

from __future__ import annotations

import torch
from torch.nn.functional import pad


def solve_tridiagonal(
    diagonal: torch.Tensor, upper: torch.Tensor, right: torch.Tensor
) -> torch.Tensor:
    """Shapes: samples × blocks × n × (n, n, columns). The last block of `upper` is zero.

    Eliminating every other block at once takes log₂(blocks) batched steps, where a sweep would
    take one for each block.
    """
    blocks, n = diagonal.shape[1:3]
    if blocks == 1:
        return _inverse(diagonal) @ right
    odd, spare = blocks // 2, blocks % 2
    to_odd, from_odd = upper[:, 0::2][:, :odd], upper[:, 1::2]
    solved = _inverse(diagonal[:, 1::2]) @ torch.cat([to_odd.mT, from_odd, right[:, 1::2]], 3)
    on_left = pad(to_odd @ solved, (0, 0, 0, 0, 0, spare))
    on_right = pad(from_odd.mT @ solved[..., n:], (0, 0, 0, 0, 1, spare - 1))
    even = solve_tridiagonal(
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
