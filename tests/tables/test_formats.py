import datetime
import subprocess
import sys
import tracemalloc

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import io, sparse

import fsbench
from fsbench import InputError
from fsbench.data import validation
from fsbench.tables.matlab import read_matlab
from tables.clinic import NAMES, assert_clean, cells, values

X, y = values()
CODES = (y == "sick") + 1


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def save_v73(path, **variables):
    """The layout that MATLAB writes: HDF5 after a 512-byte header, with columns first."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if sparse.issparse(value):
                group, matrix = file.create_group(name), sparse.csc_array(value)
                group.attrs["MATLAB_sparse"] = matrix.shape[0]
                group["data"], group["ir"], group["jc"] = matrix.data, matrix.indices, matrix.indptr
            elif np.asarray(value).dtype.kind == "U":
                references = []
                for place, word in enumerate(value):
                    cell = file.create_dataset(
                        f"#refs#/{name}{place}", data=[[ord(c)] for c in word], dtype="u2"
                    )
                    cell.attrs["MATLAB_class"] = np.bytes_("char")
                    references.append(cell.ref)
                file.create_dataset(name, data=[references], dtype=h5py.ref_dtype)
            else:
                file[name] = np.atleast_2d(value.T)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_v5(path, **variables):
    cell = {name: np.array(v, dtype=object) for name, v in variables.items() if name in ("names", "label")}
    io.savemat(path, variables | cell, oned_as="column", do_compression=True)


def save_npz(path, **variables):
    with path.open("wb") as file:
        np.savez(file, **variables)


ARRAY_FILES = pytest.mark.parametrize(
    ("name", "save"),
    [("a.mat", save_v5), ("b.mat", save_v73), ("c.npz", save_npz)],
    ids=["v5", "v7.3", "npz"],
)


def test_workbook_with_a_title_dates_notes_and_numbers_as_text(tmp_path):
    rows = [[None, *row, datetime.date(2024, 1, 1 + i)] for i, row in enumerate(cells(number=float))]
    rows[0][-1], rows[3][2] = "seen", f" {rows[3][2]} "
    save_workbook(
        tmp_path / "t.xlsx", Notes=[["Read me"], ["Wave", 2]], Data=[[], [None, "Study"], [], *rows]
    )
    data = fsbench.read_table(tmp_path / "t.xlsx", target="label")
    assert_clean(data)
    assert "sheet 'Data'" in data.notes[0] and "dates or times: 'seen'" in data.notes[-1]


def test_workbook_numbers_beside_decimal_commas(tmp_path):
    rows = [["x", "label"], [1.234, "a"], ["2,5", "b"], ["3,75", "a"], [4, "b"]]
    save_workbook(tmp_path / "t.xlsx", Data=rows)
    assert fsbench.read_table(tmp_path / "t.xlsx", target="label").X[:, 0].tolist() == [1.234, 2.5, 3.75, 4]


def test_two_sheets_with_a_table_need_a_choice(tmp_path):
    save_workbook(tmp_path / "t.xlsx", Old=cells(12, float), New=cells(24, float))
    with pytest.raises(InputError, match=r"'Old', 'New'. Choose one with --sheet"):
        fsbench.read_table(tmp_path / "t.xlsx", target="label")
    assert_clean(fsbench.read_table(tmp_path / "t.xlsx", target="label", sheet="new"))


def test_merged_labels_and_error_cells(tmp_path):
    book = save_workbook(tmp_path / "t.xlsx", Data=cells(number=float))
    book["Data"].merge_cells("E2:E13")
    book.save(tmp_path / "t.xlsx")
    assert fsbench.read_table(tmp_path / "t.xlsx", target="label").y[:14].tolist() == [0] * 13 + [1]
    book["Data"]["C9"] = "#DIV/0!"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="row 9 has '#DIV/0!'"):
        fsbench.read_table(tmp_path / "t.xlsx", target="label")


def test_a_stray_cell_far_away_is_refused_at_once(tmp_path):
    book = save_workbook(tmp_path / "t.xlsx", Data=cells(number=float))
    book["Data"]["XFD1048576"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match=r"too large.*stray cell"):
        fsbench.read_table(tmp_path / "t.xlsx", target="label")


def test_parquet_with_an_index_and_other_types(tmp_path):
    frame = pd.DataFrame(X, columns=NAMES, index=np.arange(24) * 37 % 101).astype({"age": "Int16"})
    frame = frame.assign(
        label=pd.Categorical(y),
        seen=pd.date_range("2024-01-01", periods=24, tz="UTC"),
        stay=pd.to_timedelta(np.arange(24) % 5, unit="D"),
        tags=[[1.0, 2.0]] * 24,
    )
    frame.to_parquet(tmp_path / "t.parquet")
    data = fsbench.read_table(tmp_path / "t.parquet", target="label")
    assert_clean(data)
    assert data.notes[0] == "Left out as dates or times: 'seen', 'stay'."


@ARRAY_FILES
def test_arrays_with_names_and_text_labels(tmp_path, name, save):
    save(tmp_path / name, X=X, label=y, names=NAMES, who=np.arange(24) // 2)
    data = fsbench.read_table(tmp_path / name, group="who")
    assert_clean(data)
    assert data.groups[:4].tolist() == [0, 0, 1, 1]


@ARRAY_FILES
def test_other_variable_names_and_samples_in_columns(tmp_path, name, save):
    save(tmp_path / name, fea=X.T, gnd=CODES)
    data = fsbench.read_table(tmp_path / name)
    np.testing.assert_array_equal(data.X, X)
    assert (data.classes, data.feature_names) == (("1", "2"), None)


@ARRAY_FILES
def test_a_square_matrix_needs_its_orientation(tmp_path, name, save):
    square = np.random.default_rng(0).normal(size=(24, 24))
    save(tmp_path / name, X=square, Y=CODES)
    with pytest.raises(InputError, match=r"rows or its columns.*--samples-in"):
        fsbench.read_table(tmp_path / name)
    np.testing.assert_array_equal(fsbench.read_table(tmp_path / name, samples_in="columns").X, square.T)


@ARRAY_FILES
def test_two_matrices_need_a_choice(tmp_path, name, save):
    save(tmp_path / name, raw=X, scaled=X / 2, kind=CODES)
    with pytest.raises(InputError, match=r"--matrix.*raw \(24 x 4\)"):
        fsbench.read_table(tmp_path / name)
    np.testing.assert_array_equal(fsbench.read_table(tmp_path / name, matrix="scaled").X, X / 2)


@ARRAY_FILES
def test_labels_as_one_hot_or_as_the_last_column(tmp_path, name, save):
    save(tmp_path / name, X=X, Y=np.eye(2)[CODES - 1])
    one_hot = fsbench.read_table(tmp_path / name)
    save(tmp_path / name, data=np.column_stack([X, CODES]))
    assert one_hot.digest == fsbench.read_table(tmp_path / name, target="last").digest
    assert one_hot.y.tolist() == (CODES - 1).tolist()


@ARRAY_FILES
def test_small_integer_types_give_the_result_of_float64(tmp_path, name, save):
    small = np.random.default_rng(0).integers(100, 256, (24, 9)).astype(np.uint8)
    digests = set()
    for kind in np.uint8, np.int16, np.float64:
        save(tmp_path / name, X=small.astype(kind), Y=CODES.astype(kind))
        data = fsbench.read_table(tmp_path / name)
        digests |= {data.digest, read_matlab(tmp_path / name).digest} if name != "c.npz" else {data.digest}
        assert data.X.dtype == np.float64 and np.array_equal(data.X, small)
    assert len(digests) == 1


@pytest.mark.parametrize("save", [save_v5, save_v73])
def test_sparse_matlab_matrices(tmp_path, save):
    save(tmp_path / "t.mat", X=sparse.csc_matrix(X), Y=CODES)
    np.testing.assert_array_equal(fsbench.read_table(tmp_path / "t.mat").X.toarray(), X)
    dropped = fsbench.read_table(tmp_path / "t.mat", drop="x1")
    np.testing.assert_array_equal(dropped.X.toarray(), X[:, [0, 2, 3]])


def test_a_matlab_struct(tmp_path):
    io.savemat(tmp_path / "t.mat", {"study": {"X": X, "y": CODES}, "settings": {}})
    np.testing.assert_array_equal(fsbench.read_table(tmp_path / "t.mat").X, X)


def test_the_manifests_loader_needs_no_pandas(tmp_path):
    save_v5(tmp_path / "t.mat", X=X, Y=CODES.astype(float))
    code = "import sys, pathlib; from fsbench.tables.matlab import read_matlab as r;"
    code += "print(r(pathlib.Path(sys.argv[1])).classes, 'pandas' in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-c", code, tmp_path / "t.mat"]).strip()
        == b"('1', '2') False"
    )


def test_pickles_are_never_opened(tmp_path):
    save_npz(tmp_path / "t.npz", X=X, y=y.astype(object))
    with pytest.raises(InputError, match=r"y in t.npz holds pickled objects"):
        fsbench.read_table(tmp_path / "t.npz")


ARFF = """% A comment
@RELATION clinic
@ATTRIBUTE 'dose mg'\tREAL
@attribute seen date "yyyy-MM-dd"
@attribute ward {north, south, 'far east'}
@attribute class {sick, healthy}
@data
1.5,2024-01-01,north,sick
?,2024-01-02,'far east',healthy
{0 3, 1 2024-01-03, 2 south}
4,2024-01-04,?,healthy
"""


def test_arff(tmp_path):
    (tmp_path / "t.arff").write_text(ARFF)
    data = fsbench.read_table(tmp_path / "t.arff")
    assert data.feature_names == ("dose mg", "ward")
    assert data.categories == {1: ("far east", "north", "south")}
    np.testing.assert_array_equal(data.X, [[1.5, 1], [np.nan, 0], [3, 2], [4, np.nan]])
    assert [data.classes[code] for code in data.y] == ["sick", "healthy"] * 2


@pytest.mark.parametrize("name", ["t.svm", "a1a", "t.txt"])
def test_libsvm_features_are_named_as_in_the_file(tmp_path, name):
    (tmp_path / name).write_text("+1 1:0.5 3:2\n-1 2:1\n+1 3:4\n-1 1:1e-3\n")
    data = fsbench.read_table(tmp_path / name)
    assert (data.feature_names, data.classes) == (("1", "2", "3"), ("-1", "1"))
    assert data.X.toarray().tolist() == [[0.5, 0, 2], [0, 1, 0], [0, 0, 4], [0.001, 0, 0]]


def test_a_hashed_index_costs_no_memory(tmp_path):
    (tmp_path / "t.svm").write_text("1 1:1 2000000000:3\n2 1:2\n2 1:4\n")
    data = fsbench.read_table(tmp_path / "t.svm")
    assert (data.feature_names, data.X.toarray().tolist()) == (("1", "2000000000"), [[1, 3], [2, 0], [4, 0]])


@pytest.mark.parametrize("name", ["t.mat", "t.svm", "t.arff"])
def test_sparse_files_take_memory_in_proportion_to_their_values(tmp_path, name):
    rows, width = 2000, 20_000
    classes, columns = np.arange(rows) % 2, np.arange(rows) * 10 + 9
    if name == "t.mat":
        io.savemat(
            tmp_path / name, {"X": sparse.csc_matrix((classes + 1.0, (range(rows), columns))), "Y": classes}
        )
    elif name == "t.svm":
        (tmp_path / name).write_text(
            "".join(f"{c} {j + 1}:{c + 1}\n" for c, j in zip(classes, columns, strict=True))
        )
    else:
        header = (
            "".join(f"@attribute w{j} numeric\n" for j in range(width)) + "@attribute class {0,1}\n@data\n"
        )
        lines = (f"{{{j} {c + 1}, {width} {c}}}\n" for c, j in zip(classes, columns, strict=True))
        (tmp_path / name).write_text("@relation r\n" + header + "".join(lines))
    fsbench.read_table(tmp_path / name)  # The imports are not to be counted.
    tracemalloc.start()
    try:
        data = fsbench.read_table(tmp_path / name)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (data.X.shape, data.X.sum(), data.y.tolist()) == ((rows, width), 3000, classes.tolist())
    assert peak < rows * width  # That is an eighth of the dense matrix.


def test_too_large_files_are_refused(tmp_path, monkeypatch):
    pd.DataFrame(X, columns=NAMES).to_parquet(tmp_path / "t.parquet")
    save_npz(tmp_path / "t.npz", X=X, y=y)
    monkeypatch.setattr(validation, "MAX_VALUES", 50)
    for name in "t.parquet", "t.npz":
        with pytest.raises(InputError, match="24 rows x 4 columns"):
            fsbench.read_table(tmp_path / name)


@pytest.mark.parametrize(
    "name",
    ["t.xlsx", "t.parquet", "t.npz", "t.mat", "t.arff", "t.svm", "t.csv.gz", "t.rda", "t.h5ad", "t.feather"],
)
def test_a_damaged_file_gets_a_message(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\x03\x04" * (name == "t.xlsx") + b"not what it seems\n" * 20)
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        fsbench.read_table(tmp_path / name, target="label")
