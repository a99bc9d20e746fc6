"""CurveNet: Xiang et al. 2021, Walk in the Cloud."""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn

from fsbench_plugins.extractors.networks.curves import CurveAggregation, CurveGrouping
from fsbench_plugins.extractors.networks.layers import (
    Dense,
    Layer,
    Network,
    Norm,
    leaky,
    linear,
    max_and_mean,
    narrowed,
)
from fsbench_plugins.extractors.networks.neighbors import (
    edge_sums,
    farthest,
    gather,
    largest,
    largest_among,
    nearest,
)

DESIGN_POINTS = 1024
# Each block's key, its share of the points, its pooling radius, its output and inner widths, and its curves.
BLOCKS = (
    ("cic11", 1, 0.05, 64, 16, True),
    ("cic12", 1, 0.05, 64, 16, True),
    ("cic21", 1, 0.05, 128, 32, True),
    ("cic22", 1, 0.05, 128, 32, True),
    ("cic31", 1 / 4, 0.1, 256, 64, False),
    ("cic32", 1 / 4, 0.1, 256, 64, False),
    ("cic41", 1 / 16, 0.2, 512, 128, False),
    ("cic42", 1 / 16, 0.2, 512, 128, False),
)


class CurveNet(Network):
    def __init__(self, classes: int, normals: bool = False, neighbors: int = 20) -> None:
        super().__init__()
        self.classes, self.neighbors = classes, neighbors
        self.lpfa = Stem()
        width = 32
        for key, _, _, outputs, inner, has_curves in BLOCKS:
            self.add_module(key, Block(width, outputs, inner, has_curves, neighbors))
            width = outputs
        self.conv0 = Dense(512, 1024)
        self.conv1, self.bn1 = linear(2048, 512), Norm(512)
        self.conv2 = nn.Linear(512, classes)
        self.dropout = nn.Dropout(0.5)

    @classmethod
    def fitting(cls, state: Mapping[str, Tensor], **options: int) -> tuple[Self, dict[str, Tensor]]:
        return cls(len(state["conv2.bias"]), **options), dict(state)  # type: ignore[arg-type]

    def pooled(self, clouds: Tensor) -> Tensor:
        """Below 1024 points every level shrinks in proportion, and the radii grow to cover as many points."""
        positions, points = clouds[..., :3], min(clouds.shape[1], DESIGN_POINTS)
        sets = nearest(positions, positions, self.neighbors + 1, self.plain)
        x = self.lpfa(positions, sets[..., : self.neighbors])
        for key, share, radius, *_ in BLOCKS:
            count = int(points * share)
            if pools := count != positions.shape[1]:
                centres = gather(positions, farthest(positions, count, self.plain))
                reach = radius * (DESIGN_POINTS / points) ** 0.5
                within = _first_within(centres, positions, reach, self.neighbors, self.plain)
                x = largest_among(x, within, self.plain)
                positions = centres
            if pools or self.plain:
                sets = nearest(positions, positions, self.neighbors + 1, self.plain)
            x = self.get_submodule(key)(positions, x, sets)
        with self.mixed_precision(x):
            embedded = self.conv0(x).relu()
        return max_and_mean(embedded.to(x.dtype))

    def hidden(self, pooled: Tensor) -> Tensor:
        return torch.relu(self.bn1(self.conv1(pooled)))

    def logits(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self.conv2(self.dropout(hidden))
        return logits

    def paper_features(self, pooled: Tensor) -> Tensor:
        return pooled


@torch.no_grad()
def _first_within(centres: Tensor, positions: Tensor, radius: float, k: int, plain: bool) -> Tensor:
    """Find the k lowest indices within the radius, not the nearest. The first repeats if there are fewer."""
    count = positions.shape[1]
    inside = torch.cdist(centres, positions) <= radius
    # Every point inside outranks every point outside.
    priority = inside * count - torch.arange(count, device=positions.device, dtype=torch.float32)
    first = largest(priority, min(k, count), plain)
    return torch.where(inside.gather(2, first), first, first[..., :1])


def _edges(positions: Tensor, sets: Tensor) -> Tensor:
    others = gather(positions, sets)
    own = positions[:, :, None].expand_as(others)
    return torch.cat([own, others, others - own], dim=-1)


def _per_point(positions: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """Split a map of `_edges` into a term of the neighbour and a term of the centre."""
    of_own, of_other, of_difference = weight.chunk(3, dim=1)
    return positions @ (of_other + of_difference).T, positions @ (of_own - of_difference).T


class Stem(Layer):
    def __init__(self) -> None:
        super().__init__()
        self.layers = (Dense(9, 32),)
        self.mlp = nn.Sequential(*self.layers)

    def forward(self, positions: Tensor, sets: Tensor) -> Tensor:
        if self.plain:
            return leaky(self.mlp(_edges(positions, sets))).amax(2)
        return leaky(self.layers[0].edge_maximum(*_per_point(positions, self.layers[0].weight), sets))


class LocalMixing(Layer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.xyz2feature = Dense(9, width)
        self.mlp = nn.Sequential(Dense(width, width))

    def forward(self, positions: Tensor, x: Tensor, sets: Tensor) -> Tensor:
        if self.plain:
            edges = gather(x, sets) - x[:, :, None] + self.xyz2feature(_edges(positions, sets))
        else:
            terms = _per_point(positions, self.xyz2feature.weight)
            of_neighbor, of_centre = self.xyz2feature.norm.of_edges(*terms, sets)
            edges = edge_sums(of_neighbor + x, of_centre - x, sets)
        with self.mixed_precision(x):
            mixed = leaky(self.mlp(leaky(narrowed(edges))))
        # The gradient of a mean would be divided once per edge.
        return mixed.sum(2).to(x.dtype) / sets.shape[2]


class Block(Layer):
    def __init__(self, inputs: int, outputs: int, inner: int, has_curves: bool, neighbors: int) -> None:
        super().__init__()
        self.has_curves, self.neighbors = has_curves, neighbors
        if has_curves:
            self.curvegrouping, self.curveaggregation = CurveGrouping(inner), CurveAggregation(inner)
        self.conv1, self.conv2 = Dense(inputs, inner), Dense(inner, outputs)
        self.shortcut = Dense(inputs, outputs) if inputs != outputs else nn.Identity()
        self.lpfa = LocalMixing(inner)

    def forward(self, positions: Tensor, x: Tensor, sets: Tensor) -> Tensor:
        """`sets` ranks one neighbour more than is used: walks leave out the point itself."""
        inner = leaky(self.conv1(x))
        if self.has_curves:
            inner = self.curveaggregation(inner, self.curvegrouping(inner, sets[..., 1:]))
        mixed = self.lpfa(positions, inner, sets[..., : self.neighbors])
        with self.mixed_precision(x):
            widened, carried = self.conv2(mixed), self.shortcut(x)
        return leaky(widened + carried).to(x.dtype)
