"""Advice as plain values, from which its JSON, its text and its plot are all made."""

import math
from typing import Any

import numpy as np

from fsbench.advising.advice import LEARNERS, Advice
from fsbench.analysis.statistics import corrected_t
from fsbench.evaluation.protocols import FAIR
from fsbench.records.metrics import METRICS
from fsbench.records.tallies import ClassTally, Tally

Summary = dict[str, Any]


def summarised(advice: Advice) -> Summary:
    data, forced = advice.data, advice.chooser.forced
    scores = [math.nan] * len(advice.chosen) if advice.scores is None else advice.scores.tolist()
    return {
        "features": [data.feature_name(feature) for feature in advice.chosen],
        "k": len(advice.chosen),
        "scores": [None if f in forced else _finite(s) for f, s in zip(advice.chosen, scores, strict=True)],
        "fold_shares": advice.fold_shares.tolist(),
        "forced": [data.feature_name(feature) for feature in forced],
        "task": data.task,
        "metric": FAIR.metrics[data.task],
        "held_out": _held_out(advice),
        "folds": advice.folds,
        "curve": dict(zip(advice.curve.sizes, map(_finite, advice.curve.scores), strict=True)),
        "leaks": {data.feature_name(feature): score for feature, score in advice.leaks.items()},
        "without_leaks": advice.without_leaks and summarised(advice.without_leaks),
        "data": {"rows": len(data.y), "features": data.n_features, "classes": data.classes},
        "notes": list(advice.notes),
    }


def _held_out(advice: Advice) -> dict[str, dict[str, Any]]:
    data, metric = advice.data, FAIR.metrics[advice.data.task]
    held_out, parts = {}, {}
    for name, tallies in advice.held_out.items():
        scores = [float(METRICS[metric].by_size(tally)[0]) for tally in tallies]
        figures: dict[str, Any] = {"score": np.mean(scores), metric: np.mean(scores)}
        if data.classes:
            figures["accuracy"] = np.mean([_accuracy(tally, np.bincount(data.y)) for tally in tallies])
        else:
            figures["rmse"] = np.mean([METRICS["rmse"].by_size(tally) for tally in tallies])
        figures |= {learner.name: score for learner, score in zip(LEARNERS[data.task], scores, strict=True)}
        held_out[name] = {key: _finite(value) for key, value in figures.items()}
        parts[name] = np.mean([tally.fold_parts(metric)[:, 0] for tally in tallies], axis=0)
        if name == "selected":
            guessing = 1 / len(data.classes) if data.classes else 0.0
            held_out[name]["beats_guessing"] = (
                corrected_t(parts[name] - guessing, advice.test_to_train).sign > 0
            )
        else:
            lead = corrected_t(parts["selected"] - parts[name], advice.test_to_train)
            held_out[name] |= {"lead": lead.mean, "lead_half_width": lead.half}
    return held_out


def _accuracy(tally: Tally, class_rows: Any) -> float:
    """Weight each class's recall by its share of the table, which a sample does not keep for a rare one."""
    assert isinstance(tally, ClassTally)
    counts = tally.confusion.sum(axis=(0, 1, 2))
    return float(np.average(counts.diagonal() / np.maximum(counts.sum(axis=1), 1), weights=class_rows))


def _finite(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None
