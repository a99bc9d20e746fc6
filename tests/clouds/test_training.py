import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import fsbench
import fsbench_plugins
from clouds.cloud_files import blob, class_folders, with_normals
from clouds.network_oracle import ORACLE, authors_state
from clouds.trained_blobs import TINY, blobs, trained
from fsbench.cli.train import command as train_command
from fsbench.clouds.extractor import Extractor
from fsbench.clouds.features import extract
from fsbench.clouds.training.backend import FoldJob
from fsbench.clouds.training.recipe import Recipe
from fsbench.clouds.training.weights import Settings, Weights
from fsbench.registry.catalog import installed
from fsbench.registry.fingerprint import fingerprint

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def two_folds(tmp_path_factory):
    clouds = blobs(20, [np.arange(10), np.arange(10, 20)])
    path = tmp_path_factory.mktemp("weights") / "two.npz"
    trained(clouds, path)
    return clouds, path


def test_training_learns_and_keeps_its_best_epoch(tmp_path):
    clouds = blobs(60, [np.arange(20)])
    path = tmp_path / "w.npz"
    (model,) = trained(clouds, path, settings=replace(TINY, epochs=6, batch=6, rate=0.003)).models
    assert model.scores[model.epoch - 1, 2] == model.scores[:, 2].max() == 1
    X = extract(clouds, f"dgcnn:weights={path}", installed()).X
    balls, discs = (X[20 + label :: 2].mean(axis=0) for label in (0, 1))
    assert (((X[:20] - (balls + discs) / 2) @ (discs - balls) > 0) == clouds.y[:20]).mean() >= 0.9


@pytest.mark.parametrize("name", ["curvenet", "3dmedpt"])
def test_extraction_uses_the_trained_weights(name, tmp_path):
    clouds = blobs(12, [np.arange(2)])
    assert trained(clouds, tmp_path / "w.npz", name).normals == (name == "3dmedpt")
    specs = f"{name}:weights={tmp_path / 'w.npz'}", f"{name}:points=32"
    assert not np.allclose(*(extract(clouds, spec, installed()).X for spec in specs))


@pytest.mark.slow
def test_the_command_trains_weights_that_extraction_names(cli, tmp_path):
    class_folders(tmp_path / "parts", "{part}/{label}/{n}.xyz")
    done = cli("train", "dgcnn", "parts", "--epochs", 2, "--points", 32)
    assert "epoch 2/2" in done.stderr and "--extractor dgcnn:weights=dgcnn-parts.npz" in done.stdout
    assert Weights.load(tmp_path / "dgcnn-parts.npz").settings == Settings(2, 32, 32, 7e-4, 0, "quick")
    command = "extract", "parts", "--extractor", "dgcnn:weights=dgcnn-parts.npz", "--out"
    assert "--force" in cli(*command, "dgcnn-parts.npz", status=2).stderr
    done = cli(*command, "features.npz")
    assert {"X", "X_fold0"} & set(np.load(tmp_path / "features.npz")) == {"X_fold0"}
    assert "parts (dgcnn, trained 2 epochs on 32 points): 12 shapes in 2 classes, 512 features" in done.stdout


@pytest.mark.parametrize("recipe", ["authors", "quick", "growing"])
def test_resuming_gives_the_uninterrupted_weights(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr("fsbench_plugins.extractors.networks.trainer.SECONDS_BETWEEN_CHECKPOINTS", 0)
    clouds, settings = blobs(22, [np.arange(2)]), replace(TINY, epochs=2, recipe=recipe)
    (whole,) = trained(clouds, tmp_path / "whole.npz", settings=settings).models

    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(clouds, tmp_path / "w.npz", settings=settings, progress=interrupt)
    lines = []
    (resumed,) = trained(clouds, tmp_path / "w.npz", settings=settings, report=lines.append).models
    assert lines[0] == "resuming after step 3 of 4"
    np.testing.assert_equal((resumed.state, resumed.scores), (whole.state, whole.scores))


@pytest.mark.parametrize("name", ["dgcnn", "curvenet", "3dmedpt"])
def test_a_growing_recipe_keeps_only_an_epoch_on_all_the_points(name, tmp_path):
    settings, lines = replace(TINY, epochs=5, points=128, recipe="growing"), []
    weights = trained(blobs(12, [np.arange(2)]), tmp_path / "w.npz", name, settings, report=lines.append)
    sizes = [" on 32 points"] * 2 + [" on 64 points"] * 2 + [""]
    assert [line.partition(":")[0] for line in lines] == [f"epoch {n}/5{s}" for n, s in enumerate(sizes, 1)]
    assert weights.models[0].epoch == 5


def test_a_batch_holds_points_of_its_own_shapes_and_repeats_them_only_if_there_are_too_few():
    from fsbench_plugins.extractors.networks.batches import Batches

    clouds = fsbench.Clouds.of(
        [with_normals(blob(size, points=size)) for size in (5, 90, 20, 40)], list("abab")
    )
    batches = Batches(clouds, np.array([3, 0, 1]), torch.device("cpu"))
    chosen = torch.tensor([1, 2, 0])
    drawn = batches.augmented(chosen, 32, Recipe(epochs=1, rate=1, stretch=(2, 2), shift=0)).numpy()
    for row, first, cloud in zip([0, 1, 3], batches.first_points(chosen, 32), drawn, strict=True):
        np.testing.assert_array_equal(first, np.resize(clouds.points[row], (32, 6)))
        distinct = set(map(tuple, cloud / np.float32([2, 2, 2, 1, 1, 1])))
        assert distinct <= set(map(tuple, clouds.points[row]))
        assert len(distinct) == min(32, len(clouds.points[row]))


@pytest.mark.parametrize("edited", ["layers.py", "trainer.py"])
def test_the_key_of_features_and_checkpoints_covers_the_networks_code(edited, tmp_path):
    shutil.copytree(Path(fsbench_plugins.__file__).parent, tmp_path / "fsbench_plugins")
    with (tmp_path / "fsbench_plugins/extractors/networks" / edited).open("a") as file:
        file.write("EDITED = True\n")
    module = installed().find(Extractor, "dgcnn").module
    script = f"from fsbench.registry.fingerprint import fingerprint; print(fingerprint({module!r}))"
    found = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert len(found.strip()) == len(fingerprint(module)) and found.strip() != fingerprint(module)


def test_a_rate_alone_is_a_rate_for_the_authors_recipe(tmp_path):
    shapes, out = class_folders(tmp_path / "parts", "{part}/{label}/{n}.xyz"), tmp_path / "w.npz"
    options = ["--epochs=1", "--points=32", "--rate=0.1", "--balanced", f"--out={out}"]
    assert CliRunner().invoke(train_command, ["dgcnn", str(shapes), *options]).exit_code == 0
    assert Weights.load(out).settings == Settings(1, 32, 32, 0.1, 0, "authors", balanced=True)


@pytest.mark.parametrize(("balanced", "share"), [(False, 0.1), (True, 0.5)])
def test_balanced_epochs_draw_a_rare_class_as_often_as_the_other(balanced, share):
    clouds, rows = blobs(60, labels="abbbbbbbbb"), np.arange(60)
    recipe = installed().find(Extractor, "dgcnn").recipes["quick"]
    job = FoldJob(clouds, rows[10:], rows[:10], recipe, replace(TINY, balanced=balanced))
    drawn = job.training_rows[np.concatenate([job.order(epoch) for epoch in range(40)])]
    assert (clouds.y[drawn] == 0).mean() == pytest.approx(share, abs=0.04)


def test_finished_weights_are_neither_redone_nor_overwritten(two_folds):
    clouds, path = two_folds
    assert len(trained(clouds, path, progress=lambda *_: pytest.fail("It trained again.")).models) == 2
    with pytest.raises(fsbench.InputError, match="exists"):
        trained(clouds, path, settings=replace(TINY, seed=1))


def test_test_shapes_have_no_effect_on_the_weights(tmp_path):
    clouds = blobs(14, [np.arange(4)])
    others = [*blobs(4, seed=1).points, *clouds.points[4:]]
    changed = fsbench.Clouds.of_standard(others, np.r_[1, 1, 1, 0, clouds.y[4:]], folds=clouds.folds)
    first, second = (trained(c, tmp_path / f"{n}.npz").models[0] for n, c in enumerate([clouds, changed]))
    np.testing.assert_equal((first.state, first.scores), (second.state, second.scores))


def test_each_fold_gets_the_model_that_never_saw_its_test_shapes(two_folds):
    clouds, path = two_folds
    for fold, model in zip(clouds.folds, Weights.load(path).models, strict=True):
        assert sorted(model.seen) == sorted(clouds.identities[fold.train])
    data = extract(clouds, f"dgcnn:weights={path}", installed())
    assert not np.allclose(*data.fold_features)
    swapped = extract(replace(clouds, folds=clouds.folds[::-1]), f"dgcnn:weights={path}", installed())
    np.testing.assert_array_equal(swapped.fold_features, data.fold_features[::-1])


@pytest.mark.parametrize("extra", ["", ",unseen=true"])
@pytest.mark.parametrize("folds", [(), [np.arange(8, 12)]])
def test_weights_that_saw_a_splits_test_shapes_are_refused(two_folds, folds, extra):
    with pytest.raises(fsbench.InputError, match=r"refused .* saw \d test shapes"):
        extract(blobs(20, folds), f"dgcnn:weights={two_folds[1]}{extra}", installed())


def test_weights_carry_over_to_other_shapes_unless_they_may_be_a_copy(two_folds):
    spec = f"dgcnn:weights={two_folds[1]}"
    data = extract(blobs(6, seed=1, name="other", labels="xy"), spec, installed())
    assert data.about.extractor == "dgcnn, trained 1 epoch on 32 points of blobs" and not data.fold_features
    with pytest.raises(fsbench.InputError, match="another copy"):
        extract(blobs(6, seed=1, name="other"), spec, installed())


@pytest.mark.parametrize(("name", "width"), [("dgcnn", 512), ("curvenet", 2048), ("3dmedpt", 512)])
def test_an_untrained_network_says_so_and_its_rows_do_not_depend_on_jobs(name, width, tmp_path, monkeypatch):
    results = []
    for jobs in 1, 3:
        monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / str(jobs)))
        results.append(extract(blobs(4), f"{name}:points=64", installed(), jobs=jobs))
    assert results[0].about.extractor == f"{name}:points=64, untrained" and results[0].X.shape == (4, width)
    np.testing.assert_array_equal(results[0].X, results[1].X)


def checkpoint(name, path, keep=""):
    state = authors_state(name)
    torch.save({f"module.{key}": torch.from_numpy(state[key]) for key in state if key.startswith(keep)}, path)
    return path


@pytest.mark.parametrize("keep", ["", "encoder."], ids=["classifier", "autoencoder"])
def test_an_authors_checkpoint_gives_the_authors_features(tmp_path, keep):
    oracle = np.load(ORACLE / "dgcnn_e512.npz")
    clouds = fsbench.Clouds.of_standard([*oracle["input"], oracle["input"][0]], list("aba"))
    data = extract(clouds, f"dgcnn:weights={checkpoint('dgcnn_e512', tmp_path / 'm.t7', keep)}", installed())
    assert "outside checkpoint" in data.about.extractor and str(tmp_path) not in data.about.extractor
    np.testing.assert_allclose(data.X[:2], oracle["feature_max"], atol=1e-2 * oracle["feature_max"].max())


def test_outside_checkpoints_that_may_have_seen_test_shapes_are_refused(tmp_path):
    spec = f"3dmedpt:points=32,weights={checkpoint('3dmedpt', tmp_path / 'intra.t7')}"
    with pytest.raises(fsbench.InputError, match="model per fold"):
        extract(blobs(10), spec, installed())
    assert "user's word" in extract(blobs(10), spec + ",unseen=true", installed()).notes[-1]
    spec = f"dgcnn:weights={checkpoint('dgcnn_e512', tmp_path / 'shapenet.pkl')}"
    with pytest.raises(fsbench.InputError, match="ShapeNetCore's test shapes"):
        extract(blobs(110, [np.arange(55)], labels=range(55)), spec, installed())


def test_wrong_weights_are_named(tmp_path, two_folds):
    torch.save(torch.nn.Linear(2, 2), tmp_path / "object.pt")
    (tmp_path / "cut.npz").write_bytes(two_folds[1].read_bytes()[:9999])
    for path, message in [
        (tmp_path / "object.pt", "Python objects"),
        (tmp_path / "cut.npz", "damaged"),
        (tmp_path / "absent.pt", "does not exist"),
        (checkpoint("dgcnn", tmp_path / "other.t7"), "no weights for this network"),
        (two_folds[1], "weights of dgcnn"),
    ]:
        with pytest.raises(fsbench.InputError, match=f"{path.name}.*{message}"):
            extract(two_folds[0], f"curvenet:weights={path}", installed())


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_missing_gpu_is_a_message(device, tmp_path):
    if getattr(torch, device).is_available():
        pytest.skip("There is such a GPU.")
    with pytest.raises(fsbench.InputError, match=f"no {device.upper()} device"):
        extract(blobs(4, seed=7), "dgcnn", installed(), device=device)
    with pytest.raises(fsbench.InputError, match=f"no {device.upper()} device"):
        trained(blobs(10), tmp_path / "w.npz", device=device)


def test_compiling_for_a_cpu_is_a_message(tmp_path):
    with pytest.raises(fsbench.InputError, match="--compile needs --device cuda"):
        trained(blobs(10), tmp_path / "w.npz", compiled=True)


def test_a_training_that_diverges_says_so_and_writes_no_weights(tmp_path):
    with pytest.raises(fsbench.InputError, match=r"diverged in epoch \d. Lower --rate"):
        trained(blobs(22, [np.arange(2)]), tmp_path / "w.npz", settings=replace(TINY, epochs=3, rate=1e30))
    assert not (tmp_path / "w.npz").exists()
