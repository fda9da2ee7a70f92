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

    def put(self, index: torch.Tensor, other: Self) -> None:
        for name, values in vars(self).items():
            values[index] = getattr(other, name)
