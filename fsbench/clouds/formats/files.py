"""One shape from one file: a mesh, or points as text or as an array."""

import io
import re
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from fsbench.clouds.shapes import MAX_POINTS, standard_cloud
from fsbench.core.arrays import Floats
from fsbench.core.errors import InputError

MESHES = (".off", ".ply", ".obj", ".stl")
SUFFIXES = (*MESHES, ".xyz", ".txt", ".csv", ".pts", ".ad", ".npy")
AXES = ("x", "y", "z", "nx", "ny", "nz")
FIRST_ROW = re.compile(r'[ \t",;]*(?:[-+]?\.?\d[\d.e+-]*|nan)[ \t",;]+(?:[-+]?\.?\d|nan)', re.IGNORECASE)
HEADER = re.compile(r"^(?=.*\bx\b)(?=.*\by\b)(?=.*\bz\b)", re.IGNORECASE)


def read_shape(content: bytes, name: PurePosixPath) -> Floats:
    suffix = name.suffix.lower()
    if not content.strip():
        raise InputError("it is empty")
    if suffix == ".npy":
        return standard_cloud(np.lib.format.read_array(io.BytesIO(content), allow_pickle=False))
    if suffix in MESHES:
        return standard_cloud(_mesh_points(content, suffix))
    return standard_cloud(_text_points(content.decode("utf-8-sig").replace("\N{MINUS SIGN}", "-")))


def _text_points(text: str) -> Floats:
    """Rows of numbers, after any title, count or header."""
    lines = [line.rstrip(" \t,;") for line in text.splitlines() if line.strip(' \t,;"')]
    start = next((n for n, line in enumerate(lines) if FIRST_ROW.match(line) or HEADER.search(line)), None)
    if start is None or sum(not line.startswith("#") for line in lines[start:]) < 2:
        raise InputError("it has no rows of numbers. If it is not a shape, move it out of the class folders")
    header = "" if FIRST_ROW.match(lines[start]) else lines[start].lower().lstrip("#/ ")
    # Not every `#` starts a comment: spreadsheets write #N/A for a lost value.
    rows = [line for line in lines[start + bool(header) :] if not re.match(r"\s*#(\s|#|$)", line)]
    delimiter = ";" if ";" in rows[0] else None if re.search(r'[\d"]\s+["\d.+-]', rows[0]) else ","
    # A comma that does not part two values is a decimal comma.
    if delimiter != ",":
        rows = [row.replace(",", ".") for row in rows]
    elif '"' in text:
        rows = [re.sub(r'"([-+]?\d*),(\d[\deE+-]*)"', r"\1.\2", row) for row in rows]
    titles = [title.strip(' \t"') for title in header.split(delimiter)]
    columns = None
    if set(AXES[:3]) <= set(titles) and len(titles) == len(rows[0].split(delimiter)):
        columns = [titles.index(axis) for axis in (AXES if set(AXES) <= set(titles) else AXES[:3])]
    try:
        table = np.loadtxt(rows, delimiter=delimiter, usecols=columns, comments=None, quotechar='"', ndmin=2)
    except ValueError as error:
        raise InputError(str(error).partition("; use `usecols`")[0]) from None
    if columns is None and len(table) > 3 and table.shape[1] > 3 and (np.diff(table[:, 0]) == 1).all():
        raise InputError("its first column counts the rows. Remove it, or add a header that names x, y and z")
    return table


def _mesh_points(content: bytes, suffix: str) -> Floats:
    """Points and face normals drawn evenly over the surface, or the vertices if there are no faces."""
    import trimesh

    if _is_cut_off(content, suffix):
        raise InputError("it is cut off: it has fewer lines than its header announces")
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
