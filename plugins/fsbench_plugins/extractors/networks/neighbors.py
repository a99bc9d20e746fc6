"""Finding and gathering neighbours. With `plain`, and on a GPU, only PyTorch's own operations are used."""

import torch
from torch import Tensor

from fsbench_plugins.extractors.networks import kernels

BLOCK = 256


@torch.no_grad()
def nearest(queries: Tensor, points: Tensor, k: int, plain: bool) -> Tensor:
    """Each query's k nearest points, nearest first; all of them if there are fewer."""
    k = min(k, points.shape[1])
    offsets = points.square().sum(-1)[:, None] / -2
    if plain or not points.is_cpu:
        return torch.baddbmm(offsets, queries, points.mT).topk(k).indices
    found = []
    # In blocks whose scores are still in the processor's cache when they are searched.
    for block in queries.split(BLOCK, dim=1):
        scores = torch.baddbmm(offsets, block, points.mT)
        found.append(
            torch.from_numpy(kernels.largest(scores.flatten(0, 1).numpy(), k)).view(len(block), -1, k)
        )
    return torch.cat(found, dim=1)


@torch.no_grad()
def farthest(positions: Tensor, count: int, plain: bool, *, skip_within: float = -1) -> Tensor:
    """Farthest-point sampling from point 0, of the points whose squared norm is over `skip_within`."""
    allowed = positions.square().sum(-1) > skip_within
    if not plain and positions.is_cpu:
        return torch.from_numpy(kernels.farthest(positions.contiguous().numpy(), allowed.numpy(), count))
    gaps = torch.where(allowed, torch.inf, -1.0).to(positions.dtype)
    taken = [torch.zeros_like(allowed[:, :1], dtype=torch.long)]
    for _ in range(count - 1):
        gaps = gaps.minimum((positions - gather(positions, taken[-1])).square().sum(-1))
        taken.append(gaps.argmax(dim=1, keepdim=True))
    return torch.cat(taken, dim=1)


def gather(values: Tensor, index: Tensor) -> Tensor:
    """Each cloud's rows at `index`, which is clouds x anything."""
    return values.flatten(0, 1).index_select(0, flat_index(index, values).flatten()).view(*index.shape, -1)


def largest_among(values: Tensor, sets: Tensor, plain: bool) -> Tensor:
    """Each channel's maximum over each set of points."""
    if plain or not values.is_cpu:
        return gather(values, sets).max(dim=2).values
    rows = values.flatten(0, 1).contiguous()
    arguments = rows.detach().numpy(), flat_index(sets, values).flatten(0, 1).numpy()
    if values.requires_grad:
        maxima = rows.gather(0, torch.from_numpy(kernels.row_winners(*arguments)))
    else:
        maxima = torch.from_numpy(kernels.row_maxima(*arguments))
    return maxima.view(*sets.shape[:2], -1)


def flat_index(index: Tensor, values: Tensor) -> Tensor:
    """Indices within each cloud, as indices into all the clouds' points together."""
    starts = torch.arange(len(values), device=index.device) * values.shape[1]
    return index + starts.view(-1, *[1] * (index.ndim - 1))
