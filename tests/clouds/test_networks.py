import copy
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clouds.network_oracle import ORACLE, authors_state

torch = pytest.importorskip("torch")

from fsbench_plugins.extractors import curvenet, dgcnn, medpt  # noqa: E402
from fsbench_plugins.extractors.networks import kernels  # noqa: E402

BACKENDS = {"dgcnn": dgcnn.dgcnn(), "curvenet": curvenet.curvenet(), "3dmedpt": medpt.medpt()}


def error(found, expected):
    return np.abs(np.asarray(found) - expected).max() / np.abs(expected).max()


def authors_network(name):
    return BACKENDS[name.removesuffix("_e512")].restored(authors_state(name), name).eval()


@pytest.mark.parametrize("plain", [False, True], ids=["shortcuts", "plain"])
@pytest.mark.parametrize("name", ["dgcnn", "dgcnn_e512", "curvenet", "3dmedpt", "3dmedpt_e512"])
@torch.no_grad()
def test_matches_the_authors_code(name, plain):
    oracle = np.load(ORACLE / f"{name}.npz")
    sums = [value.sum(dtype=np.float64) for value in authors_state(name).values()]
    np.testing.assert_allclose(sums, oracle["weight_sums"], rtol=0, atol=1e-9)
    network = authors_network(name).double()
    if plain:
        network.without_shortcuts()
    pooled = network.pooled(torch.from_numpy(oracle["input"]).double())
    hidden = network.hidden(pooled)
    assert error(pooled, oracle["feature_f64"]) < 1e-9
    assert error(hidden, oracle["hidden_f64"]) < 1e-9
    assert error(network.logits(hidden), oracle["logits_f64"]) < 1e-9


@torch.no_grad()
def test_curvenet_pools_a_larger_cloud_as_the_authors_do():
    oracle = np.load(ORACLE / "curvenet.npz")
    pooled = authors_network("curvenet").double().pooled(torch.from_numpy(oracle["input_2048"]).double())
    assert error(pooled, oracle["feature_2048_f64"]) < 1e-9


@pytest.mark.parametrize(
    ("name", "array", "width"),
    [
        ("dgcnn", "hidden", 512),
        ("dgcnn_e512", "feature_max", 512),
        ("curvenet", "feature", 2048),
        ("3dmedpt", "hidden", 512),
    ],
)
def test_extracts_the_papers_vector_in_float32(name, array, width):
    oracle = np.load(ORACLE / f"{name}.npz")
    backend = BACKENDS[name.removesuffix("_e512")]
    features = backend.encoder(authors_network(name), 1024, "paper", "cpu")(oracle["input"][0])
    assert features.shape == (width,)
    assert error(features, oracle[array][0]) < 1e-2


@pytest.mark.parametrize("name", BACKENDS)
def test_training_shortcuts_change_no_gradient_or_statistic(name):
    quick = BACKENDS[name].fresh(3, seed=0).double().train()
    for key, parameter in quick.named_parameters():
        if key.endswith("1.weight") and parameter.ndim == 1:
            parameter.data[::3] *= -1
    plain = copy.deepcopy(quick).without_shortcuts()
    clouds = torch.from_numpy(np.random.default_rng(0).uniform(-0.5, 0.5, (4, 64, 6)))
    results = []
    for network in quick, plain:
        torch.manual_seed(0)
        network(clouds).square().sum().backward()
        gradients = [parameter.grad.flatten() for parameter in network.parameters()]
        results.append([torch.cat(gradients), torch.cat([buffer.flatten() for buffer in network.buffers()])])
    for found, expected in zip(*results, strict=True):
        assert error(found, expected.numpy()) < 1e-9


@given(st.integers(1, 300), st.integers(1, 70), st.sampled_from([2, 20, 10**6]), st.integers(0, 99))
def test_the_neighbour_search_is_a_stable_sort(columns, k, levels, seed):
    scores = np.random.default_rng(seed).integers(levels, size=(5, columns)).astype(np.float32)
    k = min(k, columns)
    assert (kernels.largest(scores, k) == np.argsort(-scores, axis=1, kind="stable")[:, :k]).all()


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="This PyTorch has no Muon to compare with.")
@pytest.mark.parametrize("in_bfloat16", [False, True])
def test_muon_takes_pytorchs_steps(monkeypatch, in_bfloat16):
    from fsbench_plugins.extractors.networks.optimizers import Muon

    monkeypatch.setattr("fsbench_plugins.extractors.networks.layers.CPU_HAS_BFLOAT16", in_bfloat16)
    moved = []
    for kind in Muon, partial(torch.optim.Muon, adjust_lr_fn="match_rms_adamw"):
        torch.manual_seed(0)
        matrices = [0.01 * torch.randn(shape) for shape in ((20, 50), (50, 20))]
        optimizer = kind(matrices, lr=0.01, weight_decay=0.1)
        for _ in range(4):
            for matrix in matrices:
                matrix.grad = torch.randn_like(matrix)
            optimizer.step()
        moved.append(torch.cat([matrix.flatten() for matrix in matrices]).numpy())
    assert error(*moved) <= (0 if in_bfloat16 else 0.02)


@pytest.mark.parametrize("name", BACKENDS)
def test_training_in_bfloat16_follows_the_same_gradient(monkeypatch, name):
    clouds = torch.from_numpy(np.random.default_rng(0).uniform(-0.5, 0.5, (8, 64, 6))).float()
    gradients = []
    for in_bfloat16 in False, True:
        monkeypatch.setattr("fsbench_plugins.extractors.networks.layers.CPU_HAS_BFLOAT16", in_bfloat16)
        network = BACKENDS[name].fresh(3, seed=0).train()
        network.pooled(clouds).square().mean().backward()
        gradients.append(
            torch.cat([one.grad.flatten() for one in network.parameters() if one.grad is not None])
        )
    # Rounding sends some of CurveNet's walks another way.
    assert torch.cosine_similarity(*gradients, dim=0) > 0.8 and not torch.equal(*gradients)
