"""Subjects with several rows are found by default, and what only looks like them is not."""

import numpy as np
import pandas as pd
import pytest

from fsbench import InputError
from fsbench.tables import TableOptions, from_frame

ROWS = 120
SUBJECT, VISIT = np.divmod(np.arange(ROWS), 4)
ORDER = np.random.default_rng(0).permutation(ROWS)


def read(name, cells, y=VISIT % 2, **options):
    """The rows are shuffled, and by default a subject's target changes from visit to visit."""
    frame = pd.DataFrame({name: cells, "m": np.random.default_rng(1).normal(size=ROWS), "y": y})
    return from_frame(
        frame.iloc[ORDER].reset_index(drop=True), options=TableOptions(target="y", **options)
    ).data


def spelt(form, first=SUBJECT, second=VISIT):
    return [form.format(a, b, "abcd"[b % 4]) for a, b in zip(first, second, strict=True)]


def assert_by_subject(data):
    assert data.groups.tolist() == pd.factorize(SUBJECT[ORDER])[0].tolist()
    assert data.feature_names == ("m",)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("patient_id", SUBJECT + 300),
        ("subject#", SUBJECT),
        ("ID", SUBJECT * 7),
        ("molecule_name", SUBJECT),
        ("Patient", spelt("P-{0:03}")),
        ("USUBJID", spelt("01-701-{0}")),
        ("pid", SUBJECT * 7),
        ("person", SUBJECT + 300),
        ("Patienten-Nr", SUBJECT),
        ("Sample code number", 1_000_025 + SUBJECT * 31),
        ("sample", spelt("visit{1}_S{0:02}")),
        ("sample", spelt("S{0} ({1})")),
        (
            "sample",
            [f"ann{chr(97 + a // 6)}{chr(97 + a % 6)}{b}" for a, b in zip(SUBJECT, VISIT, strict=True)],
        ),
        ("name", spelt("S{0:02}_{1}")),
        ("MouseID", spelt("3{0}_{1}")),
        ("sample", spelt("P{0}-v{1}")),
        ("sample", spelt("P{0}{2}")),
        ("sample", spelt("subject {0} visit {1}")),
        ("file", spelt("phon_R01_S{0:02}_{1}.wav")),
        ("scan", spelt("S{0}_v{1}_r1")),
    ],
)
def test_an_identifier_or_its_stem_repeats(name, cells):
    assert_by_subject(read(name, cells))


def test_values_that_each_have_one_target_are_subjects_under_any_name():
    assert_by_subject(read("who", spelt("x{0}y"), y=SUBJECT % 2))
    assert_by_subject(read("scan", spelt("x{0}_{1}", second=range(ROWS)), y=SUBJECT % 2))
    assert_by_subject(read("who", spelt("x{0}y"), y=SUBJECT * 1.5 + 20))


@pytest.mark.parametrize(
    ("name", "cells", "y"),
    [
        ("sample", [f"sample_{row}" for row in range(ROWS)], VISIT % 2),
        ("sample", spelt("plate{0}_{1}", *np.divmod(np.arange(ROWS), 12)), VISIT % 2),
        ("sample", [f"P{row // 12}_{'ABCD'[row % 4]}0{row % 12 // 4}" for row in range(ROWS)], VISIT % 2),
        (
            "image",
            spelt("kind{0}_{1}", *np.divmod(np.arange(ROWS), 10)),
            [f"k{row // 10}" for row in range(ROWS)],
        ),
        ("sample", spelt("A{0}_{1}", *np.divmod(np.arange(ROWS), 40)), VISIT % 2),
        ("customerID", [f"{row // 2}-{row * 7919:X}" for row in range(ROWS)], VISIT % 2),
        (
            "Name",
            [f"{'ABCDEFGHIJ'[row % 10]}nn {'KLMNOPQRSTUV'[row // 10]}ee" for row in range(ROWS)],
            VISIT % 2,
        ),
        ("", np.arange(ROWS) % 60, VISIT % 2),
        ("bp", spelt("1{0:02}/8{1}"), VISIT % 2),
    ],
    ids=[
        "counter",
        "plates",
        "wells",
        "class",
        "too few",
        "chance",
        "first names",
        "stacked tables",
        "ratios",
    ],
)
def test_false_stems_make_no_groups(name, cells, y):
    data = read(name, cells, y)
    assert (data.groups, data.feature_names) == (None, ("m",))


def test_subjects_that_are_too_few_for_folds_are_named():
    data = read("subject", np.array([3, 5, 8, 13])[SUBJECT % 4])
    assert (data.groups, data.feature_names) == (None, ("m",))
    assert "'subject' has only 4 values" in data.notes[0] and "give --group" in data.notes[0]


def test_a_category_with_many_values_is_a_feature():
    data = read("district", spelt("d{0}"))
    assert (data.groups, len(data.categories[0])) == (None, 30)


@pytest.mark.parametrize(
    ("name", "form", "count"),
    [("id", "{0}", 6), ("who", "M{0}", 6), ("sample", "M{0}_{1}", 6), ("barrel", "{0}", 12)],
)
def test_a_few_subjects_with_many_rows_each(name, form, count):
    subject, visit = np.divmod(np.arange(60 * count), 60)
    frame = pd.DataFrame({name: spelt(form, subject, visit), "m": np.sin(visit), "y": subject % 2})
    data = from_frame(frame, options=TableOptions(target="y")).data
    assert (data.groups.tolist(), data.feature_names) == (subject.tolist(), ("m",))


def test_a_category_that_decides_the_target_is_no_subject():
    level = np.arange(600) % 12
    frame = pd.DataFrame({"odor": np.array(list("acfhlmnpsuwy"))[level], "m": np.sin(np.arange(600))})
    data = from_frame(frame, level % 2).data
    assert (data.groups, data.feature_names) == (None, ("odor", "m"))


@pytest.mark.parametrize(
    ("name", "cells"), [("product_id", SUBJECT), ("ward_id", np.where(VISIT > 0, 7, SUBJECT))]
)
def test_codes_of_kinds_are_categories(name, cells):
    data = read(name, cells)
    assert (data.groups, len(data.categories[0])) == (None, 30)


def test_a_dropped_subject_still_makes_the_groups_and_a_kept_one_does_not():
    assert_by_subject(read("patient_id", SUBJECT, drop="patient_id"))
    kept = read("patient_id", SUBJECT, keep="patient_id")
    assert (kept.groups, kept.feature_names) == (None, ("patient_id", "m"))


def test_a_row_without_a_subject_is_a_group_of_its_own():
    assert len(set(read("patient_id", np.where(SUBJECT == 0, np.nan, SUBJECT)).groups)) == 29 + 4


def test_groups_cannot_be_both_named_and_turned_off():
    with pytest.raises(InputError, match="contradict"):
        TableOptions(group="patient", no_groups=True)
