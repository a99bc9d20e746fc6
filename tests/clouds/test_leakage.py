"""Weights are refused for shapes that they have seen, however those were saved again."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fsbench
from clouds.cloud_files import blob, with_normals, write
from clouds.trained_blobs import blobs, trained
from fsbench.clouds.features import extract
from fsbench.clouds.readers import read_clouds
from fsbench.clouds.sources import find_clouds
from fsbench.clouds.training.leakage import models_for
from fsbench.clouds.training.signatures import Signatures
from fsbench.clouds.training.weights import Weights
from fsbench.data.dataset import About, Fold
from fsbench.registry.catalog import installed

pytest.importorskip("torch")

# fsbench 0.1.0 trained this on `blobs(8, [np.arange(2)])`. Its arrays were then made to repeat, to compress.
FORMAT_1 = Path(__file__).with_name("format-1-weights.npz")
INTRA_WEIGHTS = Path(__file__).parents[2] / "weights" / "3dmedpt-IntrA.npz"
RESAVINGS = {
    "rounded": lambda points: points.round(3),
    "float16": lambda points: points.astype(np.float16),
    "reordered": lambda points: points[::-1],
    "shifted and rescaled": lambda points: (points * 25.4 + [1000, -50, 3]).round(2),
    "another axis up": lambda points: points[:, [0, 2, 1]] * [1, 1, -1],
}


def shapes(seed):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(32, 3)) * rng.uniform(0.2, 1, 3) for _ in range(30)]


def folder(root, clouds, classes="abc", suffix=lambda n: "xyz"):
    for n, cloud in enumerate(clouds):
        if (label := "abc"[n % 3]) in classes:
            write(root / label / f"{n}.{suffix(n)}", cloud)
    return read_clouds(root)


def features(clouds, weights, extra=""):
    return extract(clouds, f"dgcnn:weights={weights}{extra}", installed())


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """One model, which has seen all but the first three of `shapes(0)`."""
    root = tmp_path_factory.mktemp("seen")
    rows = np.arange(30)
    labels = ["abc"[n % 3] for n in rows]
    trained(fsbench.Clouds.of(shapes(0), labels, folds=(Fold(rows[3:], rows[:3]),)), root / "w.npz")
    return root / "w.npz"


@pytest.mark.parametrize("classes", ["abc", "ab"])
@pytest.mark.parametrize("resave", RESAVINGS.values(), ids=RESAVINGS)
def test_shapes_that_were_saved_again_are_refused(weights, tmp_path, resave, classes):
    with pytest.raises(fsbench.InputError, match=r"saw \d test shapes"):
        features(folder(tmp_path, map(resave, shapes(0)), classes), weights, ",unseen=true")


def test_an_old_file_among_the_training_rows_does_not_vouch_for_the_rest(weights, tmp_path):
    clouds = folder(tmp_path, shapes(0), suffix=lambda n: "npy" if n == 3 else "xyz")
    old = np.array([name.endswith(".npy") for name in clouds.names])
    with pytest.raises(fsbench.InputError, match="saw 26 test shapes"):
        features(replace(clouds, folds=(Fold(np.flatnonzero(old), np.flatnonzero(~old)),)), weights)


def test_new_shapes_are_accepted_but_not_with_one_seen_shape_among_them(weights, tmp_path):
    assert features(folder(tmp_path / "new", shapes(1), "ab"), weights).X.shape == (20, 512)
    with pytest.raises(fsbench.InputError, match="saw 1 test shapes"):
        features(folder(tmp_path / "mixed", [shapes(0)[5], *shapes(1)], "ab"), weights)


def test_the_models_of_the_folds_find_their_own_shapes_after_those_were_saved_again(tmp_path):
    clouds = blobs(12, [np.arange(6), np.arange(6, 12)])
    trained(clouds, tmp_path / "w.npz")
    rounded = [cloud.round(4) for cloud in clouds.points]
    resaved = fsbench.Clouds.of_standard(rounded, clouds.y, folds=clouds.folds[::-1])
    found, expected = (features(one, tmp_path / "w.npz").fold_features for one in (resaved, clouds))
    assert np.abs(found[0] - expected[1]).mean() < np.abs(found[0] - expected[0]).mean() / 10


def test_training_leaves_out_resaved_copies_of_test_shapes(tmp_path):
    rows = np.arange(13)
    clouds = [*shapes(0)[:12], shapes(0)[0][::-1].round(4)]
    clouds = fsbench.Clouds.of(clouds, rows % 2, folds=(Fold(rows[2:], rows[:2]),))
    (model,) = trained(clouds, tmp_path / "w.npz").models
    assert sorted(model.seen) == sorted(clouds.identities[2:12])
    assert features(clouds, tmp_path / "w.npz").X.shape == (13, 512)


def test_large_reordered_clouds_of_known_classes_need_the_users_word(tmp_path):
    large = [blob(n, points=3000) for n in range(9)]
    rows = np.arange(9)
    labels = np.array(list("abc" * 3))
    trained(fsbench.Clouds.of(large, labels, folds=(Fold(rows[2:], rows[:2]),)), tmp_path / "w.npz")
    reordered = fsbench.Clouds.of([large[n][::-1] for n in rows[labels != "c"]], labels[labels != "c"])
    with pytest.raises(fsbench.InputError, match="another copy"):
        features(reordered, tmp_path / "w.npz")


@pytest.mark.parametrize("extent", [(1, 1, 1), (1, 1, 0), (1, 0.02, 0.02)], ids=["ball", "plate", "rod"])
def test_other_samplings_of_one_surface_are_no_copies(extent):
    samples = np.random.default_rng(0).uniform(-1, 1, (400, 64, 3)) * extent
    signatures = Signatures.of(fsbench.Clouds.of(samples, np.arange(400) % 2))
    assert signatures.copies_among(signatures.values) == [[row] for row in range(400)]


def test_weights_of_format_1_give_the_features_that_they_always_gave():
    data = features(blobs(8, [np.arange(2)]), FORMAT_1)
    assert data.about.extractor == "dgcnn, trained 1 epoch on 32 points"
    assert Weights.load(FORMAT_1).settings.recipe == "authors"
    expected = [0.22044638, 0.31521329, 0.30829319, 0.25638169, 0.19066286, 0.17492923]
    np.testing.assert_allclose(data.X[0, :6], expected, rtol=1e-4)


def test_weights_of_format_1_doubt_unknown_shapes_of_their_classes():
    rounded = [with_normals(blob([0, n], n % 2)).round(3) for n in range(8)]
    clouds = fsbench.Clouds.of(rounded, ["ball", "disc", "cube", "cube"] * 2, about=About("more"))
    with pytest.raises(fsbench.InputError, match="another copy"):
        features(clouds, FORMAT_1)
    assert "user's word" in features(clouds, FORMAT_1, ",unseen=true").notes[-1]


@pytest.mark.skipif(not INTRA_WEIGHTS.exists(), reason="A source distribution has no weights.")
def test_the_published_weights_load():
    data = extract(blobs(4), f"3dmedpt:weights={INTRA_WEIGHTS}", installed())
    assert data.about.extractor == "3dmedpt, trained 250 epochs on 1024 points of IntrA"
    assert data.X.shape == (4, 512)


@pytest.mark.slow
def test_the_published_weights_know_which_shapes_of_intra_they_saw(real_data):
    clouds, published = find_clouds("IntrA", installed()), Weights.load(INTRA_WEIGHTS)
    assert models_for(clouds, published, "", unseen=False) == list(published.models)
    for fold, model in zip(clouds.folds, published.models, strict=True):
        assert sorted(model.seen) == sorted(clouds.identities[fold.train])
    with pytest.raises(fsbench.InputError, match="refused"):
        models_for(find_clouds("IntrA-by-subject", installed()), published, "", unseen=True)
