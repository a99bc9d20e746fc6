"""The training loop of one model. Each step's randomness follows from its number, so resuming is exact.

Nothing is read back from the device within an epoch, so a GPU never waits for Python.
"""

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fsbench.clouds.training.backend import FoldJob
from fsbench.clouds.training.weights import prefixed, unprefixed
from fsbench.core.arrays import Floats
from fsbench.core.errors import InputError
from fsbench.core.storage import load_arrays, save_arrays
from fsbench_plugins.extractors.networks.batches import Batches
from fsbench_plugins.extractors.networks.layers import Network
from fsbench_plugins.extractors.networks.optimizers import optimizers

SECONDS_BETWEEN_CHECKPOINTS = 60
FINAL_SHARE_OF_RATE = 0.01
OFF_TARGET = 0.2
"""The share of each target that is spread over the wrong classes."""
CALLS_BEFORE_RECORDING = 3
GPU_VALIDATION_BATCH = 128
CPU_VALIDATION_BATCH = 8


class Trainer:
    def __init__(self, network: Network, job: FoldJob, device: torch.device, compiled: bool = False) -> None:
        self.network, self.job, self.device = network.to(device), job, device
        self.uses_normals = network.normals
        self.training = Batches(job.clouds, job.training_rows, device)
        self.validation = Batches(job.clouds, job.validation_rows, device)
        # A recorded step has fixed shapes and takes its rate from a tensor.
        self.is_recorded = device.type == "cuda" and not job.recipe.grows and job.recipe.optimizer != "muon"
        self.optimizers = optimizers(network, job, self.is_recorded)
        self.loss_of = torch.compile(_loss, dynamic=False) if compiled else _loss
        # A recorded step reads and writes fixed memory.
        self.chosen = torch.zeros(job.batch, dtype=torch.long, device=device)
        self.loss = torch.zeros((), device=device)
        self.losses = torch.zeros(job.steps, device=device)
        self.done = 0
        self.scores: Floats = np.empty((0, 3))
        self.best_state: dict[str, Tensor] = {}

    def run(self, checkpoint: Path) -> Iterator[tuple[int, str]]:
        if stored := load_arrays(checkpoint):
            self._restore(stored)
            yield self.done, f"resuming after step {self.done:,} of {self.job.steps:,}"
        saved = time.monotonic()
        for _ in self.steps():
            news = "" if self.done % self.job.steps_per_epoch else self._end_epoch()
            if self.done == self.job.steps or time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                self._check_losses()
                save_arrays(checkpoint, self._snapshot())
                saved = time.monotonic()
            yield self.done, news

    def steps(self) -> Iterator[None]:
        """Take the steps that are left, pausing after each."""
        job, seed = self.job, self.job.settings.seed
        learn = _Replayed(self._learn) if self.is_recorded else self._learn
        self.network.train()
        for epoch in range(self.done // job.steps_per_epoch, job.settings.epochs):
            batches = torch.from_numpy(job.order(epoch)).to(self.device).split(job.batch)
            for chosen in batches[self.done % job.steps_per_epoch : job.steps_per_epoch]:
                torch.manual_seed(int(np.random.default_rng([seed, 1, self.done]).integers(2**62)))
                cosine = (1 + math.cos(math.pi * self.done / job.steps)) / 2
                self._set_rate(job.settings.rate * max(cosine, FINAL_SHARE_OF_RATE))
                self.chosen.copy_(chosen)
                learn()
                self.losses[self.done] = self.loss
                self.done += 1
                yield

    def best_weights(self) -> dict[str, Any]:
        # Batch norm's vectors are small, and its variances may lie outside the range of half precision.
        return _arrays(
            {key: value.half() if value.ndim > 1 else value for key, value in self.best_state.items()}
        )

    def _set_rate(self, rate: float) -> None:
        for optimizer in self.optimizers:
            group = optimizer.param_groups[0]
            if isinstance(group["lr"], Tensor):
                group["lr"].fill_(rate)
            else:
                group["lr"] = rate

    def _learn(self) -> None:
        points = self.job.points(self.done // self.job.steps_per_epoch)
        clouds = self.training.augmented(self.chosen, points, self.job.recipe)
        self.network.zero_grad()
        loss = self.loss_of(self.network, clouds, self.training.labels[self.chosen])
        loss.backward()
        if self.job.recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.job.recipe.clip)
        for optimizer in self.optimizers:
            optimizer.step()
        self.loss.copy_(loss.detach())

    def _check_losses(self) -> None:
        if not (finite := self.losses.isfinite()).all():
            epoch = int(finite.int().argmin()) // self.job.steps_per_epoch + 1
            raise InputError(
                f"Training diverged in epoch {epoch}. Lower --rate from {self.job.settings.rate:g}."
            )

    def _end_epoch(self) -> str:
        self._check_losses()
        points, loss = self.job.points(len(self.scores)), self._mean_loss()
        accuracy, balanced = self._validate(points)
        can_be_kept = points == self.job.settings.points
        row = [loss, accuracy, balanced] if can_be_kept else [loss, np.nan, np.nan]
        self.scores = np.vstack([self.scores, row])
        if can_be_kept and balanced >= np.nanmax(self.scores[:, 2]):
            self.best_state = {key: value.clone() for key, value in self.network.state_dict().items()}
        fewer = "" if can_be_kept else f" on {points} points"
        return (
            f"epoch {len(self.scores)}/{self.job.settings.epochs}{fewer}: "
            f"loss {loss:.3f}, validation accuracy {accuracy:.1%}, balanced {balanced:.1%}"
        )

    def _mean_loss(self) -> float:
        return self.losses[self.done - self.job.steps_per_epoch : self.done].mean().item()

    @torch.no_grad()
    def _validate(self, points: int) -> tuple[float, float]:
        """Return the accuracy and the balanced accuracy on the validation rows."""
        truth = self.job.clouds.y[self.job.validation_rows]
        size = GPU_VALIDATION_BATCH if self.device.type == "cuda" else CPU_VALIDATION_BATCH
        self.network.eval()
        guesses = [
            self.network(self.validation.first_points(chosen, points)).argmax(-1)
            for chosen in torch.arange(len(truth), device=self.device).split(size)
        ]
        self.network.train()
        right = truth == torch.cat(guesses).cpu().numpy()
        return right.mean(), float(np.mean([right[truth == label].mean() for label in np.unique(truth)]))

    def _snapshot(self) -> dict[str, Any]:
        tensors = {"losses": self.losses[: self.done]}
        tensors |= prefixed("now/", self.network.state_dict()) | prefixed("best/", self.best_state)
        for number, optimizer in enumerate(self.optimizers):
            for index, moments in optimizer.state_dict()["state"].items():
                tensors |= prefixed(f"optimizer{number}/{index}/", moments)
        return _arrays(tensors) | {"scores": self.scores}

    def _restore(self, stored: dict[str, Any]) -> None:
        tensors = {key: torch.from_numpy(value) for key, value in stored.items()}
        self.done, self.scores = len(stored["losses"]), stored["scores"]
        self.losses[: self.done] = tensors["losses"]
        self.best_state = unprefixed("best/", tensors)
        self.network.load_state_dict(unprefixed("now/", tensors))
        for number, optimizer in enumerate(self.optimizers):
            groups = optimizer.state_dict()["param_groups"]
            moments = {i: unprefixed(f"optimizer{number}/{i}/", tensors) for i in groups[0]["params"]}
            optimizer.load_state_dict({"state": moments, "param_groups": groups})


def _loss(network: Network, clouds: Tensor, labels: Tensor) -> Tensor:
    # PyTorch's smoothing gives the true class a part of the spread too.
    smoothing = OFF_TARGET * network.classes / (network.classes - 1)
    return functional.cross_entropy(network(clouds), labels, label_smoothing=smoothing)


def _arrays(tensors: dict[str, Tensor]) -> dict[str, Any]:
    return {key: value.cpu().numpy() for key, value in tensors.items()}


class _Replayed:
    """A function that is recorded as a CUDA graph once it is warm. All its kernels then start in one call."""

    def __init__(self, function: Callable[[], None]) -> None:
        self.function, self.calls = function, 0
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self) -> None:
        self.calls += 1
        if self.calls <= CALLS_BEFORE_RECORDING:
            # PyTorch asks for the warm-up on a side stream.
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.function()
            torch.cuda.current_stream().wait_stream(self.stream)
            return
        if self.calls == CALLS_BEFORE_RECORDING + 1:
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.function()
        self.graph.replay()
