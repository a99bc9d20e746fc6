from functools import partial

import cloudpickle
import numpy as np
import pytest
from sklearn import feature_selection as fs
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fsbench
from fsbench.core.errors import ContractError
from fsbench.registry.state import State

y = np.arange(60) % 3
X = np.random.default_rng(0).uniform(1, 2, (60, 7))
X[:, 0] = 1
X[:, 4] += 2 * y
# On raw columns, a linear model would give the best column the smallest weight.
X[:, 4] *= 1000

METHODS = {
    "score function": fs.f_classif,
    "random score function": partial(fs.mutual_info_classif, n_neighbors=2),
    "univariate": fs.SelectKBest(fs.mutual_info_classif),
    "percentile": fs.SelectPercentile(fs.chi2),
    "variance": fs.VarianceThreshold(),
    "trees": ExtraTreesClassifier(5),
    "linear": LogisticRegression(),
    "class": RidgeClassifier,
    "linear kernel": SVC(kernel="linear"),
    "pipeline": make_pipeline(StandardScaler(), LogisticRegression()),
    "from a model": fs.SelectFromModel(ExtraTreesClassifier(5)),
    "elimination": fs.RFE(SVC(kernel="linear")),
    "elimination in steps": fs.RFE(SVC(kernel="linear"), step=0.5),
    "cross-validated elimination": fs.RFECV(SVC(kernel="linear"), cv=2, min_features_to_select=3),
    "forward search": fs.SequentialFeatureSelector(GaussianNB(), cv=2),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", METHODS)
def test_it_ranks_the_same_each_time_and_in_a_worker(kind):
    wrapped = fsbench.wrap(METHODS[kind])
    first = fsbench.rank(wrapped, X, y, k=1)
    again = fsbench.rank(cloudpickle.loads(cloudpickle.dumps(wrapped)), X, y, k=1)
    assert (first.order[0], first.order[-1]) == (4, 0)
    np.testing.assert_equal((first.order, first.scores), (again.order, again.scores))
    assert wrapped.fsbench_plugin.module == __name__


def test_scores_are_scikit_learns():
    scores = fsbench.rank(fsbench.wrap(fs.f_classif), X, y).scores
    np.testing.assert_allclose(scores[1:], fs.f_classif(X[:, 1:], y)[0])


def test_elimination_is_scikit_learns():
    expected = fs.RFE(SVC(kernel="linear"), n_features_to_select=1).fit(
        StandardScaler().fit_transform(X[:, 1:]), y
    )
    order = fsbench.rank(fsbench.wrap(METHODS["elimination"]), X, y).order
    assert list(order[:-1]) == list(np.argsort(expected.ranking_) + 1)


def test_the_seed_and_the_settings_reach_the_estimator():
    trees = fsbench.wrap(ExtraTreesClassifier(5), name="trees")
    scores = [fsbench.rank(trees, X, y, **given).scores for given in ({}, {"seed": 1}, {"n_estimators": 6})]
    assert len({tuple(row) for row in scores}) == 3


def test_every_setting_shows_in_the_digest_that_keys_a_record():
    def code(method):
        return State(fsbench.wrap(method, name="one").fsbench_plugin).digest

    assert code(fs.RFE(SVC(C=1.0))) == code(fs.RFE(SVC(C=1.0)))
    assert code(fs.RFE(SVC(C=1.0))) != code(fs.RFE(SVC(C=2.0)))
    assert code(fs.SelectKBest(fs.chi2)) != code(fs.SelectKBest(fs.f_classif))
    assert code(SVC(class_weight={0: 1})) != code(SVC(class_weight={0: 2}))
    assert code(lambda X, y: X.std(axis=0)) != code(lambda X, y: X.mean(axis=0))


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (SVC(), "cannot rank features"),
        (make_pipeline(PCA(), LogisticRegression()), "must keep the columns"),
        (lambda X, y: 1.0, "scores of shape"),
    ],
)
def test_what_cannot_rank_says_so(method, message):
    with pytest.raises(ContractError, match=message):
        fsbench.rank(fsbench.wrap(method), X, y)
