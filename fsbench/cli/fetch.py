"""`fsbench fetch`."""

import math
from typing import TYPE_CHECKING

import click

from fsbench.cli.progress import notice

if TYPE_CHECKING:
    from fsbench.data.source import DataSource
    from fsbench.running.guarded import Guarded


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--copy", metavar="NAME", help="Which of the data set's copies to get.")
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="Load plugins from a file.")
def command(names: tuple[str, ...], copy: str | None, plugins: tuple[str, ...]) -> None:
    """Show a data set's terms, download it and check it."""
    from fsbench.data.source import DataSource
    from fsbench.running.guarded import guarding

    # A download may take any time.
    with guarding(timeout=math.inf) as guarded:
        registry = guarded.registry(plugins).reported(notice)
        sources = [registry.find(DataSource, name) for name in names]
        are_ready = [_fetch(source, copy, guarded) for source in sources]
    if not all(are_ready):
        raise SystemExit(1)


def _fetch(source: "DataSource", copy: str | None, guarded: "Guarded") -> bool:
    from fsbench.core.errors import Unavailable
    from fsbench.data.source import Access

    for heading, text in ("Terms", source.terms), ("Citation", source.citation):
        if text:
            click.echo(f"{heading} of {source.name}: {text}")
    try:
        data = guarded.load(source, Access(fetching=True, copy=copy))
    except Unavailable as error:
        notice(f"{source.name} cannot be had. {error}")
        return False
    which = f" (copy: {data.about.copy})" if data.about.copy else ""
    target = f"in {len(data.classes)} classes" if data.classes else "with a numeric target"
    click.echo(f"{source.name} is ready: {len(data.y):,} rows {target}{which}.")
    return True
