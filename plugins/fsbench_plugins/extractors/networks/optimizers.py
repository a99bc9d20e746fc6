"""The optimisers that a recipe names."""

from typing import Any

import torch
from torch import Tensor
from torch.optim import SGD, AdamW, Muon, Optimizer

from fsbench.clouds.training.backend import FoldJob
from fsbench_plugins.extractors.networks.layers import Network

NARROWEST_FOR_MUON = 16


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
        Muon([p for p in parameters if is_hidden_matrix(p)], adjust_lr_fn="match_rms_adamw", **options),
    ]
