"""`fsbench check`"""

import textwrap
from pathlib import Path

import click


@click.command("check")
@click.argument("plugins", nargs=-1, required=True, metavar="NAME|FILE.py...")
def command(plugins: tuple[str, ...]) -> None:
    """Test selectors against the contract, and say how to mend each failure."""
    failures = sum(_check(wanted) for wanted in plugins)
    click.echo(f"{failures} to mend." if failures else "All checks passed.")
    if failures:
        raise SystemExit(1)


def _check(wanted: str) -> int:
    from fsbench.registry.catalog import Registry, installed
    from fsbench.registry.plugin import Plugin
    from fsbench.selection.checks import findings
    from fsbench.selection.contract import Selector
    from fsbench.selection.host import resolve

    known = installed()
    for problem in known.problems:
        click.echo(f"Warning: {problem}", err=True)
    failures = 0
    if wanted.lower().endswith(".py") or Path(wanted).is_file():
        registry = Registry([wanted])
        for problem in (problem for problem in registry.problems if problem not in known.problems):
            click.echo(f"FAILED  {problem}")
            failures += 1
        taken = {(plugin.kind, plugin.name) for plugin in known.all(Plugin)}
        added = [plugin for plugin in registry.all(Plugin) if (plugin.kind, plugin.name) not in taken]
        for plugin in (plugin for plugin in added if not isinstance(plugin, Selector)):
            click.echo(f"{plugin.name} loads as a {plugin.kind}. Only selectors are checked further.")
        selectors = [resolve(plugin, registry) for plugin in added if isinstance(plugin, Selector)]
    else:
        selectors = [resolve(wanted, known)]
    for selector, parameters in selectors:
        click.echo(selector.name)
        for finding in findings(selector, parameters):
            failures += finding.status == "failed"
            click.echo(f"  {finding.status.replace('failed', 'FAILED'):<7} {finding.check}")
            if finding.message:
                click.echo(textwrap.indent(finding.message, " " * 10))
    return failures
