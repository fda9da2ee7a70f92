"""A physics-informed network: it gives every state, and pays for disobeying the equations."""

from __future__ import annotations

import torch

from geneval_core.compute.device import tensor
from geneval_core.kinds.recordings.template.model import Model
from geneval_core.kinds.recordings.template.observed import Observed
from geneval_core.kinds.recordings.template.problem import DIVERGED, perturbed, sensitivities
from geneval_core.kinds.recordings.template.time_network import hidden_layer, output_weights

_UNITS_A_BLOCK = 12  # farther apart than this, two units do not overlap


class Physics:
    """A `Problem` whose nodes are the output weights of a network of time."""

    searches = 0

    def __init__(self, model: Model, observed: Observed) -> None:
        self.model, self.observed = model, observed
        self.units, self.unit_slopes = hidden_layer(
            observed.measured.shape[2], observed.measured, model.tuning.rows_a_unit
        )

    @staticmethod
    def floats_per_row(model: Model) -> int:
        return 30 * len(model.scale) ** 2

    def nodes(self, path: torch.Tensor) -> torch.Tensor:
        return output_weights(self.units, path)

    def path(self, nodes: torch.Tensor, q: torch.Tensor) -> torch.Tensor:
        return self.units @ nodes

    def linearise(self, nodes: torch.Tensor, q: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For the errors and for the gaps, the Gram matrix of [∂/∂weights, ∂/∂q, value]."""
        model, observed, n = self.model, self.observed, nodes.shape[2]
        path = self.path(nodes, q)
        real = (observed.weights[:, 0] > 0).to(q.dtype)[:, :, None, None]
        local = sensitivities(self._change_a_row(*perturbed(path, q)), self.unit_slopes @ nodes)
        local = local.permute(1, 2, 3, 0) * real
        bounded = local.abs().sum(3, keepdim=True) < DIVERGED**2
        local = local.where(bounded, 0)
        local[..., -1:] += ~bounded
        identity = torch.eye(n, dtype=q.dtype, device=q.device)
        gaps = self._gram(local[..., :n], -identity * real * bounded, local[..., n:])

        measured = list(model.measured)
        weights = (observed.weights.mT * tensor(model.scale[measured], q))[..., None]
        wanted = observed.measured.mT / tensor(model.scale[measured], q)
        rest = q.new_zeros(*wanted.shape, q.shape[1] + 1)
        rest[..., -1] = path[..., measured] - wanted
        picked = identity[measured] * weights
        return self._gram(picked, torch.zeros_like(picked), rest * weights), gaps

    def cost(self, errors: torch.Tensor, gaps: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return errors[:, -1, -1] + weight**2 * gaps[:, -1, -1]

    def reduce(
        self, errors: torch.Tensor, gaps: torch.Tensor, weight: torch.Tensor, damping: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        total = torch.addcmul(errors, gaps, weight.square()[:, None, None])
        size = self.units.shape[1] * len(self.model.scale)
        inner, right = total[:, :size, :size], total[:, :size, size:]
        inner.diagonal(dim1=1, dim2=2).add_(damping[:, None] / 10)
        response = torch.cholesky_solve(right, torch.linalg.cholesky_ex(inner)[0])
        local = total[:, size:, size:] - right.mT @ response
        return local, response.unflatten(1, (self.units.shape[1], -1))

    def _change_a_row(self, path: torch.Tensor, q: torch.Tensor) -> torch.Tensor:
        """What the equations say that the path does from row to row."""
        model, after, inputs = self.model, self.observed.durations, self.observed.inputs
        before = after.roll(1, 1)
        pace = torch.where((before > 0) & (after > 0), (before + after) / 2, before + after)
        if model.held:
            inputs = (inputs + torch.cat([inputs[..., :1], inputs[..., :-1]], 2)) / 2
        states = model.to_states(path)
        given = dict(zip(model.template.inputs, inputs.unbind(1), strict=True))
        slopes = model.slopes(states, model.parameters(q) | given)
        changes = [
            slope * pace / (x if state in model.logged else torch.ones_like(x))
            for state, (slope, x) in enumerate(zip(slopes, states, strict=True))
        ]
        return torch.stack(changes, -1) / tensor(model.scale, q)

    def _gram(
        self, on_value: torch.Tensor, on_slope: torch.Tensor, rest: torch.Tensor
    ) -> torch.Tensor:
        """From samples × rows × residuals × columns. A block of rows meets few units."""
        n, (rows, units) = on_value.shape[3], self.units.shape
        size = units * n + rest.shape[3]
        gram = rest.new_zeros(len(rest), size, size)
        columns = torch.arange(size, device=rest.device)
        for block in torch.arange(rows, device=rest.device).chunk(-(-units // _UNITS_A_BLOCK)):
            near = self.units[block].amax(0) > 1e-12
            values, slopes = (
                layer[block][:, None, near, None] for layer in (self.units, self.unit_slopes)
            )
            by_unit = on_value[:, block, :, None] * values + on_slope[:, block, :, None] * slopes
            jacobian = torch.cat([by_unit.flatten(3), rest[:, block]], 3).flatten(1, 2)
            index = torch.cat(
                [columns[: units * n][near.repeat_interleave(n)], columns[units * n :]]
            )
            gram[:, index[:, None], index] += jacobian.mT @ jacobian
        return gram
