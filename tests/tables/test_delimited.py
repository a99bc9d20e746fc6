import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fsbench
from fsbench import InputError
from fsbench.data import validation
from fsbench.tables.formats import delimited
from tables.clinic import NAMES, assert_clean, cells, text, values


def european(value):
    return f"{value:,}".removesuffix(".0").translate(str.maketrans(".,", ",."))


def with_row(table, place, row):
    return [*table[:place], row, *table[place:]]


def indexed(table, header):
    return [[*header, *table[0]]] + [[str(number), *row] for number, row in enumerate(table[1:], start=1)]


WAYS = {
    "plain": lambda n: text(cells(n)),
    "tabs": lambda n: text(cells(n), "\t"),
    "semicolons": lambda n: text(cells(n), ";"),
    "bars": lambda n: text(cells(n), "|"),
    "spaces": lambda n: text(cells(n), " "),
    "decimal commas": lambda n: text(cells(n, lambda v: str(v).replace(".", ",")), ";"),
    "quoted decimal commas": lambda n: text(cells(n, lambda v: str(v).replace(".", ","))),
    "thousands points": lambda n: text(cells(n, european), ";"),
    "thousands spaces": lambda n: text(cells(n, lambda v: european(v).replace(".", "\u202f")), "\t"),
    "thousands commas": lambda n: text(cells(n, lambda v: f"{v:,}".removesuffix(".0"))),
    "exponents": lambda n: text(cells(n, lambda v: f"{v:.10E}")),
    "typographic minus": lambda n: text(cells(n)).replace("-", "\u2212"),
    "brackets": lambda n: text(cells(n, lambda v: f"({-v})" if v < 0 else str(v))),
    "currency": lambda n: text(cells(n, lambda v: f"${v:,}")),
    "byte-order mark": lambda n: text(cells(n)).encode("utf-8-sig"),
    "UTF-16": lambda n: text(cells(n), "\t", lineterminator="\r\n").encode("utf-16"),
    "Windows": lambda n: text(cells(n), lineterminator="\r\n").encode("cp1252"),
    "old Mac": lambda n: text(cells(n), lineterminator="\r"),
    "all quoted": lambda n: text(cells(n), quoting=1),
    "padded": lambda n: text(cells(n)).replace(",", " , "),
    "space before quotes": lambda n: text(cells(n), quoting=1).replace(",", ", "),
    "target in capitals": lambda n: text(cells(n)).replace("label", " LABEL "),
    "title": lambda n: "Study 7, wave 2\n\n" + text(cells(n)),
    "title with many commas": lambda n: "Study 7" + ", and more" * 12 + "\n" + text(cells(n)),
    "padded title": lambda n: "Study 7,,,,\n,,,,\n" + text(cells(n)),
    "export details": lambda n: "Exported,2024-01-02\nTarget,label\nRows,24\n" + text(cells(n)),
    "separator line": lambda n: "sep=;\n" + text(cells(n), ";"),
    "numpy's header": lambda n: "# " + text(cells(n)),
    "group names above": lambda n: "person,drug,drug,blood,outcome\n" + text(cells(n)),
    "units below": lambda n: text(with_row(cells(n), 1, ["years", "µg", "", "1/l", ""])),
    "units, with a dash for the class": lambda n: text(with_row(cells(n), 1, ["years", "µg", "-", "-", "-"])),
    "two files joined": lambda n: text(with_row(cells(n), n - 5, cells(n)[0])),
    "blank rows": lambda n: "\n" + text(with_row(cells(n), n - 1, [])) + "\n,,,,\n",
    "row of spaces": lambda n: text(with_row(cells(n), n - 1, ["   "])),
    "total": lambda n: text(cells(n)) + "Total,5,6,7,\n",
    "footnote": lambda n: text(cells(n)) + "\nSource: the clinic\n",
    "trailing separator": lambda n: text(cells(n), lineterminator=",\n"),
    "trailing separator below the header": lambda n: (
        text(cells(n)[:1]) + text(cells(n)[1:], lineterminator=",\n")
    ),
    "pandas' index": lambda n: text(indexed(cells(n), [""])),
    "pandas' index, read and saved again": lambda n: text(indexed(cells(n), ["Unnamed: 0"])),
    "R's row names": lambda n: text(indexed(cells(n), []), "\t"),
    "class first, with a total": lambda n: text([[r[-1], *r[:-1]] for r in cells(n)]) + "Total,1,2,3,4\n",
    "one label in capitals": lambda n: text(cells(n)).replace("sick", "SICK", 1),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return fsbench.read_table(tmp_path / name, **{"target": "label", **options})

    return read


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """The layout is judged from a file's first lines, and what comes below them must count as much."""
    if request.param != "small":
        monkeypatch.setattr(delimited, "HEAD_CHARACTERS", 500)
        monkeypatch.setattr(delimited, "_BLOCK", 500)
    return 40


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_clean_table(read, size, way):
    assert_clean(read(WAYS[way](size)), size)


def test_a_remark_does_not_shift_the_row_numbers(read, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_CHARACTERS", 500)
    table = [["Study 7"], *with_row(cells(40), 30, ["Second wave"]), ["Source: the clinic"]]
    assert_clean(read(text(table)), 40)
    table[35][2] = "inf"
    with pytest.raises(InputError, match="row 36 of 'delta'"):
        read(text(table))


def test_line_breaks_in_cells_across_the_blocks_of_a_large_file(read):
    remarks = ["remark"] + ["seen,\nand\n" * 4000] * 120
    assert_clean(read(text([[*row, remark] for row, remark in zip(cells(120), remarks, strict=True)])), 120)


def test_a_clean_file_has_no_notes_and_no_folder_in_its_name(read):
    data = read(text(cells()))
    assert (data.notes, data.about.name) == ((), "table.csv")


@pytest.mark.parametrize("name", ["table.csv.gz", "table.xls", "table.CSV", "table"])
def test_content_counts_for_more_than_the_name(read, size, name):
    content = text(cells(size), "\t").encode()
    assert_clean(read(gzip.compress(content) if name.endswith("gz") else content, name), size)


@pytest.mark.parametrize("target", ["last", "5"])
def test_a_file_without_a_header_keeps_its_first_row(read, size, target):
    data = read(text(cells(size)[1:]), target=target)
    assert_clean(data, size, [f"column {number}" for number in (1, 2, 3, 4)])


def test_a_file_of_categories_without_a_header_keeps_its_first_row(read):
    data = read(
        "".join(f"{'ep'[row % 2]},{'xbs'[row % 3]},{'fk'[row % 4 // 2]}\n" for row in range(30)), target=1
    )
    assert (data.feature_names, len(data.y)) == (("column 2", "column 3"), 30)


def test_numbers_can_be_a_header(read):
    names = ["400", "402.5", "405", "407.5"]
    assert_clean(read(text([[*names, "label"], *cells()[1:]])), names=names)
    assert_clean(read(text([list("01234"), *cells()[1:]]), target="4"), names=list("0123"))


def test_a_class_may_share_its_columns_name(read):
    assert_clean(read(text(cells()).replace("label", "sick"), target="sick"))


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("about 5", "'delta' holds numbers, but row 39 has 'about 5'"),
        ("<0.05", "row 39 has '<0.05'"),
        ("2024_01", "row 39 has '2024_01'"),
        ("10²", "row 39 has '10²'"),
        ("#DIV/0!", "row 39 has '#DIV/0!'"),
        ("-inf", "row 39 of 'delta' is infinite"),
        ("1,2", "Row 39 has 6 cells where the header has 5"),
        ('"5', "quote"),
    ],
)
def test_a_faulty_cell_is_named(read, size, cell, message):
    table = cells(size)
    table[38][2] = "HERE"
    with pytest.raises(InputError, match=message):
        read(text(table).replace("HERE", cell))


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", "?", "#N/A", " "])
def test_missing_values_are_counted_once(read, size, gap):
    table = cells(size)
    table[1][1] = table[38][2] = gap
    data = read(text(table))
    assert np.argwhere(np.isnan(data.X)).tolist() == [[0, 1], [37, 2]]
    assert [note[:16] for note in data.notes] == ["2 missing values"]


def test_a_file_cut_short_is_refused(read, size):
    with pytest.raises(InputError, match=r"Row 41 has 4 cells.*cut short"):
        read(text(cells(size))[:-7])


def test_unquoted_decimal_commas_are_not_taken_for_row_names(read):
    rows = "".join(f"{10 + row},5,{row % 3},{'ab'[row % 2]}\n" for row in range(12))
    with pytest.raises(InputError, match="Row 2 has 4 cells where the header has 3"):
        read("x,y,label\n" + rows)


@pytest.mark.parametrize("mark", ".,")
def test_an_open_decimal_mark_is_asked_for(read, size, mark):
    content = "x;y;label\n" + "".join(
        f"{row % 7 + 1}{mark}250;{row % 3};{'ab'[row % 2]}\n" for row in range(99)
    )
    with pytest.raises(InputError, match=f"1{mark}250 may be a fraction or a whole number.*--decimal"):
        read(content)
    assert read(content, decimal=mark).X[0, 0] == 1.25
    assert read(content, decimal="," if mark == "." else ".").X[0, 0] == 1250


def test_three_decimals_in_a_tab_separated_file_are_decimals(read):
    content = "x\tlabel\n" + "".join(f"{row % 7 + 1}.250\t{'ab'[row % 2]}\n" for row in range(12))
    assert read(content).X[0, 0] == 1.25


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n\n", "is empty"),
        ("a,b,label\n", "no rows of data"),
        (b"\x00\x01\x02\xff" * 99, "table.csv|no column"),
        ("a,b,lable\n1,2,x\n3,4,y\n", "no column is called 'label'. Did you mean 'lable'"),
        ("a,label,label\n1,x,y\n3,y,x\n", "2 columns are called 'label'.*2 or 3"),
        ("a,label\nu,x\nv,y\nw,x\n", "No column is left.*identifiers: 'a'"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_too_large_a_file_is_refused_before_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr(validation, "MAX_VALUES", 100)
    monkeypatch.delattr(delimited, "read_delimited")
    with pytest.raises(InputError, match="24 rows x 5 columns"):
        read(text(cells()))


def test_an_encoding_can_be_named(read):
    content = text(cells()).replace(NAMES[1], "доза").encode("cp1251")
    np.testing.assert_array_equal(read(content, encoding="cp1251").X, values()[0])
    assert read(content, encoding="cp1251").feature_names[1] == "доза"


@given(
    st.lists(st.floats(-1e100, 1e100), min_size=6, max_size=6), st.sampled_from([",.", "\t.", ";,", "\t,"])
)
def test_any_number_survives_to_the_last_bit(tmp_path_factory, numbers, marks):
    table = [["x", "y", "label"]]
    table += [
        [repr(value).replace(".", marks[1]), f"0{marks[1]}5", "ab"[i % 2]] for i, value in enumerate(numbers)
    ]
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text(text(table, marks[0]))
    assert fsbench.read_table(path, target="label").X[:, 0].tolist() == numbers
