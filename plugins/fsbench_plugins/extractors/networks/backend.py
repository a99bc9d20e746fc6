"""Building a network, with weights or without, and running it on one cloud."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fsbench.clouds.extractor import Encode
from fsbench.clouds.training.backend import FoldJob, Hardware
from fsbench.core.arrays import Floats
from fsbench.core.errors import InputError
from fsbench_plugins.extractors.networks.layers import Network
from fsbench_plugins.extractors.networks.neighbors import HAS_TRITON
from fsbench_plugins.extractors.networks.trainer import Trainer


@dataclass(frozen=True)
class TorchBackend:
    """The `Backend` of a `Network` class."""

    kind: type[Network]

    def fresh(self, classes: int, seed: int, **options: Any) -> Network:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            return self.kind(classes, **options)

    def read_checkpoint(self, path: Path) -> dict[str, Tensor]:
        """Read a state dict saved by `torch.save`. Nothing in the file is run."""
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
        except Exception:  # Each way of being damaged has its own kind of error.
            raise InputError(
                f"{path} is not a checkpoint: it is damaged, or it holds Python objects, which are never "
                "loaded. Give a file from `fsbench train` or from `torch.save(model.state_dict(), FILE)`."
            ) from None
        if isinstance(state, Mapping):
            state = next(
                (state[key] for key in ("state_dict", "model_state_dict", "model") if key in state), state
            )
        if not isinstance(state, Mapping) or not all(isinstance(value, Tensor) for value in state.values()):
            raise InputError(
                f"{path} holds no state dict. Save one with `torch.save(model.state_dict(), FILE)`."
            )
        return {re.sub(r"^module\.", "", str(key)): value for key, value in state.items()}

    def restored(self, state: Mapping[str, Any], origin: str, **options: Any) -> Network:
        wrong = f"{origin} holds no weights for this network:"
        try:
            network, given = self.kind.fitting(
                {key: torch.as_tensor(value) for key, value in state.items()}, **options
            )
        except KeyError as error:
            raise InputError(f"{wrong} it lacks {error}.") from None
        wanted = network.state_dict()
        if unmatched := wanted.keys() ^ given.keys():
            key = min(unmatched)
            raise InputError(f"{wrong} it {'lacks' if key in wanted else 'has the unknown key'} {key!r}.")
        for key, value in given.items():
            # The authors' layers are convolutions of size 1, whose weights have trailing axes.
            if value.squeeze().shape != wanted[key].squeeze().shape:
                raise InputError(f"{wrong} {key!r} is {tuple(value.shape)}, not {tuple(wanted[key].shape)}.")
        network.load_state_dict({key: value.reshape(wanted[key].shape) for key, value in given.items()})
        return network

    def encoder(self, network: Network, points: int, layer: str, device: str) -> Encode:
        network = network.to(checked_device(device)).eval()
        select = {"paper": network.paper_features, "hidden": network.hidden}.get(layer, torch.clone)

        def encode(cloud: Floats) -> Floats:
            # Per calling thread, so that a row does not depend on how many run side by side.
            torch.set_num_threads(1)
            # A cloud's rows are in random order, and one with too few repeats them.
            first_points = torch.from_numpy(np.resize(cloud, (points, cloud.shape[1])))
            with torch.inference_mode():
                features: Tensor = select(network.pooled(first_points[None].to(device)))
            return features[0].cpu().numpy()

        return encode

    def trainer(self, job: FoldJob, hardware: Hardware) -> Trainer:
        device = checked_device(hardware.device)
        if hardware.compiled and not (device.type == "cuda" and HAS_TRITON):
            raise InputError("--compile needs --device cuda, Triton and a C compiler. Leave it out.")
        if hardware.threads:
            torch.set_num_threads(hardware.threads)
        network = self.fresh(len(job.clouds.classes), job.settings.seed, normals=job.clouds.has_normals)
        return Trainer(network, job, device, hardware.compiled)


def checked_device(name: str) -> torch.device:
    device = torch.device(name)
    if not getattr(torch, device.type).is_available():
        raise InputError(
            f"PyTorch finds no {device.type.upper()} device, so it cannot use --device {name}. "
            "Use --device cpu."
        )
    return device
