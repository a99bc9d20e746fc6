"""`fsbench select` on tables that have what real ones have, and on noise."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import io, sparse

from fsbench.advising.screening import usual_range
from fsbench.cli import main

FAULTS = Path(__file__).parents[1] / "tables/faults"
MARKERS = {"marker0", "marker1", "marker2"}


def printed(file, *options):
    result = CliRunner().invoke(main, ["select", str(file), *map(str, options)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def select(file, *options, target="y"):
    targeting = ["--target", target] if target else []
    answer = json.loads(printed(FAULTS / file, *targeting, "--format", "json", *options))
    return answer | {
        "score": 100 * answer["held_out"]["selected"]["score"],
        "notes": " ".join(answer["notes"]),
    }


def beats_chance(answer):
    return answer["held_out"]["random"]["lead"] > answer["held_out"]["random"]["lead_half_width"]


@pytest.fixture
def saved(tmp_path):
    def save(frame):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    ("file", "first", "left_out"),
    [
        ("text.csv", "sex", ""),
        ("all_text.csv", "odor", ""),
        ("tickets.csv", "marker", "ticket"),
        ("idnum.csv", "marker", "patient_nbr"),
        ("salary.csv", "start_salary", ""),
        ("distinct_ages.csv", "age", ""),
        ("nitric.csv", "NO", ""),
        ("clock.csv", "marker", ""),
    ],
)
def test_the_column_that_matters_is_first(file, first, left_out):
    answer = select(file)
    assert (answer["features"][0], answer["task"]) == (first, "classification")
    assert left_out not in answer["features"] and left_out in answer["notes"]
    assert None not in answer["scores"]


def test_genes_in_rows():
    assert select("genes.csv", "--labels", FAULTS / "genes_labels.csv", target="")["features"][0] == "A4_at"
    assert select("geo_series_matrix.txt", target="status")["features"][0] == "1004_at"


def test_a_rare_class():
    answer = select("imbalance.csv")
    assert set(answer["features"][:3]) == MARKERS and answer["score"] == pytest.approx(72, abs=5)


def test_numeric_targets():
    age, price = select("age.csv", target="age"), select("price.csv", target="price")
    assert (age["task"], set(age["features"][:2])) == ("regression", {"m0", "m1"})
    assert (price["task"], price["features"][0]) == ("regression", "m0")
    assert select("age.csv", "--task", "classification", "-k", 1, target="age")["task"] == "classification"


@pytest.mark.parametrize("file", ["visits.csv", "subjects.csv", "duplicates.csv"])
def test_subjects_and_copies_do_not_turn_noise_into_signal(file):
    answer = select(file)
    assert answer["score"] < 60 and not beats_chance(answer) and "together" in answer["folds"]
    assert not answer["held_out"]["selected"]["beats_guessing"]


def test_subjects_can_be_let_go():
    assert select("visits.csv", "--no-groups")["score"] > 68


@pytest.mark.slow
def test_one_wild_cell_or_row_changes_nothing_and_is_named(saved):
    clean = select("outlier_clean.csv")
    assert clean["features"][0] == "hba1c" and clean["score"] == pytest.approx(91, abs=3)
    frame = pd.read_csv(FAULTS / "outlier_clean.csv")
    coded, all_coded = frame.copy(), frame.copy()
    coded.iloc[30, :-1] = all_coded.iloc[30] = -9999
    for make, named in (
        (lambda: "outlier.csv", "999 in row 12 of 'hba1c'"),
        (lambda: saved(coded), "row 32 holds -9999"),
        (lambda: saved(all_coded), "row 32 is the only one with '-9999'"),
    ):
        answer = select(make())
        assert answer["features"] == clean["features"] and named in answer["notes"]
        assert answer["score"] == pytest.approx(clean["score"], abs=2)


@pytest.mark.slow
def test_one_mistyped_label_changes_nothing_and_is_named():
    clean, typo = select("typo_clean.csv"), select("typo.csv")
    assert set(typo["features"][:3]) == set(clean["features"][:3]) == MARKERS
    assert typo["score"] == pytest.approx(clean["score"], abs=2) and clean["score"] == pytest.approx(
        80, abs=4
    )
    assert typo["notes"].endswith(": row 2 has 'csae', perhaps for 'case'.") and "learnt" not in typo["notes"]


def test_a_wild_target_is_left_out(saved):
    frame = pd.read_csv(FAULTS / "age.csv")
    frame.loc[7, "age"] = 9999
    answer = select(saved(frame), "-k", 2, target="age")
    assert answer["score"] == pytest.approx(select("age.csv", "-k", 2, target="age")["score"], abs=2)
    assert "row 9 has 9999" in answer["notes"]


def test_huge_values_that_mark_a_rare_class_stay_a_marker(saved):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), columns=list("abcd"))
    frame["y"] = np.arange(400) < 12
    frame.loc[frame.y, "c"] = 999
    answer = select(saved(frame), "-k", 1)
    assert answer["features"] == ["c"] and answer["score"] > 95


@pytest.mark.parametrize("draw", ["normal", "exponential", "lognormal", "poisson"])
def test_ordinary_columns_hardly_ever_have_a_wild_value(draw):
    columns = getattr(np.random.default_rng(0), draw)(size=(200, 300)) * 1.0
    assert sum(usual_range(column) != (column.min(), column.max()) for column in columns) <= 2


def test_a_column_that_gives_the_target_away_is_named_with_the_choice_without_it():
    text = printed(FAULTS / "leak.csv", "--target", "y")
    assert "'treated' alone gives the target away" in text and "marker" in text.partition("Without it")[2]
    assert "may be chance" not in text


@pytest.mark.slow
def test_every_kind_of_leak_is_found_at_once(saved):
    rng = np.random.default_rng(0)
    y = np.arange(150) % 3 == 0
    columns = {"marker": rng.normal(y * 1.5), "noise": rng.normal(size=150), "y": y}
    columns |= {"refund": np.where(y, rng.normal(size=150), np.nan), "ward": np.where(y, "closed", "open")}
    answer = select(saved(pd.DataFrame(columns)))
    assert set(answer["leaks"]) == {"refund", "ward"} and answer["without_leaks"]["features"][0] == "marker"
    price = rng.normal(100, 10, 150)
    answer = select(saved(pd.DataFrame({"area": rng.normal(price, 8), "tax": price / 5, "y": price})))
    assert list(answer["leaks"]) == ["tax"] and answer["without_leaks"]["features"] == ["area"]


def test_the_others_compete_on_what_they_add_to_a_forced_covariate(saved):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 4)), columns=["age", "dose", "noise", "y"])
    frame["birth"], frame["sex"] = rng.normal(-frame.age, 0.05), rng.choice(["f", "m"], 200)
    frame["y"] += 3 * frame.age + frame.dose
    answer = select(saved(frame), "-s", "fisher", "--force-in", "Age,sex", "-k", 3)
    assert (answer["features"], answer["forced"]) == (["age", "sex", "dose"], ["age", "sex"])
    refusal = CliRunner().invoke(main, ["select", str(saved(frame)), "--target", "y", "--force-in", "agee"])
    assert refusal.exit_code == 2 and "Did you mean 'age'" in refusal.output


def test_the_plot_holds_the_names_as_text(saved, tmp_path):
    name = r"$\bad_<b>&"
    file = saved(pd.read_csv(FAULTS / "text.csv").rename(columns={"sex": name}))
    printed(file, "--target", "y", "--plot", tmp_path / "plot.svg")
    assert name in "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())


@pytest.mark.slow
def test_a_name_outside_the_code_page_is_printed_and_written(cli, tmp_path):
    options = "--target", "y", "-o", "small.csv", "--format", "json"
    done = cli("select", FAULTS / "greek.csv", *options, env={"PYTHONIOENCODING": "cp1252"})
    assert json.loads(done.stdout)["features"][0] == "TNF-\N{GREEK SMALL LETTER ALPHA}"
    assert (tmp_path / "small.csv").read_bytes().startswith("\ufeffTNF-\N{GREEK SMALL LETTER ALPHA}".encode())


@pytest.mark.slow
def test_a_sample_of_a_tall_table_keeps_its_rare_class(tmp_path):
    X = np.random.default_rng(0).normal(size=(100_000, 20))
    np.savez(tmp_path / "noise.npz", X=X, y=(np.arange(100_000) < 15).astype(int))
    answer = select(tmp_path / "noise.npz", target="")
    assert answer["score"] < 65 and not beats_chance(answer)


@pytest.mark.slow
def test_a_sparse_table_too_large_to_be_dense(tmp_path):
    rng, y = np.random.default_rng(0), np.arange(20_000) % 2
    columns = rng.integers(100_000, size=(20_000, 30))
    columns[(y == 1) & (rng.random(20_000) < 0.6), 0] = 77
    X = sparse.csr_array((np.ones(columns.size), (np.repeat(np.arange(20_000), 30), columns.ravel())))
    io.savemat(tmp_path / "words.mat", {"X": X, "Y": y[:, None]})
    answer = select(tmp_path / "words.mat", "-s", "fisher", target="")
    assert answer["features"] == ["x77"] and answer["score"] == pytest.approx(80, abs=2)


def noise_table(seed):
    """By its seed, it has a rare class, copies, subjects or a category of many values, or all of them."""
    rng = np.random.default_rng(seed)
    kind, rows = seed % 5, int(rng.integers(60, 200))
    units = np.arange(rows) // 4 if kind in (2, 4) else np.arange(rows)
    count = units.max() + 1
    y = rng.permutation(count) < max(3, count * (0.08 if kind in (0, 4) else 0.5))
    X = rng.normal(size=(count, int(rng.integers(4, 25))))[units]
    frame = pd.DataFrame(rng.normal(X, 0.1).round(3)).add_prefix("m")
    frame["y"] = rng.normal(size=count)[units] if seed % 20 > 15 else y[units].astype(int)
    if kind in (2, 4):
        frame["patient_id" if seed % 2 else "sample"] = [
            f"P{unit}" if seed % 2 else f"S{unit:02}_{row % 4 + 1}" for row, unit in enumerate(units)
        ]
    if kind in (3, 4):
        frame["town"] = [
            f"town {chr(97 + code // 6)}{chr(97 + code % 6)}" for code in rng.integers(30, size=rows)
        ]
    return frame.sample(2 * rows, replace=True, random_state=seed) if kind in (1, 4) else frame


@pytest.mark.slow
def test_noise_is_hardly_ever_called_better_than_a_random_choice(saved):
    assert sum(beats_chance(select(saved(noise_table(seed)), "-s", "fisher")) for seed in range(10, 20)) <= 1
