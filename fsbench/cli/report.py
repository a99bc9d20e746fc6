"""`fsbench report`."""

from typing import Any

import click

from fsbench.cli.progress import notice


@click.command()
@click.argument("folder", metavar="[DIR]", default="results", type=click.Path(file_okay=False))
@click.option("--out", required=True, type=click.Path(file_okay=False), help="The folder to write.")
@click.option("-s", "--selector", "selectors", multiple=True, metavar="NAME", help="[default: all]")
@click.option(
    "-d", "--dataset", "datasets", multiple=True, metavar="NAME", help="[default: all that they share]"
)
@click.option("--highlight", metavar="NAME", help="The selector that the others are tested against.")
@click.option("--metric", metavar="NAME", help="Such as auc or kmeans_nmi.  [default: the protocol's]")
@click.option("--protocol", metavar="fair|tuned|paper", help="[default: the first of these with results]")
def command(folder: str, out: str, **options: Any) -> None:
    """Write the experimental section of a paper.

    It has the tables, figures, tests, protocol and BibTeX for the results in DIR, as LaTeX and as Markdown.
    """
    from fsbench.report.manuscript.report import Report

    report = Report(folder, **options)
    document = report.write(out)
    for note in report.notes:
        notice(note)
    click.echo(f"Report: {document}")
