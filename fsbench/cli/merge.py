"""`fsbench merge`."""

import click


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(file_okay=False))
@click.option("--out", required=True, type=click.Path(file_okay=False), help="The folder to merge into.")
def command(folders: tuple[str, ...], out: str) -> None:
    """Join the records of several runs, unless they conflict."""
    from fsbench.records.merge import merge
    from fsbench.records.store import Store
    from fsbench.report.pages import check_writable, write_pages

    sources, target = [Store(folder).require() for folder in folders], Store(out)
    check_writable(target.folder)
    with target.locked():
        click.echo(f"Records: {merge(sources, target)}.")
        click.echo(f"Leaderboard: {write_pages(target.folder)}")
