"""A folder per class, perhaps inside or around `train` and `test` folders, or split by lists of names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from fsbench.clouds.formats.files import SUFFIXES, read_shape
from fsbench.clouds.formats.listing import PARTS, Listing, check_count, split_of
from fsbench.clouds.formats.tree import Tree, natural_order
from fsbench.core.errors import InputError

NOT_SHAPES = re.compile(r"(readme|licen[cs]e|notes)\.txt", re.IGNORECASE)
LAYOUT = (
    "Put each class's shapes in a folder of its own, as CLASS/FILE, CLASS/train/FILE or train/CLASS/FILE."
)


def read(tree: Tree) -> Listing:
    known = [n for n in tree.names if n.suffix.lower() in SUFFIXES and not NOT_SHAPES.fullmatch(n.name)]
    if not known:
        raise InputError(
            f"{tree.title} holds no shapes: no HDF5 shard and no {', '.join(SUFFIXES)} file."
            + (f" Passed over: {_described(tree.names)}." if tree.names else "")
        )
    depth = _wrappers(known)
    # Beside the class folders, text files are lists and descriptions.
    beside = [
        name for name in known if len(name.parts) <= depth + 1 and name.suffix.lower() in (".txt", ".csv")
    ]
    files = sorted(set(known) - set(beside), key=natural_order) or known
    check_count(len(files), tree.title)
    depth = _wrappers(files)
    names = ["/".join(file.parts[depth:]) for file in files]
    used = {*files, *beside}
    # A file in a folder may be a shape in another format, and a whole class may consist of such.
    others = [name for name in tree.names if name not in used and len(name.parts) > 1]
    notes = (f"Files that are not read as shapes: {_described(others)}.",) if others else ()
    try:
        labels, parts = zip(*(_place(PurePosixPath(name), tree.title) for name in names), strict=True)
    except InputError as error:
        raise InputError(" ".join([str(error), *notes])) from None
    _refuse_twins(files, tree.title)
    split = split_of(parts if any(parts) else _listed_parts(tree, beside, files), names, tree.title)
    return Listing(tree.parse(files, read_shape), labels, names, *split, notes)


def _described(names: Sequence[PurePosixPath]) -> str:
    """Count the files of each kind, and name the first."""
    kinds = defaultdict(list)
    for name in names:
        kinds[name.suffix.lower() or "other"].append(name)
    return ", ".join(f"{len(alike):,} {kind} (first {alike[0]})" for kind, alike in sorted(kinds.items())[:8])


def _wrappers(files: Sequence[PurePosixPath]) -> int:
    """Count the folders that enclose all the files."""
    levels = zip(*(file.parent.parts for file in files), strict=False)
    return len(list(takewhile(lambda level: len(set(level)) == 1, levels)))


def _place(name: PurePosixPath, title: str) -> tuple[str, str]:
    """Return a file's class, and its part of the split if a folder gives it."""
    folders = name.parent.parts
    classes = [folder for folder in folders if folder.lower() not in PARTS]
    if not classes:
        raise InputError(f"{name} in {title} is in no class folder, or there is only one class. {LAYOUT}")
    return classes[0], next((PARTS[folder.lower()] for folder in folders if folder.lower() in PARTS), "")


def _refuse_twins(files: Sequence[PurePosixPath], title: str) -> None:
    """One shape saved in two formats could land in both the training and the test rows."""
    first: dict[PurePosixPath, PurePosixPath] = {}
    for file in files:
        if (twin := first.setdefault(file.with_suffix(""), file)) != file:
            raise InputError(f"{twin} and {file.name} in {title} look like one shape twice. Keep one format.")


def _listed_parts(tree: Tree, beside: Sequence[PurePosixPath], files: Sequence[PurePosixPath]) -> list[str]:
    """Find each file's part in any lists called `NAME_train.txt`, `NAME_test.txt` and `NAME_val.txt`."""
    lists = {n: m for n in beside if (m := re.fullmatch(r"(|.*[-_.])(train|val|test)\.txt", n.name.lower()))}
    schemes: dict[str, dict[str, str]] = {}
    for (name, match), lines in zip(lists.items(), tree.lines(lists), strict=True):
        scheme = schemes.setdefault(match[1], {})
        for line in lines:
            entry = PurePosixPath(line.replace("\\", "/"))
            entry = entry.with_suffix("") if entry.suffix.lower() in SUFFIXES else entry
            if scheme.setdefault("/".join(entry.parts[-2:]), match[2]) != match[2]:
                raise InputError(f"{name} in {tree.title} names {line}, which another part has too.")
    # ModelNet40's text copy also holds the lists of its ten-class subset.
    fullest = max(schemes.values(), key=len, default={})
    parts = [fullest.get(f"{file.parent.name}/{file.stem}") or fullest.get(file.stem, "") for file in files]
    if fullest and not any(parts):
        raise InputError(f"The lists of training and test shapes in {tree.title} name none of its files.")
    return parts
