"""The tables that `fsbench export` prints."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from fsbench.analysis.tidy import tidy_frame
from fsbench.records.metrics import METRICS
from fsbench.records.schema import Record, Selection
from fsbench.records.store import Store

if TYPE_CHECKING:
    import pandas as pd

# Programs may read the columns by place, so new ones go at the end.
EXPORTED = (
    *("dataset", "selector", "protocol", "classifier", "k", "accuracy", "balanced_accuracy", "macro_f1"),
    *("status", "stability", "redundancy", "recovery", "kmeans_accuracy", "kmeans_nmi", "seconds"),
    *("extractor", "copy", "data_digest", "seed", "reason", "notes"),
    *("task", "score", "auc", "mcc", "r2", "rmse", "ties", "validity"),
    *("own_size", "evaluation", "display_name"),
)
BY_FOLD = (
    *("dataset", "selector", "protocol", "classifier", "k", "seed", "repeat", "fold", "test_rows"),
    *("task", "score", *METRICS, "own_size", "extractor", "data_digest", "evaluation"),
)
FEATURES = ("dataset", "selector", "seed", "fold", "rank", "feature", "k", "extractor", "data_digest")


def export_frame(records: Iterable[Record]) -> "pd.DataFrame":
    """Return a row for each cell, seed, learner and size. `classifier` names the learner of either task."""
    return _published(tidy_frame(records), EXPORTED)


def fold_frame(records: Iterable[Record]) -> "pd.DataFrame":
    """Return each fold's own metrics. Folds count from 0 through all repeats, as in `feature_frame`."""
    import pandas as pd

    frame = tidy_frame(records).query("status == 'ok'")
    # A learner's rows lie together, one for each size of its tally.
    rows = [
        row
        for _, by_size in frame.groupby(frame["scores"].map(id), sort=False)
        for row in _fold_rows(by_size.to_dict("records"))
    ]
    return _published(pd.DataFrame(rows, columns=[*frame.columns, "repeat", "fold", "test_rows"]), BY_FOLD)


def feature_frame(records: Iterable[Record], store: Store) -> "pd.DataFrame":
    """Return the features that each selector chose on each fold, best first.

    `k` is empty where the order holds at every size. Otherwise each size has its own rows.
    """
    import pandas as pd

    rows = (
        row
        for record in records
        for row in _feature_rows(record.selection, store.feature_names(record.selection))
    )
    return pd.DataFrame(rows, columns=list(FEATURES))


def _published(frame: "pd.DataFrame", columns: tuple[str, ...]) -> "pd.DataFrame":
    rounded = {name: frame[name].map(lambda value: round(value, 6)) for name in ("score", *METRICS)}
    return frame.assign(**rounded).rename(columns={"learner": "classifier"})[list(columns)]


def _fold_rows(by_size: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    selection, scores = by_size[0]["selection"], by_size[0]["scores"]
    tally, task = scores.tally, selection.data.task
    values = {name: metric.by_fold(tally) for name, metric in METRICS.items() if metric.task == task}
    values["score"] = values[selection.setting.metric]
    test_rows = tally.test_rows.tolist()
    for step, row in enumerate(by_size):
        for fold, repeat in enumerate(tally.repeats):
            size = row["k"]
            if scores.choices:
                size = scores.choices[fold].size
            elif row["own_size"]:
                size = selection.subsets.own_sizes[fold]
            place = {"k": size, "repeat": repeat, "fold": fold, "test_rows": test_rows[fold]}
            yield row | place | {name: float(by_fold[fold, step]) for name, by_fold in values.items()}


def _feature_rows(selection: Selection, names: tuple[str, ...] | None) -> Iterator[tuple[Any, ...]]:
    subsets, data = selection.subsets, selection.data
    if subsets is None:
        return
    cell = (data.about.name, selection.selector.label, selection.setting.seed)
    for fold, order in enumerate(subsets.features):
        by_size: Iterable[tuple[int | None, Any]] = [(None, order)]
        if not subsets.nested:
            by_size = zip(selection.sizes, subsets.at(fold, selection.sizes), strict=True)
        for size, chosen in by_size:
            for rank, feature in enumerate(chosen.tolist(), 1):
                name = names[feature] if names else f"x{feature}"
                yield (*cell, fold, rank, name, size, data.about.extractor, data.digest[:12])
