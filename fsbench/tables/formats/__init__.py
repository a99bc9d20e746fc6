"""From a file to a `Table`. A signature or a suffix says which the format is; only then is it guessed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fsbench.core.errors import InputError
from fsbench.tables import PARQUET_SUFFIXES, is_table_folder
from fsbench.tables.formats import plaintext, variables
from fsbench.tables.formats.matlab import load_matlab
from fsbench.tables.names import tidy
from fsbench.tables.options import TableOptions

if TYPE_CHECKING:
    from fsbench.tables.table import Table

FORMATS = "CSV, TSV, Excel, Parquet, Feather, Stata, R data, h5ad, NPZ, MATLAB, ARFF, libsvm and GEO series"
_OTHERS = re.compile(r"\.(jsonl?|pkl|pickle|h5|hdf5|zip|sav|sas7bdat|pdf|docx|html|xml)")
_ARFF = re.compile(rb"(?:\s*%.*\n)*+\s*@relation\s", re.IGNORECASE)
_LIBSVM = re.compile(rb"(?:\s*#.*\n|[-+]?\d+\s*\n)*+[-+]?[\d.]+\s+(?:qid:\d+\s+)?\d+:[-+.\de]+\s")


def load(path: Path, options: TableOptions, *, has_header: bool | None = None) -> "Table":
    if not (path.is_file() or is_table_folder(path)):
        raise InputError(f"{path} is {'a folder with no Parquet parts' if path.is_dir() else 'not there'}.")
    if _OTHERS.fullmatch(path.suffix.lower()):
        raise InputError(f"{path.name} is in a format that fsbench does not read. It reads {FORMATS}.")
    with reading(path):
        return _load(path, options, has_header)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn into one message the many kinds of error that libraries raise on a damaged file."""
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:
        cause = tidy(error)[:300] or type(error).__name__
        raise InputError(f"{path.name} cannot be read, and may be damaged: {cause}") from None


def _load(path: Path, options: TableOptions, has_header: bool | None) -> "Table":
    from fsbench.tables.formats import frames

    if path.is_dir():
        return frames.read_arrow(path, "parquet")
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        signature = file.read(8)
    if not signature:
        raise InputError(f"{path.name} is empty.")
    if suffix in PARQUET_SUFFIXES or signature.startswith(b"PAR1\x15"):
        return frames.read_arrow(path, "parquet")
    if suffix in (".feather", ".arrow", ".ftr"):
        return frames.read_arrow(path, "feather")
    if suffix == ".dta":
        return frames.read_stata(path)
    if suffix == ".h5ad":
        from fsbench.tables.formats.h5ad import read_h5ad

        return read_h5ad(path, options)
    if suffix in (".rdata", ".rda", ".rds"):
        return variables.as_table(frames.load_r(path), options)
    if suffix in (".npz", ".npy"):
        return variables.as_table(variables.load_numpy(path), options)
    if suffix == ".mat" or signature.startswith(b"MATLAB "):
        arrays = load_matlab(path)
        if len(arrays) < (1 if options.target or options.labels else 2):
            raise InputError(
                f"{path.name} holds no matrix with labels. Only MATLAB can open its tables, strings and "
                "categorical arrays: convert them with table2array or cellstr, or save them with writetable."
            )
        return variables.as_table(arrays, options)
    # A spreadsheet is known by its signature alone, since many an .xls file is text.
    if signature.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from fsbench.tables.formats.workbook import read_workbook

        return read_workbook(path, options, has_header=has_header)
    return _load_text(path, options, has_header)


def _load_text(path: Path, options: TableOptions, has_header: bool | None) -> "Table":
    from fsbench.tables.formats import arff, delimited, frames, geo

    text, encoding = plaintext.as_utf8(plaintext.unpacked(path), path.name, options.encoding)
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    may_guess = not suffixes & {".csv", ".tsv"}
    if ".arff" in suffixes or (may_guess and _ARFF.match(text)):
        table = arff.read_arff(text.decode(), options)
    elif suffixes & {".svm", ".libsvm", ".svmlight"} or (may_guess and _LIBSVM.match(text)):
        table = frames.read_libsvm(text)
    elif text.startswith((b"!Series_", b"!Sample_")) and options.labels is None:
        table = geo.read_series(text, path.name, options)
    else:
        table = delimited.read_delimited(text, path.name, options, has_header=has_header)
    if options.encoding is None and not encoding.startswith("utf"):
        table.notes.append(f"{path.name} is read as {encoding}. If names look wrong, give --encoding.")
    return table
