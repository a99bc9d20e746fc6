"""`fsbench run`."""

import atexit
import gc
from typing import Any

import click

from fsbench.cli.progress import notice, progress_bar
from fsbench.cli.stopping import stopping
from fsbench.cli.table_options import table_options


def _sizes(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int]:
    try:
        return [int(word) for word in (text or "").replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list of whole numbers, such as 5,10,20.") from None


@click.command()
@click.option("--all", "everything", is_flag=True, help="Every selector on every data set that can be had.")
@click.option(
    "-s",
    "--selector",
    "selectors",
    multiple=True,
    metavar="NAME",
    help="Such as fsso, fsso:alpha=0.6, the sweep 'fsso:alpha=0.6|0.8' or 'Shown name=fsso'.",
)
@click.option(
    "-d", "--dataset", "datasets", multiple=True, metavar="NAME|PATH", help="A name, file or folder."
)
@click.option(
    "--suite", "suites", multiple=True, metavar="NAME", help="A group of data sets, such as embedded."
)
@click.option("--protocol", default="fair", metavar="fair|tuned|paper", show_default=True)
@click.option("--out", default="results", type=click.Path(file_okay=False), show_default=True)
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="Load plugins from a file.")
@click.option("--beside", metavar="DIR", help="Reuse the records of this folder, such as a published one.")
@click.option("--sizes", callback=_sizes, metavar="LIST", help="Subset sizes, in place of the protocol's.")
@click.option(
    "--classifier", "classifiers", multiple=True, metavar="NAME", help="In place of svm, knn and forest."
)
@click.option(
    "--regressor", "regressors", multiple=True, metavar="NAME", help="In place of ridge, knn and forest."
)
@click.option("--extractor", "extractors", multiple=True, metavar="NAME", help="For point clouds.")
@click.option("--device", default="cpu", type=click.Choice(["cpu", "cuda", "mps"]), help="For networks.")
@click.option("--seed", "seeds", type=int, multiple=True, help="Give several to pool them.  [default: 0]")
@click.option("--clustering", is_flag=True, help="Take the k-means scores at every size.")
@click.option("--fresh", is_flag=True, help="Compute again, whatever is stored.")
@click.option("-j", "--jobs", type=int, help="Cells at a time.  [default: all cores]")
@click.option("--timeout", type=float, metavar="SECONDS", help="For each cell.  [default: 3600]")
@click.option(
    "--memory", metavar="SIZE", help="For each cell, such as 4GB.  [default: a share of the machine's]"
)
@click.option("--offline", is_flag=True, help="Download nothing.")
@click.option("--strict", is_flag=True, help="Exit with 1 if a data set, plugin or cell is missing.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the cells on this Dask cluster.")
@click.option("--shard", metavar="I/N", help="Run one of N parts, to be joined by `fsbench merge`.")
@table_options
def command(everything: bool, strict: bool, **options: Any) -> None:
    """Run selectors on data sets, and write the leaderboard.

    Without -s every selector runs, and without -d or --suite every data set. A random order and all features
    always run beside them. Only cells that are missing, stale or failed are computed.
    """
    if not (everything or any(options[name] for name in ("selectors", "datasets", "suites", "plugins"))):
        raise click.UsageError("Say what to run: --all, or selectors with -s and data sets with -d.")
    # Most objects come from imports and last to the end, so looking for garbage among them is wasted.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    with stopping("Finished cells are kept, and the same command resumes."):
        from fsbench.report.terminal import summary
        from fsbench.running.request import Listener
        from fsbench.running.run import execute, request_from

        finished = execute(request_from(options), Listener(notice, progress_bar))
    if finished.records:
        click.echo(f"\n{summary(finished.records + finished.beside, finished.page.parent)}\n")
    reused = len(finished.records) - finished.computed
    click.echo(f"Cells: {finished.computed} computed, {reused} reused, {len(finished.failed)} failed.")
    click.echo(f"Leaderboard: {finished.page}")
    if finished.failed or finished.failed_extractions or (strict and not finished.is_whole):
        raise SystemExit(1)
