"""`fsbench list`."""

import textwrap
from collections.abc import Sequence

import click

from fsbench.cli.progress import notice

KINDS = ("selectors", "datasets", "extractors", "classifiers", "regressors")


@click.command()
@click.argument("kind", required=False, type=click.Choice(KINDS, case_sensitive=False))
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="Load plugins from a file.")
def command(kind: str | None, plugins: tuple[str, ...]) -> None:
    """Show the selectors, data sets, extractors, classifiers and regressors."""
    from tabulate import tabulate

    from fsbench.clouds.extractor import Extractor
    from fsbench.data.source import DataSource
    from fsbench.learners.contract import Classifier, Regressor
    from fsbench.running.guarded import guarding
    from fsbench.selection.contract import Selector

    with guarding() as guarded:
        registry = guarded.registry(plugins).reported(notice)
    selectors = [
        (
            one.name,
            "reference" if one.reference else "supervised" if one.supervised else "unsupervised",
            textwrap.fill(" ".join(f"{name}={value}" for name, value in one.defaults.items()), 26),
            f"{one.summary} {one.obstacle}",
        )
        for one in registry.all(Selector)
    ]
    sources = [(one.name, ", ".join(one.suites), one.summary) for one in registry.all(DataSource)]
    tables: tuple[tuple[Sequence[str], Sequence[Sequence[str]]], ...] = (
        (("selector", "kind", "parameters"), selectors),
        (("data set", "suites"), sources),
        (("extractor",), [(one.name, one.summary) for one in registry.all(Extractor)]),
        (("classifier",), [(one.name, f"{one.summary} {one.obstacle}") for one in registry.all(Classifier)]),
        (("regressor",), [(one.name, f"{one.summary} {one.obstacle}") for one in registry.all(Regressor)]),
    )
    for name, (headers, rows) in zip(KINDS, tables, strict=True):
        if kind in (None, name):
            wrapped = [(*row[:-1], textwrap.fill(row[-1], 58)) for row in rows]
            click.echo(tabulate(wrapped, (*headers, "summary"), disable_numparse=True) + "\n")
