"""IntrA's layout: lists in `fileSplit/cls` give each file's fold and class."""

import re
from pathlib import PurePosixPath

import numpy as np

from fsbench.clouds.formats.files import read_shape
from fsbench.clouds.formats.listing import Listing
from fsbench.clouds.formats.tree import Tree
from fsbench.core.errors import InputError
from fsbench.data.dataset import Fold

CLASSES = {"negSplit": "vessel", "ann_clsSplit": "aneurysm"}
FOLDS = 5


def find(tree: Tree) -> list[PurePosixPath]:
    return [name for name in tree.names if re.search(r"(^|/)(fileSplit/cls|generated/vessel/ad)/", str(name))]


def read(tree: Tree) -> Listing:
    found = {name.name: name for name in find(tree)}
    lists = {f"{stem}_{fold}.txt": (fold, label) for fold in range(FOLDS) for stem, label in CLASSES.items()}
    if missing := [name for name in lists if name not in found]:
        raise InputError(
            f"{tree.title} lacks fileSplit/cls/{missing[0]}. Copy the fileSplit folder of the "
            "intra3d2019/IntrA repository beside its `annotated` and `generated` folders."
        )
    # The lists may lie at another depth than the shapes, which they name from their own root.
    by_ending = {name.parts[-depth:]: name for name in tree.names for depth in (3, 4)}
    rows: dict[PurePosixPath, tuple[int, str]] = {}
    for listed, lines in zip(lists, tree.lines(found[name] for name in lists), strict=True):
        for line in lines:
            file = by_ending.get(PurePosixPath(line.replace("\\", "/")).parts)
            if file is None or file in rows:
                fault = "is missing" if file is None else "is listed twice"
                raise InputError(f"{line}, which {listed} names in {tree.title}, {fault}.")
            rows[file] = lists[listed]
    place = np.array([fold for fold, _ in rows.values()])
    return Listing(
        points=tree.parse(rows, read_shape),
        labels=[label for _, label in rows.values()],
        names=[file.name for file in rows],
        folds=tuple(Fold(np.flatnonzero(place != k), np.flatnonzero(place == k)) for k in range(FOLDS)),
        notes=("The official folds share subjects between training and test rows.",),
    )
