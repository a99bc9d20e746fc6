"""AnnData files of single-cell data, in today's layout and in that from before 2019."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from fsbench.core.errors import InputError
from fsbench.tables.formats.variables import check_shape
from fsbench.tables.names import listed, tidy
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table


def read_h5ad(path: Path, options: TableOptions) -> Table:
    """The features are X, or `raw` or a layer by `options.matrix`. The target is a column of `obs`."""
    with h5py.File(path, "r") as file:
        places = {"X": ("X", "var"), "raw": ("raw/X", "raw/var") if "raw" in file else ("raw.X", "raw.var")}
        places |= {layer: (f"layers/{layer}", "var") for layer in file.get("layers", ())}
        places = {name: place for name, place in places.items() if place[0] in file}
        wanted = (options.matrix or "X").removesuffix(".X")
        if wanted not in places:
            raise InputError(f"--matrix: {path.name} has no matrix {wanted!r}. It has {listed(places)}.")
        matrix, genes = (file[place] for place in places[wanted])
        table = Table.of_matrix(_matrix(matrix), _index(genes)).counted_from_one("cell")
        table.row_names.add(table.add("cell", _index(file["obs"])))
        table.annotate(_columns(file["obs"]), options.target, options.group)
    return table


def _matrix(node: Any) -> Any:
    if isinstance(node, h5py.Dataset):
        check_shape(node.shape)
        return node[()]
    form = tidy(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format")))
    shape = tuple(node.attrs.get("shape", node.attrs.get("h5sparse_shape")))
    build = sparse.csr_array if form.startswith("csr") else sparse.csc_array
    matrix = build(tuple(node[part][()] for part in ("data", "indices", "indptr")), shape=shape)
    matrix.check_format()
    return matrix


def _index(node: Any) -> Any:
    name = node.dtype.names[0] if isinstance(node, h5py.Dataset) else node.attrs["_index"]
    return _values(node[name])


def _columns(node: Any) -> Iterator[tuple[str, Any]]:
    is_old = isinstance(node, h5py.Dataset)
    for name in node.dtype.names[1:] if is_old else map(tidy, node.attrs["column-order"]):
        levels = node.file.get(f"uns/{name}_categories" if is_old else f"obs/__categories/{name}")
        yield name, _values(node[name]) if levels is None else _categories(node[name], levels)


def _values(node: Any) -> Any:
    if isinstance(node, h5py.Group):
        if "codes" in node:
            return _categories(node["codes"], node["categories"])
        return pd.Series(_values(node["values"])).mask(node["mask"][()])
    values = node[()]
    return np.array(list(map(tidy, values)), dtype=object) if values.dtype.kind in "OS" else values


def _categories(codes: Any, levels: Any) -> Any:
    return pd.Categorical(pd.Series(_values(levels)).reindex(codes[()]))
