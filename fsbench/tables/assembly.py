"""From a table to a data set: which rows count, and which columns are target, group and features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fsbench.core.arrays import Ints
from fsbench.core.errors import InputError
from fsbench.data.dataset import About, Dataset
from fsbench.data.target import Target
from fsbench.tables import labels, rows, subjects, vocabulary
from fsbench.tables.features import Features, unique_names
from fsbench.tables.names import TARGET_NAMES, find_columns, loose, tidy
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table, distinct


@dataclass(frozen=True, eq=False)
class Reading:
    """A data set, and what ties it to the file or frame that it came from."""

    data: Dataset
    target: str
    """The name of the target's column."""
    columns: Ints
    """Each feature's position among the table's own columns."""
    keys: pd.DataFrame
    """The identifier and group columns. The index holds what the source calls each of the data set's rows."""
    row_word: str

    def row_name(self, row: int) -> str:
        """Name a row of the data set as the user would find it, such as `row 17 (S03_2)`."""
        place = tidy(self.keys.index[row])
        known = [key for key in map(tidy, self.keys.iloc[row].dropna().tolist()) if key not in ("", place)]
        return f"{self.row_word} {place}" + (f" ({known[0]})" if known else "")


def assemble(table: Table, options: TableOptions, name: str = "") -> Reading:
    """Make a data set of a table, whether that came from a file or from a Python caller."""
    target = table.target = _target(table, options) if table.target is None else table.target
    if options.group is not None and table.group is None:
        table.group = table.find(options.group, "--group")
    if table.group == target:
        raise InputError("--group and --target name the same column, so nothing could ever be learnt.")
    table = rows.labelled(table, target)
    y, task = labels.target(table, target, options)
    task = Target.of(y, len(y), task, table.names[target]).task
    dropped, kept = table.find_all(options.drop, "--drop"), table.find_all(options.keep, "--keep")
    roles = {target} if table.group is None else {target, table.group}

    features = Features(table, options, pd.factorize(y)[0])
    columns = features.choose(roles | dropped, kept)
    keys = {column for column, verdict in features.verdicts.items() if verdict == "identifier"}
    groups = None
    if table.group is not None:
        groups = labels.groups(table, table.group)
    else:
        # Dropping a subject's name does not make the subject's rows independent.
        unused = {c for c in dropped | table.annotations if table.names[c] in vocabulary.IDENTIFIER}
        n_classes = int(features.y.max()) + 1 if task == "classification" else 0
        found = subjects.find(table, sorted((keys | unused) - roles - kept), features.y, n_classes)
        if found is not None and not options.no_groups:
            groups, roles = found.groups, roles | {found.column}
            table.notes.append(_subjects_note(table, found))
    table.notes += features.notes(unmentioned=table.row_names | roles)
    if not columns:
        raise InputError(" ".join(["No column is left to select from.", *table.notes]))

    X, categories = features.matrix(columns)
    names = unique_names([table.title(column) for column in columns], table.notes)
    if table.sparse_columns is None and np.isinf(X).any():
        row, feature = np.argwhere(np.isinf(X))[0]
        raise InputError(
            f"The value in {table.where(row)} of {names[feature]!r} is infinite. Mend it or leave it empty."
        )
    is_anonymous = table.is_matrix and all(name == f"x{place}" for place, name in enumerate(names))
    data = Dataset.of(
        X,
        y,
        task=task,
        feature_names=None if is_anonymous else names,
        categories=categories,
        groups=groups,
        about=About(name=name),
        notes=table.notes,
    )
    key_columns = {table.title(c): table.column(c).array for c in sorted(keys | roles - {target})}
    key_frame = pd.DataFrame(key_columns, index=table.frame.index)
    return Reading(data, table.title(target), np.array(columns), key_frame, table.row_word)


def _subjects_note(table: Table, found: subjects.Subjects) -> str:
    title = repr(table.title(found.column))
    source = f"the stems of {title}, such as {found.example}" if found.example else title
    return (
        f"Subjects repeat, so the rows of each stay in one fold: {found.count:,} subjects, by {source}. "
        "--group names another column, and --no-groups turns this off."
    )


def _target(table: Table, options: TableOptions) -> int:
    if options.target is None:
        likely = [name for name in table.names if loose(name) in TARGET_NAMES]
        hint = f"Perhaps {likely[0]!r}?" if likely else "Its name will do, or its number, or `last`."
        raise InputError(f"Say with --target which column is to be predicted. {hint} {table.contents()}")
    columns = find_columns(table.names, options.target)
    # A row of classes that was taken for the header repeats itself, as no header does.
    is_row = columns == [0] and 3 * len(set(table.names)) < len(table.names) and all(table.names)
    first_cells = [] if columns else distinct(table.column(0).iloc[:100_000])[0]
    if is_row or loose(options.target) in map(loose, first_cells):
        raise InputError(
            f"{options.target!r} heads a row, not a column. If each column is a sample, "
            "give --samples-in columns."
        )
    return table.find(options.target, "--target")
