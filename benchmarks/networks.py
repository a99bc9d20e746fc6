"""Each network's exact shortcuts beside its plain form, in use and in training, and the default extractor."""

import copy
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from benchmarks.harness import Row, timed
from fsbench.clouds.extractor import Extractor
from fsbench.clouds.network_extractor import NetworkExtractor
from fsbench.clouds.shapes import Clouds
from fsbench.registry.catalog import installed
from fsbench_plugins.extractors.networks.layers import Network

TRAINING_BATCH = 8
CASES = (
    ("dgcnn", {"width": 1024}, 3),
    ("dgcnn", {"width": 512}, 3),
    ("curvenet", {}, None),
    ("3dmedpt", {}, None),
)


def measure() -> Iterator[Row]:
    directions = np.random.default_rng(0).normal(size=(1024, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    ellipsoid = np.hstack([directions * [1, 0.7, 0.4], directions])
    for upright in True, False:
        clouds = Clouds.of([ellipsoid] * 3, [0, 1, 1], upright=upright)
        encode = installed().find(Extractor, "geometry").set_up(clouds, {}).encoders[0].load("cpu")
        seconds, _ = timed(partial(encode, clouds.points[0]))
        yield Row(f"`geometry`, {'upright' if upright else 'any pose'}", "1024 points", seconds)
    for name, options, target in CASES:
        backend = installed().find(NetworkExtractor, name).backend()
        network = backend.fresh(40, 0, **options)
        results = []
        for form in network, copy.deepcopy(network).without_shortcuts():
            work = partial(backend.encoder(form, 1024, "pooled", "cpu"), clouds.points[0])
            work()
            results.append(timed(work))
        (seconds, features), (plain_seconds, plain) = results
        agreement = f"within {np.abs(features - plain).max() / np.abs(plain).max():.0e} in float32"
        what = f"`{name}` inference" + "".join(f", {key} {value}" for key, value in options.items())
        yield Row(what, "1024 points", seconds, "its plain form", plain_seconds, target, agreement)
    batch = torch.from_numpy(clouds.points[0]).repeat(TRAINING_BATCH, 1, 1)
    batch += 0.01 * torch.randn(batch.shape, generator=torch.Generator().manual_seed(0))
    for name in "dgcnn", "curvenet", "3dmedpt":
        network = installed().find(NetworkExtractor, name).backend().fresh(40, 0)
        forms = network, copy.deepcopy(network).without_shortcuts()
        _gradients(network, batch)
        seconds, plain_seconds = (timed(partial(_gradients, form, batch))[0] for form in forms)
        data = f"{TRAINING_BATCH} clouds of 1024 points"
        yield Row(f"`{name}` training step", data, seconds, "its plain form", plain_seconds, 2)


def _gradients(network: Network, batch: torch.Tensor) -> None:
    network.zero_grad()
    network(batch).square().mean().backward()
