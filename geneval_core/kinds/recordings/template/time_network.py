"""A network of time: a layer of fixed bell-shaped units, and output weights for each sample."""

from __future__ import annotations

import torch

MOST_ROWS = 400  # its fit is dense, so the work grows with the cube of a sample's length
_RIDGE = 1e-9


def hidden_layer(
    rows: int, like: torch.Tensor, rows_a_unit: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """The units' values (rows × units) and, by automatic differentiation, their slopes a row."""
    time = torch.arange(rows, dtype=like.dtype, device=like.device)
    centres = rows_a_unit * torch.arange(-3, (rows - 1) // rows_a_unit + 5, device=like.device)
    spread = (time[:, None] - centres).requires_grad_()
    with torch.enable_grad():
        # The clamp keeps far units out of the subnormal numbers, which are very slow.
        units = torch.exp(-0.5 * (spread / (1.2 * rows_a_unit)).square().clamp(max=120)) / 3
        (slopes,) = torch.autograd.grad(units.sum(), spread)
    return units.detach(), slopes


def output_weights(units: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """The least-squares weights (samples × units × states) for samples × rows × states."""
    identity = torch.eye(units.shape[1], dtype=units.dtype, device=units.device)
    return torch.linalg.solve(units.T @ units + _RIDGE * identity, units.T) @ values
