"""One shape from one file: a mesh, or points as text or as an array."""

import io
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from fsbench.clouds.formats.pcd import pcd_points
from fsbench.clouds.shapes import MAX_POINTS, standard_cloud
from fsbench.core.arrays import Floats
from fsbench.core.errors import InputError

MESHES = (".off", ".ply", ".obj", ".stl")
SUFFIXES = (*MESHES, ".pcd", ".xyz", ".txt", ".csv", ".pts", ".ad", ".npy")
AXES = ("x", "y", "z", "nx", "ny", "nz")
# The points start with a line that names the three axes, or with one that starts with two numbers.
FIRST_LINE = re.compile(
    rb"(?im)^(?:[#/ ]+(?=x\b)|(?![#/]))(?P<content>"
    rb"(?P<header>(?=.*\bx\b)(?=.*\by\b)(?=.*\bz\b).)"
    rb'|[ ",;]*(?:[-+]?\.?\d[\d.e+-]*|nan)[ ",;]+(?:[-+]?\.?\d|nan))'
)
# Not every `#` starts a comment: spreadsheets write #N/A for a lost value.
COMMENT = re.compile(rb"(?m)^ *#(?:[ #][^\r\n]*|(?=\r?$))")


def read_shape(content: bytes, name: PurePosixPath) -> Floats:
    suffix = name.suffix.lower()
    if not content.strip():
        raise InputError("it is empty")
    if suffix == ".npy":
        return standard_cloud(np.lib.format.read_array(io.BytesIO(content), allow_pickle=False))
    if suffix in MESHES:
        return standard_cloud(_mesh_points(content, suffix))
    if suffix == ".pcd":
        return standard_cloud(pcd_points(content))
    return standard_cloud(_text_points(content))


def _axes(names: Iterable[str]) -> tuple[str, ...]:
    return AXES if set(AXES) <= set(names) else AXES[:3]


def _text_points(content: bytes) -> Floats:
    """Read rows of numbers, after any title, count or header, with the parser of tables."""
    from fsbench.tables import TableOptions, numerals
    from fsbench.tables.formats import delimited, plaintext

    text = plaintext.as_utf8(content, "it")[0].replace(b"\t", b" ").replace("\N{MINUS SIGN}".encode(), b"-")
    start = FIRST_LINE.search(text)
    if start is None:
        raise InputError("it has no rows of numbers. If it is not a shape, move it out of the class folders")
    text = (
        COMMENT.sub(b"", text[start.start("content") :]) if b"#" in text else text[start.start("content") :]
    )
    table = delimited.read_delimited(text, "it", TableOptions(), has_header=bool(start["header"]))
    table = table.without_blank_rows()
    titles = [name.lower() for name in table.names]
    is_named = set(AXES[:3]) <= set(titles)
    columns = (
        [titles.index(axis) for axis in _axes(titles)] if is_named else range(min(len(titles), len(AXES)))
    )
    mark = table.decimal or ("," if b"," in text else ".")
    parsed = [numerals.parse(table.column(column), mark) for column in columns]
    for column, numbers in zip(columns, parsed, strict=True):
        if numbers.faulty.any():
            row = int(numbers.faulty.argmax())
            raise InputError(f"point {row + 1} has {table.cells(column)[row]!r}, which is no number")
    points = np.column_stack([numbers.values for numbers in parsed])
    has_counter = len(points) > 3 and np.isfinite(points[0, 3:]).any() and (np.diff(points[:, 0]) == 1).all()
    if has_counter and not is_named:
        raise InputError("its first column counts the rows. Remove it, or add a header that names x, y and z")
    return points


def _mesh_points(content: bytes, suffix: str) -> Floats:
    """Draw points and face normals evenly over the surface. A file without faces gives its vertices."""
    import trimesh

    if _is_cut_off(content, suffix):
        raise InputError("it is cut off: it has fewer lines than its header announces")
    scene = trimesh.load_scene(io.BytesIO(content), file_type=suffix[1:], process=False, skip_materials=True)
    parts: list[Any] = list(scene.geometry.values())
    if not parts:
        raise InputError("it holds no vertices")
    if not (surfaces := [part.triangles for part in parts if len(getattr(part, "faces", ()))]):
        return _ply_vertices(parts[0]) if suffix == ".ply" else np.vstack([part.vertices for part in parts])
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


def _ply_vertices(cloud: Any) -> Floats:
    """Return positions and any normals. trimesh keeps a point cloud's normals only in the raw elements."""
    vertices = cloud.metadata["_ply_raw"]["vertex"]
    return np.column_stack([vertices["data"][axis] for axis in _axes(vertices["properties"])])


def _is_cut_off(content: bytes, suffix: str) -> bool:
    """trimesh reads a text mesh that lacks its last faces as a smaller mesh."""
    if suffix == ".off" and (counts := re.search(rb"OFF\s*(?:#.*\s+)*(\d+)\s+(\d+).*", content)):
        body, announced = content[counts.end() :], counts.groups()
    elif suffix == ".ply" and b"format ascii" in content[:100]:
        header, _, body = content.partition(b"end_header")
        announced = tuple(re.findall(rb"^element \w+ (\d+)", header, re.MULTILINE))
    else:
        return False
    return len(body.strip().splitlines()) < sum(map(int, announced))
