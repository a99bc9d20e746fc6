"""CurveNet's walks over a cloud, and how they are mixed back into its points."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fsbench_plugins.extractors.networks.layers import Dense, Layer, leaky, linear
from fsbench_plugins.extractors.networks.neighbors import edge_sums, gather

CURVES = 100
STEPS = 5


class Walk(Layer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.agent_mlp = Dense(2 * width, 1)
        self.momentum_mlp = Dense(2 * width, 2)

    def forward(self, x: Tensor, sets: Tensor, place: Tensor) -> Tensor:
        """Return the features along each curve from `place`: clouds x curves x steps x channels."""
        memory = gather(x, place)
        visited: list[Tensor] = []
        of_offer, of_memory = self.agent_mlp.weight.chunk(2, dim=1)
        own_appeal = x @ of_offer.T
        for _ in range(STEPS):
            if visited:
                shares = self.momentum_mlp(torch.cat([visited[-1], memory], dim=-1)).softmax(-1)
                # A reshape where a transpose was probably meant. The released weights were trained with it.
                shares = shares.mT.reshape(shares.shape)
                memory = shares[..., :1] * visited[-1] + shares[..., 1:] * memory
            choices = gather(sets, place)
            if self.plain:
                offered = gather(x, choices)
                pairs = torch.cat([offered, memory[:, :, None].expand_as(offered)], dim=-1)
                appeal = self.agent_mlp(pairs)[..., 0]
            else:
                # Below, the offers are only compared or multiplied by zero, so no gradient reaches them.
                offered = gather(x.detach(), choices)
                appeal = self.agent_mlp.norm(edge_sums(own_appeal, memory @ of_memory.T, choices))[..., 0]
            if visited:
                appeal = appeal * _straightness(visited[-1] - memory, offered - visited[-1][:, :, None])
            place = choices.gather(2, appeal.argmax(-1, keepdim=True))[..., 0]
            step = gather(x, place)
            if self.training:  # The value of the hard choice, with the gradient of a soft one.
                soft = appeal.softmax(-1)
                step = step + ((soft - soft.detach())[:, :, None] @ offered)[:, :, 0]
            visited.append(step)
        return torch.stack(visited, dim=2)


@torch.no_grad()
def _straightness(heading: Tensor, moves: Tensor) -> Tensor:
    lengths = heading.norm(dim=-1, keepdim=True) * moves.norm(dim=-1)
    cosines: Tensor = (moves * heading[:, :, None]).sum(-1) / lengths.clamp(min=1e-8)
    return (1 + cosines).clamp(0, 1)


class CurveGrouping(Layer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.att = linear(width, 1)
        self.walk = Walk(width)

    def forward(self, x: Tensor, sets: Tensor) -> Tensor:
        gates = self.att(x).sigmoid()
        curves: Tensor = self.walk(x * gates, sets, _starts(gates[..., 0]))
        return curves


@torch.no_grad()
def _starts(gates: Tensor) -> Tensor:
    """List the strongest points as CUDA's unsorted top-k does: above the last one's value, then at it."""
    count = min(CURVES, gates.shape[1])
    bar = gates.topk(count).values[:, -1:]
    return (bar - gates).sign().argsort(dim=1, stable=True)[:, :count]


class CurveAggregation(Layer):
    def __init__(self, width: int) -> None:
        super().__init__()
        half = width // 2
        self.conva, self.convb, self.convc = linear(width, half), linear(width, half), linear(width, half)
        self.convn, self.convl = linear(half, half), linear(half, half)
        self.convd = Dense(width, width)
        self.line_conv_att: nn.Linear = linear(width, 1)

    def forward(self, x: Tensor, curves: Tensor) -> Tensor:
        attention = self.line_conv_att(curves)
        per_curve = self.conva((attention.softmax(2) * curves).sum(2))
        per_step = self.convb((attention.softmax(1) * curves).sum(1))
        keys = self.convc(x)
        mixed = [
            functional.softmax(keys @ summary.mT, dim=-1) @ values(summary)
            for summary, values in ((per_curve, self.convn), (per_step, self.convl))
        ]
        return leaky(x + self.convd(torch.cat(mixed, dim=-1)))
