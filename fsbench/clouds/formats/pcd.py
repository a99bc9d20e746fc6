"""The Point Cloud Library's PCD files: text, binary or compressed."""

import io
import re
from typing import Any

import numpy as np

from fsbench.core.arrays import Floats
from fsbench.core.errors import InputError

FIELDS = ("x", "y", "z", "normal_x", "normal_y", "normal_z")
# No run of LZF gives more bytes than this for each one that is stored.
MOST_COMPRESSION = 100


def pcd_points(content: bytes) -> Floats:
    """Return positions and any normals, without the pixels in which a depth camera saw nothing."""
    data_line = re.search(rb"(?m)^DATA +(\w+) *\r?\n", content)
    if data_line is None:
        raise InputError("it has no DATA line")
    lines = content[: data_line.start()].decode("ascii", "replace").splitlines()
    header = {words[0]: words[1:] for words in map(str.split, lines) if words}
    names, count = header["FIELDS"], int(header["POINTS"][0])
    if not set(FIELDS[:3]) <= set(names):
        raise InputError("it has no fields x, y and z")
    widths = header.get("COUNT", ["1"] * len(names))
    # Fields are numbered, since every one that is only padding is called `_`.
    kinds = zip(header["TYPE"], header["SIZE"], widths, strict=True)
    layout = np.dtype([("", f"<{kind.lower()}{size}", (int(width),)) for kind, size, width in kinds])
    fields = _fields(content[data_line.end() :], data_line[1].decode(), layout, count)
    if len(fields[0]) != count:
        raise InputError("it is cut off: it has fewer points than its header announces")
    wanted = FIELDS if set(FIELDS) <= set(names) else FIELDS[:3]
    points = np.column_stack([fields[names.index(name)][:, 0] for name in wanted])
    return np.asarray(points[~np.isnan(points[:, :3]).all(axis=1)])


def _fields(body: bytes, form: str, layout: Any, count: int) -> list[Any]:
    """Return an array of points x values for each field."""
    types = [layout[name] for name in layout.names]
    if form == "ascii":
        from fsbench.tables import TableOptions
        from fsbench.tables.formats.delimited import read_delimited

        table = read_delimited(body, "it", TableOptions(), has_header=False).frame.sort_index(axis=1)
        values = table.to_numpy(np.float64)[:count]
        return np.split(values, np.cumsum([kind.shape[0] for kind in types])[:-1], axis=1)
    if form == "binary":
        records = np.frombuffer(body, layout, min(count, len(body) // layout.itemsize))
        return [records[name] for name in layout.names]
    stored, size = np.frombuffer(body, "<u4", 2).tolist()
    if size != count * layout.itemsize or stored > len(body) - 8 or size > MOST_COMPRESSION * stored:
        raise InputError("it is cut off or damaged: its sizes do not agree with its header")
    unpacked = _lzf_decompressed(body[8 : 8 + stored], size)
    # The compressed form stores all values of one field, then all of the next.
    return [
        np.frombuffer(unpacked, layout[name], count, count * layout.fields[name][1]) for name in layout.names
    ]


def _lzf_decompressed(packed: bytes, size: int) -> bytes:
    """h5py has this codec built in, and applies it to a chunk that is stored as it stands."""
    import h5py

    with h5py.File(io.BytesIO(), "w") as file:
        chunk = file.create_dataset("chunk", (size,), "u1", chunks=(size,), compression="lzf")
        chunk.id.write_direct_chunk((0,), packed)
        return bytes(chunk[()])
