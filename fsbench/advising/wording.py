"""A summary of advice in sentences and plain tables."""

import shlex

from tabulate import tabulate

from fsbench.advising.advice import LEARNERS
from fsbench.advising.summary import Summary
from fsbench.analysis.numbers import percent
from fsbench.analysis.statistics import Interval
from fsbench.core.text import one_line

UNITS = {"balanced_accuracy": "balanced accuracy (%)", "r2": "R² (%)"}
ROWS = {"selected": "selected features", "random": "as many at random", "all": "all features"}
RIVALS = {"random": "a random choice", "all": "all features"}
VERDICTS = {1: "Better than", 0: "No clear difference from", -1: "Worse than"}
ACRONYMS = {"svm": "SVM", "knn": "KNN"}


def ranked(summary: Summary) -> list[tuple[int, str, float | None, float]]:
    """Return the rank, name, score and share of folds of each chosen feature."""
    ranks = range(1, summary["k"] + 1)
    return list(zip(ranks, summary["features"], summary["scores"], summary["fold_shares"], strict=True))


def answer(summary: Summary) -> str:
    data = summary["data"]
    target = f"{len(data['classes'])} classes" if data["classes"] else "a numeric target"
    heading = f"{data['rows']:,} rows, {data['features']:,} features and {target}: {summary['task']}."
    return "\n".join([heading, _choice(summary, summary["selector"]), "", estimate(summary)])


def estimate(summary: Summary) -> str:
    """Say how well the choice does, and what to choose instead if a column gives the target away."""
    if not summary["leaks"]:
        return _scores(summary)
    unit = UNITS[summary["metric"]]
    lines = [_scores(summary), ""]
    for name, score in summary["leaks"].items():
        lines.append(f"{one_line(name)!r} alone gives the target away: its {unit} is {percent(score)}.")
    options = " ".join(f"--drop {shlex.quote(one_line(name))}" for name in summary["leaks"])
    lines.append(f"A column that is known only after the target is a leak. To leave it out, give {options}.")
    if other := summary["without_leaks"]:
        lines += ["", _choice(other, f"Without it, {summary['selector']}"), "", _scores(other)]
    return "\n".join(lines)


def _choice(summary: Summary, subject: str) -> str:
    how = ", a number chosen by cross-validation" if len(summary["curve"]) > 1 else ""
    rows = [
        (rank, one_line(name), "forced in" if name in summary["forced"] else _short(score), f"{share:.0%}")
        for rank, name, score, share in ranked(summary)
    ]
    headers, align = ("", "feature", "score", "share of folds"), ("right", "left", "right", "right")
    table = tabulate(rows, headers, disable_numparse=True, colalign=align)
    text = f"{subject} keeps {summary['k']:,}{how}:\n\n{table}"
    if summary["held_out"]["selected"]["beats_guessing"]:
        return text
    return f"{text}\n\nThese features are not shown to predict the target at all, so this list may be chance."


def _scores(summary: Summary) -> str:
    held_out, is_regression = summary["held_out"], summary["task"] == "regression"
    learners = [learner.name for learner in LEARNERS[summary["task"]]]
    rows = [
        [
            ROWS[name],
            *(percent(figures[key]) for key in (*learners, "score")),
            _short(figures["rmse"]) if is_regression else percent(figures["accuracy"]),
        ]
        for name, figures in held_out.items()
    ]
    last = "RMSE" if is_regression else "plain accuracy"
    headers = ["", *(ACRONYMS.get(name, name) for name in learners), "mean", last]
    redone = "The features and their number were" if len(summary["curve"]) > 1 else "The features were"
    lines = [
        f"Held-out {UNITS[summary['metric']]}, from {summary['folds']}.",
        f"{redone} chosen anew within each fold's training rows.\n",
        tabulate(rows, headers, disable_numparse=True, colalign=["left"] + ["right"] * 5),
        "",
    ]
    for name in (name for name in RIVALS if name in held_out):
        lead = Interval(held_out[name]["lead"], held_out[name]["lead_half_width"])
        lines.append(f"{VERDICTS[lead.sign]} {RIVALS[name]}: {lead} points (95% interval).")
    return "\n".join(lines)


def _short(value: float | None) -> str:
    return "" if value is None else f"{value:.4g}" if abs(value) < 1e4 else f"{value:,.0f}"
