"""`fsbench fetch`."""

import click

from fsbench.cli.progress import notice


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--copy", metavar="NAME", help="Which of the data set's copies to get.")
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="Load plugins from a file.")
def command(names: tuple[str, ...], copy: str | None, plugins: tuple[str, ...]) -> None:
    """Show a data set's terms, download it and check it."""
    from fsbench.core.errors import Unavailable
    from fsbench.data.source import Access, DataSource
    from fsbench.registry.catalog import Registry

    registry = Registry(plugins).reported(notice)
    is_missing = False
    for source in [registry.find(DataSource, name) for name in names]:
        for heading, text in ("Terms", source.terms), ("Citation", source.citation):
            if text:
                click.echo(f"{heading} of {source.name}: {text}")
        try:
            data = source.load(Access(fetching=True, copy=copy))
        except Unavailable as error:
            notice(f"{source.name} cannot be had. {error}")
            is_missing = True
        else:
            which = f" (copy: {data.about.copy})" if data.about.copy else ""
            target = f"in {len(data.classes)} classes" if data.classes else "with a numeric target"
            click.echo(f"{source.name} is ready: {len(data.y):,} rows {target}{which}.")
    if is_missing:
        raise SystemExit(1)
