"""Finding and gathering neighbours. With `plain`, only PyTorch's own operations are used."""

import shutil
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from fsbench_plugins.extractors.networks import kernels

BLOCK = 256
# Triton builds a launcher in C for each of its kernels.
HAS_C_COMPILER = bool(shutil.which("gcc") or shutil.which("clang"))
HAS_TRITON = find_spec("triton") is not None and HAS_C_COMPILER and torch.cuda.is_available()
if HAS_TRITON:
    from fsbench_plugins.extractors.networks import cuda_kernels


def largest(scores: Tensor, k: int, plain: bool) -> Tensor:
    """Find the places of the k largest scores on the last axis, largest first."""
    if scores.is_cpu and not plain:
        return torch.from_numpy(kernels.largest(scores.flatten(0, -2).numpy(), k)).view(*scores.shape[:-1], k)
    if scores.is_cuda and HAS_TRITON and not plain:
        places: Tensor = cuda_kernels.largest(scores, k)
        return places
    return scores.topk(k).indices


@torch.no_grad()
def nearest(queries: Tensor, points: Tensor, k: int, plain: bool) -> Tensor:
    """Find each query's k nearest points, nearest first, or all of them if there are fewer."""
    k = min(k, points.shape[1])
    offsets = points.square().sum(-1)[:, None] / -2
    # A CPU works in blocks, whose scores are still in its cache when they are searched.
    blocks = queries.split(BLOCK, dim=1) if points.is_cpu and not plain else [queries]
    return torch.cat([largest(torch.baddbmm(offsets, block, points.mT), k, plain) for block in blocks], dim=1)


@torch.no_grad()
def farthest(positions: Tensor, count: int, plain: bool, *, skip_within: float = -1) -> Tensor:
    """Take point 0, then always the farthest of the points whose squared norm is over `skip_within`."""
    allowed = positions.square().sum(-1) > skip_within
    if not plain and positions.is_cpu:
        return torch.from_numpy(kernels.farthest(positions.contiguous().numpy(), allowed.numpy(), count))
    distances = torch.where(allowed, torch.inf, -1.0).to(positions.dtype)
    if not plain and positions.is_cuda and HAS_TRITON:
        places: Tensor = cuda_kernels.farthest(distances, count, positions)
        return places
    taken = [torch.zeros_like(allowed[:, :1], dtype=torch.long)]
    for _ in range(count - 1):
        distances = distances.minimum((positions - gather(positions, taken[-1])).square().sum(-1))
        taken.append(distances.argmax(dim=1, keepdim=True))
    return torch.cat(taken, dim=1)


def gather(values: Tensor, index: Tensor) -> Tensor:
    """Take each cloud's rows at `index`, which is clouds x anything."""
    return values.flatten(0, 1).index_select(0, flat_index(index, values).flatten()).view(*index.shape, -1)


def edge_sums(of_neighbor: Tensor, of_centre: Tensor, sets: Tensor) -> Tensor:
    """Return of_neighbor[j] + of_centre[i] for each j in set i: clouds x centres x neighbours x channels."""
    if of_neighbor.is_cpu and of_neighbor.requires_grad:  # As sums of one row, they get the quicker gradient.
        edges = sum_among(of_neighbor, sets.flatten(1)[..., None]).view(*sets.shape, -1)
    else:
        edges = gather(of_neighbor, sets)
    # In place is quicker, except that autograd would copy the whole of a view that has changed.
    return edges + of_centre[:, :, None] if edges.requires_grad else edges.add_(of_centre[:, :, None])


def largest_among(values: Tensor, sets: Tensor, plain: bool) -> Tensor:
    """Take each channel's maximum over each set of points."""
    if plain:
        return gather(values, sets).max(dim=2).values
    if not values.is_cpu:
        # Only the winners get a gradient, so no tensor of edges is kept for it.
        return values.gather(1, sets.gather(2, gather(values.detach(), sets).argmax(dim=2)))
    rows = values.flatten(0, 1).contiguous()
    arguments = rows.detach().numpy(), flat_index(sets, values).flatten(0, 1).numpy()
    if values.requires_grad:
        maxima = rows.gather(0, torch.from_numpy(kernels.row_winners(*arguments)))
    else:
        maxima = torch.from_numpy(kernels.row_maxima(*arguments))
    return maxima.view(*sets.shape[:2], -1)


def sum_among(values: Tensor, sets: Tensor) -> Tensor:
    """Add each channel up over each set of points."""
    if not values.is_cpu:
        return gather(values, sets).sum(2)
    return _RowSums.of(values.flatten(0, 1), flat_index(sets, values).flatten(0, 1)).view(*sets.shape[:2], -1)


class _RowSums(torch.autograd.Function):
    """The sum of each set of rows, on a CPU. PyTorch's own gradient of it sorts the sets first."""

    @classmethod
    def of(cls, rows: Tensor, sets: Tensor) -> Tensor:
        sums: Tensor = cls.apply(rows, sets)  # type: ignore[no-untyped-call]
        return sums

    @staticmethod
    def forward(context: Any, rows: Tensor, sets: Tensor) -> Tensor:
        context.sets, context.rows = sets, len(rows)
        return functional.embedding_bag(sets, rows.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        totals = kernels.row_totals(gradient.contiguous().numpy(), context.sets.numpy(), context.rows)
        return torch.from_numpy(totals), None


def flat_index(index: Tensor, values: Tensor) -> Tensor:
    """Turn indices within each cloud into indices into all the clouds' points together."""
    starts = torch.arange(len(values), device=index.device) * values.shape[1]
    return index + starts.view(-1, *[1] * (index.ndim - 1))
