"""The training loop of one model. Each step's randomness follows from its number, so resuming is exact."""

import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fsbench.clouds.network_extractor import Recipe
from fsbench.clouds.shapes import Clouds
from fsbench.clouds.training.weights import Model, Settings, prefixed, unprefixed
from fsbench.core.arrays import Ints
from fsbench.core.errors import InputError
from fsbench.core.storage import load_arrays, save_arrays
from fsbench_plugins.extractors.networks.loading import first_points, fresh

SECONDS_BETWEEN_CHECKPOINTS = 60
FINAL_SHARE_OF_RATE = 0.01
OFF_TARGET = 0.2
"""The share of each target that is spread over the wrong classes."""
SHIFT = 0.2


def use_threads(count: int | None) -> None:
    if count:
        torch.set_num_threads(count)


class Trainer:
    def __init__(
        self, clouds: Clouds, recipe: Recipe, settings: Settings, rows: Ints, held: Ints, device: torch.device
    ) -> None:
        self.clouds, self.recipe, self.settings, self.device = clouds, recipe, settings, device
        self.rows, self.held = rows, held
        self.batch = min(settings.batch, len(rows))
        self.per_epoch = len(rows) // self.batch
        self.steps = self.per_epoch * settings.epochs
        options = {"points": settings.points, "normals": clouds.has_normals}
        self.network = fresh(recipe.model, len(clouds.classes), settings.seed, **options).to(device)
        self.uses_normals = self.network.normals
        self.optimiser = torch.optim.SGD(
            self.network.parameters(), settings.rate, momentum=0.9, weight_decay=1e-4
        )
        self.losses: list[float] = []
        self.scores = np.empty((0, 3))
        self.best_state: dict[str, Any] = {}

    def run(self, checkpoint: Path) -> Iterator[tuple[int, str]]:
        """Yield the number of steps done after each one, with a line of news or none."""
        if stored := load_arrays(checkpoint):
            self._restore(stored)
            yield len(self.losses), f"resuming after step {len(self.losses):,} of {self.steps:,}"
        saved = time.monotonic()
        for step in range(len(self.losses), self.steps):
            self.losses.append(self._step(step))
            line = "" if (step + 1) % self.per_epoch else self._end_epoch()
            if line or time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                save_arrays(checkpoint, self._snapshot())
                saved = time.monotonic()
            yield step + 1, line

    def best(self) -> Model:
        return Model(self.best_state, self.clouds.identities[np.r_[self.rows, self.held]], self.scores)

    def _step(self, step: int) -> float:
        epoch, turn = divmod(step, self.per_epoch)
        order = np.random.default_rng([self.settings.seed, 0, epoch]).permutation(self.rows)
        rows = order[turn * self.batch : (turn + 1) * self.batch]
        rng = np.random.default_rng([self.settings.seed, 1, step])
        torch.manual_seed(int(rng.integers(2**62)))
        clouds = np.stack(
            [first_points(rng.permutation(self.clouds.points[row]), self.settings.points) for row in rows]
        )
        clouds[..., :3] *= rng.uniform(*self.recipe.stretch, (len(rows), 1, 3))
        clouds[..., :3] += rng.uniform(-SHIFT, SHIFT, (len(rows), 1, 3))
        left = (1 + math.cos(math.pi * step / self.steps)) / 2
        self.optimiser.param_groups[0]["lr"] = self.settings.rate * max(left, FINAL_SHARE_OF_RATE)
        # PyTorch's smoothing gives the true class a part of the spread too.
        smoothing = OFF_TARGET * len(self.clouds.classes) / (len(self.clouds.classes) - 1)
        logits = self.network.train()(self._tensor(clouds))
        loss = functional.cross_entropy(logits, self._tensor(self.clouds.y[rows]), label_smoothing=smoothing)
        if not loss.isfinite():
            raise InputError(
                f"Training diverged in epoch {epoch + 1}. Lower --rate from {self.settings.rate:g}."
            )
        self.optimiser.zero_grad()
        loss.backward()
        if self.recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.clip)
        self.optimiser.step()
        return loss.item()

    @torch.no_grad()
    def _end_epoch(self) -> str:
        self.network.eval()
        guesses = []
        for rows in np.array_split(self.held, math.ceil(len(self.held) / self.batch)):
            clouds = np.stack([first_points(self.clouds.points[row], self.settings.points) for row in rows])
            guesses += self.network(self._tensor(clouds)).argmax(-1).tolist()
        truth = self.clouds.y[self.held]
        right = truth == guesses
        balanced = np.mean([right[truth == label].mean() for label in np.unique(truth)])
        loss = np.mean(self.losses[-self.per_epoch :])
        self.scores = np.vstack([self.scores, [loss, right.mean(), balanced]])
        if balanced >= self.scores[:, 2].max():
            self.best_state = self._state()
        return (
            f"epoch {len(self.scores)}/{self.settings.epochs}: loss {loss:.3f}, "
            f"validation accuracy {right.mean():.1%}, balanced {balanced:.1%}"
        )

    def _tensor(self, array: Any) -> Tensor:
        return torch.tensor(array, device=self.device)

    def _state(self) -> dict[str, Any]:
        return {key: value.cpu().numpy().copy() for key, value in self.network.state_dict().items()}

    def _snapshot(self) -> dict[str, Any]:
        momenta = {
            key: self.optimiser.state[parameter]["momentum_buffer"].cpu().numpy()
            for key, parameter in self.network.named_parameters()
        }
        arrays = {"losses": self.losses, "scores": self.scores} | prefixed("momentum/", momenta)
        return arrays | prefixed("now/", self._state()) | prefixed("best/", self.best_state)

    def _restore(self, stored: dict[str, Any]) -> None:
        self.losses, self.scores = stored["losses"].tolist(), stored["scores"]
        self.best_state = unprefixed("best/", stored)
        self.network.load_state_dict(
            {key: self._tensor(value) for key, value in unprefixed("now/", stored).items()}
        )
        for key, parameter in self.network.named_parameters():
            self.optimiser.state[parameter]["momentum_buffer"] = self._tensor(stored[f"momentum/{key}"])
