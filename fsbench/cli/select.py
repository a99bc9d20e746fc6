"""`fsbench select`"""

import csv
import json
import sys
from pathlib import Path
from typing import Any

import click

from fsbench.cli.progress import notice, progress_bar
from fsbench.cli.table_options import table_options
from fsbench.core.text import one_line, spreadsheet_safe

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("select")
@click.argument("file", type=click.Path(path_type=Path))
@table_options
@click.option("-s", "--selector", default="sieve", show_default=True, help="A name, or NAME:PARAMETER=VALUE.")
@click.option("-k", "--k", type=click.IntRange(1), help="How many to keep.  [default: by cross-validation]")
@click.option("--force-in", multiple=True, metavar="COLUMNS", help="Covariates that must be in the model.")
@click.option(
    "--format", "form", type=click.Choice(["text", "csv", "json"]), default="text", show_default=True
)
@click.option("-o", "--out", type=_FILE, help="Write the reduced table: .csv, .tsv, .xlsx or .parquet.")
@click.option("--plot", type=_FILE, help="Draw the curve over k and the features: .png, .svg or .pdf.")
@click.option("--force", is_flag=True, help="Let --out and --plot replace a file, though never the input.")
@click.option("--plugin", "plugins", type=_FILE, multiple=True, help="Load selectors from this Python file.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def command(
    file: Path,
    selector: str,
    k: int | None,
    force_in: tuple[str, ...],
    form: str,
    out: Path | None,
    plot: Path | None,
    force: bool,
    plugins: tuple[Path, ...],
    seed: int,
    **table: Any,
) -> None:
    """Say which columns of a table to keep, and how well they predict on held-out rows."""
    from fsbench import tables
    from fsbench.advising import plotting, wording
    from fsbench.advising.advice import forced_features
    from fsbench.advising.screening import screened
    from fsbench.evaluation.nested import Chooser
    from fsbench.registry.parameters import format_spec
    from fsbench.running.consulting import consult
    from fsbench.running.guarded import guarding
    from fsbench.selection.host import resolve
    from fsbench.tables import reduced

    for path, suffixes in (out, reduced.SUFFIXES), (plot, plotting.SUFFIXES):
        if path is not None:
            reduced.check_destination(path, [file, table["labels"]], force, suffixes)
    with guarding() as guarded:
        registry = guarded.registry(plugins).reported(lambda problem: notice(f"Warning: {problem}"))
        method, parameters = resolve(selector, registry)
        reading = tables.read(file, tables.TableOptions(**table))
        data, slips = screened(reading.data, reading.row_name)
        notes = [*data.notes, *slips]
        _say(notes)
        chooser = Chooser(method, parameters, forced_features(data, force_in))
        with progress_bar("Folds") as progress:
            outcome = consult(data, chooser, k, seed, guarded, progress)
    if printed := outcome.log.partition("Traceback (most recent call last)")[0].rstrip():
        notice(printed)
    if outcome.status != "ok":
        reason = one_line(outcome.value).rstrip(".")
        raise click.ClickException(f"{method.name} failed. {reason}. `fsbench check` may say why.")
    summary, chosen = outcome.value
    _say(summary["notes"])
    summary |= {
        "notes": notes + summary["notes"],
        "selector": format_spec(method.name, parameters),
        "seed": seed,
    }
    if out is not None:
        reduced.write_reduced(reading, chosen, out)
        notice(f"Wrote {out}")
    if plot is not None:
        plotting.write_plot(summary, plot)
        notice(f"Wrote {plot}")
    if form == "text":
        click.echo(wording.answer(summary))
    elif form == "json":
        click.echo(json.dumps(summary, indent=2))
    else:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(["rank", "feature", "score", "fold_share"])
        writer.writerows(
            (rank, spreadsheet_safe(name), *rest) for rank, name, *rest in wording.ranked(summary)
        )
        notice(wording.estimate(summary))


def _say(notes: list[str]) -> None:
    for note in notes:
        notice(f"Note: {one_line(note, 2000)}")
