"""Tables that were once misread. Each stands for a kind of fault."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fsbench
from fsbench import tables
from fsbench.tables import TableOptions

FAULTS = Path(__file__).parent / "faults"


def read(name, **options):
    return fsbench.read_table(FAULTS / name, **{"target": "y", **options})


@pytest.mark.parametrize(
    ("name", "left_out", "categorical"),
    [
        ("text.csv", [], ["sex"]),
        ("all_text.csv", [], ["odor", "cap"]),
        ("tickets.csv", ["ticket"], []),
        ("idnum.csv", ["patient_nbr"], []),
        ("salary.csv", [], []),
        ("distinct_ages.csv", [], []),
        ("nitric.csv", [], []),
        ("clock.csv", ["seen"], []),
        ("greek.csv", [], []),
        ("visits.csv", ["patient_id"], []),
        ("subjects.csv", ["name"], []),
    ],
)
def test_the_features_are_the_measurements_and_categories(name, left_out, categorical):
    data, expected = read(name), pd.read_csv(FAULTS / name).drop(columns=["y", *left_out])
    assert [data.feature_names[feature] for feature in data.categories] == categorical
    assert data.to_frame().to_dict("list") == expected.to_dict("list")
    assert all(repr(column) in " ".join(data.notes) for column in left_out)
    assert (data.groups is None) == (name not in ("visits.csv", "subjects.csv"))


@pytest.mark.parametrize("name", ["visits.csv", "subjects.csv"])
def test_subjects_stay_together_unless_that_is_turned_off(name):
    data, by_row = read(name), read(name, no_groups=True)
    assert data.groups.tolist() == [row // 5 for row in range(120)]
    assert "24 subjects" in data.notes[0] and "--no-groups" in data.notes[0]
    assert (by_row.groups, by_row.feature_names) == (None, data.feature_names)


def test_a_bare_matrix_has_no_identifiers(tmp_path):
    frame = pd.read_csv(FAULTS / "distinct_ages.csv")
    y, X = frame.pop("y"), frame.assign(counter=range(len(frame))).to_numpy()
    np.savez(tmp_path / "bare.npz", X=X, y=y)
    np.testing.assert_array_equal(fsbench.read_table(tmp_path / "bare.npz").X, X)
    np.testing.assert_array_equal(tables.from_frame(pd.DataFrame(X), y).data.X, X)


@pytest.mark.parametrize("target", ["age", "price"])
def test_a_quantity_makes_a_regression(target):
    data = read(f"{target}.csv", target=target)
    assert (data.task, data.y.tolist()) == (
        "regression",
        pd.read_csv(FAULTS / f"{target}.csv")[target].tolist(),
    )


def test_the_column_that_is_unique_names_the_features():
    data = read("genes.csv", labels=FAULTS / "genes_labels.csv")
    genes = pd.read_csv(FAULTS / "genes.csv", engine="pyarrow")  # Before pandas 3, only this engine is exact.
    assert data.feature_names == tuple(genes.accession)
    np.testing.assert_array_equal(data.X, genes.iloc[:, 2:].T)


def test_a_geo_series_brings_its_own_labels():
    reading = tables.read(FAULTS / "geo_series_matrix.txt", TableOptions(target="status"))
    data = reading.data
    assert (data.X.shape, data.classes, data.y[:2].tolist()) == ((20, 12), ("case", "control"), [1, 0])
    assert (data.feature_names[4], data.X[1, 4], reading.row_name(1)) == (
        "1004_at",
        11.43,
        "column 3 (GSM101)",
    )
    with pytest.raises(fsbench.InputError, match=r"Did you mean 'status'\? The columns are 'status'"):
        read("geo_series_matrix.txt", target="state")


@pytest.mark.parametrize(
    ("name", "first_row", "classes"),
    [
        ("integer.arff", [4.46, -2.1], ("p", "q")),
        ("weka.arff", [4.46, -2.1], ("p", "q")),
        ("case.arff", [1.1, 0.34], ("hAd", "had")),
    ],
)
def test_arff_as_weka_reads_it(name, first_row, classes):
    data = read(name, target=None)
    assert (data.X[0].tolist(), data.classes, data.y[:4].tolist()) == (first_row, classes, [0, 1, 0, 1])


def test_a_row_is_named_as_the_file_has_it():
    assert tables.read(FAULTS / "typo.csv", TableOptions(target="y")).row_name(0) == "row 2"
    assert tables.read(FAULTS / "subjects.csv", TableOptions(target="y")).row_name(6) == "row 8 (S01_2)"
    assert tables.read(FAULTS / "weka.arff").row_name(0) == "line 6"


@pytest.mark.parametrize(
    ("name", "options", "shape", "categories", "groups", "task"),
    [
        ("ames.csv", {"target": "price"}, (2930, 79), 43, None, "regression"),
        ("credit.g.arff", {"target": "class"}, (1000, 20), 13, None, "classification"),
        ("sick.arff", {"target": "Class"}, (3772, 28), 22, None, "classification"),
        ("clean2.tsv.gz", {"target": "target"}, (6598, 166), 0, 102, "classification"),
        (
            "Data_Cortex_Nuclear.csv",
            {"target": "class", "drop": "Genotype,Treatment,Behavior"},
            (1080, 77),
            0,
            72,
            "classification",
        ),
        ("splice.arff", {"no_groups": True}, (3190, 60), 60, None, "classification"),
        (
            "10x_pbmc68k_reduced.h5ad",
            {"target": "bulk_labels", "matrix": "raw"},
            (700, 765),
            0,
            None,
            "classification",
        ),
        ("pd_speech.rda", {"target": "class"}, (252, 751), 0, None, "classification"),
        ("riboflavin.RData", {}, (71, 4088), 0, None, "regression"),
    ],
)
@pytest.mark.slow
def test_published_tables_need_no_more_than_their_target(
    real_data, name, options, shape, categories, groups, task
):
    data = fsbench.read_table(real_data / name, **options)
    found = None if data.groups is None else len(set(data.groups))
    assert (data.X.shape, len(data.categories), found, data.task) == (shape, categories, groups, task)
