"""Shapes that stay on the device, and the batches that are drawn from them there."""

import numpy as np
import torch
from torch import Tensor

from fsbench.clouds.shapes import Clouds
from fsbench.clouds.training.recipe import Recipe
from fsbench.core.arrays import Ints


class Batches:
    """Some rows of a data set. `chosen` counts within them, and a batch is clouds x points x channels."""

    def __init__(self, clouds: Clouds, rows: Ints, device: torch.device) -> None:
        shapes = [clouds.points[row] for row in rows]
        self.labels = torch.tensor(clouds.y[rows], dtype=torch.long, device=device)
        self.values = torch.from_numpy(np.concatenate(shapes)).to(device)
        self.sizes = torch.tensor([len(shape) for shape in shapes], device=device)
        self.starts = self.sizes.cumsum(0) - self.sizes
        self.stored_places = torch.arange(max(map(len, shapes)), device=device)

    def first_points(self, chosen: Tensor, points: int) -> Tensor:
        """Return the clouds as extraction sees them."""
        return self.values[self.starts[chosen, None] + self._places(chosen, points)]

    def augmented(self, chosen: Tensor, points: int, recipe: Recipe) -> Tensor:
        """Draw each cloud's points anew, and stretch and shift its positions."""
        sizes = self.sizes[chosen, None]
        draws = torch.rand(len(chosen), len(self.stored_places), device=chosen.device)
        shuffled = draws.masked_fill(self.stored_places >= sizes, torch.inf).argsort(dim=1)
        clouds = self.values[self.starts[chosen, None] + shuffled.gather(1, self._places(chosen, points))]
        clouds[..., :3] *= clouds.new_empty(len(chosen), 1, 3).uniform_(*recipe.stretch)
        clouds[..., :3] += clouds.new_empty(len(chosen), 1, 3).uniform_(-recipe.shift, recipe.shift)
        return clouds

    def _places(self, chosen: Tensor, points: int) -> Tensor:
        return torch.arange(points, device=chosen.device) % self.sizes[chosen, None]
