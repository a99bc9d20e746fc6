from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fsbench
from experiments import by_size, evaluate, headline
from fsbench.data.dataset import Fold
from fsbench.data.splits import inner_folds, outer_folds
from fsbench.evaluation.protocols import PROTOCOLS
from fsbench.evaluation.ranker import Ranker
from fsbench.evaluation.trial import Trial
from fsbench.learners.built_in import KNN
from fsbench.records.metrics import METRICS
from fsbench.registry.catalog import installed
from fsbench.selection.contract import Selector

SELECTORS = [selector.name for selector in installed().all(Selector) if not selector.obstacle]


def table(rows=60, columns=30, signal=1.0, classes=3, repeats=1):
    """With no classes, the target is a quantity."""
    rng = np.random.default_rng(4)
    X = rng.normal(size=(rows, columns)) * rng.uniform(0.5, 3, columns)
    if classes:
        y = np.arange(rows) % classes
        X[:, :6] += signal * rng.normal(size=(classes, 6))[y]
    else:
        y = signal * X[:, :6].sum(axis=1) + rng.normal(size=rows)
    data = fsbench.Dataset.of(X, y)
    return replace(data, folds=tuple(outer_folds(data, 0)[: 5 * repeats]))


def pipeline(model, k=1, score=f_classif):
    return make_pipeline(SimpleImputer(strategy="median"), SelectKBest(score, k=k), StandardScaler(), model)


def pairs(folds):
    return [(fold.train, fold.test) for fold in folds]


def pooled(model, data, metric):
    repeats = [pairs(data.folds[start : start + 5]) for start in range(0, len(data.folds), 5)]
    return np.mean([metric(data.y, cross_val_predict(model, data.X, data.y, cv=cv)) for cv in repeats])


def test_fair_is_a_scikit_learn_pipeline_with_pooled_predictions():
    data = table(rows=90, repeats=2)
    data = replace(data, y=np.minimum(data.y, 1), classes=("rare", "common"))
    data.X[::7, 2] = np.nan
    record = evaluate("fair", "fisher", data, (3, 10), learners=["svm"])
    oracles = {
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "macro_f1": lambda *pair: metrics.f1_score(*pair, average="macro"),
        "mcc": metrics.matthews_corrcoef,
    }
    models = [pipeline(SVC(kernel="linear", class_weight="balanced"), k) for k in (3, 10)]
    for name, oracle in oracles.items():
        assert by_size(record, name)[0] == pytest.approx([pooled(model, data, oracle) for model in models])
    aucs = [
        cross_val_score(m, data.X, data.y, cv=pairs(data.folds), scoring="roc_auc").mean() for m in models
    ]
    assert by_size(record, "auc")[0] == pytest.approx(aucs, abs=2e-3)


def test_regression_is_a_scikit_learn_pipeline_too():
    data = table(rows=83, classes=0, repeats=2)
    scores = fsbench.selector(name="f", tasks="regression")(lambda X, y: f_regression(X, y)[0])
    record = evaluate("fair", scores, data, (3, 10), learners=["knn"])
    models = [pipeline(KNeighborsRegressor(5), k, f_regression) for k in (3, 10)]
    for name, oracle in ("r2", metrics.r2_score), ("rmse", metrics.root_mean_squared_error):
        assert by_size(record, name)[0] == pytest.approx([pooled(model, data, oracle) for model in models])
    tally = record.scores[0].tally
    assert tally.fold_parts("r2").mean(axis=0) == pytest.approx(by_size(record, "r2")[0])
    own = cross_val_score(models[0], data.X, data.y, cv=pairs(data.folds))
    assert METRICS["r2"].by_fold(tally)[:, 0] == pytest.approx(own)


def test_auc_of_several_classes_is_the_mean_of_each_against_the_rest():
    data = table(rows=90)
    plugin = fsbench.classifier(name="logistic")(lambda: LogisticRegression())
    record = evaluate("fair", "fisher", data, (4,), learners=[plugin])
    model = pipeline(LogisticRegression(), 4)
    expected = cross_val_score(model, data.X, data.y, cv=pairs(data.folds), scoring="roc_auc_ovr").mean()
    assert by_size(record, "auc")[0, 0] == pytest.approx(expected, abs=1e-6)


def test_paper_is_the_best_on_the_test_rows():
    data, sizes = table(), (2, 6, 20)
    knn = evaluate("paper", "fisher", data, sizes).scores[1]
    scores = {
        (size, k): pooled(pipeline(KNeighborsClassifier(k), size), data, metrics.accuracy_score)
        for size in sizes
        for k in range(2, 11)
    }
    best = max(scores, key=scores.get)
    assert (knn.choices[0].size, knn.choices[0].neighbors) == best
    assert METRICS["accuracy"].by_size(knn.tally)[0] == pytest.approx(scores[best])
    assert knn.surface.max() == pytest.approx(scores[best])


def test_tuned_is_a_grid_search_inside_each_fold():
    data, sizes = table(), (2, 6, 20)
    svm = evaluate("tuned", "fisher", data, sizes).scores[0]
    for number, fold in enumerate(data.folds):
        inner = [
            tuple(np.searchsorted(fold.train, rows) for rows in pair)
            for pair in pairs(inner_folds(data, fold, 0))
        ]
        search = GridSearchCV(pipeline(SVC(kernel="linear")), {"selectkbest__k": sizes}, cv=inner)
        search.fit(data.X[fold.train], data.y[fold.train])
        assert svm.choices[number].size == search.best_params_["selectkbest__k"]
        expected = search.score(data.X[fold.test], data.y[fold.test])
        assert METRICS["accuracy"].by_fold(svm.tally)[number, 0] == pytest.approx(expected)


def test_the_searches_do_regression():
    data = table(rows=100, classes=0)
    paper, tuned = (evaluate(protocol, "fisher", data, (1, 8, 29)) for protocol in ("paper", "tuned"))
    assert [learner.name for learner in paper.learners] == ["ridge", "knn"]
    assert paper.scores[0].surface.max() == pytest.approx(by_size(paper, "r2")[0, 0])
    assert min(by_size(paper, "r2")[0, 0], by_size(tuned, "r2")[0, 0]) > 0.9


def test_choosing_on_test_rows_finds_signal_in_noise_and_tuning_does_not():
    data = table(rows=100, columns=60, signal=0, classes=2)
    paper, tuned = (headline(evaluate(name, "random", data, (3, 6, 12, 24))) for name in ("paper", "tuned"))
    assert paper > 0.6 > tuned


def test_a_fixed_parameter_leaves_the_grid():
    record = evaluate("paper", "fsso", table(), (5,), alpha=0.7)
    assert record.selection.candidates == tuple({"alpha": 0.7, "beta": b} for b in (1.7, 2.1, 3, 4, 8.4))


@pytest.mark.slow
@pytest.mark.parametrize("selector", SELECTORS)
def test_a_target_without_signal_stays_at_chance(selector):
    classes, quantity = (table(rows=120, columns=400, signal=0, classes=count) for count in (2, 0))
    assert abs(headline(evaluate("fair", selector, classes, (10, 20))) - 0.5) < 0.13
    assert headline(evaluate("fair", selector, quantity, (10, 20))) < 0.05


def test_that_noise_would_expose_a_selector_that_saw_the_test_rows():
    data = table(rows=120, columns=400, signal=0, classes=2)
    leaked = fsbench.rank("fisher", data.X, data.y).order[:20]
    assert headline(evaluate("fair", "all-features", replace(data, X=data.X[:, leaked]), (20,))) > 0.68


def test_each_learner_finds_a_class_of_three_percent():
    rng = np.random.default_rng(0)
    y = np.arange(2000) < 60
    X = rng.normal(size=(2000, 120))
    X[y, :5] += 0.8
    record = evaluate("fair", "fisher", fsbench.Dataset.of(X, y), (5,))
    assert [learner.name for learner in record.learners] == ["svm", "knn", "forest"]
    assert by_size(record, "balanced_accuracy").min() >= 0.65


@pytest.mark.parametrize("classes", [3, 0])
@pytest.mark.parametrize("selector", SELECTORS)
def test_changing_test_rows_changes_no_ranking(selector, classes):
    data = table(classes=classes)
    data.X[::5, 1] = np.nan
    data.X[:, 7] = np.arange(60) % 7 % 4
    data = replace(data, categories={7: tuple("abcde")})
    fold = data.folds[0]
    X, y = data.X.copy(), data.y.copy()
    X[fold.test], y[fold.test] = 1e3 * np.random.default_rng(0).normal(size=(len(fold.test), 30)), 0
    X[fold.test, 7] = 4
    before, after = (
        Ranker(installed().find(Selector, selector)).subsets(Trial(version, fold, 0, 0), {}, (4, 29))
        for version in (data, replace(data, X=X, y=y))
    )
    np.testing.assert_array_equal(np.concatenate(before), np.concatenate(after))
    assert [len(set(subset)) for subset in before] == [4, 29]


def test_a_category_is_one_feature_and_a_learner_gets_all_its_levels():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 4))).assign(city=rng.choice(list("abcdef"), 300))
    data = fsbench.Dataset.of(frame, frame.city.isin(["a", "c", "f"]))
    for selector in "fisher", "mrmr", "trc":
        record = evaluate("fair", selector, data, (1, 2))
        assert record.selection.most_chosen[0] == ("city", 1.0)
        assert by_size(record, "balanced_accuracy")[:, 0].min() == 1


@pytest.mark.parametrize("selector", ["fisher", "relieff"])
def test_sparse_input_gives_what_its_dense_copy_gives(selector):
    data = table()
    data.X[np.abs(data.X) < 1] = 0
    data.X[::9, 3] = np.nan
    dense, stored = (
        evaluate("fair", selector, replace(data, X=X), (2, 9)) for X in (data.X, sparse.csr_array(data.X))
    )
    assert by_size(stored, "accuracy") == pytest.approx(by_size(dense, "accuracy"))


def test_a_scorer_of_zeros_is_a_random_choice_wherever_the_signal_lies():
    zeros = fsbench.selector(name="zeros")(lambda X, y: np.zeros(X.shape[1]))
    data = table(rows=150, columns=60, signal=1.5, repeats=3)
    chance = headline(evaluate("fair", "random", data, (6,), learners=["knn"]))
    for X in data.X, data.X[:, ::-1].copy():
        record = evaluate("fair", zeros, replace(data, X=X), (6,), learners=["knn"])
        assert headline(record) == pytest.approx(chance, abs=0.07)
        assert record.selection.measures["ties"] == [1.0]
    assert evaluate("fair", "fisher", data, (6,), learners=["knn"]).selection.measures["ties"] == [0.0]


@pytest.mark.parametrize("selector", [name for name in SELECTORS if name != "all-features"])
def test_no_selector_favours_the_first_of_equal_columns(selector):
    rng = np.random.default_rng(1)
    y = np.arange(48) % 2
    data = fsbench.Dataset.of(np.tile(rng.normal(size=(48, 1)) + y[:, None], 40), y)
    ranker, fold = Ranker(installed().find(Selector, selector)), Fold(np.arange(40), np.arange(40, 48))
    chosen = [ranker.subsets(Trial(data, fold, 0, seed), {}, (5,))[0] for seed in range(10)]
    assert 13 < np.mean(chosen) < 26


def test_a_set_of_the_selectors_own_size_is_scored_too():
    @fsbench.selector
    def six(X, y):
        return fsbench.Ranking(fsbench.rank("fisher", X, y).order, selected=6)

    record = evaluate("fair", six, table(), (2, 10), learners=["knn", "forest"])
    assert record.scores[0].has_own_size
    assert record.selection.subsets.own_sizes == (6,) * 5
    expected = by_size(
        evaluate("fair", "fisher", table(), (2, 6, 10), learners=["knn", "forest"]), "accuracy"
    )
    assert by_size(record, "accuracy") == pytest.approx(expected[:, [0, 2, 1]])


def test_validity_is_the_share_of_real_features_among_shuffled_copies():
    data = table(rows=200, columns=40, signal=3)
    assert evaluate("fair", "fisher", data, (4,), learners=["knn"]).selection.measures["validity"] == [1.0]
    blind = evaluate("fair", "variance", data, (20,), learners=["knn"])
    assert blind.selection.measures["validity"] == [pytest.approx(0.5, abs=0.06)]


def test_one_wild_test_value_does_not_decide_a_regression_score():
    data = table(rows=400, columns=8, classes=0)
    data = replace(data, folds=(Fold(np.arange(200), np.arange(200, 400)),))
    data.X[-1, 0] = 1e6
    assert by_size(evaluate("fair", "all-features", data, (8,), learners=["ridge"]), "r2").min() > 0.5


def test_sets_that_are_not_nested_are_each_evaluated_as_they_are():
    data = table()
    subsets = [np.array(columns) for columns in ([0, 1], [2, 1, 0], [5, 6, 7, 8], [1, 0], [5, 6, 7, 8, 9])]

    def predict(wanted):
        return Trial(data, data.folds[0], 0, 0).predict(wanted, [KNN], [5], balanced=False)[0].values

    np.testing.assert_array_equal(predict(subsets), [predict([subset])[0] for subset in subsets])


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("y", [[0] * 9 + [1] * 9 + [2, 2, 3], [0] * 20 + [1], [0, 1, 0, 1]])
def test_tiny_classes_give_finite_scores(protocol, y):
    data = fsbench.Dataset.of(np.random.default_rng(0).normal(size=(len(y), 6)), y)
    record = evaluate(protocol, "relieff", data, (1, 3))
    assert np.isfinite(by_size(record, "balanced_accuracy")).all()
    assert (record.scores[0].tally.pooled().class_rows == np.bincount(y)).all()


@pytest.mark.parametrize(("classes", "metric"), [(3, "accuracy"), (0, "r2")])
def test_a_single_split_keeps_each_rows_part_and_has_no_stability(classes, metric):
    data = replace(table(classes=classes), folds=(Fold(np.arange(45), np.arange(45, 60)),))
    record = evaluate("fair", "random", data, (2, 6))
    assert record.scores[0].tally.row_parts(metric)[0].mean() == pytest.approx(
        by_size(record, metric)[0].mean()
    )
    assert record.selection.measures["stability"] == [None, None]


@pytest.mark.parametrize(
    ("protocol", "columns", "sizes"),
    [
        ("fair", 5748, (5, 10, 20, 50, 100, 200)),
        ("fair", 50, (5, 10, 20)),
        ("fair", 13, (1, 2, 3, 5, 10)),
        ("fair", 2, (1,)),
        ("paper", 200, tuple(range(10, 200, 10))),
        ("tuned", 4, (1, 2, 3)),
    ],
)
def test_subset_sizes(protocol, columns, sizes):
    assert PROTOCOLS[protocol].sizes(columns) == sizes
