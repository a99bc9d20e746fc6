"""Records as one flat table."""

import statistics
from collections.abc import Iterable, Iterator
from typing import Any

from fsbench.records import metrics
from fsbench.records.schema import Record, Result

SCORES = {
    "accuracy": metrics.accuracy,
    "balanced_accuracy": metrics.balanced_accuracy,
    "macro_f1": metrics.macro_f1,
}
MEASURES = ("stability", "redundancy", "recovery", "kmeans_accuracy", "kmeans_nmi")
COLUMNS = (
    *("dataset", "selector", "protocol", "classifier", "k", *SCORES, "status", *MEASURES, "seconds"),
    *("extractor", "copy", "data_digest", "seed", "reason", "notes"),
)


def tidy_rows(records: Iterable[Record]) -> Iterator[dict[str, Any]]:
    """A row per cell, classifier and size. Under `tuned`, k is the median of the folds' choices."""
    for record in records:
        about = record.data.about
        shared = {
            "dataset": about.name,
            "selector": record.selector.label,
            "protocol": record.setting.protocol,
            "status": record.status,
            "extractor": about.extractor,
            "copy": about.copy,
            "data_digest": record.data.digest[:12],
            "seed": record.setting.seed,
            "reason": record.reason,
            "notes": " ".join(record.notes),
        }
        if record.result is None:
            yield from (shared | {"classifier": name} for name in record.setting.classifiers)
        else:
            yield from (shared | row for row in _figures(record.result, record.setting.classifiers))


def _figures(result: Result, classifiers: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    counts = metrics.pooled(result)
    scores = {name: score(counts).mean(axis=(0, 1)) for name, score in SCORES.items()}
    for which, classifier in enumerate(classifiers):
        sizes = result.sizes
        if result.choices:
            sizes = (statistics.median_low(choice.size for choice in result.choices[which]),)
        for point, size in enumerate(sizes):
            yield {
                "classifier": classifier,
                "k": size,
                "seconds": result.seconds,
                **{name: round(float(values[which, point]), 6) for name, values in scores.items()},
                **{name: values[point] for name, values in result.measures.items()},
            }
