"""What the pages say of boards whose right answer is known."""

import numpy as np
import pytest
from scipy import stats

from fsbench.analysis.boards import boards_of
from fsbench.analysis.tidy import tidy_frame
from fsbench.core.names import slug
from fsbench.records import metrics
from fsbench.records.store import Store
from fsbench.report.site import render
from fsbench.report.terminal import summary
from report.invented import record, records, stored
from report.reading import by_selector, tables, words

SKILLS = {
    "one": {"good": 0.9, "poor": 0.8, "random": 0.6, "all-features": 1.0},
    "two": {"good": 0.7, "poor": 0.6, "random": 0.6, "all-features": 0.8},
}
SIX = {f"set{n}": {"good": 0.9, "poor": 0.8, "random": 0.6} for n in range(6)}


def standings(pages, number=0):
    boards = [pages["README.md"], *(pages[name] for name in pages if name.startswith("standings-"))]
    return by_selector(next(table for table in tables(boards[number]) if "Mean rank" in table[0]))


def result(selector, data, skill, seeds=(0,), **options):
    made = [record(selector, data, skill, exact=False, seed=seed, **options) for seed in seeds]
    return boards_of(tidy_frame(made))[0].contests[0].results[selector]


def test_the_overall_table(pages_of):
    table = standings(pages_of(records(SKILLS)))
    assert list(table) == ["good", "poor", "random", "all-features"]
    # The gains are 30 and 10: a standard error of 10, and t(1) = 12.706.
    assert list(table["good"].values()) == [
        "1",
        "good",
        "1.0",
        "80.0",
        "+20.0 ± 127.1",
        "2 / 0 / 0",
        "0.50",
        "0.25",
    ]
    assert (table["poor"]["Mean rank"], table["poor"]["Wins / ties / losses"]) == ("2.3", "1 / 1 / 0")
    assert (table["all-features"]["Mean rank"], table["all-features"]["Score"]) == ("", "90.0")


def test_the_headline_answers_first(pages_of):
    pages = pages_of(records(SIX))
    assert words(pages["README.md"]).splitlines()[1:5] == [
        "good is first of 2 selectors on 6 real data sets. Its subsets average 90.0% balanced accuracy.",
        "It beats a random choice: +30.0 ± 0.0 points (95% interval). "
        "It wins on 6, ties on 0 and loses on 0.",
        "Its lead is clear: +10.0 ± 0.0 points over its closest rival, poor.",
        "It takes 0.25 CPU seconds to rank the features on the median data set, and 0.25 on the slowest.",
    ]
    assert "the selectors differ (p = 0.002)" in words(pages["README.md"])
    assert "critical difference 1.4" in pages["figures/ranks-real.svg"].svg()


def test_a_leader_that_loses_to_random_is_said_to(pages_of):
    pages = pages_of(records({"one": {"bad": 0.6, "random": 0.8}}))
    assert "It loses to a random choice: -20.0" in words(pages["README.md"])
    assert "Too few data sets" in pages["README.md"]
    assert not any("ranks" in name for name in pages)


@pytest.mark.parametrize(
    ("rivals", "answer"), [(0, "It beats a random"), (19, "It is not shown to beat a random")]
)
def test_the_best_of_many_needs_a_larger_gain(pages_of, rivals, answer):
    # Six rows in 100 give t = 2.53: enough for one selector (1.98), but not for the best of 20 (3.10).
    skills = {"best": 0.76, "random": 0.7} | {f"rival{number}": 0.7 for number in range(rivals)}
    assert f"{answer} choice: +6.0 ± 4.7" in words(pages_of(records({"one": skills}, folds=1))["README.md"])


def test_a_lead_is_clear_only_over_every_rival(pages_of):
    erratic = dict(zip(SIX, (1.0, 1.0, 0.5, 0.5, 0.7, 0.7), strict=True))
    front = pages_of(records({data: row | {"erratic": erratic[data]} for data, row in SIX.items()}))[
        "README.md"
    ]
    assert (
        "not clear: +10.0 ± 0.0 points over its closest rival, poor, and +16.7 ± 23.6 over erratic."
        in words(front)
    )


def test_a_lead_that_rests_on_the_data_that_shaped_a_selector_says_so(pages_of):
    skills = {data: {"own": 1.0 if data < "set4" else 0.9} for data in SIX}
    pages = pages_of(records(SIX) + records(skills, card={"shaped_by": tuple(SIX)[:4]}))
    assert "Its lead is clear only with the data that shaped it: 0.0 ± 0.0" in words(pages["README.md"])


@pytest.mark.parametrize("status", ["failed", "timeout", "out-of-memory", "skipped"])
def test_failing_on_the_hard_data_set_does_not_pay(pages_of, status):
    pages = pages_of(records(SKILLS | {"two": SKILLS["two"] | {"good": status}}))
    good = standings(pages)["good"]
    assert (good["Mean rank"], good["Score"], good["Wins / ties / losses"]) == ("2.0", "70.0†", "1 / 0 / 1")
    reason = {"Selector": "good", "Data sets": "two", "Status": status, "Reason": "good broke on two"}
    assert [reason] in tables(pages["README.md"])
    assert [reason] in tables(pages["datasets/two.md"])
    assert "good broke on two" in pages["selectors/good.md"]


def test_a_selector_without_any_result_gets_no_figures(pages_of):
    broken = standings(pages_of(records({data: row | {"broken": "failed"} for data, row in SIX.items()})))[
        "broken"
    ]
    assert list(broken.values()) == ["4", "broken", "4.0", "failed†", "", "", "n/a", "n/a"]


@pytest.mark.parametrize("covered", [1, 3, 5])
@pytest.mark.parametrize("variants", [1, 12])
def test_a_submission_on_some_of_the_data_sets_never_changes_the_headline(pages_of, covered, variants):
    submitted = {f"plugin:alpha={number}": 1.0 for number in range(variants)}
    pages = pages_of(records(SIX) + records(dict.fromkeys(list(SIX)[:covered], submitted)))
    assert "good is first of 2 selectors on 6 real" in words(pages["README.md"])
    assert list(standings(pages)) == ["good", "poor", "random"]
    (partial,) = [table for table in tables(pages["README.md"]) if "Place there" in table[0]]
    assert (partial[0]["Data sets"], partial[0]["Place there"]) == (str(covered), f"1 of {variants + 3}")
    own_page = pages[f"selectors/{slug('plugin:alpha=0')}.md"]
    assert by_selector(next(t for t in tables(own_page) if "Mean rank" in t[0]))["good"]["Score"] == "90.0"
    assert tables(pages["overview.md"])[-1][0]["Status"] == "not run"


def test_one_selector_on_a_further_data_set_does_not_displace_the_others(pages_of):
    board = {data: row | {"third": 0.7} for data, row in SIX.items()}
    front = words(pages_of(records(board | {"new": {"poor": 1.0, "random": 0.5}}))["README.md"])
    assert "good is first of 3 selectors on 6 real" in front
    assert "not all of these selectors were run there: new." in front


def test_the_lead_is_quoted_over_the_rival_that_is_closest_on_the_data_that_did_not_shape_it(pages_of):
    own = records({data: {"own": 1.0} for data in SIX}, card={"shaped_by": tuple(SIX)[:3]})
    uneven = records({data: {"uneven": 0.6 if data < "set3" else 0.96} for data in SIX})
    assert (
        "shaped it: +4.0 ± 5.9 points over its closest rival, uneven, on the 3 data sets that did not"
        in words(pages_of(records(SIX) + own + uneven)["README.md"])
    )


def test_the_tasks_meet_in_the_ranks_and_never_in_a_mean(pages_of):
    prices = {
        "a": {"good": 0.2, "poor": 0.5, "random": 0.1},
        "b": {"good": "failed", "poor": 0.3, "random": 0.1},
    }
    made = records(SIX) + records(prices, task="regression")
    pages = pages_of(made)
    good = standings(pages)["good"]
    assert (good["Mean rank"], good["Balanced accuracy"], good["R² \N{MULTIPLICATION SIGN} 100"]) == (
        "1.4",
        "90.0",
        "10.0†",
    )
    assert (good["Gain over random"], good["Wins / ties / losses"]) == ("+30.0 ± 0.0", "7 / 0 / 1")
    assert "Its lead on classification is clear" in pages["README.md"]
    assert "Its lead on regression is not clear: -30.0" in words(pages["README.md"])
    firsts = {row["Data or learner"]: row["First"] for row in tables(pages["README.md"])[0]}
    assert firsts == {
        "Wide": "good (1.0)",
        "Regression": "poor (1.0)",
        "With svm / ridge": "good (1.4)",
        "With knn": "good (1.4)",
    }
    assert max(map(len, summary(made).splitlines()[1:])) <= 110


def test_the_front_page_answers_by_kind_and_marks_unsupervised_methods(pages_of):
    made = records({"news": {"good": 0.7, "random": 0.6}}, about={"kind": "text"})
    made += records({"tall": {"good": 0.9, "random": 0.6}}, counts=(200, 200))
    blind = {"card": {"supervised": False}}
    made += [record("blind", "news", 0.8, about={"kind": "text"}, **blind)]
    made += [record("blind", "tall", 0.8, counts=(200, 200), **blind)]
    text, other, *_ = tables(pages_of(made)["README.md"])[0]
    assert list(other.values()) == ["Other", "1", "good (1.0)", "blind ‡ (2.0)", "blind ‡ (2.0)"]
    assert (text["Data or learner"], text["First"]) == ("Text", "blind ‡ (1.0)")


def test_the_newest_evaluation_leads_and_stands_apart(pages_of):
    pages = pages_of(records(SIX) + records({"new": {"good": 0.7, "random": 0.6}}, evaluation=2))
    assert [standings(pages, number)["good"]["Score"] for number in (0, 1)] == ["70.0", "90.0"]
    assert "Version 1 of the evaluation made these figures, and version 2" in pages["README.md"]


def test_seeds_are_pooled_and_a_selector_that_lacks_one_is_not_compared(pages_of):
    first = records({"one": {"good": 0.9, "partial": 1.0, "random": 0.6}})
    pages = pages_of(first + records({"one": {"good": 0.8, "random": 0.6}}, seed=1))
    assert {name: row["Score"] for name, row in standings(pages).items()} == {
        "good": "85.0",
        "random": "60.0",
    }
    assert "seeds 0 and 1, pooled" in pages["README.md"]
    assert "It lacks seed 1." in pages["datasets/one.md"]


def test_one_run_with_custom_sizes_is_one_table(pages_of):
    asked = {"sizes": (5, 20, 50), "custom_sizes": True}
    made = records({"one": SKILLS["one"]}, **asked) + records(
        {"two": SKILLS["two"]}, scored_sizes=(5,), **asked
    )
    pages = pages_of(made)
    assert standings(pages)["good"]["Score"] == "80.0"
    assert list(tables(pages["datasets/two.md"])[1][0]) == ["Selector", "5", "Mean"]


def test_a_selectors_own_set_is_shown_and_is_not_in_the_mean(pages_of):
    pages = pages_of([record("good", "one", 0.8, own_set=1.0), record("random", "one", 0.6)])
    assert standings(pages)["good"]["Gain over random"] == "+20.0 ± 0.0"
    good = by_selector(tables(pages["datasets/one.md"])[1])["good"]
    assert (good["Mean"], good["Own set"]) == ("80.0", "100.0 (7)")


def test_a_display_name_stands_for_the_label(pages_of):
    pages = pages_of(
        [*records(SKILLS), *records({data: {"m:a=1": 1.0} for data in SKILLS}, card={"display_name": "Ours"})]
    )
    assert next(iter(standings(pages))) == "Ours"
    assert ">Ours<" in pages["figures/sizes-one.svg"].svg()


def test_stale_results_count_as_not_run_and_hidden_settings_are_named(tmp_path):
    store = Store(stored(tmp_path, records(SIX)))
    stored(tmp_path, records({"set0": SIX["set0"]}, seed=1))
    store.mark_latest(record("good", "set0", 0.9, card={"code": "newer"}).selection)
    front = words(render(store)["README.md"])
    assert "poor is the only selector on 5 real" in front
    assert "Stale results: good (6 cells)." in front
    assert "Not shown: 1 earlier setting," in front


@pytest.mark.parametrize(
    "other",
    [
        {"seed": 1},
        {"classifiers": ("forest",)},
        {"sizes": (3, 4), "custom_sizes": True},
        {"about": {"synthetic": True}},
    ],
)
def test_unlike_data_sets_are_not_averaged(pages_of, other):
    pages = pages_of(records(SKILLS) + records({"three": {"good": 0.5, "random": 0.6}}, **other))
    assert [standings(pages, number)["good"]["Score"] for number in (0, 1)] == ["80.0", "50.0"]


def test_narrow_data_with_fewer_default_sizes_is_averaged(pages_of):
    pages = pages_of(records({"one": SKILLS["one"]}) + records({"two": SKILLS["two"]}, sizes=(1, 2, 3)))
    assert standings(pages)["good"]["Score"] == "80.0"


@pytest.mark.parametrize(("name", "about"), [("again", {"variant_of": "ONE"}), ("one", {"extractor": "net"})])
def test_another_view_of_a_data_set_is_shown_but_not_counted(pages_of, name, about):
    view = records({name: dict.fromkeys(SKILLS["one"], 0.5)}, about=about)
    pages = pages_of(view + records(SKILLS))
    assert standings(pages)["good"]["Score"] == "80.0"
    assert view[0].data.about.title in pages["figures/scores-real.svg"].svg()


def test_protocols_have_their_own_tables(pages_of):
    pages = pages_of(records(SKILLS) + records({"one": {"good": 1.0, "random": 0.9}}, protocol="paper"))
    assert standings(pages)["good"]["Score"] == "80.0"
    assert "optimistic" in pages["protocol-paper.md"]
    assert by_selector(tables(pages["protocol-paper.md"])[0])["good"]["Accuracy, svm"] == "100.00"
    assert not any(name.startswith("studies") for name in pages)


def test_margins_are_given_apart_on_the_data_that_shaped_a_selector(pages_of):
    skills = {data: {"own": 1.0 if data < "set2" else 0.7} for data in SIX}
    pages = pages_of(records(SIX) + records(skills, card={"shaped_by": ("SET_0", "set1", "elsewhere")}))
    margins = {row["Over"]: row for row in tables(pages["selectors/own.md"])[-1]}
    assert margins["random"]["The 2 that shaped it"] == "+40.0 ± 0.0"
    assert margins["random"]["The other 4"] == "+10.0 ± 0.0"
    assert margins["good"]["The other 4"] == "-20.0 ± 0.0"


def test_results_of_older_code_are_pointed_out(pages_of):
    pages = pages_of([*records(SIX), record("good", "kept", 0.9, card={"code": "older"})])
    assert "Another version of its code made the results on kept." in words(pages["selectors/good.md"])


@pytest.mark.parametrize("passes", [{"repeats": 3}, {"seeds": (0, 1, 2)}])
def test_a_gain_over_folds_is_the_corrected_t_of_their_balanced_accuracies(passes):
    own, chance = (
        result(name, "d", skill, counts=(60, 15), **passes) for name, skill in (("a", 0.8), ("random", 0.7))
    )

    def by_fold(one, learner):
        counts = np.concatenate([scores.tally.confusion for scores in one.scores_of(learner)], axis=1)
        return metrics.balanced_accuracy(counts).mean(axis=(0, 2))

    differences = np.mean([by_fold(own, learner) - by_fold(chance, learner) for learner in (0, 1)], axis=0)
    lead = own.lead_over(chance)
    assert lead.mean == pytest.approx(differences.mean())
    assert lead.half == pytest.approx(
        stats.t.ppf(0.975, 14) * np.sqrt((1 / 15 + 1 / 4) * differences.var(ddof=1))
    )


@pytest.mark.parametrize("protocol", ["fair", "tuned"])
@pytest.mark.parametrize("folds", [1, 5])
def test_a_gain_is_the_difference_of_the_scores_even_with_tiny_classes(protocol, folds):
    options = {"counts": (47, 2, 9), "folds": folds, "protocol": protocol}
    own, chance = result("a", "d", 0.8, **options), result("random", "d", 0.5, **options)
    assert own.lead_over(chance).mean == pytest.approx(own.score - chance.score)
    assert own.lead_over(chance, 1).mean == pytest.approx(own.score_with(1) - chance.score_with(1))


def test_a_single_split_has_an_interval_over_rows_and_no_stability(pages_of):
    table = standings(pages_of(records({"one": {"good": 0.9, "random": 0.7}}, folds=1)))
    # A fifth of 100 rows differ: sqrt(0.2 * 0.8 / 100) = 0.04, and t(99) = 1.984.
    assert (table["good"]["Gain over random"], table["good"]["Stability"]) == ("+20.0 ± 7.9", "n/a")


def test_the_terminal_summary():
    lines = summary(records(SIX)).splitlines()
    assert lines[0].startswith("On 6 real data sets, protocol fair")
    assert " ".join(lines[3].split()) == "1 good 1.0 90.0 +30.0 ± 0.0 6 / 0 / 0 0.50 0.25"
    assert max(map(len, lines[1:])) <= 100
    lines = summary(records(SKILLS, protocol="paper")).splitlines()
    assert "optimistic" in lines[0]
    assert lines[3].split() == ["good", "1.0", "80.00", "25%", "80.00", "25%", "0.25"]
    assert summary([]) == ""
