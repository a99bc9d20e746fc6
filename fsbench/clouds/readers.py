"""Reading a folder or an archive of shapes. Each is parsed once, and its points are loaded only on demand."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.clouds.formats import class_folders, fold_lists, shards
from fsbench.clouds.formats.tree import files_under, open_tree
from fsbench.clouds.shapes import Clouds
from fsbench.core.arrays import Floats, digest
from fsbench.core.errors import InputError
from fsbench.core.storage import cache_folder, load_arrays, save_arrays
from fsbench.data.dataset import About, Fold
from fsbench.data.target import encode_labels
from fsbench.registry.fingerprint import fingerprint

STORED_AS_JSON = ("classes", "names", "notes", "digest", "has_normals")


def read_clouds(path: Path) -> Clouds:
    """A user's own folder, zip or tar archive of shapes, in any of the layouts."""
    path = Path(path).resolve()
    name = path.name if path.is_dir() else re.sub(r"\.(zip|tgz|tar(\.\w+)?)$", "", path.name, flags=re.I)
    clouds = replace(_read(path, "", True), about=About(name=name))
    distinct, groups = encode_labels(clouds.identities, len(clouds.y))
    if repeats := len(groups) - len(distinct):
        remedy = "The given split is kept." if clouds.folds else "Copies stay in one fold."
        note = f"{repeats:,} of the shapes are exact copies of others. {remedy}"
        return replace(clouds, groups=None if clouds.folds else groups, notes=(*clouds.notes, note))
    return clouds


def read_copy(
    path: Path, *, classes: int, parts: Sequence[int], up: str = "", normals: bool = True, subject: str = ""
) -> Clouds:
    """The loader for manifests. No hashes are published, so a copy must have the right counts.

    `parts` are the sizes of the first training part and of each test part. `up` is the vertical axis,
    `y` or `z`, if the shapes have one. `subject` is a pattern that finds the subject in a shape's name,
    and replaces the official folds with folds by subject.
    """
    clouds = _read(path.resolve(), up, normals)
    found = [len(fold.train) for fold in clouds.folds[:1]] + [len(fold.test) for fold in clouds.folds]
    if (len(clouds.classes), found) != (classes, list(parts)):
        raise InputError(
            f"{path} is incomplete or another data set: it has {len(clouds.classes)} classes, and training "
            f"and test parts of {found} shapes, not {classes} and {list(parts)}. "
            "To run it as your own data, give `-d PATH`."
        )
    if subject:
        subjects = [match[0] if (match := re.search(subject, name)) else name for name in clouds.names]
        clouds = replace(clouds, groups=encode_labels(subjects, len(subjects))[1], folds=(), notes=())
    return replace(clouds, upright=bool(up))


def _read(path: Path, up: str, normals: bool) -> Clouds:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    stats = [(str(file), file.stat()) for file in (files_under(path) if path.is_dir() else [path])]
    state = digest(
        [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats],
        fingerprint(__name__, within=("fsbench.clouds", "fsbench.tables")),
    )
    # One entry per source, so that editing a folder does not pile up copies of it.
    entry = cache_folder() / "shapes" / digest(str(path), up, normals)
    parse = partial(_parse_and_store, path, up, normals, entry, state)
    index = load_arrays(entry / "index.npz")
    if index is None or index["state"] != state:
        return parse()
    fields = json.loads(index["fields"].tobytes())
    fields |= {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
    return Clouds(
        read=partial(_stored_points, entry, fields["digest"], parse),
        y=index["y"],
        identities=index["identities"],
        folds=tuple(Fold(index[f"train{k}"], index[f"test{k}"]) for k in range(index["folds"])),
        validation=index.get("validation"),
        **fields,
    )


def _stored_points(entry: Path, expected: str, parse: Callable[[], Clouds]) -> Sequence[Floats]:
    stored = load_arrays(entry / "points.npz")
    if stored is not None and stored["digest"] == expected:
        return np.split(stored["points"], stored["ends"][:-1])
    clouds = parse()
    if clouds.digest != expected:
        raise InputError("The shapes changed while they were in use. Run the command again.")
    return clouds.points


def _parse_and_store(path: Path, up: str, normals: bool, entry: Path, state: str) -> Clouds:
    with open_tree(path) as tree:
        layout = fold_lists if fold_lists.find(tree) else shards if shards.find(tree) else class_folders
        listing = layout.read(tree)
    points = [cloud if normals else cloud[:, :3] for cloud in listing.points]
    if up == "z":  # A turn, not a mirror image.
        points = [cloud[:, [1, 2, 0, 4, 5, 3][: cloud.shape[1]]] for cloud in points]
    clouds = Clouds.of_standard(
        points,
        listing.labels,
        names=listing.names,
        folds=listing.folds,
        validation=listing.validation,
        notes=listing.notes,
    )
    ends = np.cumsum([len(cloud) for cloud in points])
    save_arrays(
        entry / "points.npz", {"points": np.vstack(clouds.points), "ends": ends, "digest": clouds.digest}
    )
    fields = json.dumps({key: getattr(clouds, key) for key in STORED_AS_JSON}).encode()
    index: dict[str, Any] = {"state": state, "y": clouds.y, "identities": clouds.identities}
    index |= {"fields": np.frombuffer(fields, dtype=np.uint8), "folds": len(clouds.folds)}
    for k, fold in enumerate(clouds.folds):
        index |= {f"train{k}": fold.train, f"test{k}": fold.test}
    if clouds.validation is not None:
        index["validation"] = clouds.validation
    save_arrays(entry / "index.npz", index)
    return clouds
