"""One shape from one file: a mesh, or points as text or as an array."""

import io
import re
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from fsbench.arrays import Floats
from fsbench.clouds.shapes import MAX_POINTS, standard_cloud
from fsbench.errors import InputError

MESHES = (".off", ".ply", ".obj", ".stl")
SUFFIXES = (*MESHES, ".xyz", ".txt", ".csv", ".pts", ".ad", ".npy")
AXES = ("x", "y", "z", "nx", "ny", "nz")
FIRST_ROW = re.compile(r'^[ \t",;]*(?:[-+]?\.?\d[\d.eE+-]*|nan)[ \t",;]+(?:[-+]?\.?\d|nan).*', re.M | re.I)


def read_shape(content: bytes, name: PurePosixPath) -> Floats:
    suffix = name.suffix.lower()
    if not content.strip():
        raise InputError("it is empty")
    if suffix == ".npy":
        return standard_cloud(np.lib.format.read_array(io.BytesIO(content), allow_pickle=False))
    if suffix in MESHES:
        return standard_cloud(_mesh_points(content, suffix))
    return standard_cloud(_text_points(content.decode("utf-8-sig")))


def _text_points(text: str) -> Floats:
    """Rows of numbers, after any title, count or header."""
    text = "\n".join(text.splitlines())
    if not (first := FIRST_ROW.search(text)):
        raise InputError("it has no rows of numbers. If it is not a shape, move it out of the class folders")
    delimiter = ";" if ";" in first[0] else None if re.search(r'[\d"]\s+["\d.+-]', first[0]) else ","
    body = text[first.start() :]
    if delimiter != ",":
        body = body.replace(",", ".")
    rows = [row.rstrip(" \t,;") for row in body.split("\n") if row.strip(' \t,;"')]
    header = text[: first.start()].rstrip(" \t\n,;").rpartition("\n")[2].lower()
    titles = [title.strip(' \t"#/') for title in header.strip("#/ ").split(delimiter)]
    columns = None
    if set(AXES[:3]) <= set(titles):
        columns = [titles.index(axis) for axis in (AXES if set(AXES) <= set(titles) else AXES[:3])]
    try:
        table = np.loadtxt(rows, delimiter=delimiter, usecols=columns, quotechar='"', ndmin=2)
    except ValueError as error:
        raise InputError(str(error).partition("; use `usecols`")[0]) from None
    if columns is None and len(table) > 3 and table.shape[1] > 3 and (np.diff(table[:, 0]) == 1).all():
        raise InputError("its first column counts the rows. Remove it, or add a header that names x, y and z")
    return table


def _mesh_points(content: bytes, suffix: str) -> Floats:
    """Points and face normals drawn evenly over the surface, or the vertices if there are no faces."""
    import trimesh

    scene = trimesh.load_scene(io.BytesIO(content), file_type=suffix[1:], process=False, skip_materials=True)
    parts: list[Any] = list(scene.geometry.values())
    if not parts:
        raise InputError("it holds no vertices")
    if not (surfaces := [part.triangles for part in parts if len(getattr(part, "faces", ()))]):
        return np.vstack([part.vertices for part in parts])
    corners = np.vstack(surfaces)
    edges = corners[:, 1:] - corners[:, :1]
    normals = np.cross(edges[:, 0], edges[:, 1])
    areas = np.sqrt((normals**2).sum(axis=1))
    if not 0 < areas.sum() < np.inf:
        raise InputError("its faces have no area, or a coordinate is missing")
    # Not trimesh's sampler, whose draws may change between releases and with them every digest.
    rng = np.random.default_rng(0)
    faces = rng.choice(len(areas), MAX_POINTS, p=areas / areas.sum())
    steps = rng.random((MAX_POINTS, 2, 1))
    steps = np.where(steps.sum(axis=1, keepdims=True) > 1, 1 - steps, steps)
    positions = corners[faces, 0] + (steps * edges[faces]).sum(axis=1)
    return np.hstack([positions, normals[faces] / areas[faces, None]])
