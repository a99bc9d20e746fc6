"""`fsbench leaderboard`."""

from pathlib import Path

import click

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("leaderboard")
@click.argument("folder", type=FOLDER)
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if a page is out of date.")
@click.option(
    "--against",
    type=FOLDER,
    help="Write nothing, and print as Markdown how the standings differ from those of this earlier folder.",
)
def command(folder: Path, check: bool, against: Path | None) -> None:
    """Render FOLDER/README.md and its pages from the records in FOLDER."""
    from fsbench.records.store import Store
    from fsbench.report import pages

    if check and against:
        raise click.UsageError("Give either --check or --against, not both.")
    store = Store(folder).require()
    if against:
        from fsbench.report.changes import changes

        click.echo(changes(Store(against).require().current(), store.current()))
    elif not check:
        click.echo(pages.write_pages(folder))
    elif lines := pages.drift(folder):
        click.echo("\n".join(lines))
        raise click.ClickException(f"The pages are out of date. Run `fsbench leaderboard {folder}`.")
    else:
        click.echo("The pages are what the records render to.")
