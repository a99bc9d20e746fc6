"""Telling a file's format from its content, since names mislead: many an .xls file is text."""

import re
from pathlib import Path

from fsbench.core.errors import InputError
from fsbench.tables import variables
from fsbench.tables.options import TableOptions
from fsbench.tables.plaintext import TextFile
from fsbench.tables.table import Table, reading

FORMATS = "CSV, TSV, Excel, Parquet, NPZ, MATLAB, ARFF and libsvm"
_OTHERS = re.compile(
    r"\.(jsonl?|pkl|pickle|h5(ad)?|hdf5|zip|feather|rds|rdata|sav|dta|sas7bdat|pdf|docx|html|xml)"
)
_ARFF = re.compile(r"^\s*@relation\s", re.IGNORECASE | re.MULTILINE)
_LIBSVM = re.compile(r"^[-+]?[\d.,]+\s+(?:qid:\d+\s+)?\d+:[-+.\de]+(?:\s+\d+:|\s*$)", re.MULTILINE)


def load(path: Path, options: TableOptions, *, has_header: bool = False) -> Table:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{path} is {'a folder, not a file' if path.is_dir() else 'not there'}.")
    with path.open("rb") as file:
        start = file.read(8)
    if not start:
        raise InputError(f"{path.name} is empty.")
    if _OTHERS.fullmatch(suffix):
        raise InputError(f"{path.name} is in a format that fsbench does not read. It reads {FORMATS}.")
    if suffix == ".mat" or start.startswith(b"MATLAB "):
        from fsbench.tables.matlab import load_matlab

        arrays = load_matlab(path)
        if len(arrays) < (1 if options.target or options.labels else 2):
            raise InputError(
                f"{path.name} holds no matrix with labels. Only MATLAB can open its tables, strings and "
                "categorical arrays: convert them with table2array or cellstr, or save them with writetable."
            )
        return variables.as_table(arrays, options)
    if suffix in (".npz", ".npy"):
        return variables.as_table(variables.load_numpy(path), options)
    if suffix in (".parquet", ".pq") or start.startswith(b"PAR1\x15"):
        from fsbench.tables.arrow import read_parquet

        return read_parquet(path, options)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from fsbench.tables.workbook import read_workbook

        return read_workbook(path, options, has_header=has_header)
    with reading(path, "a table of text"):
        source = TextFile.of(path, options.encoding)
        table = _load_text(source, options, has_header)
    if options.encoding is None and not source.encoding.startswith("utf"):
        table.notes.append(f"{path.name} is read as {source.encoding}. If names look wrong, give --encoding.")
    return table


def _load_text(file: TextFile, options: TableOptions, has_header: bool) -> Table:
    from fsbench.tables import delimited, learning

    with file.text() as text:
        start = text.read(1 << 15)
    suffixes = {suffix.lower() for suffix in file.path.suffixes[-2:]}
    if ".arff" in suffixes or _ARFF.search(start):
        return learning.read_arff(file, options)
    if suffixes & {".svm", ".libsvm", ".svmlight"} or _LIBSVM.search(start):
        return learning.read_libsvm(file)
    return delimited.read_delimited(file, options, has_header=has_header)
