"""What a network's plugin supplies. All code that needs PyTorch lies behind these protocols."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fsbench.clouds.extractor import Encode
from fsbench.clouds.shapes import Clouds
from fsbench.clouds.training.recipe import Recipe
from fsbench.clouds.training.weights import Settings
from fsbench.core.arrays import Floats, Ints

FEWEST_POINTS = 32
# The shares of the epochs after which a growing recipe doubles its points.
DOUBLINGS = (0.5, 0.8)


@dataclass(frozen=True)
class Hardware:
    """Where and how a training runs. It changes the result only by rounding and random draws."""

    device: str = "cpu"
    threads: int | None = None
    compiled: bool = False


@dataclass(frozen=True, eq=False)
class FoldJob:
    """The training of one fold's model."""

    clouds: Clouds
    training_rows: Ints
    validation_rows: Ints
    recipe: Recipe
    settings: Settings

    @property
    def batch(self) -> int:
        return min(self.settings.batch, len(self.training_rows))

    @property
    def steps_per_epoch(self) -> int:
        return len(self.training_rows) // self.batch

    @property
    def steps(self) -> int:
        return self.steps_per_epoch * self.settings.epochs

    def points(self, epoch: int) -> int:
        """Return how many points of each shape an epoch sees. The last epoch always sees them all."""
        ahead = sum(epoch < int(share * self.settings.epochs) for share in DOUBLINGS)
        return (
            max(self.settings.points >> ahead, FEWEST_POINTS) if self.recipe.grows else self.settings.points
        )

    def order(self, epoch: int) -> Ints:
        """Draw the places in `training_rows` that an epoch visits."""
        rng = np.random.default_rng([self.settings.seed, 0, epoch])
        labels = self.clouds.y[self.training_rows]
        if not self.settings.balanced:
            return rng.permutation(len(labels))
        chances = 1 / np.bincount(labels)[labels]
        return rng.choice(len(labels), len(labels), p=chances / chances.sum())


class Trainer(Protocol):
    uses_normals: bool
    scores: Floats
    """A row per finished epoch, as in `Model.scores`."""

    def run(self, checkpoint: Path) -> Iterator[tuple[int, str]]:
        """Yield the number of steps done after each one, with a line of news or an empty one."""

    def best_weights(self) -> Mapping[str, NDArray[Any]]:
        """Return the state of the epoch with the best balanced accuracy on the validation rows."""


class Backend(Protocol):
    """One kind of network. `options` are `normals` and perhaps `neighbors`."""

    def fresh(self, classes: int, seed: int, **options: Any) -> Any:
        """Build a network with random weights."""

    def read_checkpoint(self, path: Path) -> Mapping[str, Any]:
        """Read a state that other software saved."""

    def restored(self, state: Mapping[str, Any], origin: str, **options: Any) -> Any:
        """Build a network with these weights. Errors name `origin`."""

    def encoder(self, network: Any, points: int, layer: str, device: str) -> Encode:
        """Return the function from one cloud to its features."""

    def trainer(self, job: FoldJob, hardware: Hardware) -> Trainer:
        """Get ready to train one model."""
