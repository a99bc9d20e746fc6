import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import fsbench
from clouds.cloud_files import blob, class_folders, with_normals, write
from fsbench.clouds import features
from fsbench.clouds.extractor import Extractor
from fsbench.clouds.features import extract, features_of
from fsbench.clouds.shapes import standard_cloud
from fsbench.clouds.sources import find_clouds
from fsbench.registry.catalog import Registry, installed
from fsbench_plugins.extractors.geometry import geometry

PLUGIN = '''
import numpy as np
import fsbench


@fsbench.extractor
def spread(points, *, power=1):
    """The spread along each axis."""
    return points.std(axis=0) ** power

@fsbench.extractor(learns=True)
def remembers(shapes, y):
    known = {shape.tobytes() for shape in shapes}
    return lambda points: [points.tobytes() in known, len(y)]
'''


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def clouds():
    return fsbench.Clouds.of([blob(n, n % 2) for n in range(20)], np.arange(20) % 2)


def surface():
    return with_normals(blob(0, points=1500))[:, 3:] * [2, 3, 1]


def registry_with(tmp_path, source=PLUGIN):
    return Registry([write(tmp_path / "mine.py", source)])


def test_the_command_extracts_a_folder_with_a_users_extractor(cli, tmp_path):
    class_folders(tmp_path / "parts", "{label}/{part}/{n}.xyz")
    write(tmp_path / "mine.py", PLUGIN)
    done = cli("extract", "parts", "--plugin", "mine.py", "-e", "spread:power=2", "--out", "parts.npz")
    assert "parts (spread:power=2): 12 shapes in 2 classes, 3 features" in done.stdout
    written = np.load(tmp_path / "parts.npz")
    row = written["shapes"].tolist().index("disc/test/5.xyz")
    assert written["y"][row] == "disc" and row in written["test_fold0"]
    np.testing.assert_allclose(written["X"][row], standard_cloud(blob([1, 5], 1)).var(axis=0), rtol=1e-4)


def test_the_default_extractor_tells_the_generated_shapes_apart():
    from sklearn.model_selection import cross_val_score
    from sklearn.svm import SVC

    data = extract(find_clouds("shapes", installed()), None, installed())
    assert data.X.shape == (200, 1024) and data.about.synthetic and data.about.extractor == "geometry"
    assert cross_val_score(SVC(kernel="linear"), data.X, data.y).mean() > 0.85


@pytest.mark.parametrize("with_given_normals", [False, True])
def test_without_a_vertical_no_rotation_changes_the_features(with_given_normals):
    cloud = standard_cloud(with_normals(surface()))
    turned = Rotation.random(random_state=0).apply(cloud.astype(float).reshape(-1, 3)).reshape(-1, 6)
    first, second = (
        geometry(c[:, :3], c[:, 3:] if with_given_normals else None, False) for c in (cloud, turned)
    )
    assert np.abs(first - second).max() < 0.05 * first.std()


def test_with_a_vertical_heading_does_not_matter_but_lying_down_does():
    points = standard_cloud(surface()).astype(float)
    upright = geometry(points, None, True)
    assert np.abs(geometry(Rotation.from_euler("y", 1).apply(points), None, True) - upright).max() < 0.01
    lying = points[:, [2, 0, 1]]
    assert np.abs(geometry(lying, None, True) - upright).max() > 0.5
    np.testing.assert_array_equal(geometry(lying, None, False, up="z"), upright)


@given(
    st.integers(3, 70),
    st.lists(st.sampled_from([0, 1e-9, 1]), min_size=3, max_size=3).filter(any),
    st.booleans(),
)
def test_tiny_flat_and_straight_shapes_get_finite_features(points, extent, upright):
    assert np.isfinite(geometry(standard_cloud(blob(0, points=points) * extent), None, upright)).all()


def test_rows_do_not_depend_on_jobs(clouds, tmp_path, monkeypatch):
    alone = extract(clouds, None, installed())
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / "other"))
    together = extract(clouds, None, installed(), jobs=3)
    np.testing.assert_array_equal(alone.X, together.X)
    assert alone.digest == together.digest


def test_an_interrupted_or_damaged_extraction_redoes_only_what_is_missing(
    clouds, tmp_path, cache, monkeypatch
):
    monkeypatch.setattr(features, "BLOCK", 4)
    spread = registry_with(tmp_path).find(Extractor, "spread")

    def interrupt(done, total):
        if done == 10:
            raise KeyboardInterrupt

    def steps(**options):
        seen = []
        X = features_of(clouds, spread, {}, "v1", progress=lambda done, total: seen.append(done), **options).X
        np.testing.assert_allclose(X, [cloud.std(axis=0) for cloud in clouds.points], rtol=1e-5)
        return seen

    with pytest.raises(KeyboardInterrupt):
        features_of(clouds, spread, {}, "v1", progress=interrupt)
    assert steps() == list(range(8, 21))
    assert steps() == []
    next(cache.rglob("4.npz")).write_bytes(b"PK")
    assert steps() == list(range(16, 21))
    assert steps(fresh=True) == list(range(21))


def test_the_digest_follows_the_shapes_the_parameters_and_the_code(clouds, tmp_path):
    registry = registry_with(tmp_path)
    plain = extract(clouds, "spread", registry)
    assert extract(clouds, "SPREAD:power=1", registry).digest == plain.digest
    others = [
        extract(clouds, "spread:power=2", registry),
        extract(fsbench.Clouds.of([blob(n + 1) for n in range(20)], clouds.y), "spread", registry),
        extract(clouds, "spread", registry_with(tmp_path, PLUGIN.replace(".std(", ".max("))),
    ]
    assert all(other.digest != plain.digest and not np.allclose(other.X, plain.X) for other in others)


def test_an_extractor_that_learns_sees_each_folds_training_shapes_only(clouds, tmp_path):
    data = extract(clouds, "remembers", registry_with(tmp_path))
    assert len(data.folds) == 5 and data.about.extractor == "remembers, fitted per fold"
    for fold, X in zip(data.folds, data.fold_features, strict=True):
        assert np.flatnonzero(X[:, 0]).tolist() == fold.train.tolist()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / 0", "failed on shape 0: ZeroDivisionError"),
        ("[np.nan]", "finite numbers, but for shape 0"),
        ("None", "finite numbers"),
        ("[[1], [2, 3]]", "failed on shape 0"),
        ("np.ones(2 + (points[:, 1].std() < 0.1))", "3 features for shape 1, but 2"),
    ],
)
def test_a_faulty_extractor_is_named_with_the_shape(clouds, tmp_path, body, message):
    registry = registry_with(tmp_path, PLUGIN.replace("points.std(axis=0) ** power", body))
    with pytest.raises(fsbench.InputError, match=f"spread .*{message}"):
        extract(clouds, "spread", registry)
