"""The GPU's code agrees with the CPU's. These tests run only where there is a CUDA device."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from clouds.network_oracle import ORACLE, authors_state
from clouds.trained_blobs import TINY, blobs, trained
from fsbench.clouds.features import extract
from fsbench.clouds.network_extractor import NetworkExtractor
from fsbench.registry.catalog import installed

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA device.")

from fsbench_plugins.extractors.networks import neighbors  # noqa: E402

NETWORKS = ["dgcnn", "curvenet", "3dmedpt"]


def backend(name):
    return installed().find(NetworkExtractor, name).backend()


@pytest.mark.parametrize(("size", "k"), [(1024, 21), (300, 64), (8, 8)])
def test_the_searches_break_ties_as_on_a_cpu(size, k):
    rng = np.random.default_rng(size)
    scores = torch.tensor(rng.integers(50, size=(3, 7, size)), dtype=torch.float32)
    positions = torch.tensor(rng.integers(-4, 5, size=(3, size, 3)), dtype=torch.float32)
    assert neighbors.largest(scores.cuda(), k, False).cpu().equal(neighbors.largest(scores, k, False))
    on_gpu, on_cpu = (neighbors.farthest(p, k, False, skip_within=2) for p in (positions.cuda(), positions))
    assert on_gpu.cpu().equal(on_cpu)


@pytest.mark.parametrize("name", NETWORKS)
@torch.no_grad()
def test_a_gpu_matches_the_authors_code(name):
    oracle = np.load(ORACLE / f"{name}.npz")
    network = backend(name).restored(authors_state(name), name).eval().double().cuda()
    logits = network(torch.from_numpy(oracle["input"]).double().cuda())
    np.testing.assert_allclose(
        logits.cpu(), oracle["logits_f64"], atol=1e-9 * abs(oracle["logits_f64"]).max()
    )


@pytest.mark.parametrize("name", NETWORKS)
def test_a_gpu_finds_the_gradients_of_a_cpu(name):
    on_cpu = backend(name).fresh(3, seed=0).double().train()
    on_gpu = copy.deepcopy(on_cpu).cuda()
    clouds = torch.from_numpy(np.random.default_rng(0).uniform(-0.5, 0.5, (4, 64, 6)))
    gradients = []
    for network, batch in (on_cpu, clouds), (on_gpu, clouds.cuda()):
        network.pooled(batch).square().sum().backward()
        gradients.append(
            torch.cat([p.grad.flatten().cpu() for p in network.parameters() if p.grad is not None])
        )
    assert torch.dist(*gradients) < 1e-8 * gradients[0].norm()


@pytest.mark.parametrize("recipe", ["authors", "quick"])
@pytest.mark.parametrize("name", NETWORKS)
def test_training_on_a_gpu_resumes_and_learns(name, recipe, tmp_path, monkeypatch):
    monkeypatch.setattr("fsbench_plugins.extractors.networks.trainer.SECONDS_BETWEEN_CHECKPOINTS", 0)
    clouds = blobs(60, [np.arange(6)])
    settings = replace(TINY, epochs=8, rate=0.001, recipe=recipe)

    def interrupt(done, total):
        if done == 7:
            monkeypatch.setattr("fsbench_plugins.extractors.networks.trainer.SECONDS_BETWEEN_CHECKPOINTS", 60)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(clouds, tmp_path / "w.npz", name, settings, device="cuda", progress=interrupt)
    lines = []
    (model,) = trained(clouds, tmp_path / "w.npz", name, settings, device="cuda", report=lines.append).models
    assert lines[0] == "resuming after step 7 of 48"
    assert model.scores[-3:, 0].mean() < model.scores[0, 0]


@pytest.mark.parametrize("name", NETWORKS)
def test_a_gpu_extracts_the_features_of_a_cpu(name, tmp_path, monkeypatch):
    features = []
    for device in "cpu", "cuda":
        monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / device))
        features.append(extract(blobs(8), f"{name}:points=32", installed(), device=device, jobs=2).X)
    np.testing.assert_allclose(*features, atol=1e-3 * abs(features[0]).max())
