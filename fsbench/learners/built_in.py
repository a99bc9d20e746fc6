"""The built-in learners.

Each imports its code on first use, so that listing them stays quick. The imports are spelt out, because the
digest of a learner's code follows import statements.
"""

from fsbench.learners.contract import Classifier, Predictions, Problem, Regressor


def _svm(problem: Problem) -> Predictions:
    from fsbench.learners import svm

    return svm.classify(problem)


def _ridge(problem: Problem) -> Predictions:
    from fsbench.learners import ridge

    return ridge.regress(problem)


def _knn_classifier(problem: Problem) -> Predictions:
    from fsbench.learners import knn

    return knn.classify(problem)


def _knn_regressor(problem: Problem) -> Predictions:
    from fsbench.learners import knn

    return knn.regress(problem)


def _forest_classifier(problem: Problem) -> Predictions:
    from fsbench.learners import forest

    return forest.classify(problem)


def _forest_regressor(problem: Problem) -> Predictions:
    from fsbench.learners import forest

    return forest.regress(problem)


def _boosting_classifier(problem: Problem) -> Predictions:
    from fsbench.learners import boosting

    return boosting.classify(problem)


def _boosting_regressor(problem: Problem) -> Predictions:
    from fsbench.learners import boosting

    return boosting.regress(problem)


SVM = Classifier(
    name="svm", module=__name__, predict=_svm, family="linear", summary="Linear SVM, C = 1, one against one."
)
KNN = Classifier(
    name="knn",
    module=__name__,
    predict=_knn_classifier,
    uses_neighbors=True,
    family="neighbours",
    summary="The vote of the nearest rows, by Euclidean distance.",
)
FOREST = Classifier(
    name="forest",
    module=__name__,
    predict=_forest_classifier,
    family="trees",
    summary="100 extremely randomised trees.",
    citation="Geurts, Ernst and Wehenkel, Extremely randomized trees, Machine Learning 63, 2006",
)
BOOSTING = Classifier(
    name="boosting",
    module=__name__,
    predict=_boosting_classifier,
    family="boosting",
    summary="LightGBM, with 100 rounds of trees of 16 leaves.",
    citation="Ke et al., LightGBM: a highly efficient gradient boosting decision tree, NeurIPS 2017",
    requires=("lightgbm",),
    extra="boosting",
)

RIDGE = Regressor(
    name="ridge",
    module=__name__,
    predict=_ridge,
    family="linear",
    summary="Ridge regression, with its penalty from leave-one-out on the training rows.",
)
KNN_REGRESSOR = Regressor(
    name="knn",
    module=__name__,
    predict=_knn_regressor,
    uses_neighbors=True,
    family="neighbours",
    summary="The mean of the nearest rows, by Euclidean distance.",
)
FOREST_REGRESSOR = Regressor(
    name="forest",
    module=__name__,
    predict=_forest_regressor,
    family="trees",
    summary=FOREST.summary,
    citation=FOREST.citation,
)
BOOSTING_REGRESSOR = Regressor(
    name="boosting",
    module=__name__,
    predict=_boosting_regressor,
    family="boosting",
    summary=BOOSTING.summary,
    citation=BOOSTING.citation,
    requires=BOOSTING.requires,
    extra=BOOSTING.extra,
)
