import re
import tomllib
from importlib import resources

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

from fsbench.data.source import Access, DataSource
from fsbench.registry.catalog import installed
from fsbench_datasets import tables

# Rows, features, categorical features, classes, rows of the smallest class and groups, and the digest.
PUBLISHED = {
    "riboflavin": (71, 4088, 0, 0, 0, 0, "01c0099d7472"),
    "tecator": (215, 100, 0, 0, 0, 0, "158962f30559"),
    "ames": (2930, 79, 44, 0, 0, 0, "62613cfeeb5a"),
    "pol": (15000, 48, 0, 0, 0, 0, "3a04ad8b238a"),
    "permeability": (165, 1107, 0, 0, 0, 0, "0aa8698ea127"),
    "spambase": (4601, 57, 0, 2, 1813, 0, "4f2c86fe6940"),
    "musk": (6598, 166, 0, 2, 1017, 102, "74d97971d041"),
    "pd_speech": (252, 751, 0, 2, 64, 0, "2268bb4994de"),
    "kr_vs_kp": (3196, 36, 36, 2, 1527, 0, "0888b00670dd"),
    "credit_g": (1000, 20, 13, 2, 300, 0, "441a0a260a97"),
    "sick": (3772, 29, 22, 2, 231, 0, "ff28c0637d83"),
    "pbmc68k_reduced": (700, 765, 0, 10, 8, 0, "1624db76cbf6"),
    "communities": (1994, 122, 0, 0, 0, 0, "e1e55e4a71e9"),
    "residential_building": (372, 107, 1, 0, 0, 0, "69953148b60c"),
    "wheat": (599, 1279, 0, 0, 0, 0, "e1138f1a8856"),
    "melting_point": (4401, 202, 0, 0, 0, 0, "79c981cf1d97"),
    "music_origin": (1059, 116, 0, 0, 0, 0, "f8b819060947"),
    "satimage": (6435, 36, 0, 6, 626, 0, "df82ccb47565"),
    "mice_protein": (1080, 77, 0, 8, 105, 72, "b6a90cdefa0c"),
    "grants": (8708, 1502, 5, 2, 3992, 0, "81861a4e0d9a"),
    "splice": (3190, 60, 60, 3, 767, 0, "a60257bc137c"),
    "ionosphere": (351, 34, 0, 2, 126, 0, "4eb67da0e61c"),
    "gravier": (168, 2905, 0, 2, 57, 0, "635428dad98a"),
    "WORC-Lipo": (114, 1015, 0, 2, 57, 0, "1bc1a6dd9830"),
}
# Stored results are found by these.
DIGESTS = {
    "breast_cancer": "ec503761ec31",
    "diabetes": "6c2dae077de5",
    "digits": "a8158adb21f8",
    "synthetic_imbalanced": "20221b489793",
    "synthetic_interactions": "46fa77c10e62",
    "synthetic_mixed": "b6ae35b5bff3",
    "synthetic_regression": "2e550cf6eae1",
    "synthetic_wide": "2acbe4fd8ea1",
    "wine": "0cff9caa0e5b",
}
MANIFESTS = [
    tomllib.loads(file.read_text("utf-8"))
    for file in resources.files("fsbench_datasets").iterdir()
    if file.name.endswith(".toml")
]


def load(name):
    return installed().find(DataSource, name).load(Access(offline=True))


def test_every_manifest_has_a_kind_and_real_data_has_an_entry_for_a_bibliography():
    entries = {}
    for manifest in MANIFESTS:
        assert manifest["kind"] in (
            "wide",
            "mixed",
            "images and signals",
            "text",
            "point clouds",
            "regression",
        )
        assert (manifest["kind"] == "regression") == ("regression" in manifest["suites"])
        if not manifest.get("synthetic"):
            entry = manifest["bibtex"]
            key = re.fullmatch(r"@\w+\{(\w+),\n(  \w+ = \{.+\},\n)+\}", entry)[1]
            assert entry.count("{") == entry.count("}")
            assert entries.setdefault(key, entry) == entry


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLISHED)
def test_published_tables_have_their_known_counts_and_content(real_data, name):
    data = load(name)
    smallest_class = np.bincount(data.y).min() if data.classes else 0
    groups = 0 if data.groups is None else len(set(data.groups))
    counts = (*data.X.shape, len(data.categories), len(data.classes), smallest_class, groups)
    assert (*counts, data.digest[:12]) == PUBLISHED[name]
    source = installed().find(DataSource, name)
    assert source.shape == data.X.shape
    suites = source.suites
    assert ("regression" in suites, "mixed" in suites) == (data.task == "regression", bool(data.categories))
    assert ("develop" in suites) != ("confirm" in suites)


def test_ames_tells_having_none_from_not_knowing(real_data):
    houses = load("ames").to_frame()
    assert len(houses["MS.SubClass"].cat.categories) == 16
    assert (houses["Pool.QC"] == "none").sum() == (houses["Pool.Area"] == 0).sum()
    assert houses["Mas.Vnr.Type"].isna().sum() == 23


def test_a_declared_table_is_read_as_declared(tmp_path):
    path = tmp_path / "mice.csv"
    path.write_text(
        "mouse,leak,cage,scar,coat,weight,score\n"
        + "".join(
            f"{row // 3}_{row},{row % 2},{row % 4},{'ear' if row else ''},None,0.1{row},{row % 2}\n"
            for row in range(12)
        )
    )
    data = tables.load(
        path,
        format="csv",
        task="regression",
        target="score",
        drop=["leak"],
        group="mouse",
        group_pattern="([^_]+)",
        categorical=["cage"],
        blank_means_none=["scar"],
    )
    assert (data.task, data.feature_names) == ("regression", ("cage", "scar", "coat", "weight"))
    assert data.categories == {0: ("0", "1", "2", "3"), 1: ("ear", "none"), 2: ("None",)}
    assert data.groups.tolist() == [row // 3 for row in range(12)]
    assert not np.isnan(data.X).any()


def test_a_question_mark_in_an_arff_file_is_a_missing_value(tmp_path):
    path = tmp_path / "patients.arff"
    path.write_text(
        "@relation patients\n@attribute 'the sex' { F, M}\n@attribute age real\n"
        "@attribute class {ill, well}\n@data\n" + "F,30,ill\nM,?,well\n?,50,ill\nM,60,well\n" * 2
    )
    data = tables.load(path, format="arff", task="classification", target="class")
    assert (data.categories, data.classes) == ({0: ("F", "M")}, ("ill", "well"))
    np.testing.assert_array_equal(data.X[:3], [[0, 30], [1, np.nan], [np.nan, 50]])


def test_the_objects_of_an_r_file_are_stacked_and_joined(tmp_path):
    import rdata

    first, second = pd.DataFrame({"dose": np.arange(6.0)}), pd.DataFrame({"dose": np.arange(6.0, 12)})
    rdata.write_rda(
        tmp_path / "trial.rda", {"first": first, "trial": {"second": second, "y": -np.arange(12.0)}}
    )
    read = {"rows": ["first", "trial$second"], "outcome": "trial$y"}
    data = tables.load(tmp_path / "trial.rda", format="rdata", task="regression", target="trial$y", read=read)
    assert data.X[:, 0].tolist() == (-data.y).tolist() == list(range(12))


@pytest.mark.parametrize(("name", "digest"), DIGESTS.items())
def test_embedded_tables_are_the_same_on_every_install(name, digest):
    assert load(name).digest[:12] == digest


def test_diabetes_is_scikit_learns_in_its_own_units():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    for data in load("diabetes"), load("diabetes"):  # The second comes from the cache.
        assert data.task == "regression"
        np.testing.assert_allclose(data.X, X, rtol=1e-15)
        np.testing.assert_array_equal(data.y, y)


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("USPS", (9298, 256), 10),
        ("tox-171", (171, 5748), 4),
        ("lymphoma", (96, 4026), 9),
        ("lung_discrete", (73, 325), 7),
    ],
)
def test_real_sets_have_their_published_shapes(real_data, name, shape, classes):
    data = load(name)
    assert (data.X.shape, data.X.dtype, len(data.classes)) == (shape, np.float64, classes)


def test_the_true_columns_of_the_synthetic_sets_are_shuffled_and_carry_the_signal():
    wide, crossed = load("synthetic_wide"), load("synthetic_interactions")
    assert np.flatnonzero(wide.truth >= 0).max() > 400
    spreads = np.ptp([wide.X[wide.y == c].mean(axis=0) for c in range(3)], axis=0) / wide.X.std(axis=0)
    assert spreads[wide.truth >= 0].mean() > 3 * spreads[wide.truth < 0].mean()
    first, second = (crossed.X[:, crossed.feature_names.index(f"relevant_{i}")] > 0 for i in (0, 1))
    assert ((first ^ second) == crossed.y).mean() > 0.9
    assert abs((first == crossed.y).mean() - 0.5) < 0.05


@pytest.mark.parametrize("name", ["synthetic_regression", "synthetic_mixed", "synthetic_imbalanced"])
def test_the_true_features_and_no_others_explain_the_target(name):
    from sklearn.linear_model import LinearRegression

    data = load(name)
    frame = data.to_frame()

    def adjusted_r2(column):
        if column.dtype == "category":
            terms = pd.get_dummies(column).to_numpy(float)
        else:
            terms = np.vander(column.fillna(0), 3)[:, :2]
        r2 = LinearRegression().fit(terms, data.y).score(terms, data.y)
        return 1 - (1 - r2) * (len(terms) - 1) / (len(terms) - terms.shape[1] - 1)

    explained = np.array([adjusted_r2(frame[feature]) for feature in frame])
    assert explained[data.truth >= 0].min() > explained[data.truth < 0].max()
    assert [feature.startswith("noise") for feature in frame] == (data.truth < 0).tolist()
