"""HDF5 shards with `data` and `label`, as ModelNet40 and ShapeNetCore are distributed."""

import io
import json
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from fsbench.clouds.formats.listing import PARTS, Listing, check_count, split_of
from fsbench.clouds.formats.tree import MAX_FILE_BYTES, Tree
from fsbench.clouds.shapes import standard_cloud
from fsbench.core.arrays import Floats
from fsbench.core.errors import InputError


def find(tree: Tree) -> list[PurePosixPath]:
    return [name for name in tree.names if name.suffix.lower() in (".h5", ".hdf5")]


def read(tree: Tree) -> Listing:
    shards = sorted(find(tree), key=lambda shard: ("train", "val", "test", "").index(_part(shard)))
    points: list[Floats] = []
    numbers: list[int] = []
    names: list[str] = []
    parts: list[str] = []
    contents = tree.parse(shards, _read_shard)
    for shard, (clouds, labels) in zip(shards, contents, strict=True):
        points += clouds
        numbers += labels
        names += [f"{shard.name}[{row}]" for row in range(len(clouds))]
        parts += [_part(shard)] * len(clouds)
    check_count(len(points), tree.title)
    labelled = _class_names(tree, shards, numbers) or numbers
    return Listing(points, labelled, names, *split_of(parts, names, tree.title))


def _part(shard: PurePosixPath) -> str:
    words = re.findall("[a-z]+", f"{shard.parent.name} {shard.stem}".lower())
    return next((PARTS[word] for word in reversed(words) if word in PARTS), "")


def _read_shard(content: bytes, name: PurePosixPath) -> tuple[list[Floats], list[int]]:
    import h5py

    with h5py.File(io.BytesIO(content)) as file:
        if not {"data", "label"} <= set(file):
            raise InputError(f"it must hold `data` and `label`, but holds {', '.join(file) or 'nothing'}")
        data, labels = file["data"], file["label"]
        if data.ndim != 3 or labels.size != len(data) or labels.dtype.kind not in "iu":
            raise InputError(
                "`data` must be shapes x points x 3 with a whole number in `label` for each shape, "
                f"but they are {data.shape} and {labels.dtype} {labels.shape}"
            )
        check_count(len(data), "it")
        if data.nbytes > MAX_FILE_BYTES:
            raise InputError(f"its `data` is over the limit of {MAX_FILE_BYTES // 10**9} GB a shard")
        clouds = []
        for row, cloud in enumerate(data[()]):
            try:
                # Their order is kept: published results take each shape's first points.
                clouds.append(standard_cloud(cloud, shuffle=False))
            except InputError as error:
                raise InputError(f"in shape {row} (counting from 0), {error}") from None
        return clouds, np.ravel(labels).tolist()


def _class_names(tree: Tree, shards: Sequence[PurePosixPath], numbers: Sequence[int]) -> list[str]:
    """Each row's class name, from a list of all classes or a list per shard; empty if there is neither."""
    present = set(tree.names)
    if (listed := shards[0].with_name("shape_names.txt")) in present:
        known = tree.lines([listed])[0]
        if not 0 <= min(numbers) <= max(numbers) < len(known):
            raise InputError(
                f"{listed} in {tree.title} names {len(known)} classes, "
                f"but the labels run from {min(numbers)} to {max(numbers)}."
            )
        return [known[number] for number in numbers]
    per_shard = [shard.with_name(f"{shard.stem}_id2name.json") for shard in shards]
    if not present.issuperset(per_shard):
        return []
    lists: list[Any] = tree.parse(per_shard, lambda content, _: list(json.loads(content)))
    named = [str(name) for names in lists for name in names]
    if len(named) != len(numbers):
        raise InputError(f"The id2name files in {tree.title} name {len(named)} shapes, not {len(numbers)}.")
    # The numbers decide the class, in case two classes share a name.
    if len(set(zip(named, numbers, strict=True))) == len(set(named)) == len(set(numbers)):
        return named
    return []
