from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.impute import SimpleImputer
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fsbench
from fsbench.data.dataset import Fold
from fsbench.data.splits import inner_folds, outer_folds
from fsbench.evaluation.experiment import Experiment
from fsbench.evaluation.protocols import PROTOCOLS
from fsbench.evaluation.ranker import Ranker
from fsbench.evaluation.trial import Trial
from fsbench.learners.classifiers import KNN, SVM
from fsbench.records import metrics
from fsbench.registry.catalog import installed
from fsbench.selection.contract import Selector

SELECTORS = [selector.name for selector in installed().all(Selector)]


def table(rows=60, columns=30, signal=1.0, classes=3, repeats=1):
    rng = np.random.default_rng(4)
    y = np.arange(rows) % classes
    X = rng.normal(size=(rows, columns)) * rng.uniform(0.5, 3, columns)
    X[:, :6] += signal * rng.normal(size=(classes, 6))[y]
    data = fsbench.Dataset.of(X, y)
    return replace(data, folds=tuple(outer_folds(data, 0)[: 5 * repeats]))


def evaluate(protocol, selector, data, sizes, **parameters):
    ranker = Ranker(installed().find(Selector, selector), seed=0)
    return PROTOCOLS[protocol].evaluate(Experiment(data, ranker, parameters, [SVM, KNN], sizes))


def pipeline(model, k=1):
    return make_pipeline(
        SimpleImputer(strategy="median"), SelectKBest(f_classif, k=k), StandardScaler(), model
    )


def pairs(folds):
    return [(fold.train, fold.test) for fold in folds]


def test_fair_is_a_scikit_learn_pipeline_with_pooled_predictions():
    data = table(rows=64, repeats=2)
    data.X[::7, 2] = np.nan
    counts = metrics.pooled(evaluate("fair", "fisher", data, (3, 10)))
    for repeat, which, point in np.ndindex(2, 2, 2):
        model = pipeline([SVC(kernel="linear"), KNeighborsClassifier(5)][which], (3, 10)[point])
        labels = cross_val_predict(model, data.X, data.y, cv=pairs(data.folds[5 * repeat : 5 * repeat + 5]))
        ours = counts[0, repeat, which, point]
        assert metrics.accuracy(ours) == pytest.approx(accuracy_score(data.y, labels))
        assert metrics.balanced_accuracy(ours) == pytest.approx(balanced_accuracy_score(data.y, labels))
        assert metrics.macro_f1(ours) == pytest.approx(f1_score(data.y, labels, average="macro"))


def test_paper_is_the_best_on_the_test_rows():
    data, sizes = table(), (2, 6, 20)
    result = evaluate("paper", "fisher", data, sizes)
    scores = {
        (size, k): accuracy_score(
            data.y,
            cross_val_predict(pipeline(KNeighborsClassifier(k), size), data.X, data.y, cv=pairs(data.folds)),
        )
        for size in sizes
        for k in range(2, 11)
    }
    best = max(scores, key=scores.get)
    assert (result.choices[1][0].size, result.choices[1][0].neighbors) == best
    assert metrics.accuracy(metrics.pooled(result))[0, 0, 1, 0] == pytest.approx(scores[best])
    assert result.surface[1].max() == pytest.approx(scores[best])


def test_tuned_is_a_grid_search_inside_each_fold():
    data, sizes = table(), (2, 6, 20)
    result = evaluate("tuned", "fisher", data, sizes)
    for number, fold in enumerate(data.folds):
        inner = [
            tuple(np.searchsorted(fold.train, rows) for rows in pair)
            for pair in pairs(inner_folds(data, fold, 0))
        ]
        search = GridSearchCV(pipeline(SVC(kernel="linear")), {"selectkbest__k": sizes}, cv=inner)
        search.fit(data.X[fold.train], data.y[fold.train])
        assert result.choices[0][number].size == search.best_params_["selectkbest__k"]
        expected = search.score(data.X[fold.test], data.y[fold.test])
        assert metrics.accuracy(result.confusion[0, number, 0, 0]) == pytest.approx(expected)


def test_choosing_on_test_rows_finds_signal_in_noise_and_tuning_does_not():
    data = table(rows=100, columns=60, signal=0, classes=2)
    paper, tuned = (
        metrics.accuracy(metrics.pooled(evaluate(protocol, "random", data, (3, 6, 12, 24)))).mean()
        for protocol in ("paper", "tuned")
    )
    assert paper > 0.6 > tuned


def test_a_fixed_parameter_leaves_the_grid():
    result = evaluate("paper", "fsso", table(), (5,), alpha=0.7)
    assert result.candidates == tuple({"alpha": 0.7, "beta": beta} for beta in (1.7, 2.1, 3, 4, 8.4))


@pytest.mark.parametrize("selector", SELECTORS)
def test_labels_without_signal_stay_at_chance(selector):
    result = evaluate("fair", selector, table(rows=120, columns=400, signal=0, classes=2), (10, 20))
    assert abs(metrics.balanced_accuracy(metrics.pooled(result)).mean() - 0.5) < 0.13


def test_that_noise_would_expose_a_selector_that_saw_the_test_rows():
    data = table(rows=120, columns=400, signal=0, classes=2)
    leaked = fsbench.rank("fisher", data.X, data.y).order[:20]
    result = evaluate("fair", "all-features", replace(data, X=data.X[:, leaked]), (20,))
    assert metrics.balanced_accuracy(metrics.pooled(result)).mean() > 0.68


@pytest.mark.parametrize("selector", SELECTORS)
def test_changing_test_rows_changes_no_ranking(selector):
    data = table()
    data.X[::5, 1] = np.nan
    fold = data.folds[0]
    X, y = data.X.copy(), data.y.copy()
    X[fold.test], y[fold.test] = 1e3 * np.random.default_rng(0).normal(size=(len(fold.test), 30)), 0
    before, after = (
        Ranker(installed().find(Selector, selector), 0).subsets(Trial(version, fold, 0), {}, (4, 29))
        for version in (data, replace(data, X=X, y=y))
    )
    np.testing.assert_array_equal(np.concatenate(before), np.concatenate(after))


def test_sets_that_are_not_nested_are_each_evaluated_as_they_are():
    data = table()
    subsets = [np.array(columns) for columns in ([0, 1], [2, 1, 0], [5, 6, 7, 8], [1, 0], [5, 6, 7, 8, 9])]
    together = Trial(data, data.folds[0], 0).predict(subsets, [KNN], [5])[0]
    alone = [Trial(data, data.folds[0], 0).predict([subset], [KNN], [5])[0][0] for subset in subsets]
    np.testing.assert_array_equal(together, alone)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("y", [[0] * 9 + [1] * 9 + [2, 2, 3], [0] * 20 + [1], [0, 1, 0, 1]])
def test_tiny_classes_give_finite_scores(protocol, y):
    data = fsbench.Dataset.of(np.random.default_rng(0).normal(size=(len(y), 6)), y)
    counts = metrics.pooled(evaluate(protocol, "relieff", data, (1, 3)))
    assert np.isfinite(metrics.balanced_accuracy(counts)).all()
    assert (counts.sum(axis=-1) == np.bincount(y)).all()


def test_a_single_split_keeps_each_rows_hits_and_has_no_stability():
    data = replace(table(), folds=(Fold(np.arange(45), np.arange(45, 60)),))
    result = evaluate("fair", "random", data, (2, 6))
    assert result.row_hits.sum() == np.trace(result.confusion, axis1=-2, axis2=-1).sum()
    assert result.confusion.shape[0] == 10
    assert result.measures["stability"] == [None, None]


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
