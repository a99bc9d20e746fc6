"""The form that every format is read into: a DataFrame, and what the file says about its columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from fsbench.core.arrays import Flags, Ints
from fsbench.core.errors import InputError
from fsbench.core.names import suggestion
from fsbench.data import validation
from fsbench.tables.names import find_columns, listed, loose, tidy


@dataclass(eq=False, kw_only=True)
class Table:
    """A column is known by its position in `names`, since names may repeat or be empty."""

    names: list[str]
    frame: pd.DataFrame
    """Its columns are labelled by position, in any order. Its index is what messages call the rows."""
    sparse_columns: Any = None
    """A sparse matrix that holds the columns which the frame lacks, each at its position."""
    row_word: str = "row"
    target: int | None = None
    group: int | None = None
    row_names: set[int] = field(default_factory=set)
    """The columns that the file declares to be the rows' names."""
    annotations: set[int] = field(default_factory=set)
    """The columns that describe the samples from outside the matrix. They are features only if kept."""
    is_matrix: bool = False
    """All numbers are measurements, whatever their names and values."""
    is_prepared: bool = False
    """A program made these numbers ready as features, so values alone never count against a column."""
    decimal: str | None = None
    """The decimal mark, where the file as a whole shows it."""
    doubts_points: bool = False
    """The file is of a kind in which 1.234 may well be a whole number."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, frame: pd.DataFrame, **fields: Any) -> Self:
        """Wrap a DataFrame. An index that is more than a count of the rows becomes further columns."""
        if frame.columns.equals(pd.RangeIndex(frame.shape[1])):
            fields, frame = {"is_matrix": True, **fields}, frame.add_prefix("x")
        names = [tidy(name) for name in frame.columns.tolist()]
        if names and all(getattr(dtype, "fill_value", None) == 0 for dtype in frame.dtypes):
            fields["sparse_columns"], frame = sparse.csr_array(frame.sparse.to_coo()), frame.iloc[:, :0]
        table = cls(names=names, frame=frame.set_axis(range(frame.shape[1]), axis=1), **fields)
        for level, name in enumerate([] if isinstance(frame.index, pd.RangeIndex) else frame.index.names):
            table.row_names.add(table.add(tidy(name or ""), frame.index.get_level_values(level)))
        return table

    @classmethod
    def of_matrix(cls, X: Any, names: Iterable[Any] | None = None, **fields: Any) -> Self:
        """Wrap an array or a sparse matrix, whose columns are x0, x1, ... unless they have names."""
        if sparse.issparse(X):
            frame, fields["sparse_columns"] = pd.DataFrame(index=range(X.shape[0])), sparse.csr_array(X)
        elif np.asarray(X).dtype.kind in "OU" and np.ndim(X) == 2:
            frame = pd.DataFrame(X).infer_objects()
        else:
            frame = pd.DataFrame(validation.as_matrix(X), copy=False)
        given = map("x{}".format, range(np.shape(X)[1])) if names is None else map(tidy, names)
        return cls(names=list(given), frame=frame, **{"is_matrix": True, **fields})

    def counted_from_one(self, row_word: str) -> Self:
        """Number the rows of a file that has no lines to go by."""
        return replace(self, frame=self.frame.set_axis(range(1, len(self.frame) + 1)), row_word=row_word)

    def add(self, name: str, values: Any) -> int:
        """Append a column with a value for each row, and return its position."""
        if np.shape(values) not in ((len(self.frame),), (len(self.frame), 1)):
            raise InputError(
                f"{name} must hold one value for each of the {len(self.frame):,} rows, "
                f"but its shape is {np.shape(values)}."
            )
        values = pd.DataFrame(values).set_axis(self.frame.index).set_axis([len(self.names)], axis=1)
        self.frame, self.names = pd.concat([self.frame, values], axis=1), [*self.names, name]
        return len(self.names) - 1

    def annotate(self, columns: Iterable[tuple[str, Any]], target: str | None, group: str | None) -> None:
        """Append what is known of the samples. A target or group of that name outranks the matrix's."""
        added = [self.add(name, values) for name, values in columns]
        self.annotations.update(added)
        for role, wanted in ("target", target), ("group", group):
            matches = [column for column in added if wanted and loose(self.names[column]) == loose(wanted)]
            if matches:
                setattr(self, role, next((c for c in matches if self.names[c] == wanted), matches[0]))

    def column(self, column: int) -> pd.Series:
        if column in self.frame:
            return self.frame[column]
        return pd.Series(self.sparse_columns[:, [column]].toarray()[:, 0], self.frame.index)

    def to_frame(self) -> pd.DataFrame:
        """Return all columns under their names and in the file's order, with sparse ones made dense."""
        frame = self.frame
        if self.sparse_columns is not None:
            stored = pd.DataFrame(validation.dense(self.sparse_columns, "A DataFrame"), frame.index)
            frame = pd.concat([stored.drop(columns=frame.columns, errors="ignore"), frame], axis=1)
        return frame.sort_index(axis=1).set_axis(self.names, axis=1)

    def cells(self, column: int) -> list[str]:
        """Return a column as text, whatever it holds."""
        spellings, codes = distinct(self.column(column))
        return [spellings[code] for code in codes.tolist()]

    def text_columns(self) -> list[int]:
        """List the columns whose type is not one of numbers."""
        types = zip(self.frame.columns.tolist(), self.frame.dtypes.tolist(), strict=True)
        return sorted(column for column, dtype in types if dtype.kind not in "biuf")

    def only(self, rows: Flags) -> Self:
        if rows.all():
            return self
        matrix = None if self.sparse_columns is None else self.sparse_columns[rows]
        return replace(self, frame=self.frame[rows], sparse_columns=matrix)

    def without_blank_rows(self) -> Self:
        is_empty = np.ones(len(self.frame), dtype=bool)
        for _, cells in self.frame.iloc[:, -4:].items():  # These rule out nearly all rows at little cost.
            if cells.dtype.kind == "f":
                is_empty &= np.asarray(cells.isna())
        for column in self.text_columns():
            if is_empty.any():
                spellings, codes = distinct(self.frame[column][is_empty])
                is_empty[is_empty] = (np.array(spellings, dtype=object) == "")[codes]
        if is_empty.any():
            is_empty[is_empty] = self.frame[is_empty].select_dtypes("number").isna().all(axis=1)
        return self.only(~is_empty)

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def where(self, row: int) -> str:
        return f"{self.row_word} {self.frame.index[row]}"

    def contents(self) -> str:
        """Name the columns for a message, the annotations first."""
        columns = dict.fromkeys([*sorted(self.annotations), *range(len(self.names))])
        return f"The columns are {listed(map(self.title, columns), max(12, len(self.annotations)))}."

    def find(self, wanted: str, option: str) -> int:
        columns = find_columns(self.names, wanted)
        if not columns:
            hint = suggestion(wanted, self.names[:5000] + self.names[-100:])
            raise InputError(f"{option}: no column is called {wanted!r}.{hint} {self.contents()}")
        if len(columns) > 1:
            raise InputError(
                f"{option}: {len(columns)} columns are called {wanted!r}. "
                f"Give one by its number: {' or '.join(str(column + 1) for column in columns[:5])}."
            )
        return columns[0]

    def find_all(self, wanted: Sequence[str], option: str) -> set[int]:
        """Each item is a name, or several with commas between them."""
        columns = set()
        for item in wanted:
            for name in [item] if find_columns(self.names, item) else filter(str.strip, item.split(",")):
                columns.update(find_columns(self.names, name) or [self.find(name, option)])
        return columns


def factorized(cells: pd.Series) -> tuple[list[Any], Ints]:
    """Return the different values, with "" for a missing one, and each cell's index among them."""
    try:
        codes, values = pd.factorize(cells)
    except TypeError:  # The cells are lists or records.
        codes, values = pd.factorize(cells.astype(str))
    if (codes < 0).any():
        return [*values.tolist(), ""], np.where(codes < 0, len(values), codes)
    return values.tolist(), codes


def distinct(cells: pd.Series) -> tuple[list[str], Ints]:
    """Return the different values as tidy text, and each cell's index among them."""
    values, codes = factorized(cells)
    if pd.api.types.infer_dtype(values) == "string" and values.count("") < 2:
        # Trying all values at once saves a call for each.
        joined = "|".join(["", *values, ""])
        if tidy(joined) == joined and "| " not in joined and " |" not in joined:
            return values, codes
    merged, spellings = pd.factorize(np.array(list(map(tidy, values)), dtype=object))
    return spellings.tolist(), merged[codes]
