"""`fsbench export`."""

import sys

import click


@click.command()
@click.argument("folder", metavar="[DIR]", default="results", type=click.Path(file_okay=False))
@click.option("--all", "everything", is_flag=True, help="Also earlier seeds, sizes and copies of the data.")
@click.option("--by", type=click.Choice(["fold"]), help="A row for each seed, repeat and fold.")
@click.option("--features", is_flag=True, help="The features that were chosen on each fold, best first.")
def command(folder: str, everything: bool, by: str | None, features: bool) -> None:
    """Print the results as tidy CSV."""
    from fsbench.analysis.export import export_frame, feature_frame, fold_frame
    from fsbench.core.text import spreadsheet_safe
    from fsbench.records.store import Store

    if by and features:
        raise click.UsageError("Give either --by or --features, not both.")
    store = Store(folder).require()
    records = store.all() if everything else store.current()
    if features:
        frame = feature_frame(records, store)
        if frame.empty:
            click.echo("These records hold no chosen features. Run the selectors again under fair.", err=True)
    else:
        frame = fold_frame(records) if by else export_frame(records)
    frame = frame.astype({"k": "Int64"})
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map({text: spreadsheet_safe(text) for text in frame[name].unique()})
    frame.to_csv(sys.stdout, index=False, lineterminator="\n")
