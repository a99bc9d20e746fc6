"""`fsbench export`."""

import csv
import sys

import click


@click.command()
@click.argument("folder", metavar="[DIR]", default="results", type=click.Path(file_okay=False))
@click.option("--all", "everything", is_flag=True, help="Also earlier seeds, sizes and copies of the data.")
def command(folder: str, everything: bool) -> None:
    """Print the results as tidy CSV."""
    from fsbench.core.text import spreadsheet_safe
    from fsbench.records.store import Store
    from fsbench.records.tidy import COLUMNS, tidy_rows

    store = Store(folder).require()
    records = store.all() if everything else store.current()
    writer = csv.DictWriter(sys.stdout, COLUMNS, lineterminator="\n")
    writer.writeheader()
    for row in tidy_rows(records):
        writer.writerow(
            row | {name: spreadsheet_safe(text) for name, text in row.items() if isinstance(text, str)}
        )
