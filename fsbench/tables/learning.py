"""The text formats of machine learning toolkits: ARFF and libsvm."""

import re

import numpy as np

from fsbench.data import validation
from fsbench.tables.options import TableOptions
from fsbench.tables.plaintext import TextFile
from fsbench.tables.table import TEXT, Table, as_text, reading, tidy

# liac-arff knows no dates, and they are left out anyway.
_DATE_ATTRIBUTE = re.compile(r"""^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""", re.IGNORECASE)


def read_arff(file: TextFile, options: TableOptions) -> Table:
    import arff

    with reading(file.path, "ARFF"), file.text() as text:
        lines = (_DATE_ATTRIBUTE.sub(r"\1string", line).replace("\t", " ") for line in text)
        content = arff.load(lines, return_type=arff.DENSE_GEN)
        attributes = content["attributes"]
        validation.check_size(file.count_lines() - len(attributes) - 2, len(attributes))
        is_text = [isinstance(kind, list) or kind == "STRING" for _, kind in attributes]
        worded = np.flatnonzero(is_text).tolist()
        numbers, words = [], []
        for row in content["data"]:
            words.append([row[place] or "" for place in worded])
            for place in worded:
                row[place] = None
            numbers.append(np.array(row, dtype=np.float64))
    cells = np.array(words, dtype=TEXT).reshape(len(words), len(worded))
    table = Table(
        names=[tidy(name) for name, _ in attributes],
        numbers=np.array(numbers).reshape(-1, len(attributes)),
        text=dict(zip(worded, cells.T, strict=True)),
        rows=np.arange(1, len(numbers) + 1),
        row_word="instance",
        categorical=frozenset(place for place in worded if attributes[place][1] != "STRING"),
        decimal=".",
    )
    if options.target is None and options.labels is None:
        called = [place for place, name in enumerate(table.names) if name.casefold() == "class"]
        table.target = called[0] if called else len(attributes) - 1
        table.notes.append(f"The classes are taken from the attribute {table.names[table.target]!r}.")
    return table


def read_libsvm(file: TextFile) -> Table:
    """A feature is named by its index in the file."""
    from sklearn.datasets import load_svmlight_file

    with reading(file.path, "libsvm"), file.bytes() as stream:
        X, y = load_svmlight_file(stream, zero_based=True)
    first = 0 if X.nnz and X.indices.min() == 0 else 1
    validation.check_size(X.shape[0], X.shape[1] - first)
    table = Table(
        names=list(map(str, range(first, X.shape[1]))),
        numbers=validation.as_matrix(X[:, first:]),
        rows=np.arange(1, len(y) + 1),
    )
    table.target = table.add("label", as_text(y))
    return table
