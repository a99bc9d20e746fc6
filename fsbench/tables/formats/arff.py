"""ARFF, as Weka reads it. The Python libraries refuse some valid files and round `integer` values."""

import re
from array import array
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fsbench.core.errors import InputError
from fsbench.data import validation
from fsbench.tables.names import tidy
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table

# Commas and white space both separate. A token is a quoted value, a comment, a brace or a bare word.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|[^\s,{}%]+""")
_NUMERIC = ("numeric", "real", "integer")

Lines = Iterator[tuple[int, list[str]]]


def read_arff(text: str, options: TableOptions) -> Table:
    lines = _tokens(text)
    names, kinds = _attributes(lines)
    is_sparse = bool(re.search(r"(?i)@data(?:\s|%.*)*+\{", text))
    if is_sparse:  # Collections of texts declare each word's presence as a nominal 0 or 1.
        kinds = ["numeric" if kind == ["0", "1"] else kind for kind in kinds]
    else:
        validation.check_size(text.count("\n") - len(names) - 2, len(names))
    numbers, words, line_numbers, has_weights = _instances(lines, names, kinds)
    worded = [column for column, kind in enumerate(kinds) if kind != "numeric"]
    frame = pd.DataFrame(words, columns=worded, dtype=object)
    for column in frame:
        if isinstance(kinds[column], list):
            frame[column] = frame[column].astype("category")
        elif kinds[column] == "date":  # Dates are left out, so their pattern need not be followed.
            frame[column] = pd.NaT
    if not is_sparse:
        numeric = [column for column, kind in enumerate(kinds) if kind == "numeric"]
        frame = pd.concat([pd.DataFrame(numbers.toarray()[:, numeric], columns=numeric), frame], axis=1)
    table = Table(names=names, frame=frame.set_axis(line_numbers), row_word="line", decimal=".")
    table.sparse_columns = numbers if is_sparse else None
    if has_weights:
        table.notes.append("The instances' weights are not used.")
    if options.target is None and options.labels is None:
        table.target = next((c for c, name in enumerate(names) if name.casefold() == "class"), len(names) - 1)
        table.notes.append(f"The target is the attribute {names[table.target]!r}.")
    return table


def _tokens(text: str) -> Lines:
    for number, line in enumerate(text.split("\n"), start=1):
        tokens = _TOKEN.findall(line)
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if tokens:
            yield number, tokens


def _unquoted(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: " " if match[1] in "nrt" else match[1], token[1:-1])
    return token


def _attributes(lines: Lines) -> tuple[list[str], list[Any]]:
    """Read the header. An attribute's kind is `numeric`, `string`, `date` or the list of its values."""
    names, kinds = list[str](), list[Any]()
    for number, (keyword, *rest) in lines:
        if keyword.lower() == "@data" and names:
            return names, kinds
        if keyword.lower() == "@relation":
            continue
        kind = rest[1].lower().partition("[")[0] if keyword.lower() == "@attribute" and rest[1:] else ""
        if kind == "{":
            kinds.append([_unquoted(token) for token in rest[2:] if token != "}"])
        elif kind in (*_NUMERIC, "string", "date"):
            kinds.append("numeric" if kind in _NUMERIC else kind)
        else:
            raise ValueError(f"line {number} is no ARFF attribute of numbers, values, text or dates")
        names.append(tidy(_unquoted(rest[0])))
    raise ValueError("it has no @data line")


def _instances(lines: Lines, names: list[str], kinds: list[Any]) -> tuple[Any, list[Any], list[int], bool]:
    """Return the numeric attributes as a sparse matrix, and the others as a list for each instance."""
    # A sparse instance leaves out zeros, and a nominal attribute's first value.
    defaults = {
        c: kind[0] if isinstance(kind, list) else None for c, kind in enumerate(kinds) if kind != "numeric"
    }
    allowed = {column: {*kind, None} for column, kind in enumerate(kinds) if isinstance(kind, list)}
    values, columns, ends = array("d"), array("q"), [0]
    words, line_numbers, has_weights = [], [], False
    for number, tokens in lines:
        if len(tokens) > 3 and tokens[-3] == "{":
            tokens, has_weights = tokens[:-3], True
        row = dict(defaults)
        for column, token in _cells(tokens, len(names), number):
            word = None if token == "?" else _unquoted(token)
            try:
                if column not in defaults:
                    values.append(np.nan if word is None else float(word))
                    columns.append(column)
                elif word in allowed.get(column, (word,)):
                    row[column] = word
                else:
                    raise ValueError
            except ValueError:
                raise InputError(
                    f"Line {number:,} has {word!r}, which {names[column]!r} cannot hold."
                ) from None
        ends.append(len(values))
        words.append(list(row.values()))
        line_numbers.append(number)
    numbers = sparse.csr_array((values, columns, ends), shape=(len(words), len(names)))
    return numbers, words, line_numbers, has_weights


def _cells(tokens: list[str], width: int, number: int) -> Iterable[tuple[int, str]]:
    """Pair each value of a line with its attribute's position."""
    if tokens[0] != "{":
        if len(tokens) != width:
            raise InputError(f"Line {number:,} has {len(tokens):,} values for {width:,} attributes.")
        return enumerate(tokens)
    indices = [int(token) if token.isdecimal() else width for token in tokens[1:-1:2]]
    if tokens[-1] != "}" or len(tokens) % 2 or max(indices, default=0) >= width:
        raise InputError(f"Line {number:,} is not pairs of an attribute's index and a value, in braces.")
    return zip(indices, tokens[2:-1:2], strict=True)
