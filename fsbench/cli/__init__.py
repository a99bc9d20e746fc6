"""The `fsbench` command. Each subcommand is a module here that parses, calls and prints."""

import errno
import io
import sys
from importlib import import_module
from typing import Any

import click

from fsbench.core.errors import InputError

COMMANDS = (
    "run",
    "select",
    "list",
    "fetch",
    "leaderboard",
    "report",
    "export",
    "merge",
    "extract",
    "train",
    "new",
    "check",
)


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # Windows gives pipes and files a code page that lacks most of the letters that names can hold.
        for stream in sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper):
                encoding = stream.encoding if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            from fsbench.core.names import suggestion

            ctx.fail(f"No command is called {cmd_name!r}.{suggestion(cmd_name, COMMANDS)}")
        command: click.Command = import_module(f"fsbench.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from None
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            raise BadInput(f"{error.strerror}: {error.filename}" if error.filename else str(error)) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fsbench")
def main() -> None:
    """A fair and fast benchmark of feature selectors. Start with `fsbench run --all`."""
