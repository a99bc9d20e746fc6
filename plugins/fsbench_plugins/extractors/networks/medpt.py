"""3DMedPT: Yu et al. 2021, 3D Medical Point Transformer."""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn

from fsbench_plugins.extractors.networks.layers import Layer, Network, Norm, linear, maximum
from fsbench_plugins.extractors.networks.neighbors import edge_sums, farthest, gather, nearest

HEADS = 8
KEY_WIDTH = 32
DESIGN_POINTS = 1024
# The authors' sampling kernel never takes a point whose squared norm is at most this.
NEAR_ORIGIN = 1e-3


class MedPT(Network):
    def __init__(self, classes: int, normals: bool = True, neighbors: int = 0, width: int = 1024) -> None:
        """Without normals it reads positions."""
        super().__init__()
        self.classes, self.normals = classes, normals
        first, second = (neighbors, neighbors) if neighbors else (32, 64) if normals else (20, 20)
        self.tf1 = LocalAttention(3, 128, 64, first)
        self.tf2 = LocalAttention(128, 256, 256, second)
        self.attn = GlobalAttention(256)
        self.conv_raise = TwoLayers(256, 512, width)
        self.cls = nn.Sequential(
            linear(width, 512), Norm(512), nn.ReLU(), nn.Dropout(0.5), nn.Linear(512, classes)
        )

    @classmethod
    def fitting(cls, state: Mapping[str, Tensor], **options: int) -> tuple[Self, dict[str, Tensor]]:
        classes, width = len(state["cls.4.bias"]), len(state["conv_raise.3.weight"])
        return cls(classes, width=width, **options), dict(state)  # type: ignore[arg-type]

    def pooled(self, clouds: Tensor) -> Tensor:
        """Below 1024 points the centres shrink in proportion."""
        positions, points = clouds[..., :3], min(clouds.shape[1], DESIGN_POINTS)
        taken = farthest(positions, points // 2, self.plain, skip_within=NEAR_ORIGIN)
        x = self.tf1(positions, clouds[..., 3:6] if self.normals else positions, taken)
        positions = gather(positions, taken)
        if self.plain:
            taken = farthest(positions, points // 8, True, skip_within=NEAR_ORIGIN)
        else:  # Sampling points that are in sampling order takes the first ones.
            taken = torch.arange(points // 8, device=x.device).expand(len(x), -1)
        x = self.attn(self.tf2(positions, x, taken))
        return self.conv_raise.finish(self.conv_raise.first(x), axis=1)

    def hidden(self, pooled: Tensor) -> Tensor:
        hidden: Tensor = self.cls[:3](pooled)
        return hidden

    def logits(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self.cls[3:](hidden)
        return logits

    def paper_features(self, pooled: Tensor) -> Tensor:
        return self.hidden(pooled)


class TwoLayers(Layer):
    """Two rectified layers with batch norm, then a maximum."""

    def __init__(self, inputs: int, inner: int, outputs: int) -> None:
        super().__init__()
        self.linears = linear(inputs, inner), linear(inner, outputs)
        self.norms = Norm(inner), Norm(outputs)
        for key, part in zip("0314", (*self.linears, *self.norms), strict=True):
            self.add_module(key, part)

    def first(self, x: Tensor) -> Tensor:
        return self.norms[0].after(self.linears[0], x)

    def finish(self, first: Tensor, axis: int) -> Tensor:
        with self.mixed_precision(first):
            second = self.norms[1].after(self.linears[1], first.relu_())
        return maximum(second, axis).relu().to(first.dtype)


class LocalAttention(Layer):
    def __init__(self, inputs: int, outputs: int, inner: int, neighbors: int) -> None:
        super().__init__()
        values = outputs // HEADS
        edge = 2 * inputs + values
        self.neighbors, self.sections = neighbors, [inputs, inputs, values]
        self.mlp = TwoLayers(edge, inner, inner)
        self.mlp_h, self.mlp_k = linear(3, values), linear(edge, KEY_WIDTH)
        self.mlp_v, self.bn_value = linear(edge, values), Norm(values)
        self.mlp_q, self.bn_query = linear(inner, HEADS * KEY_WIDTH), Norm(HEADS * KEY_WIDTH)

    def forward(self, positions: Tensor, x: Tensor, taken: Tensor) -> Tensor:
        centres, own = gather(positions, taken), gather(x, taken)
        sets = nearest(centres, positions, self.neighbors, self.plain)

        def per_point(weight: Tensor) -> tuple[Tensor, Tensor]:
            """Split a map of the edges into a term of each neighbour and a term of each centre."""
            of_difference, of_own, of_offset = weight.split(self.sections, dim=1)
            of_position = (of_offset @ self.mlp_h.weight).T
            of_neighbor = x @ of_difference.T + positions @ of_position
            return of_neighbor, own @ (of_own - of_difference).T - centres @ of_position

        def normed(layer: nn.Linear, norm: Norm) -> Tensor:
            return edge_sums(*norm.of_edges(*per_point(layer.weight), sets), sets)

        if self.plain:
            others = gather(x, sets)
            offsets = self.mlp_h(gather(positions, sets) - centres[:, :, None])
            edges = torch.cat([others - own[:, :, None], own[:, :, None].expand_as(others), offsets], dim=-1)
            first, keys, values = self.mlp.first(edges), self.mlp_k(edges), self.bn_value(self.mlp_v(edges))
        else:
            first, values = normed(self.mlp.linears[0], self.mlp.norms[0]), normed(self.mlp_v, self.bn_value)
            keys = gather(per_point(self.mlp_k.weight)[0], sets)  # The centre's term cancels in the softmax.
        queries = self.bn_query.after(self.mlp_q, self.mlp.finish(first, axis=2)).relu()
        with self.mixed_precision(x):
            attended: Tensor = queries.unflatten(-1, (HEADS, KEY_WIDTH)) @ (keys.softmax(2).mT @ values)
        return attended.flatten(2).to(x.dtype)


class GlobalAttention(Layer):
    def __init__(self, width: int) -> None:
        super().__init__()
        values = width // HEADS
        self.A = nn.Parameter(torch.randn(values, values, KEY_WIDTH))
        self.conv_q, self.norm_q = linear(width, HEADS * KEY_WIDTH), Norm(HEADS * KEY_WIDTH)
        self.conv_k = linear(width, KEY_WIDTH)
        self.conv_v, self.norm_v = linear(width, values), Norm(values)
        self.skip, self.blocker = nn.Linear(width, width), Norm(width)

    def forward(self, x: Tensor) -> Tensor:
        queries = self.norm_q.after(self.conv_q, x).unflatten(-1, (HEADS, KEY_WIDTH))
        values = self.norm_v.after(self.conv_v, x)
        shared = self.conv_k(x).softmax(1).mT @ values
        own = (values[:, :, None] + torch.einsum("wmd,bim->bidw", self.A, values)).relu()
        return (x + self.blocker.after(self.skip, (queries @ (shared[:, None] + own)).flatten(2))).relu()
