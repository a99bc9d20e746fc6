"""`fsbench select`"""

import contextlib
import csv
import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fsbench.cli.progress import notice, progress_bar
from fsbench.cli.table_options import table_options
from fsbench.core.errors import InputError
from fsbench.core.text import one_line, spreadsheet_safe

if TYPE_CHECKING:
    from fsbench.data.dataset import Dataset
    from fsbench.evaluation.advice import Advice

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("select")
@click.argument("file", type=click.Path(path_type=Path))
@table_options
@click.option("-s", "--selector", default="sieve", show_default=True, help="A name, or NAME:PARAMETER=VALUE.")
@click.option("-k", "--k", type=click.IntRange(1), help="How many to keep.  [default: by cross-validation]")
@click.option(
    "--format", "form", type=click.Choice(["text", "csv", "json"]), default="text", show_default=True
)
@click.option("-o", "--out", type=_FILE, help="Write the reduced table: .csv, .tsv, .xlsx or .parquet.")
@click.option("--force", is_flag=True, help="Let --out replace a file, though never the input.")
@click.option("--plugin", "plugins", type=_FILE, multiple=True, help="Load selectors from this Python file.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def command(
    file: Path,
    selector: str,
    k: int | None,
    form: str,
    out: Path | None,
    force: bool,
    plugins: tuple[Path, ...],
    seed: int,
    **table: Any,
) -> None:
    """Say which columns of a table to keep, and how well they predict on held-out rows."""
    from fsbench.evaluation.advice import advise
    from fsbench.registry.catalog import Registry
    from fsbench.registry.parameters import format_spec
    from fsbench.selection.host import resolve
    from fsbench.tables import TableOptions, read, reduced

    if out is not None:
        reduced.check_destination(out, [file, table["labels"]], force)
    registry = Registry(plugins)
    for problem in registry.problems:
        notice(f"Warning: {problem}")
    chosen, parameters = resolve(selector, registry)
    reading = read(file, TableOptions(**table))
    for note in reading.data.notes:
        notice(f"Note: {one_line(note, 2000)}")
    try:
        # A plugin's prints must not end up in the JSON or CSV.
        with progress_bar("Folds") as progress, contextlib.redirect_stdout(sys.stderr):
            advice = advise(reading.data, chosen, parameters, registry, k, seed, progress)
    except InputError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {one_line(str(error))}"
        raise click.ClickException(f"{chosen.name} failed. {cause}. `fsbench check` may say why.") from None
    for note in advice.notes:
        notice(f"Note: {note}")
    summary = _summary(reading.data, advice) | {
        "selector": format_spec(chosen.name, parameters),
        "seed": seed,
    }
    printers = {"text": _print_text, "csv": _print_csv, "json": _print_json}
    printers[form](summary)
    if out is not None:
        reduced.write_reduced(reading, advice.chosen, out)
        notice(f"Wrote {out}")


def _summary(data: "Dataset", advice: "Advice") -> dict[str, Any]:
    from fsbench.evaluation.advice import CLASSIFIERS
    from fsbench.report.statistics import corrected_t

    estimates = advice.estimates
    held_out: dict[str, Any] = {
        name: {
            "accuracy": estimate.accuracy.mean(),
            "balanced_accuracy": estimate.balanced_accuracy.mean(),
            **{one.name: score for one, score in zip(CLASSIFIERS, estimate.balanced_accuracy, strict=True)},
        }
        for name, estimate in estimates.items()
    }
    for name in "random", "all":
        lead = corrected_t(estimates["selected"].by_fold - estimates[name].by_fold, advice.test_to_train)
        held_out[name] |= {"lead": lead.mean, "lead_half_width": lead.half}
    scores = [math.nan] * len(advice.chosen) if advice.scores is None else advice.scores.tolist()
    return {
        "features": [data.feature_name(column) for column in advice.chosen],
        "k": len(advice.chosen),
        "scores": [score if math.isfinite(score) else None for score in scores],
        "fold_shares": advice.shares.tolist(),
        "held_out": held_out,
        "folds": advice.folds,
        "curve": advice.curve,
        "data": {"rows": len(data.y), "features": data.X.shape[1], "classes": data.classes},
        "notes": [*data.notes, *advice.notes],
    }


def _ranked(summary: dict[str, Any]) -> list[tuple[int, str, float | None, float]]:
    ranks = range(1, summary["k"] + 1)
    return list(zip(ranks, summary["features"], summary["scores"], summary["fold_shares"], strict=True))


def _print_json(summary: dict[str, Any]) -> None:
    click.echo(json.dumps(summary, indent=2))


def _print_csv(summary: dict[str, Any]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["rank", "feature", "score", "fold_share"])
    writer.writerows((rank, spreadsheet_safe(name), *rest) for rank, name, *rest in _ranked(summary))
    notice(_estimate_text(summary))


def _print_text(summary: dict[str, Any]) -> None:
    from tabulate import tabulate

    data = summary["data"]
    how = ", a number chosen by cross-validation" if len(summary["curve"]) > 1 else ""
    click.echo(f"{data['rows']:,} rows, {data['features']:,} features, {len(data['classes'])} classes.")
    click.echo(f"{summary['selector']} keeps {summary['k']:,}{how}:\n")
    rows = [
        (rank, one_line(name), "" if score is None else f"{score:.4g}", f"{share:.0%}")
        for rank, name, score, share in _ranked(summary)
    ]
    headers, align = ("", "feature", "score", "share of folds"), ("right", "left", "right", "right")
    click.echo(tabulate(rows, headers, disable_numparse=True, colalign=align))
    click.echo(f"\n{_estimate_text(summary)}")


def _estimate_text(summary: dict[str, Any]) -> str:
    from tabulate import tabulate

    from fsbench.report.numbers import percent
    from fsbench.report.statistics import Interval

    held_out = summary["held_out"]
    titles = {"selected": "selected features", "random": "as many at random", "all": "all features"}
    measures = {"svm": "SVM", "knn": "KNN", "balanced_accuracy": "mean", "accuracy": "plain accuracy"}
    rows = [[title, *(percent(held_out[name][key]) for key in measures)] for name, title in titles.items()]
    redone = "The features and their number were" if len(summary["curve"]) > 1 else "The features were"
    lines = [
        f"Held-out balanced accuracy (%), from {summary['folds']}.",
        f"{redone} chosen anew within each fold's training rows.\n",
        tabulate(rows, ["", *measures.values()], disable_numparse=True, colalign=["left"] + ["right"] * 4),
        "",
    ]
    for name, other in ("random", "a random choice"), ("all", "all features"):
        lead = Interval(held_out[name]["lead"], held_out[name]["lead_half_width"])
        verdict = {1: "Better than", 0: "No clear difference from", -1: "Worse than"}[lead.sign]
        lines.append(f"{verdict} {other}: {lead} points (95% interval).")
    return "\n".join(lines)
