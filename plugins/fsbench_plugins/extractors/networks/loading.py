"""Building a network, with weights or without, and running it on one cloud."""

import pkgutil
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fsbench.clouds.extractor import Encode
from fsbench.core.arrays import Floats
from fsbench.core.errors import InputError
from fsbench_plugins.extractors.networks.layers import Network


def checked_device(device: str) -> torch.device:
    if device != "cpu" and not torch.cuda.is_available():
        raise InputError(
            f"PyTorch finds no CUDA device, so it cannot use --device {device}. Use --device cpu."
        )
    return torch.device(device)


def fresh(model: str, classes: int, seed: int, **options: Any) -> Network:
    """`model` is `module:class`."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network: Network = pkgutil.resolve_name(model)(classes, **options)
    return network


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    """A state dict saved by `torch.save`. Nothing in the file is run."""
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # Each way of being damaged has its own kind of error.
        raise InputError(
            f"{path} is not a checkpoint: it is damaged, or it holds Python objects, which are never loaded. "
            "Give a file from `fsbench train` or from `torch.save(model.state_dict(), FILE)`."
        ) from None
    if isinstance(state, Mapping):
        state = next(
            (state[key] for key in ("state_dict", "model_state_dict", "model") if key in state), state
        )
    if not isinstance(state, Mapping) or not all(isinstance(value, Tensor) for value in state.values()):
        raise InputError(f"{path} holds no state dict. Save one with `torch.save(model.state_dict(), FILE)`.")
    return {re.sub(r"^module\.", "", str(key)): value for key, value in state.items()}


def restored(model: str, state: Mapping[str, Any], origin: str, **options: Any) -> Network:
    kind: type[Network] = pkgutil.resolve_name(model)
    wrong = f"{origin} holds no weights for this network:"
    try:
        network, given = kind.fitting(
            {key: torch.as_tensor(value) for key, value in state.items()}, **options
        )
    except KeyError as error:
        raise InputError(f"{wrong} it lacks {error}.") from None
    wanted = network.state_dict()
    for key in sorted(wanted.keys() ^ given.keys()):
        raise InputError(f"{wrong} it {'lacks' if key in wanted else 'has the unknown key'} {key!r}.")
    for key, value in given.items():
        # The authors' layers are convolutions of size 1, whose weights have trailing axes.
        if value.squeeze().shape != wanted[key].squeeze().shape:
            raise InputError(f"{wrong} {key!r} is {tuple(value.shape)}, not {tuple(wanted[key].shape)}.")
    network.load_state_dict({key: value.reshape(wanted[key].shape) for key, value in given.items()})
    return network


def first_points(cloud: Floats, count: int) -> Floats:
    """A cloud's rows are in random order. One with too few repeats them."""
    return np.resize(cloud, (count, cloud.shape[1]))


def encoder(network: Network, points: int, layer: str, device: str) -> Encode:
    target = checked_device(device)
    network = network.to(target).eval()
    select = {"paper": network.paper_features, "hidden": network.hidden}.get(layer, torch.clone)

    def encode(cloud: Floats) -> Floats:
        # Per calling thread, so that a row does not depend on how many run side by side.
        torch.set_num_threads(1)
        with torch.inference_mode():
            features: Tensor = select(
                network.pooled(torch.from_numpy(first_points(cloud, points))[None].to(target))
            )
        return features[0].cpu().numpy()

    return encode
