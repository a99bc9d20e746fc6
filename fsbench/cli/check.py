"""`fsbench check`"""

import textwrap
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from fsbench.running.guarded import Guarded
    from fsbench.selection.checks import CheckResult
    from fsbench.selection.contract import Selector


@click.command("check")
@click.argument("plugins", nargs=-1, required=True, metavar="NAME|FILE.py...")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=20,
    show_default=True,
    metavar="SECONDS",
    help="For each check.",
)
def command(plugins: tuple[str, ...], timeout: float) -> None:
    """Test selectors against the contract, and say how to mend each failure."""
    from fsbench.running.guarded import guarding

    with guarding(timeout) as guarded:
        failures = sum(_check(wanted, guarded, timeout) for wanted in plugins)
    click.echo(f"{failures} to mend." if failures else "All checks passed.")
    if failures:
        raise SystemExit(1)


def _check(wanted: str, guarded: "Guarded", timeout: float) -> int:
    """Print the results for a name or a file, and count the failures."""
    from fsbench.registry.plugin import Plugin
    from fsbench.selection.checks import all_checks
    from fsbench.selection.contract import Selector
    from fsbench.selection.host import resolve

    registry = guarded.registry()
    for problem in registry.problems:
        click.echo(f"Warning: {problem}", err=True)
    failures = 0
    if wanted.lower().endswith(".py") or Path(wanted).is_file():
        known = len(registry.problems)
        registry.add_file(Path(wanted))
        for problem in registry.problems[known:]:
            click.echo(f"FAILED  {problem}")
            failures += 1
        added = [plugin for plugin in registry.all(Plugin) if plugin.file]
        for plugin in (plugin for plugin in added if not isinstance(plugin, Selector)):
            click.echo(f"{plugin.name} loads as a {plugin.kind}. Only selectors are checked further.")
        selectors = [resolve(plugin, registry) for plugin in added if isinstance(plugin, Selector)]
    else:
        selectors = [resolve(wanted, registry)]
    for selector, parameters in selectors:
        click.echo(selector.name)
        for result in all_checks(selector, parameters, partial(_in_worker, guarded, timeout)):
            failures += result.status == "failed"
            click.echo(f"  {result.status.replace('failed', 'FAILED'):<7} {result.title}")
            if result.message:
                click.echo(textwrap.indent(result.message, " " * 10))
    return failures


def _in_worker(
    guarded: "Guarded", timeout: float, selector: "Selector", parameters: dict[str, Any], title: str
) -> "CheckResult":
    from fsbench.selection.checks import CheckResult, run_check

    outcome = guarded.run_as_cell(
        selector.origin, lambda place: run_check(selector, parameters, title), timeout
    )
    result: CheckResult = outcome.value
    return result if outcome.status == "ok" else CheckResult(title, "failed", outcome.value)
