"""All that selectors can be compared by: the learners' metrics, and the measures of the subsets."""

from dataclasses import dataclass

from fsbench.analysis.numbers import denoised, percent
from fsbench.records.metrics import METRICS

TIMES_100 = " \N{MULTIPLICATION SIGN} 100"


@dataclass(frozen=True)
class Quantity:
    name: str
    title: str
    meaning: str = ""
    larger_is_better: bool = True
    unit: str = TIMES_100
    """What follows its title above figures. It is empty if the values keep the target's own scale."""

    @property
    def scale(self) -> int:
        return 100 if self.unit else 1

    def text(self, value: float | None) -> str:
        if self.unit or value is None:
            return percent(value)
        return f"{denoised(value):#.4g}".removesuffix(".")

    @property
    def heading(self) -> str:
        return self.title if self.title.startswith("k-") else self.title[0].upper() + self.title[1:]

    @property
    def axis(self) -> str:
        return self.heading + self.unit

    @property
    def column(self) -> str:
        """The title of a narrow column, in which percent goes without saying."""
        return self.axis if self.unit == TIMES_100 else self.heading


MEASURES = {
    measure.name: measure
    for measure in (
        Quantity(
            "stability",
            "stability",
            "Nogueira's index, 1 if every fold picks the same features and 0 by chance",
        ),
        Quantity(
            "redundancy",
            "redundancy",
            "the mean absolute correlation between the chosen features",
            larger_is_better=False,
        ),
        Quantity("recovery", "recovery", "1 if a subset holds as many of the true features as it can"),
        Quantity(
            "kmeans_accuracy", "k-means accuracy", "the share of rows whose cluster is matched to their class"
        ),
        Quantity("kmeans_nmi", "k-means NMI", "the normalised mutual information of clusters and classes"),
        Quantity("ties", "ties", "the share of a subset that was left to ties", larger_is_better=False),
        Quantity(
            "validity", "validity", "the share of real features in a subset chosen among shuffled copies"
        ),
    )
}

_UNITS = {"mcc": TIMES_100, "r2": TIMES_100, "rmse": ""}
QUANTITIES = {
    name: Quantity(name, metric.title, "", metric.larger_is_better, _UNITS.get(name, " (%)"))
    for name, metric in METRICS.items()
} | MEASURES
