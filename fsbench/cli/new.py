"""`fsbench new`"""

import shlex
from pathlib import Path

import click


@click.command("new")
@click.argument("name")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="The folder to make.  [default: NAME]"
)
def command(name: str, out: Path | None) -> None:
    """Write an installable plugin package, with a selector to edit and a test."""
    from fsbench.scaffold import write_package

    folder = out or Path(name)
    for file in write_package(name, folder):
        click.echo(f"Wrote {file}")
    click.echo("\nPut your method into __init__.py, and then:\n")
    # Without a path's look, pip would take the name for a package on PyPI.
    click.echo(f"  pip install -e {shlex.quote(str(folder) if folder.is_absolute() else f'./{folder}')}")
    click.echo(f"  fsbench check {name}\n  fsbench run -s {name} -s fisher -d wine")
