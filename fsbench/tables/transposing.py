"""Tables that have a column for each sample, as tables of gene expression do."""

import numpy as np
import pandas as pd

from fsbench.tables import numerals, rows
from fsbench.tables.names import listed
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table


def transposed(table: Table, samples: list[int], options: TableOptions) -> Table:
    """Make a row of each of the columns `samples`. One of the other columns names the features."""
    if (is_total := rows.is_summary(table)).any():
        places = ", ".join(map(table.where, np.flatnonzero(is_total).tolist()))
        table.notes.append(f"Left out as totals: {places}.")
        table = table.only(~is_total)
    others = {column: table.cells(column) for column in sorted(set(range(len(table.names))) - set(samples))}
    filled = [column for column, cells in others.items() if any(cells)]
    # An accession tells the features apart, and a description may not.
    unique = [column for column in filled if len(set(others[column])) == len(table.frame)]
    text = table.text_columns()
    # A column of numbers further to the right is more likely a sample without a label than a name.
    namers = [c for c in unique if c in text] or [c for c in unique if c < samples[0]] or filled
    naming = namers[0] if namers else -1
    worded = set(text) & set(samples)
    numbers = table.frame.reindex(columns=[-1 if column in worded else column for column in samples])
    by_sample = np.array(numbers.to_numpy(np.float64, na_value=np.nan).T)
    has_words = np.zeros(len(table.frame), dtype=bool)
    for sample, column in enumerate(samples):
        if column in worded:
            parsed = numerals.column_numbers(table, column, forced=bool(options.decimal))
            by_sample[sample], has_words = parsed.values, has_words | parsed.faulty
    turned = Table.of_matrix(by_sample, others.get(naming), decimal=table.decimal, notes=table.notes)
    words = table.frame[has_words][samples].astype(object).T.set_axis(np.flatnonzero(has_words), axis=1)
    turned.frame = pd.concat([turned.frame.loc[:, ~has_words], words.reset_index(drop=True)], axis=1)
    turned.frame.index, turned.row_word = np.array(samples) + 1, "column"
    if unused := [table.names[column] for column in others if column != naming and table.names[column]]:
        turned.notes.append(f"Columns that are not samples with a label are left out: {listed(unused)}.")
    turned.row_names.add(turned.add("sample", [table.names[column] for column in samples]))
    return turned
