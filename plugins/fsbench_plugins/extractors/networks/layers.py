"""The parts that the networks share."""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from fsbench_plugins.extractors.networks.neighbors import flat_index, largest_among


class Layer(nn.Module):
    plain = False
    """Compute as the papers write it, with none of the exact shortcuts."""

    @property
    def is_folding(self) -> bool:
        return not (self.training or self.plain)


class Network(Layer):
    """Built from the number of classes, the number of points, whether there are normals, and its options."""

    classes: int
    normals = False
    """Whether it reads them."""

    def pooled(self, clouds: Tensor) -> Tensor:
        """The input of the classifying head."""
        raise NotImplementedError

    def hidden(self, pooled: Tensor) -> Tensor:
        """The head's first layer, 512 wide."""
        raise NotImplementedError

    def logits(self, hidden: Tensor) -> Tensor:
        raise NotImplementedError

    def paper_features(self, pooled: Tensor) -> Tensor:
        """The vector whose width the FSSO paper gives for this network."""
        raise NotImplementedError

    @classmethod
    def fitting(cls, state: Mapping[str, Tensor], **options: int) -> tuple[Self, dict[str, Tensor]]:
        """A network of a checkpoint's widths, and the checkpoint under that network's keys."""
        raise NotImplementedError

    def forward(self, clouds: Tensor) -> Tensor:
        return self.logits(self.hidden(self.pooled(clouds)))

    def without_shortcuts(self) -> Self:
        for module in self.modules():
            if isinstance(module, Layer):
                module.plain = True
        return self


class Norm(nn.BatchNorm1d, Layer):
    """Batch norm of the last axis."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.reshape(-1, x.shape[-1])).view(x.shape)

    def after(self, linear: nn.Linear, x: Tensor) -> Tensor:
        return functional.linear(x, *self.folded(linear)) if self.is_folding else self.forward(linear(x))

    def folded(self, linear: nn.Linear) -> tuple[Tensor, Tensor]:
        """The one matrix and offset that do `linear` and then this, at inference."""
        scale, offset = self.affine_for(self.get_buffer("running_mean"), self.get_buffer("running_var"))
        return scale[:, None] * linear.weight, offset if linear.bias is None else offset + scale * linear.bias

    def affine_for(self, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
        scale = self.weight * torch.rsqrt(variance + self.eps)
        return scale, self.bias - scale * mean

    @torch.no_grad()
    def track(self, mean: Tensor, variance: Tensor, count: int) -> None:
        """Update the running statistics as a batch with these would."""
        assert self.momentum is not None
        self.get_buffer("running_mean").lerp_(mean, self.momentum)
        self.get_buffer("running_var").lerp_(variance * count / (count - 1), self.momentum)
        self.get_buffer("num_batches_tracked").add_(1)


class Dense(Layer):
    """A matrix product per point or edge, then batch norm, under the keys `0` and `1`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.parts = linear(inputs, outputs), Norm(outputs)
        for key, part in enumerate(self.parts):
            self.add_module(str(key), part)

    def forward(self, x: Tensor) -> Tensor:
        return self.parts[1].after(self.parts[0], x)

    @property
    def weight(self) -> Tensor:
        return self.parts[0].weight

    def folded(self) -> tuple[Tensor, Tensor]:
        return self.parts[1].folded(self.parts[0])

    def edge_maximum(self, of_neighbor: Tensor, of_centre: Tensor, sets: Tensor) -> Tensor:
        """The maximum over j of norm(of_neighbor[j] + of_centre[i]), with no tensor of edges.

        Batch norm is monotonic in each channel, and its statistics over edges follow from sums over points.
        """
        norm = self.parts[1]
        if self.training:
            mean, variance = _edge_statistics(of_neighbor, of_centre, sets)
            norm.track(mean, variance, sets.numel())
        else:
            mean, variance = norm.get_buffer("running_mean"), norm.get_buffer("running_var")
        scale, offset = norm.affine_for(mean, variance)
        return largest_among(of_neighbor * scale, sets, False) + torch.addcmul(offset, of_centre, scale)


def _edge_statistics(of_neighbor: Tensor, of_centre: Tensor, sets: Tensor) -> tuple[Tensor, Tensor]:
    index = flat_index(sets, of_neighbor).flatten(0, 1)
    neighbor, centre = of_neighbor.flatten(0, 1), of_centre.flatten(0, 1)
    shares = torch.bincount(index.flatten(), minlength=len(neighbor)).to(neighbor.dtype) / index.numel()
    means = shares @ neighbor, centre.mean(0)
    neighbor, centre = neighbor - means[0], centre - means[1]
    around = functional.embedding_bag(index, neighbor, mode="sum") * (2 / index.shape[1])
    return means[0] + means[1], shares @ neighbor.square() + (centre * (centre + around)).mean(0)


def linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False)


def leaky(x: Tensor) -> Tensor:
    """Overwrites its argument, unless gradients need it."""
    return functional.leaky_relu(x, 0.2, inplace=not x.requires_grad)


def max_and_mean(x: Tensor) -> Tensor:
    return torch.cat([maximum(x, 1), x.mean(1)], dim=-1)


def maximum(x: Tensor, axis: int) -> Tensor:
    # `max` has the cheaper gradient, and `amax` the cheaper value.
    return x.max(axis).values if x.requires_grad else x.amax(axis)
