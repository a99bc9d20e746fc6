"""The weights in the repository, on the real shapes."""

from pathlib import Path

import numpy as np
import pytest

from fsbench.clouds.network_extractor import NetworkExtractor
from fsbench.clouds.sources import find_clouds
from fsbench.clouds.training.weights import Weights
from fsbench.records.store import Store
from fsbench.registry.catalog import installed

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("path", sorted(ROOT.glob("weights/*.npz")), ids=lambda path: path.stem)
def test_each_file_has_rows_on_the_leaderboard_and_no_signatures_of_the_data(path):
    weights = Weights.load(path)
    assert path.stem == f"{weights.network}-{weights.dataset}"
    assert all(model.signatures is None for model in weights.models)
    label = f"{weights.network}, trained {weights.settings.epochs} epochs on {weights.settings.points} points"
    assert (weights.dataset, label) in {
        (card.about.name, card.about.extractor) for card in Store(ROOT / "leaderboard").data_cards()
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", ["curvenet", "dgcnn"])
def test_the_modelnet40_weights_classify_its_test_shapes(real_data, name):
    torch = pytest.importorskip("torch")
    clouds, weights = (
        find_clouds("ModelNet40", installed()),
        Weights.load(ROOT / f"weights/{name}-ModelNet40.npz"),
    )
    network = (
        installed().find(NetworkExtractor, name).backend().restored(weights.models[0].state, name).eval()
    )
    rows = clouds.folds[0].test[::40]
    with torch.no_grad():
        guesses = network(
            torch.from_numpy(np.array([clouds.points[row][: weights.settings.points] for row in rows]))
        )
    assert (guesses.argmax(-1).numpy() == clouds.y[rows]).mean() > 0.8
