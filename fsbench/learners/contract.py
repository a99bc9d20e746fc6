"""What a learner is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.registry.plugin import Plugin


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """One fold and one order of the columns."""

    X_train: Floats
    """It is dense, finite, C-ordered and already scaled, and its columns are in ranked order."""
    y_train: Ints | Floats
    """These are numbers, or class codes from 0 with none absent. There may be only one class."""
    X_test: Floats
    sizes: Ints
    """Each subset is this many leading columns. The sizes rise."""
    neighbors: Ints = field(default_factory=lambda: np.array([5]))
    """These are the values of K, for a learner that uses neighbours."""
    balanced: bool = False
    """Whether a classifier weights the classes equally."""
    seed: int = 0
    """It is below 2**32."""

    def class_weights(self) -> Floats:
        """Return the weight of a training row of each class. The mean over the rows is 1."""
        counts = np.bincount(np.asarray(self.y_train, dtype=np.int64))
        return len(self.y_train) / (len(counts) * counts) if self.balanced else np.ones(len(counts))


@dataclass(frozen=True, eq=False)
class Predictions:
    """A learner's answer. What it says of one size does not depend on the other sizes."""

    values: Ints | Floats
    """These are class codes or numbers by (size, K, test row). Without neighbours, K's axis has length 1."""
    scores: Floats | None = None
    """They go by (size, test row, class), for the first K, and larger is likelier.

    A regressor has none, and nor has a plugin whose estimator gives only labels.
    """

    @classmethod
    def of_scores(cls, scores: Floats) -> "Predictions":
        """Predict the class with the highest score, or the first of several."""
        return cls(scores.argmax(axis=2)[:, None], scores)

    @classmethod
    def of_one_class(cls, problem: Problem) -> "Predictions":
        """Predict the only class that the training rows have."""
        return cls.of_scores(np.ones((len(problem.sizes), len(problem.X_test), 1)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Learner(Plugin):
    """A model that predicts the test rows from each of a problem's nested subsets."""

    predict: Callable[[Problem], Predictions]
    uses_neighbors: bool = False
    family: str = ""
    """It is "linear", "neighbours", "trees" or "boosting" for a built-in learner, and empty for a plugin."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Classifier(Learner):
    kind = "classifier"


@dataclass(frozen=True, kw_only=True, eq=False)
class Regressor(Learner):
    kind = "regressor"
