"""A series matrix of the Gene Expression Omnibus, which describes its samples above the values."""

import csv
from collections import defaultdict

from fsbench.core.errors import InputError
from fsbench.tables.formats.delimited import read_delimited
from fsbench.tables.names import tidy
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table
from fsbench.tables.transposing import transposed


def read_series(text: bytes, title: str, options: TableOptions) -> Table:
    """Each characteristic, such as `status: case`, can be the target or the group."""
    above, _, values = text.partition(b"!series_matrix_table_begin")
    if not values:
        raise InputError(f"{title} has no line !series_matrix_table_begin, below which the values stand.")
    matrix = read_delimited(values.partition(b"\n")[2], title, TableOptions(), has_header=True)
    samples = [column for column, name in enumerate(matrix.names) if column and name]
    table = transposed(matrix.without_blank_rows(), samples, TableOptions())
    known: dict[str, list[str]] = defaultdict(lambda: [""] * len(samples))
    lines = (line for line in above.decode().splitlines() if line.startswith("!Sample_"))
    for key, *cells in csv.reader(lines, delimiter="\t"):
        for sample, cell in enumerate(cells[: len(samples)]):
            # A line may hold different characteristics for different samples.
            if key.startswith("!Sample_characteristics") and ":" in cell:
                name, _, value = cell.partition(":")
                known[tidy(name)][sample] = value
            elif cell and key.startswith(("!Sample_title", "!Sample_source_name", "!Sample_characteristics")):
                known[key.removeprefix("!Sample_")][sample] = cell
    table.annotate(known.items(), options.target, options.group)
    return table
