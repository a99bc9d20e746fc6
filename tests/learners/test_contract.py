"""What every built-in learner promises."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, r2_score, roc_auc_score

from fsbench.learners import built_in
from fsbench.learners.built_in import FOREST, KNN, SVM
from fsbench.learners.contract import Problem
from fsbench.registry.plugin import Declarations

LEARNERS = [
    pytest.param(
        learner,
        id=f"{learner.name} {learner.kind}",
        marks=pytest.mark.skipif(bool(learner.obstacle), reason=learner.obstacle),
    )
    for learner in Declarations(built_in).fsbench_plugins()
]
CLASSIFIERS = [case for case in LEARNERS if case.values[0].kind == "classifier"]


def made_for(learner, rows=500, columns=20, sizes=(2, 6, 20), classes=3):
    """Return a problem whose first two columns decide the target, and the test rows' target."""
    X = np.random.default_rng(0).normal(size=(rows + 100, columns))
    y = X[:, 0] + X[:, 1]
    if learner.kind == "classifier":
        y = np.digitize(y, np.linspace(-2, 2, classes + 1)[1:-1])
    return Problem(X_train=X[:rows], y_train=y[:rows], X_test=X[rows:], sizes=np.array(sizes)), y[rows:]


@pytest.mark.parametrize("learner", LEARNERS)
def test_it_learns_and_leaves_its_input_alone(learner):
    problem, truth = made_for(learner)
    for array in problem.X_train, problem.y_train, problem.X_test:
        array.flags.writeable = False
    found = learner.predict(replace(problem, neighbors=np.array([5, 3])))
    assert found.values.shape == (3, 2 if learner.uses_neighbors else 1, 100)
    metric = balanced_accuracy_score if learner.kind == "classifier" else r2_score
    assert metric(truth, found.values[0, 0]) > 0.85


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_scores_rank_the_rows_of_each_class(learner, classes):
    problem, truth = made_for(learner, classes=classes)
    scores = learner.predict(problem).scores
    assert scores.shape == (3, 100, classes)
    assert min(roc_auc_score(truth == code, scores[0, :, code]) for code in range(classes)) > 0.93


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_prediction_depends_on_no_other_size_and_no_other_test_row(learner):
    problem, _ = made_for(learner)
    alone = replace(problem, sizes=np.array([6]), X_train=problem.X_train[:, :6].copy())
    found = learner.predict(replace(alone, X_test=problem.X_test[40:50, :6].copy())).values[0]
    tolerance = 0 if learner.family == "trees" else 1e-9
    np.testing.assert_allclose(found, learner.predict(problem).values[1, :, 40:50], rtol=tolerance)


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("labels", [[0], [0, 0, 0], [1, 0], [0, 0, 0, 0, 1], [2, 0, 1]], ids=str)
@pytest.mark.parametrize("learner", LEARNERS)
def test_few_rows_lone_classes_and_constant_columns_get_an_answer(learner, labels, balanced):
    X = np.column_stack([np.ones(len(labels)), np.arange(len(labels))])
    y = np.array(labels, dtype=int if learner.kind == "classifier" else float)
    found = learner.predict(
        Problem(X_train=X, y_train=y, X_test=X, sizes=np.array([1, 2]), balanced=balanced)
    )
    assert found.values.shape == (2, 1, len(X))
    assert np.isfinite(found.values).all()
    if len(set(labels)) == 1:
        assert (found.values == 0).all()
    if learner.kind == "classifier":
        assert found.scores.shape == (2, len(X), max(labels) + 1)
        assert np.isfinite(found.scores).all()


@pytest.mark.parametrize("learner", [SVM, KNN, FOREST], ids=lambda learner: learner.name)
def test_a_rare_class_is_found_on_its_columns_and_not_on_noise(learner):
    rng = np.random.default_rng(0)
    y = (np.arange(6000) % 100 < 3).astype(int)
    X = rng.normal(size=(len(y), 120))
    X[:, :5] += 0.8 * y[:, None]

    def score(columns):
        train, test = X[:2000, columns].copy(), X[2000:, columns].copy()
        problem = Problem(X_train=train, y_train=y[:2000], X_test=test, sizes=np.array([5]), balanced=True)
        return 100 * balanced_accuracy_score(y[2000:], learner.predict(problem).values[0, 0])

    assert score(slice(0, 5)) >= 65
    assert np.mean([score(slice(start, start + 5)) for start in range(5, 120, 20)]) == pytest.approx(
        50, abs=3
    )
