"""Tables from Python callers, and writing a table again with the chosen features."""

import csv
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fsbench
from fsbench import InputError
from fsbench.tables import TableOptions, from_frame
from fsbench.tables.reduced import write_reduced

ROWS = 24
Y = np.arange(ROWS) % 2


def mixed():
    return pd.DataFrame(
        {
            "patient_id": np.arange(ROWS) // 2 + 100,
            "TNF-\N{GREEK SMALL LETTER ALPHA}": np.random.default_rng(0).normal(size=ROWS).round(3),
            "seen": pd.date_range("2024-01-01", periods=ROWS),
            "ward": ["north", "south", None] * 8,
            "grade": pd.Categorical(["1", "2", "10", "2"] * 6),
            "count": pd.array([1, None, 3] * 8, "Int64"),
            "smokes": [True, False, None] * 8,
        }
    )


def test_a_frame_is_judged_as_its_file_is_and_left_as_it_is(tmp_path):
    frame = mixed()
    reading = from_frame(frame, pd.Series(Y, index=range(50, 50 + ROWS), name="sick"))
    assert (reading.columns.tolist(), reading.target) == ([1, 3, 4, 5, 6], "sick")
    assert reading.data.categories == {1: ("north", "south"), 2: ("1", "10", "2")}
    assert reading.row_name(3) == "row 3 (101)"
    pd.testing.assert_frame_equal(frame, mixed())
    frame.assign(sick=Y).to_parquet(tmp_path / "t.parquet")
    assert fsbench.read_table(tmp_path / "t.parquet", target="sick").digest == reading.data.digest


def test_an_index_names_the_rows_and_given_groups_count():
    frame = mixed().set_axis([f"S{row}" for row in range(ROWS)])
    reading = from_frame(frame, Y, TableOptions(drop="ward"), groups=np.arange(ROWS) // 4)
    assert (reading.columns.tolist(), reading.data.groups.max()) == ([1, 4, 5, 6], 5)
    assert reading.row_name(2).startswith("row S2")


def test_a_frame_of_numbers_keeps_all_but_named_identifiers():
    rows = np.arange(ROWS)
    frame = pd.DataFrame(
        {"a": rows, "b": 20240101 + rows, "visit": 45_000 + 3 * rows, "patient_id": 7 * rows}
    )
    assert from_frame(frame, Y).columns.tolist() == [0, 1, 2]


def test_dollars_have_thousands_commas_and_years_may_be_one():
    frame = pd.DataFrame({"price": ["$12,500", "$896,998"] * 12, "tenure": ["1 year", "3 years"] * 12})
    assert from_frame(frame, Y).data.X[:2].tolist() == [[12_500, 1], [896_998, 3]]


def test_surnames_are_left_out_and_codes_among_numbers_are_levels():
    rows = np.arange(1200)
    frame = pd.DataFrame(
        {
            "Surname": [f"Mc{chr(97 + row % 25)}" for row in rows],
            "street": [f"{chr(97 + row % 20)}{chr(97 + row % 21)} road" for row in rows],
            "diag_1": ["V57" if row == 900 else f"{250 + row % 60}" for row in rows],
            "experience": [">20" if row % 7 == 0 else f"{1 + row % 20}" for row in rows],
        }
    )
    data = from_frame(frame, rows // 600).data
    assert (data.feature_names, data.groups) == (("diag_1", "experience"), None)
    assert [len(levels) for levels in data.categories.values()] == [61, 21]


def test_a_target_of_another_length_is_refused():
    with pytest.raises(InputError, match="each of the 24 rows"):
        from_frame(mixed(), Y[1:])


def test_a_frame_of_sparse_columns_stays_sparse():
    X = sparse.random_array((ROWS, 30), density=0.1, random_state=0, format="csr")
    frame = pd.DataFrame(X.toarray()).add_prefix("w").astype(pd.SparseDtype(float, 0))
    assert (from_frame(frame, Y).data.X != X).nnz == 0


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_a_reduced_table_reads_back_with_its_categories_and_subjects(tmp_path, suffix):
    reading = from_frame(mixed(), Y * 10 + np.arange(ROWS) / 8)
    write_reduced(reading, np.array([1, 0, 3]), tmp_path / f"t{suffix}")
    again = fsbench.read_table(tmp_path / f"t{suffix}", target="y")
    pd.testing.assert_frame_equal(again.to_frame(), reading.data.to_frame().iloc[:, [1, 0, 3]])
    assert (again.y.tolist(), again.groups.tolist()) == (
        reading.data.y.tolist(),
        reading.data.groups.tolist(),
    )


def test_excel_is_told_that_a_file_is_utf8_and_runs_no_formula(tmp_path):
    write_reduced(
        from_frame(mixed().assign(ward=["=1+1", "b"] * 12), Y), np.array([0, 1]), tmp_path / "t.csv"
    )
    header, first, *_ = csv.reader((tmp_path / "t.csv").read_text(encoding="utf-8").splitlines())
    assert (header[:2], first[2]) == (["\ufeffpatient_id", mixed().columns[1]], "'=1+1")


def test_a_sparse_table_is_reduced(tmp_path):
    X = sparse.csr_array(([2.5], ([1], [70_000])), shape=(ROWS, 100_000))
    write_reduced(from_frame(X, Y), np.array([70_000, 3]), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().splitlines()[:3] == ["x70000,x3,y", "0,0,0", "2.5,0,1"]


def test_importing_the_package_loads_no_pandas():
    code = "import sys, fsbench.tables, fsbench.tables.reduced; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
