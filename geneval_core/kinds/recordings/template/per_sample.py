"""Records whose every field is a tensor with a row for each sample."""

from __future__ import annotations

from typing import Self

import torch


class PerSample:
    def __getitem__(self, index: torch.Tensor) -> Self:
        return type(self)(*(values[index] for values in vars(self).values()))

    def joined(self, other: Self) -> Self:
        return type(self)(
            *map(torch.cat, zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def where(self, keep: torch.Tensor, other: Self) -> Self:
        """The samples of `other`, but for those to `keep`."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*(a.where(keep.view(-1, *[1] * (a.dim() - 1)), b) for a, b in pairs))

    def put(self, index: torch.Tensor, other: Self) -> None:
        for name, values in vars(self).items():
            values[index] = getattr(other, name)


def partition(mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The positions where it holds, and the others. Each indexing by a mask would stall a GPU."""
    order, count = (~mask).byte().argsort(stable=True), int(mask.sum())
    return order[:count], order[count:]
