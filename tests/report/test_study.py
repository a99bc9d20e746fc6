"""The FSSO paper's page, on records made to bear its claims out or not."""

import numpy as np
import pytest

from fsbench.report.study.definition import studies
from report.invented import record, records
from report.reading import by_selector, tables, words

(STUDY,) = studies()
GRID = {"alpha": [0.6, 0.8, 1.0], "beta": [1.7, 2.1, 3.0, 4.0, 8.4]}
SIZES = (20, 100, 180, 190)


def experiment(data, fsso, protocol="paper", surface=None, rivals=STUDY.rivals, **options):
    options |= {"protocol": protocol, "sizes": SIZES}
    others = dict.fromkeys(rivals, 0.8) | {"random": 0.86, "all-features": 0.84}
    return [
        record("fsso", data, fsso, grid=GRID, surface=surface, **options),
        *records({data: others}, **options),
    ]


def verdicts(pages, words):
    (row,) = [row for row in tables(pages["studies/fsso.md"])[0] if words in row["Claim"]]
    return tuple(row.values())[2:]


def test_claims_are_judged_under_both_protocols(pages_of):
    pages = pages_of(experiment("IntrA", 0.9) + experiment("IntrA", 0.82, "tuned") + experiment("USPS", 0.8))
    assert verdicts(pages, "beats all features") == (
        "held (2 of 2, some data sets not run)",
        "not held (0 of 2)",
    )
    assert verdicts(pages, "ahead of ReliefF on IntrA") == ("held (1 of 1)", "held (1 of 1)")
    assert verdicts(pages, "ahead of ReliefF on ModelNet40") == ("not testable here",) * 2
    assert verdicts(pages, "fall below")[0].startswith("held")
    assert verdicts(pages, "four tabular")[0] == "not held (0 of 2)", "level is not ahead"
    page = pages["studies/fsso.md"]
    assert "reconstruction" in page
    assert "Not run: TOX_171, lymphoma, CLL_SUB_111, ModelNet40 and ShapeNetCore." in words(page)
    table = by_selector(tables(page)[2])
    assert (table["fsso"]["svm, best on test"], table["fsso"]["svm, tuned"]) == ("90.00 (95%)", "82.00 (95%)")
    assert table["random"]["knn, best on test"] == "86.00 (95%)"


def test_a_lead_over_some_of_the_rivals_confirms_nothing(pages_of):
    pages = pages_of(experiment("USPS", 0.9, rivals=["fisher"]))
    assert verdicts(pages, "four tabular")[0] == "not testable here"


@pytest.mark.parametrize(
    ("extractor", "skill", "verdict"),
    [
        ("local-shape", 0.94, "not testable here"),
        ("curvenet, untrained", 0.94, "not testable here"),
        ("curvenet, trained 3 epochs on 256 points", 0.8, "not held (0 of 1)"),
        ("curvenet, trained 3 epochs on 256 points of IntrA", 0.8, "not testable here"),
        ("curvenet, trained 200 epochs on 1024 points", 0.94, "held (1 of 1)"),
        ("curvenet, outside checkpoint 0a1b2c3d, training unverified", 0.92, "not held (0 of 1)"),
    ],
)
def test_the_papers_figures_need_the_papers_features(pages_of, extractor, skill, verdict):
    made = records(
        {"ModelNet40": {"fsso": skill, "relieff": 0.94}}, protocol="paper", about={"extractor": extractor}
    )
    assert verdicts(pages_of(made), "93.03")[0] == verdict


def test_claims_are_judged_on_the_papers_network_and_the_page_says_how_it_was_trained(pages_of):
    trained = "3dmedpt, trained 9 epochs on 64 points"
    own, other = ({"extractor": extractor} for extractor in (trained, "geometry"))
    pages = pages_of(experiment("IntrA", 0.7, about=own) + experiment("IntrA", 0.9, about=other))
    assert verdicts(pages, "ahead of ReliefF on IntrA")[0] == "not held (0 of 1)"
    page = words(pages["studies/fsso.md"])
    assert (
        page.index("250 epochs")
        < page.index(f"This row has {trained}")
        < page.index("not the paper's features")
    )


@pytest.mark.parametrize(
    ("curve", "verdict"), [([0.8, 0.9, 0.9, 0.8], "held"), ([0.9, 0.82, 0.82, 0.9], "not held")]
)
def test_where_the_lead_is_clearest(pages_of, curve, verdict):
    assert verdicts(pages_of(experiment("IntrA", 0.9, surface=curve)), "most clearly")[0].startswith(verdict)


@pytest.mark.parametrize(
    ("peak", "rest", "steady", "suits"), [(1, 0.8, 0, 2), (7, 0.8, 0, 0), (7, 0.896, 2, 2)]
)
def test_claims_about_the_grid(pages_of, peak, rest, steady, suits):
    surface = np.where(np.arange(15) == peak, 0.9, rest)[:, None]
    pages = pages_of(experiment("TOX_171", 0.9, surface=surface))
    assert f"({steady} of 2" in verdicts(pages, "varies little")[0]
    assert f"({suits} of 2" in verdicts(pages, "suggested")[0]
    assert pages["figures/grid-study-fsso-TOX_171.svg"].svg().count(">90.00<") == 2


def test_tuned_results_of_another_setting_are_not_set_beside(pages_of):
    pages = pages_of(experiment("USPS", 0.9) + experiment("USPS", 0.8, "tuned", seed=1))
    assert by_selector(tables(pages["studies/fsso.md"])[1])["fsso"]["svm, tuned"] == "n/a"


def test_claims_are_judged_under_the_newest_evaluation_alone(pages_of):
    pages = pages_of(experiment("ModelNet40", 0.5) + experiment("IntrA", 0.9, evaluation=2))
    assert verdicts(pages, "beats all features")[0] == "held (2 of 2, some data sets not run)"
    assert "earlier version of the evaluation" in pages["studies/fsso.md"]


def test_there_is_no_page_without_paper_or_tuned_records(pages_of):
    assert "studies/fsso.md" not in pages_of(experiment("USPS", 0.9, "fair") + experiment("mine", 0.9))
