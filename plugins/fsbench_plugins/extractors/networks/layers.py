"""The parts that the networks share."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from fsbench_plugins.extractors.networks.neighbors import flat_index, largest_among, sum_among

CPU_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Layer(nn.Module):
    plain = False
    """Compute as the papers write it, with none of the exact shortcuts."""

    @property
    def is_folding(self) -> bool:
        return not (self.training or self.plain)

    def mixed_precision(self, x: Tensor) -> AbstractContextManager[Any]:
        """Multiply in bfloat16 when training on a device that has instructions for it.

        It is for the large products only. Differences between positions need float32.
        """
        if self.training and not self.plain and has_bfloat16(x):
            return torch.autocast(x.device.type, torch.bfloat16, cache_enabled=False)
        return nullcontext()


class Network(Layer):
    """Built from the number of classes, whether there are normals, and its options."""

    classes: int
    normals = False
    """This says whether it reads them."""

    def pooled(self, clouds: Tensor) -> Tensor:
        """Compute the input of the classifying head."""
        raise NotImplementedError

    def hidden(self, pooled: Tensor) -> Tensor:
        """Compute the head's first layer, which is 512 wide."""
        raise NotImplementedError

    def logits(self, hidden: Tensor) -> Tensor:
        raise NotImplementedError

    def paper_features(self, pooled: Tensor) -> Tensor:
        """Return the vector whose width the FSSO paper gives for this network."""
        raise NotImplementedError

    @classmethod
    def fitting(cls, state: Mapping[str, Tensor], **options: int) -> tuple[Self, dict[str, Tensor]]:
        """Build a network of a checkpoint's widths, and put the checkpoint under that network's keys."""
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
        # A lone channel is vectorised only if its values lie along the last axis.
        shape = (1, 1, -1) if x.shape[-1] == 1 and x.is_cpu and not self.plain else (-1, x.shape[-1])
        return super().forward(x.reshape(shape)).view(x.shape)

    def after(self, linear: nn.Linear, x: Tensor) -> Tensor:
        return functional.linear(x, *self.folded(linear)) if self.is_folding else self.forward(linear(x))

    def folded(self, linear: nn.Linear) -> tuple[Tensor, Tensor]:
        """Return the one matrix and offset that do `linear` and then this, at inference."""
        scale, offset = self.affine_for(self.get_buffer("running_mean"), self.get_buffer("running_var"))
        return scale[:, None] * linear.weight, offset if linear.bias is None else offset + scale * linear.bias

    def affine_for(self, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
        scale = self.weight * torch.rsqrt(variance + self.eps)
        return scale, self.bias - scale * mean

    def of_edges(self, of_neighbor: Tensor, of_centre: Tensor, sets: Tensor) -> tuple[Tensor, Tensor]:
        """Normalise the edges of_neighbor[j] + of_centre[i], and return them as two such terms again.

        The statistics over edges follow from sums over points, so no tensor of edges is needed.
        """
        if self.training:
            mean, variance = _edge_statistics(of_neighbor, of_centre, sets)
            self.track(mean, variance, sets.numel())
        else:
            mean, variance = self.get_buffer("running_mean"), self.get_buffer("running_var")
        scale, offset = self.affine_for(mean, variance)
        return of_neighbor * scale, torch.addcmul(offset, of_centre, scale)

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

    @property
    def norm(self) -> Norm:
        return self.parts[1]

    def edge_maximum(self, of_neighbor: Tensor, of_centre: Tensor, sets: Tensor) -> Tensor:
        """Take the maximum over j of norm(of_neighbor[j] + of_centre[i]), with no tensor of edges."""
        of_neighbor, of_centre = self.norm.of_edges(of_neighbor, of_centre, sets)
        return largest_among(of_neighbor, sets, False) + of_centre


def _edge_statistics(of_neighbor: Tensor, of_centre: Tensor, sets: Tensor) -> tuple[Tensor, Tensor]:
    index = flat_index(sets, of_neighbor).flatten()
    # Unlike `bincount`, this does not make a GPU report its largest index.
    uses = of_neighbor.new_zeros(of_neighbor.shape[0] * of_neighbor.shape[1])
    shares = uses.index_add(0, index, uses.new_ones(len(index))) / len(index)
    means = shares @ of_neighbor.flatten(0, 1), of_centre.mean((0, 1))
    neighbor, centre = of_neighbor - means[0], of_centre - means[1]
    around = sum_among(neighbor, sets) * (2 / sets.shape[2])
    variance = shares @ neighbor.flatten(0, 1).square() + (centre * (centre + around)).mean((0, 1))
    return means[0] + means[1], variance


def linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False)


def leaky(x: Tensor) -> Tensor:
    """Apply the leaky ReLU. It overwrites its argument, unless gradients need it."""
    return functional.leaky_relu(x, 0.2, inplace=not x.requires_grad)


def has_bfloat16(x: Tensor) -> bool:
    """Say whether the tensor's device has instructions for products in bfloat16."""
    return x.is_cuda or (x.is_cpu and CPU_HAS_BFLOAT16)


def narrowed(x: Tensor) -> Tensor:
    """Round to bfloat16 now if the next product would, so that the steps before it move half the bytes."""
    return x.bfloat16() if x.dtype == torch.float32 and torch.is_autocast_enabled(x.device.type) else x


def max_and_mean(x: Tensor) -> Tensor:
    return torch.cat([maximum(x, 1), x.mean(1)], dim=-1)


def maximum(x: Tensor, axis: int) -> Tensor:
    # `max` has the cheaper gradient, and `amax` the cheaper value.
    return x.max(axis).values if x.requires_grad else x.amax(axis)
