"""`fsbench report` and `fsbench.Report`."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import fsbench
from fsbench.analysis.export import fold_frame
from fsbench.cli import main
from fsbench.records.store import Store
from fsbench.report.manuscript.bibliography import Bibliography
from fsbench.report.manuscript.exhibits import Exhibit
from fsbench.report.manuscript.folder import write_folder
from fsbench.report.manuscript.typesetting import latex_files
from fsbench.report.markup import Tabular
from report.invented import record, records, stored
from report.reading import tables, words
from users.test_tutorials import copy_published, follow  # noqa: F401

SKILLS = {
    f"set{number}": {
        "good": 0.9,
        "close": 0.9 - 0.02 * (number % 2),
        "poor": 0.7 - 0.02 * number,
        "random": 0.5,
    }
    for number in range(8)
}
TWO = {name: SKILLS[name] | {"all-features": 1.0} for name in ("set0", "set1")}
AWKWARD = ["a_b & 50% #1 $x$ {y} ~^\\", "Δέλτα--Жук", "_größe «ħ»"]


def table(report, name):
    return {next(iter(row.values())): row for row in tables(report.tables[name].markdown())[0]}


def compiled(folder, engine="pdflatex"):
    """Typeset a report, and return the text of its PDF."""
    if not all(map(shutil.which, (engine, "bibtex", "pdftotext"))):
        pytest.skip(f"{engine}, bibtex or pdftotext is not installed")
    typeset = [engine, "-halt-on-error", "-interaction=nonstopmode", "main"]
    references = (
        [["bibtex", "main"], typeset] if (folder / "references.bib").read_text("utf-8").strip() else []
    )
    for command in typeset, *references, typeset:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    log = (folder / "main.log").read_text(errors="replace")
    assert not re.findall(r"undefined|Missing character|Float too large|multiply.defined", log)
    return subprocess.check_output(["pdftotext", "main.pdf", "-"], cwd=folder).decode()


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    made = records(SKILLS) + records({"made-up": SKILLS["set0"]}, about={"synthetic": True})
    made += records({"set0": {"partial": 1.0}, "set1": {"partial": 1.0}})
    return stored(tmp_path_factory.mktemp("board"), made + records({"other": SKILLS["set0"]}, seed=1))


@pytest.mark.slow
def test_the_tutorial_reuses_published_selections_and_compiles(follow):  # noqa: F811
    copy_published("wine", "breast_cancer", "diabetes")
    session, (printed,) = follow("report.md")
    assert "Cells: 12 computed" in printed, "only the four settings of the new method, on three data sets"
    page = Path("paper/README.md").read_text("utf-8")
    assert list(tables(page)[1][0])[:2] == ["Data set", "Blend"]
    assert set(tables(page)[1][0]) == {"Data set", "Blend", "fisher", "mrmr", "random", "all-features"}
    figures = {path.stem for path in Path("paper/figures").glob("*.pdf")}
    assert {"critical-difference", "curves-diabetes", "sensitivity-blend-regression-power"} <= figures
    assert ">Linear SVM<" in Path("short-paper/figures/curves-wine.svg").read_text("utf-8")
    assert "MCC" in Path("short-paper/experiments.tex").read_text("utf-8")
    assert "note = {Under review.}" in session["report"].bibtex
    text = compiled(Path("paper"))
    assert "Under review" in text and "Aeberhard" in text and "breast_cancer" in text


def test_the_main_table(tmp_path):
    made = records(TWO | {"set1": TWO["set1"] | {"close": "timeout"}})
    scores = table(fsbench.Report(stored(tmp_path, made), highlight="poor"), "scores")
    assert list(scores["set0"].values()) == [
        "set0",
        "70.0 ± 0.0",
        "90.0 ± 0.0 ◦",
        "90.0 ± 0.0 ◦",
        "50.0 ± 0.0 •",
        "100.0 ± 0.0 ◦",
    ]
    assert (scores["set1"]["close"], scores["Mean"]["close"]) == ("timeout", "70.0†")
    assert (scores["Mean rank"]["good"], scores["Wins / ties / losses"]["good"]) == ("1.25", "0 / 0 / 2")


def test_the_best_subset_is_bold_and_all_features_never_are(tmp_path):
    lines = fsbench.Report(stored(tmp_path, records(TWO))).tables["scores"].latex().splitlines()
    assert [re.findall(r"textbf\{(.*?)\}", line) for line in lines[4:6]] == [["90.0", "90.0"], ["90.0"]]


def test_the_standard_deviation_is_that_of_the_exported_folds_of_all_seeds(tmp_path):
    made = [record(name, "one", 0.7, exact=False, seed=seed) for name in ("a", "random") for seed in (0, 1)]
    folds = fold_frame(made).query("selector == 'a' and classifier == 'knn'").groupby(["seed", "fold"])
    by_fold = 100 * folds["accuracy"].mean()
    scores = table(fsbench.Report(stored(tmp_path, made), metric="accuracy"), "scores-knn")
    assert scores["one"]["a"] == f"{by_fold.mean():.1f} ± {by_fold.std():.1f}"


def test_the_wilcoxon_table_agrees_with_scipy_and_scikit_posthocs(board):
    import scikit_posthocs

    names = ["good", "close", "poor", "random"]
    scores = [[round(100 * row[name]) for row in SKILLS.values()] for name in names]
    expected = scikit_posthocs.posthoc_wilcoxon(scores, p_adjust="holm").to_numpy()
    found = table(fsbench.Report(board), "wilcoxon")
    for row in range(1, 4):
        shown = [float(found[names[row]][name]) for name in names[:row]]
        assert shown == pytest.approx(expected[row, :row], abs=5.1e-4)
    assert float(found["close"]["good"]) == pytest.approx(stats.wilcoxon(*scores[:2]).pvalue, abs=5e-4)


@pytest.mark.parametrize(
    ("options", "selectors", "data_sets", "noted"),
    [
        ({}, ["good", "close", "poor"], list(SKILLS), "partial"),
        ({"highlight": "Partial"}, ["partial", "good", "close", "poor"], ["set0", "set1"], "set2"),
        ({"selectors": "poor", "datasets": ["SET_3", "made_up"]}, ["poor"], ["set3", "made-up"], ""),
        ({"datasets": "other"}, ["close", "good", "poor"], ["other"], ""),
    ],
)
def test_what_a_report_covers(board, options, selectors, data_sets, noted):
    report = fsbench.Report(board, **options)
    assert list(table(report, "data-sets")) == data_sets
    assert list(table(report, "scores")["Mean rank"])[1:] == [*selectors, "random"]
    assert noted in " ".join(report.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-s", "god"], "Did you mean 'good'?"),
        (["-d", "sett0"], "Did you mean 'set0'?"),
        (["-s", "partial", "-d", "set5"], "set5 has no results of partial"),
        (["-d", "set0", "-d", "other"], "were not run alike"),
        (["-s", "random"], "No selector has a result"),
        (["--metric", "f1"], "There are accuracy, balanced_accuracy"),
        (["--metric", "r2"], "These results have no r2"),
        (["--metric", "auc"], "These results have no auc"),
        (["--protocol", "paper"], "only under fair"),
    ],
)
def test_a_request_that_cannot_be_met_says_why_and_writes_nothing(board, tmp_path, options, message):
    done = CliRunner().invoke(main, ["report", str(board), "--out", str(tmp_path / "paper"), *options])
    assert done.exit_code == 2 and message in done.output
    assert not (tmp_path / "paper").exists()


def test_stale_results_are_left_out_and_named(tmp_path):
    Store(stored(tmp_path, records(TWO))).mark_latest(
        record("good", "set0", 1, card={"code": "new"}).selection
    )
    report = fsbench.Report(tmp_path)
    assert "good" not in table(report, "scores")["set0"]
    assert report.notes == ["Selectors with stale results, which count as not run: good."]


def test_a_smaller_error_wins_and_is_never_averaged(tmp_path):
    report = fsbench.Report(stored(tmp_path, records(TWO, task="regression")), metric="RMSE")
    scores = table(report, "scores")
    assert (scores["set0"]["good"], scores["set0"]["random"]) == ("0.3162 ± 0.000", "0.7071 ± 0.000 •")
    assert "Mean" not in scores and scores["Mean rank"]["random"] == "4.00"


def test_a_measure_is_compared_at_the_sizes_at_which_all_have_it(tmp_path):
    made = records({"one": {"everywhere": 0.8, "once": 0.8, "all-features": 0.9}}, sizes=(5, 7, 50))
    made[0] = record("everywhere", "one", 0.8, sizes=(5, 7, 50), own_set=0.9)
    made[0].selection.measures["kmeans_nmi"] = [0.1, 0.6, 0.2]
    made[1].selection.measures["kmeans_nmi"] = [None, 0.5, None]
    report = fsbench.Report(stored(tmp_path, made), metric="kmeans_nmi")
    assert table(report, "scores")["one"] == {"Data set": "one", "everywhere": "60.0", "once": "50.0"}
    assert len(report.figures["curves-one"].axes) == 1


def test_a_sweep_is_drawn_around_its_centre_and_does_not_crowd_the_ranks(tmp_path):
    made = records({"one": {"rival": 0.7, "random": 0.5}})
    for a, b, skill in (1, "x", 0.8), (2, "x", 0.9), (10, "x", 0.6), (1, "y", 0.7):
        label = "mine" if (a, b) == (1, "x") else f"mine:a={a},b={b}"
        made.append(record(label, "one", skill, card={"parameters": {"a": a, "b": b}}))
    report = fsbench.Report(stored(tmp_path, made))
    assert list(table(report, "scores")["one"]) == ["Data set", "mine", "rival", "random"]
    (axes,) = report.figures["sensitivity-mine-a"].axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["1", "2", "10"]
    assert axes.lines[0].get_ydata() == pytest.approx([0, 10, -20])
    assert {"sensitivity-mine-b", "sensitivity-mine"} < set(report.figures)
    assert "mine:a=2,b=x" in table(fsbench.Report(tmp_path, "mine:a=2.0"), "scores")["one"]


def test_the_highlighted_selector_is_named_in_every_curve_however_badly_it_does(tmp_path):
    rivals = {f"rival{number}": 0.9 for number in range(20)}
    report = fsbench.Report(stored(tmp_path, records({"one": rivals | {"mine": 0.5}})), highlight="mine")
    (legend,) = report.figures["curves-one"].legends
    assert "mine" in [text.get_text() for text in legend.get_texts()]
    in_greyscale = {(line.get_marker(), line.get_markerfacecolor() == "white") for line in legend.get_lines()}
    assert len(in_greyscale) == len(legend.get_lines()) == 17


@pytest.mark.parametrize("protocol", ["tuned", "paper"])
def test_a_search_on_the_test_rows_is_called_optimistic_and_gets_no_marks(tmp_path, protocol):
    surface = np.array([[0.9], [0.8]]) if protocol == "paper" else None
    made = [record("mine", "one", 0.9, protocol=protocol, grid={"a": [1, 2]}, surface=surface)]
    report = fsbench.Report(
        stored(tmp_path, [*made, record("random", "one", 0.5, protocol=protocol)]), highlight="mine"
    )
    page = report.write(tmp_path / "paper").with_name("README.md").read_text("utf-8")
    is_optimistic = protocol == "paper"
    assert ("optimistic" in page) == ("•" not in page) == ("sensitivity-mine-a" in page) == is_optimistic


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_awkward_names_stay_text_in_both_outputs(tmp_path, engine):
    skills = dict(zip(AWKWARD, (0.9, 0.8, "failed"), strict=True)) | {f"rival{n}": 0.6 for n in range(7)}
    made = records(dict.fromkeys(AWKWARD[:2], skills), text=AWKWARD[0] + " {", classifiers=AWKWARD[1:])
    paper = fsbench.Report(stored(tmp_path / "results", made)).write(tmp_path / "paper").parent
    page = (paper / "README.md").read_text("utf-8")
    assert set(AWKWARD) < set(tables(page)[1][0]) and AWKWARD[0] in words(page).splitlines()[1]
    assert "Δέλτα--Жук" in (paper / "figures/critical-difference.svg").read_text("utf-8")
    text = "".join(compiled(paper, engine).split())
    assert text.count("a_b&50%#1$x${y}") > 5 and text.count("Δέλτα--Жук") > 5


@pytest.mark.slow
def test_a_section_with_very_many_tables_compiles(tmp_path):
    exhibits = [Exhibit(f"t{number}", Tabular(["a"], [["b"]] * 30), "A table.") for number in range(120)]
    write_folder(tmp_path, {name: text.encode() for name, text in latex_files([], exhibits, "").items()})
    assert "Table 120" in compiled(tmp_path)


def test_references_are_shared_and_keys_never_clash():
    bibliography, entry = Bibliography(), "@article{Li2020,\n  title = {One}}"
    cited = [
        bibliography.cite("a", f"{entry}\n@book{{other, title = {{Two}}}}", "ignored"),
        bibliography.cite("b", entry.replace("\n ", ""), ""),
        bibliography.cite("c", "@article{li2020, title = {Three}}", ""),
        bibliography.cite("d", "", "Smith & Wu, 100% {sure"),
        bibliography.cite("e", "", "Smith & Wu, 100% {sure"),
        bibliography.cite("f", "", ""),
    ]
    assert [span.text for span in cited] == ["Li2020,other", "Li2020", "li2020-2", "d", "d", ""]
    assert re.findall(r"@\w+\{(.*?),", bibliography.text()) == ["Li2020", "other", "li2020-2", "d"]
    assert r"Smith \& Wu, 100\% \textbraceleft{}sure" in bibliography.text()


def test_only_the_reports_own_unedited_files_are_replaced_or_removed(tmp_path):
    (tmp_path / "main.tex").write_text("mine")
    with pytest.raises(fsbench.InputError, match=r"main\.tex"):
        write_folder(tmp_path, {"other.tex": b"1", "main.tex": b"1"})
    assert [path.name for path in tmp_path.iterdir()] == ["main.tex"]
    write_folder(tmp_path, dict.fromkeys(["a.tex", "tables/b.tex", "tables/c.tex"], b"1"))
    (tmp_path / "tables/c.tex").write_text("edited")
    with pytest.raises(fsbench.InputError, match=r"c\.tex"):
        write_folder(tmp_path, {"tables/c.tex": b"2"})
    write_folder(tmp_path, {"a.tex": b"2"})
    kept = {path.name: path.read_text() for path in tmp_path.rglob("*.tex")}
    assert kept == {"main.tex": "mine", "a.tex": "2", "c.tex": "edited"}
