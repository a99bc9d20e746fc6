"""The options that describe a user's own file, for every command that reads one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from fsbench.tables.options import CHOICES

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option("--target", metavar="COLUMN", help="The column or variable that is to be predicted."),
    click.option("--task", type=click.Choice(CHOICES["task"]), help="[default: it follows from the target]"),
    click.option("--group", metavar="COLUMN", help="Keep rows that share this column's value in one fold."),
    click.option("--no-groups", is_flag=True, help="Split by row, even where subjects repeat."),
    click.option("--drop", metavar="COLUMNS", multiple=True, help="Leave these columns out."),
    click.option(
        "--keep", metavar="COLUMNS", multiple=True, help="Use these columns, whatever they look like."
    ),
    click.option(
        "--labels",
        type=click.Path(dir_okay=False, path_type=Path),
        help="A second table that gives each sample's target, matched by sample name.",
    ),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet, if several hold a table."),
    click.option("--matrix", metavar="NAME", help="The variable or layer that holds the features."),
    click.option(
        "--samples-in", type=click.Choice(CHOICES["samples_in"]), help="Which way round the table is."
    ),
    click.option(
        "--decimal",
        type=click.Choice(CHOICES["decimal"]),
        help="The decimal mark, if the file leaves it open.",
    ),
    click.option(
        "--label-case",
        type=click.Choice(CHOICES["label_case"]),
        help="Whether labels such as a and A are two classes or one.",
    ),
    click.option("--encoding", metavar="NAME", help="A text file's encoding, such as cp1252."),
)


def table_options(command: Command) -> Command:
    """Add one option for each field of `TableOptions`, under the field's name."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
