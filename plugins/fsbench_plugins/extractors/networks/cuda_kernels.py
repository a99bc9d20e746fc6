"""The searches that PyTorch runs slowly on a GPU, in Triton. `neighbors.py` has their plain equivalents."""

# Triton reads a kernel's annotations as its own types, so the kernels have no others.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, import-not-found, import-untyped"

import torch
import triton
import triton.language as tl
from torch import Tensor


@torch.library.custom_op("fsbench::largest", mutates_args=())
def largest(scores: Tensor, k: int) -> Tensor:
    """Find the places of the k largest scores on the last axis, largest first and lowest first on ties."""
    found, size = _places(scores, k), scores.shape[-1]
    _largest[(scores.numel() // size,)](
        scores.contiguous(), found, size, k, triton.next_power_of_2(size), num_warps=1
    )
    return found


@torch.library.custom_op("fsbench::farthest", mutates_args=())
def farthest(distances: Tensor, count: int, positions: Tensor) -> Tensor:
    """Sample each cloud from its first point. `distances` is infinite where a point may be taken, else -1."""
    taken, size = _places(distances, count), distances.shape[-1]
    _farthest[(len(positions),)](
        positions.contiguous(), distances.contiguous(), taken, size, count, triton.next_power_of_2(size)
    )
    return taken


def _places(values: Tensor, count: int, *_: Tensor) -> Tensor:
    """Allocate a result, which is also all that the compiler needs to know of these operations."""
    return values.new_empty((*values.shape[:-1], count), dtype=torch.long)


largest.register_fake(_places)
farthest.register_fake(_places)


@triton.jit
def _largest(scores, found, size, k, lanes: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    places = tl.arange(0, lanes)
    left = tl.load(scores + row * size + places, mask=places < size, other=float("-inf"))
    for rank in range(k):
        # The last place stands in if a diverged network gives no score that equals the maximum.
        place = tl.min(tl.where(left == tl.max(left, 0), places, size - 1), 0)
        tl.store(found + row * k + rank, place)
        left = tl.where(places == place, float("-inf"), left)


@triton.jit
def _farthest(positions, distances, taken, size, count, lanes: tl.constexpr):
    cloud = tl.program_id(0)
    points = positions + cloud * size * 3
    places = tl.arange(0, lanes)
    exists = places < size
    x = tl.load(points + 3 * places, mask=exists, other=0)
    y = tl.load(points + 3 * places + 1, mask=exists, other=0)
    z = tl.load(points + 3 * places + 2, mask=exists, other=0)
    to_taken = tl.load(distances + cloud * size + places, mask=exists, other=-1)
    last = 0
    for step in range(count):
        tl.store(taken + cloud * count + step, last)
        dx = x - tl.load(points + 3 * last)
        dy = y - tl.load(points + 3 * last + 1)
        dz = z - tl.load(points + 3 * last + 2)
        to_taken = tl.minimum(to_taken, dx * dx + dy * dy + dz * dz)
        last = tl.argmax(to_taken, 0)
