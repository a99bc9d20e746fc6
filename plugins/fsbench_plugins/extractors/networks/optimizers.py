"""The optimisers that a recipe names."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim import SGD, AdamW, Optimizer

from fsbench.clouds.training.backend import FoldJob
from fsbench_plugins.extractors.networks.layers import Network, has_bfloat16

NARROWEST_FOR_MUON = 16
MUON_MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
"""Five rounds of this odd polynomial bring all of a matrix's singular values near 1."""


def optimizers(network: Network, job: FoldJob, is_recorded: bool) -> list[Optimizer]:
    """Return optimisers that together cover each parameter once. `is_recorded` is for a CUDA graph."""
    parameters = list(network.parameters())
    # A recorded step sees a new rate only if that is a tensor, which the fused optimisers accept.
    rate = torch.tensor(job.settings.rate, device=parameters[0].device) if is_recorded else job.settings.rate
    options: dict[str, Any] = {"lr": rate, "weight_decay": job.recipe.weight_decay}
    if job.recipe.optimizer == "sgd":
        return [SGD(parameters, momentum=0.9, fused=is_recorded, **options)]
    if job.recipe.optimizer == "adamw":
        return [AdamW(parameters, capturable=is_recorded, fused=is_recorded, **options)]
    last_matrix = [parameter for parameter in parameters if parameter.ndim == 2][-1]

    def is_hidden_matrix(parameter: Tensor) -> bool:
        """Muon is for these alone: not for the maps from positions, to gates or to the classes."""
        is_wide = parameter.ndim == 2 and min(parameter.shape) >= NARROWEST_FOR_MUON
        return is_wide and parameter is not last_matrix

    return [
        AdamW([p for p in parameters if not is_hidden_matrix(p)], **options),
        Muon([p for p in parameters if is_hidden_matrix(p)], **options),
    ]


class Muon(Optimizer):
    """Momentum whose steps are made orthogonal (Jordan et al. 2024), and scaled to the length of AdamW's.

    PyTorch's own always multiplies in bfloat16, which is a hundred times slower on a CPU without it.
    """

    def __init__(self, matrices: Sequence[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            if not self.state[matrix]:
                self.state[matrix]["average"] = torch.zeros_like(matrix)
            average = self.state[matrix]["average"]
            average.lerp_(matrix.grad, 1 - MUON_MOMENTUM)
            direction = _orthogonal(matrix.grad.lerp(average, MUON_MOMENTUM))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.add_(direction, alpha=-group["lr"] * (0.2 * math.sqrt(max(matrix.shape))))


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    x = matrix.bfloat16() if has_bfloat16(matrix) else matrix
    x = x / x.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x
