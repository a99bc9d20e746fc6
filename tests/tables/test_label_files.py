"""The gene-expression layout: features in rows, and labels in a file of their own."""

import numpy as np
import pytest

import fsbench
from fsbench import InputError
from tables.clinic import NAMES, assert_clean, text, values

X, y = values()
SAMPLES = [f"GSM-{number}" for number in range(24)]
MATRIX = [["gene", *SAMPLES]] + [[name, *column] for name, column in zip(NAMES, X.T.tolist(), strict=True)]
# In another order than the matrix, so that matching by position would show.
LABELS = [["sample", "status"], *sorted(map(list, zip(SAMPLES, y, strict=True)), key=lambda pair: pair[1])]


@pytest.fixture
def read(tmp_path):
    def read(matrix=MATRIX, labels=LABELS, above="", **options):
        (tmp_path / "genes.tsv").write_text(above + text(matrix, "\t"), encoding="utf-8")
        (tmp_path / "labels.csv").write_text(text(labels))
        return fsbench.read_table(tmp_path / "genes.tsv", **{"labels": tmp_path / "labels.csv", **options})

    return read


def test_samples_are_matched_by_name(read):
    data = read()
    assert_clean(data)
    assert data.notes == ()


def test_as_r_and_geo_write_it(read):
    assert_clean(read([[name.replace("-", ".") for name in SAMPLES], *MATRIX[1:]]))
    above = '!Series_title\t"A study"\n' + text([["!Sample_title", *["tissue"] * 24]], "\t")
    assert_clean(read([*MATRIX, ["!series_matrix_table_end"]], above=above))


def test_gct_with_a_description_column(read):
    data = read([[row[0], "Description", *row[1:]] for row in MATRIX], above="#1.2\n4\t24\n")
    assert_clean(data)
    assert "'Description'" in data.notes[-1]


def test_a_total_is_no_feature(read):
    assert_clean(read([*MATRIX, ["Total", *X.sum(axis=1)]]))


def test_subjects_in_the_label_file_make_the_groups(read):
    labels = [["patient_id", *LABELS[0]]] + [[int(row[0][4:]) // 2, *row] for row in LABELS[1:]]
    data = read(labels=labels, target="status")
    assert_clean(data)
    assert data.groups.tolist() == [row // 2 for row in range(24)]


def test_a_label_file_without_a_header(read):
    assert_clean(read(labels=LABELS[1:]))


@pytest.mark.parametrize("separator", ",\t ")
def test_labels_with_numbers_in_them(read, tmp_path, separator):
    read()
    labels = [[name, label.replace("healthy", "Type 1").replace("sick", "Type 2")] for name, label in LABELS]
    (tmp_path / "labels.txt").write_text(text(labels, separator))
    data = fsbench.read_table(tmp_path / "genes.tsv", labels=tmp_path / "labels.txt")
    assert (data.classes, data.y.tolist()) == (("Type 1", "Type 2"), [0, 1] * 12)


def test_samples_in_rows_are_matched_too(read):
    assert_clean(read(list(zip(*MATRIX, strict=True))))


def test_numbers_as_sample_names(read):
    matrix = [["gene", *(name[4:].zfill(3) for name in SAMPLES)], *MATRIX[1:]]
    assert_clean(read(matrix, [LABELS[0], *([name[4:], label] for name, label in LABELS[1:])]))


def test_target_and_group_come_from_the_label_file(read):
    labels = [["patient", *LABELS[0], "age"]] + [[int(row[0][4:]) // 2, *row, 50] for row in LABELS[1:]]
    with pytest.raises(InputError, match=r"--target which column of labels.csv"):
        read(labels=labels)
    data = read(labels=labels, target="Status", group="patient")
    assert_clean(data)
    assert data.groups.tolist() == [row // 2 for row in range(24)]


def test_samples_on_one_side_only_are_reported(read):
    data = read(labels=[*LABELS[:-1], ["GSM-99", "sick"]])
    np.testing.assert_array_equal(data.X, X[:-1])
    assert "1 of the samples in labels.csv" in data.notes[1] and "'GSM-23'" in data.notes[0]


def test_names_that_do_not_match_or_conflict_are_refused(read):
    with pytest.raises(InputError, match="match neither"):
        read(labels=[[f"other {name}", label] for name, label in LABELS])
    with pytest.raises(InputError, match=r"more than once in labels.csv.*gsm-0"):
        read(labels=[*LABELS, ["GSM-0", "sick"]])


def test_a_faulty_cell_is_named(read):
    matrix = [list(row) for row in MATRIX]
    matrix[3][5] = "low"
    with pytest.raises(InputError, match="'delta' holds numbers, but column 6 has 'low'"):
        read(matrix)


def test_labels_without_names_go_by_position(read):
    rows = [NAMES, *X.tolist()]
    assert_clean(read(rows, [["status"], *zip(y)]))
    assert_clean(read(rows, list(zip(y))))
    assert_clean(read(MATRIX, list(zip(y)), samples_in="columns"))
    with pytest.raises(InputError, match="23 labels and no sample names"):
        read(rows, list(zip(y[1:])))


def test_the_class_as_a_row_of_the_matrix(read, tmp_path):
    read([MATRIX[0], ["status", *y], *MATRIX[1:]])
    assert_clean(fsbench.read_table(tmp_path / "genes.tsv", target="status", samples_in="columns"))
    with pytest.raises(InputError, match="--samples-in columns"):
        fsbench.read_table(tmp_path / "genes.tsv", target="status")
