"""Which columns are features, and what the classes and groups are."""

import numpy as np
import pytest

import fsbench
from fsbench import InputError
from tables.clinic import NAMES, assert_clean, cells, text

ROWS = 40
SCATTERED = [row * 7919 % 1009 for row in range(ROWS)]


@pytest.fixture
def read(tmp_path):
    def read(added, **options):
        table = cells(ROWS)
        for name, column in added.items():
            table = [[*row, cell] for row, cell in zip(table, [name, *column], strict=True)]
        (tmp_path / "table.csv").write_text(text(table), encoding="utf-8")
        return fsbench.read_table(tmp_path / "table.csv", **{"target": "label", **options})

    return read


def cycle(*values):
    return [values[row % len(values)] for row in range(ROWS)]


@pytest.mark.parametrize(
    ("name", "column", "reason"),
    [
        ("n", range(101, 101 + ROWS), "identifiers"),
        ("shuffled", np.random.default_rng(0).permutation(ROWS), "identifiers"),
        ("filtered", [row + row // 3 for row in range(ROWS)], "identifiers"),
        ("PatientID", [row * 7919 % 10_007 for row in range(ROWS)], "identifiers"),
        ("PID", [526_301_100 + value for value in SCATTERED], "identifiers"),
        ("account_no", SCATTERED, "identifiers"),
        ("seen", cycle("March 3, 2024", "April 12, 2024"), "dates"),
        ("remark", [f"came back on day {row % 21} and felt well" for row in range(ROWS)], "free text"),
        ("tube_id", ["12b", *range(ROWS - 1)], "identifiers"),
        ("zip", cycle("01234", "99999"), "identifiers"),
        ("name", [f"S{row}" for row in range(ROWS)], "identifiers"),
        ("seen", cycle("2024-01-31", "2024-02-01"), "dates"),
        ("seen", cycle("31.01.2024", "01.02.2024"), "dates"),
        ("seen", cycle("31 Jan 2024", "1 Feb 2024"), "dates"),
        ("seen", cycle("10:30", "11:45"), "dates"),
        ("seen", cycle(20240131, 20240201), "dates"),
        ("visit", cycle(45292, 45310, 45400), "dates"),
        ("timestamp", cycle(1704153600.5, 1704153700.5), "dates"),
        ("remark", ["moved, twice", *[""] * (ROWS - 1)], "text"),
        ("Cabin", [f"C{row}" for row in range(8)] + ["C1"] + [""] * (ROWS - 9), "text"),
        ("seen", cycle("20141013T000000", "20150225T000000"), "dates"),
        ("blank", cycle(""), "empty"),
    ],
)
def test_what_is_no_measurement_is_left_out_and_named(read, name, column, reason):
    data = read({name: column})
    assert_clean(data, ROWS)
    (note,) = data.notes
    assert repr(name) in note and reason in note


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("ID1", cycle(3, 5, 8)),
        ("lipid", cycle(3, 5, 8)),
        ("LIPID", cycle(3, 5, 8)),
        ("body mass index", cycle(22, 25, 31)),
        ("subject", cycle(0, 0, 0, 1, 2)),
        ("date", cycle(0, 0, 1)),
        ("NO", [row / 7 for row in range(ROWS)]),
        ("NO", SCATTERED),
        ("Igh-Id", SCATTERED),
        ("BID", SCATTERED),
        ("id_score", SCATTERED),
        ("PT", cycle(*range(11, 24))),
        ("minutes", range(1, 1 + ROWS)),
        ("child", cycle(0, 0, 1, 2, 0, 3, 4, 5, 1)),
        ("cell_number", SCATTERED),
        ("patient", cycle(0, 1, 1, 0)),
        ("age in years", range(25, 25 + ROWS)),
        ("weight", 50 + np.random.default_rng(0).permutation(ROWS)),
        ("rank", 1 + np.random.default_rng(0).permutation(ROWS)),
        ("sales to date", [12_000 + 7 * value for value in SCATTERED]),
    ],
)
def test_measurements_with_suspect_names_stay(read, name, column):
    data = read({name: column})
    assert (data.feature_names, data.notes) == ((*NAMES, name), ())


def test_keep_uses_a_counter_and_makes_a_category_of_codes(read):
    data = read({"n": range(ROWS), "code": [f"c{row // 2 * row}" for row in range(ROWS)]}, keep=["n,CODE"])
    assert (data.feature_names[4:], list(data.categories)) == (("n", "code"), [5])


def test_text_is_one_feature_with_a_level_for_each_value(read):
    data = read(
        {"sex": cycle("f", "m"), "ward": cycle("north", "south", "None", "", "North ", "NA", "north")}
    )
    assert data.feature_names[4:] == ("sex", "ward")
    assert data.categories == {4: ("f", "m"), 5: ("None", "north", "south")}
    np.testing.assert_array_equal(data.X[:6, 5], [1, 2, 0, np.nan, 1, np.nan])


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("genotype", ["AA", "Aa", "aa"]),
        ("dependants", ["0", "1", "2", "3+"]),
        ("dose", ["0.5", "1", "<0.1"]),
        ("formation", ["3-5-2", "4-4-2"]),
        ("doors", ["2", "4", "more"]),
        ("age band", ["10-19", "20-29", "30-39"]),
        ("titre", ["1:160", "1:40", "1:80"]),
        ("month", ["Feb", "Jan", "Mar"]),
        ("admission_type_id", ["1", "2", "6"]),
        ("subject", ["art", "history", "maths"]),
        ("city name", ["Bern", "Graz", "Lyon"]),
        ("zone", [f"z{number:02}" for number in range(13)]),
    ],
)
def test_ordinary_categories(read, name, levels):
    data = read({name: cycle(*levels)})
    assert (data.categories, data.groups) == ({4: tuple(levels)}, None)


@pytest.mark.parametrize("word", ["<0.05", "ND", "#DIV/0!"])
@pytest.mark.parametrize("count", [1, 18])
def test_words_among_many_numbers_never_make_a_category(read, word, count):
    with pytest.raises(InputError, match=f"'level' holds numbers, but row 2 has '{word}'"):
        read({"level": [word] * count + [row / 7 for row in range(ROWS - count)]})


@pytest.mark.parametrize("word", ["unknown", "n.a.", "#NULL!", "..", "\\N"])
def test_other_programs_words_for_a_missing_number(read, word):
    assert np.isnan(read({"level": [word, *SCATTERED[1:]]}).X[:, 4]).tolist() == [True] + [False] * (ROWS - 1)


def test_true_and_false_are_numbers(read):
    data = read({"smoker": cycle("TRUE", "false", "", "Yes")})
    np.testing.assert_array_equal(data.X[:4, 4], [1, 0, np.nan, 1])


def test_drop_leaves_columns_out_and_knows_a_typo(read):
    assert read({}, drop=["AGE, delta"]).feature_names == ("dose µg", "count")
    assert_clean(read({"dirty": ["oops", *range(ROWS - 1)]}, drop="dirty"), ROWS)
    with pytest.raises(InputError, match=r"--drop: no column is called 'dleta'. Did you mean 'delta'"):
        read({}, drop="dleta")


def test_repeated_names_stay_apart(read):
    assert read({"age": cycle(1, 5), "age (2)": cycle(2, 9)}).feature_names[4:] == ("age (3)", "age (2)")


def test_a_subject_is_one_group_however_it_is_spelt(read):
    data = read(
        {"who": cycle("P1", " p1", "7", "007", "90071992547409931", "90071992547409932")}, group="who"
    )
    assert data.groups[:6].tolist() == [0, 0, 1, 1, 2, 3]
    assert_clean(data, ROWS)
    with pytest.raises(InputError, match="'who' is empty in 20 rows, first in row 3"):
        read({"who": cycle("P1", "")}, group="who")


@pytest.mark.parametrize(
    ("column", "classes"),
    [
        (cycle("10", "9", "9.0", " 2"), ("2", "9", "10")),
        (cycle("None", "Mild"), ("Mild", "None")),
        (cycle("+", "-"), ("+", "-")),
        (cycle("250.1", "250.10"), ("250.1", "250.10")),
        (cycle("café", "café", "cafe\u0301", "tea"), ("café", "tea")),
        (cycle("True", "True", "TRUE", "False"), ("False", "True")),
    ],
)
def test_classes(read, column, classes):
    data = read({"y": column}, target="y", drop="label")
    assert (data.classes, len(data.y)) == (classes, ROWS)


def test_letter_case_that_may_matter_is_asked_about(read):
    added = {"y": cycle("AA", "Aa", "aa", "AA", "b")}
    with pytest.raises(InputError, match=r"differ only in letter case.*--label-case"):
        read(added, target="y")
    assert read(added, target="y", label_case="keep").classes == ("AA", "Aa", "aa", "b")
    assert read(added, target="y", label_case="ignore").classes == ("AA", "b")


def test_rows_without_a_class_are_left_out_and_named(read):
    data = read({"y": ["NA", *cycle("a", "b")[1:-1], ""]}, target="y", drop="label")
    assert len(data.y) == ROWS - 2
    assert "2 of 40 samples (row 2, 41)" in data.notes[0]


@pytest.mark.parametrize("form", ["{},5", "{}.5 kg", "${}.50", "EUR {}.5", "R$ {},5"])
def test_a_quantity_is_a_target_however_it_is_written(read, form):
    data = read({"y": ["-", *(form.format(row % 30) for row in range(1, ROWS))]}, target="y")
    assert (data.task, data.y[:2].tolist(), len(data.y)) == ("regression", [1.5, 2.5], ROWS - 1)


@pytest.mark.parametrize(("name", "form"), [("days", "{}"), ("y", "{}%")])
def test_a_name_or_unit_tells_a_quantity_from_class_codes(read, name, form):
    assert read({name: [form.format(row % 20) for row in range(ROWS)]}, target=name).task == "regression"


def test_a_dot_among_numbered_classes_is_no_class(read):
    assert read({"y": cycle(0, 1, 1, ".")}, target="y").classes == ("0", "1")


def test_a_word_in_a_numeric_target_is_named(read):
    with pytest.raises(InputError, match="target 'y' holds numbers, but row 41 has 'high'"):
        read({"y": [*range(ROWS - 1), "high"]}, target="y")


def test_the_task_can_be_given(read):
    grades, ages = {"y": cycle(1, 2, 3)}, {"y": [20 + row % 13 + row // 39 * 50 for row in range(ROWS)]}
    assert read(grades, target="y").task == read(ages, target="y", task="classification").task
    assert read(ages, target="y").task == read(grades, target="y", task="regression").task == "regression"
    with pytest.raises(InputError, match="Regression needs a target of numbers"):
        read({}, task="regression")


def test_a_missing_target_gets_a_hint(read):
    with pytest.raises(InputError, match=r"--target.*Perhaps 'label'"):
        read({}, target=None)
