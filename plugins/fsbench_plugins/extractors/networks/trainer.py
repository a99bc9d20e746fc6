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

SECONDS_BETWEEN_CHECKPOINTS = 60
FINAL_SHARE_OF_RATE = 0.01
OFF_TARGET = 0.2
"""The share of each target that is spread over the wrong classes."""
CALLS_BEFORE_RECORDING = 3
GPU_VALIDATION_BATCH = 128


class Trainer:
    def __init__(self, network: Network, job: FoldJob, device: torch.device, compiled: bool = False) -> None:
        self.network, self.job, self.device = network.to(device), job, device
        self.uses_normals = network.normals
        self.training = Batches(job.clouds, job.training_rows, job.settings.points, device)
        self.validation = Batches(job.clouds, job.validation_rows, job.settings.points, device)
        self.optimizer = _optimizer(network, job, device)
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
        learn = _Replayed(self._learn) if self.device.type == "cuda" else self._learn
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
        group = self.optimizer.param_groups[0]
        if isinstance(group["lr"], Tensor):
            group["lr"].fill_(rate)
        else:
            group["lr"] = rate

    def _learn(self) -> None:
        clouds = self.training.augmented(self.chosen, self.job.recipe)
        self.optimizer.zero_grad()
        loss = self.loss_of(self.network, clouds, self.training.labels[self.chosen])
        loss.backward()
        if self.job.recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.job.recipe.clip)
        self.optimizer.step()
        self.loss.copy_(loss.detach())

    def _check_losses(self) -> None:
        if not (finite := self.losses.isfinite()).all():
            epoch = int(finite.int().argmin()) // self.job.steps_per_epoch + 1
            raise InputError(
                f"Training diverged in epoch {epoch}. Lower --rate from {self.job.settings.rate:g}."
            )

    @torch.no_grad()
    def _end_epoch(self) -> str:
        self._check_losses()
        truth = self.job.clouds.y[self.job.validation_rows]
        size = GPU_VALIDATION_BATCH if self.device.type == "cuda" else self.job.batch
        self.network.eval()
        guesses = [
            self.network(self.validation.first_points(chosen)).argmax(-1)
            for chosen in torch.arange(len(truth), device=self.device).split(size)
        ]
        self.network.train()
        right = truth == torch.cat(guesses).cpu().numpy()
        balanced = np.mean([right[truth == label].mean() for label in np.unique(truth)])
        loss = self.losses[self.done - self.job.steps_per_epoch : self.done].mean().item()
        self.scores = np.vstack([self.scores, [loss, right.mean(), balanced]])
        if balanced >= self.scores[:, 2].max():
            self.best_state = {key: value.clone() for key, value in self.network.state_dict().items()}
        return (
            f"epoch {len(self.scores)}/{self.job.settings.epochs}: loss {loss:.3f}, "
            f"validation accuracy {right.mean():.1%}, balanced {balanced:.1%}"
        )

    def _snapshot(self) -> dict[str, Any]:
        tensors = {"losses": self.losses[: self.done]}
        tensors |= prefixed("now/", self.network.state_dict()) | prefixed("best/", self.best_state)
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= prefixed(f"optimizer/{index}/", moments)
        return _arrays(tensors) | {"scores": self.scores}

    def _restore(self, stored: dict[str, Any]) -> None:
        tensors = {key: torch.from_numpy(value) for key, value in stored.items()}
        self.done, self.scores = len(stored["losses"]), stored["scores"]
        self.losses[: self.done] = tensors["losses"]
        self.best_state = unprefixed("best/", tensors)
        self.network.load_state_dict(unprefixed("now/", tensors))
        groups = self.optimizer.state_dict()["param_groups"]
        moments = {index: unprefixed(f"optimizer/{index}/", tensors) for index in groups[0]["params"]}
        self.optimizer.load_state_dict({"state": moments, "param_groups": groups})


def _loss(network: Network, clouds: Tensor, labels: Tensor) -> Tensor:
    # PyTorch's smoothing gives the true class a part of the spread too.
    smoothing = OFF_TARGET * network.classes / (network.classes - 1)
    return functional.cross_entropy(network(clouds), labels, label_smoothing=smoothing)


def _optimizer(network: Network, job: FoldJob, device: torch.device) -> torch.optim.Optimizer:
    is_recorded = device.type == "cuda"
    # A recorded step sees a new rate only if that is a tensor, which the fused optimizers accept.
    rate = torch.tensor(job.settings.rate, device=device) if is_recorded else job.settings.rate
    options: dict[str, Any] = {"lr": rate, "weight_decay": job.recipe.weight_decay, "fused": is_recorded}
    if job.recipe.optimizer == "adamw":
        return torch.optim.AdamW(network.parameters(), capturable=is_recorded, **options)
    return torch.optim.SGD(network.parameters(), momentum=0.9, **options)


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
