"""The files of other statistics packages and libraries give the clean table."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fsbench
from fsbench import InputError
from fsbench.tables import is_table_folder
from tables.clinic import NAMES, assert_clean, values

X, y = values()
PLAIN_NAMES = ["age", "dose", "delta", "count"]
CODES = (y == "sick").astype(np.int8)


def frame():
    return pd.DataFrame(X, columns=PLAIN_NAMES).assign(label=pd.Categorical(y))


def save_r(path, content):
    import rdata

    (rdata.write_rds if path.suffix == ".rds" else rdata.write_rda)(path, content)


SAVERS = {
    "t.feather": lambda table, path: table.to_feather(path),
    "t.dta": lambda table, path: table.to_stata(path, convert_dates={"seen": "td"}),
    "t.rds": lambda table, path: save_r(path, table.drop(columns="seen")),
    "t.RData": lambda table, path: save_r(path, {"clinic": table.drop(columns="seen"), "n": np.ones(1)}),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_data_frame(tmp_path, name):
    SAVERS[name](frame().assign(seen=pd.date_range("2024-01-01", periods=24)), tmp_path / name)
    assert_clean(fsbench.read_table(tmp_path / name, target="label"), names=PLAIN_NAMES)
    with pytest.raises(InputError, match="Did you mean 'label'"):
        fsbench.read_table(tmp_path / name, target="lable")


def test_an_r_list_of_a_matrix_a_factor_and_subjects(tmp_path):
    save_r(tmp_path / "t.rda", {"study": {"x": X, "y": pd.Categorical(y), "subject": np.arange(24.0) // 2}})
    data = fsbench.read_table(tmp_path / "t.rda")
    assert_clean(data, names=None)
    assert data.groups.tolist() == [row // 2 for row in range(24)]


def test_a_factor_of_numbers_is_classes_and_a_category(tmp_path):
    grades = pd.Categorical([str(row % 12 * 3 + 5) if row % 5 else "5" for row in range(24)])
    frame().assign(grade=grades).to_feather(tmp_path / "t.feather")
    assert fsbench.read_table(tmp_path / "t.feather", target="grade").task == "classification"
    assert list(fsbench.read_table(tmp_path / "t.feather", target="label").categories) == [4]


def test_a_folder_of_parquet_parts(tmp_path):
    for number, rows in enumerate([slice(10), slice(10, None)]):
        frame()[rows].to_parquet(tmp_path / f"part-{number}.snappy.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    assert is_table_folder(tmp_path)
    assert_clean(fsbench.read_table(tmp_path, target="label"), names=PLAIN_NAMES)
    frame().drop(columns="age").to_parquet(tmp_path / "other.parquet")
    with pytest.raises(InputError, match="different columns"):
        fsbench.read_table(tmp_path, target="label")


def test_a_partition_is_a_column(tmp_path):
    frame().to_parquet(tmp_path / "set", partition_cols=["label"])
    data = fsbench.read_table(tmp_path / "set", target="label")
    np.testing.assert_array_equal(data.X, X[np.argsort(y, kind="stable")])
    assert (data.classes, data.y.tolist()) == (("healthy", "sick"), [0] * 12 + [1] * 12)
    assert not is_table_folder(tmp_path)


def save_h5ad(path, version):
    """Write the layout of AnnData 0.6, 0.7 or 0.8 and later. The raw values are twice those of X."""
    cells, genes = [f"AAC{row}" for row in range(24)], NAMES
    donors, labels = np.arange(24) // 2, ["healthy", "sick"]
    with h5py.File(path, "w") as file:
        file["X"], matrix = X, sparse.csc_array(2 * X)
        raw = file.create_group("raw.X" if version == 6 else "raw/X")
        raw["data"], raw["indices"], raw["indptr"] = matrix.data, matrix.indices, matrix.indptr
        if version == 6:
            raw.attrs.update(h5sparse_format="csc", h5sparse_shape=X.shape)
            file["obs"] = np.rec.fromarrays([np.bytes_(cells), CODES, donors], names="index,kind,donor")
            file["var"] = file["raw.var"] = np.rec.fromarrays([np.strings.encode(genes)], names="index")
            file["uns/kind_categories"] = np.bytes_(labels)
            return
        raw.attrs.update({"encoding-type": "csc_matrix", "shape": X.shape})
        for place, index in ("obs", cells), ("var", genes), ("raw/var", genes):
            file[f"{place}/_index"] = index
            file[place].attrs["_index"] = "_index"
        file["obs"].attrs["column-order"] = ["kind", "donor"]
        if version == 7:
            file["obs/kind"], file["obs/__categories/kind"], file["obs/donor"] = CODES, labels, donors
        else:
            file["obs/kind/codes"], file["obs/kind/categories"] = CODES, labels
            file["obs/donor/values"], file["obs/donor/mask"] = donors, np.zeros(24, dtype=bool)


@pytest.mark.parametrize("version", [6, 7, 8])
def test_h5ad(tmp_path, version):
    save_h5ad(tmp_path / "t.h5ad", version)
    data = fsbench.read_table(tmp_path / "t.h5ad", target="kind")
    assert_clean(data)
    assert data.groups.tolist() == [row // 2 for row in range(24)]
    raw = fsbench.read_table(tmp_path / "t.h5ad", target="kind", matrix="raw", keep="donor")
    np.testing.assert_array_equal(raw.X.toarray(), np.column_stack([2 * X, np.arange(24) // 2]))
    with pytest.raises(InputError, match=r"no matrix 'counts'. It has 'X', 'raw'"):
        fsbench.read_table(tmp_path / "t.h5ad", target="kind", matrix="counts")


HEADER = "@relation r\n@attribute a numeric\n@attribute b {x,'y, z'}\n@attribute class {p,q}\n@data\n"


def test_arff_with_weights_quotes_and_sparse_rows(tmp_path):
    (tmp_path / "t.arff").write_text(HEADER + "{0 2, 1 'y, z'}, {3}\n{2 q}\n5 ? q {0.5}\n{}\n")
    data = fsbench.read_table(tmp_path / "t.arff")
    np.testing.assert_array_equal(data.X.toarray(), [[2, 1], [0, 0], [5, np.nan], [0, 0]])
    assert (data.categories, data.y.tolist()) == ({1: ("x", "y, z")}, [0, 1, 1, 0])
    assert "weights are not used" in data.notes[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,x", "Line 7 has 2 values for 3"),
        ("one,x,p", "Line 7 has 'one', which 'a' cannot hold"),
        ("1,X,p", "Line 7 has 'X', which 'b' cannot hold"),
        ("{3 1}", "Line 7 is not pairs"),
    ],
)
def test_a_faulty_arff_line_is_named(tmp_path, line, message):
    (tmp_path / "t.arff").write_text(f"{HEADER}1,x,p\n{line}\n")
    with pytest.raises(InputError, match=message):
        fsbench.read_table(tmp_path / "t.arff")
