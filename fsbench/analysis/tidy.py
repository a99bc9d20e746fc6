"""The records as one tidy frame, from which the export, the standings and every page are made."""

import math
from collections.abc import Iterable, Iterator
from statistics import median_low
from typing import TYPE_CHECKING, Any

from fsbench.analysis.quantities import MEASURES
from fsbench.core.errors import InputError
from fsbench.records.metrics import METRICS
from fsbench.records.schema import Record, Scores, Selection
from fsbench.records.tallies import Tally

if TYPE_CHECKING:
    import pandas as pd

NUMBERS = (*METRICS, "score", *MEASURES, "seconds")
COLUMNS = (
    *("dataset", "title", "task", "extractor", "copy", "data_digest", "selector", "display_name"),
    *("protocol", "evaluation", "seed", "metric", "learner", "status", "reason", "notes", "k", "own_size"),
    *NUMBERS,
    *("selection", "scores"),
)


def tidy_frame(records: Iterable[Record]) -> "pd.DataFrame":
    """Return a row for each data set, setting, selector, learner and size, in that order.

    `score` repeats the column that `metric` names. In a search, `k` is the median of the folds' choices. A
    row with `own_size` is about the selector's own set, and `k` is its median size. A learner without a
    result has one row with no figures. `selection` and `scores` hold the records that a row comes from, for
    what is finer than a row, such as the folds, or is not a number, such as a citation.
    """
    import pandas as pd

    rows = (row for record in records for row in _rows(record))
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(dict.fromkeys(NUMBERS, float))


def with_metric(frame: "pd.DataFrame", name: str) -> "pd.DataFrame":
    """Make another metric or a measure the score. The data sets of the other task keep their own.

    A result that lacks it is dropped, and so is a size at which only some of the selectors have it, such as
    a selector's own.
    """
    frame = frame[~frame["own_size"]]
    applies = frame["task"].isin([METRICS[name].task] if name in METRICS else frame["task"])
    frame = frame.assign(
        metric=frame["metric"].mask(applies, name), score=frame["score"].mask(applies, frame[name])
    )
    is_known, title = frame["score"].notna(), frame["title"]
    selector_has_it = is_known.groupby([title, frame["selector"]]).transform("any")
    size_is_whole = (is_known | ~selector_has_it).groupby([title, frame["k"].fillna(0)]).transform("all")
    is_kept = is_known & size_is_whole
    if not (is_kept & applies).any():
        raise InputError(f"These results have no {name}.")
    return frame[is_kept | ((frame["status"] != "ok") & is_kept.groupby(title).transform("any"))]


def _rows(record: Record) -> Iterator[dict[str, Any]]:
    selection, about = record.selection, record.data.about
    of_selection = {
        "dataset": about.name,
        "title": about.title,
        "task": record.data.task,
        "extractor": about.extractor,
        "copy": about.copy,
        "data_digest": record.data.digest[:12],
        "selector": record.selector.label,
        "display_name": record.selector.display_name,
        "protocol": record.setting.protocol,
        "evaluation": record.setting.evaluation,
        "seed": record.setting.seed,
        "metric": record.setting.metric,
        "notes": " ".join(selection.notes),
        "own_size": False,
        "selection": selection,
    }
    for scores in record.scores:
        shared = of_selection | {
            "learner": scores.learner.name,
            "status": scores.status,
            "reason": scores.reason,
            "scores": scores,
        }
        if scores.tally is None:
            yield shared
        else:
            yield from (shared | figures for figures in _figures(selection, scores, scores.tally))


def _figures(selection: Selection, scores: Scores, tally: Tally) -> Iterator[dict[str, Any]]:
    pooled = tally.pooled()
    by_size = {
        name: metric.function(pooled).mean(axis=(0, 1)).tolist()
        for name, metric in METRICS.items()
        if metric.task == selection.data.task
    }
    by_size |= {"score": by_size[selection.setting.metric], **selection.measures}
    sizes = [median_low(choice.size for choice in scores.choices)] if scores.choices else [*selection.sizes]
    own_sizes = selection.subsets.own_sizes if scores.has_own_size and selection.subsets else ()
    if own_sizes:
        sizes.append(median_low(own_sizes))
    for step, size in enumerate(sizes):
        yield {
            "k": size,
            "own_size": bool(own_sizes) and step == len(sizes) - 1,
            "seconds": selection.seconds,
            **{name: values[step] if step < len(values) else math.nan for name, values in by_size.items()},
        }
