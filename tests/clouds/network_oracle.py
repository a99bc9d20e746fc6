"""The synthetic weights with which the authors' code made the reference outputs."""

import csv
import re
import zlib
from pathlib import Path

import numpy as np

ORACLE = Path(__file__).parents[1] / "oracle" / "networks"


def authors_state(name):
    with (ORACLE / f"{name}.keys.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {row["key"]: _entry(name, row["key"], row["shape"]) for row in rows}


def _entry(name, key, listed):
    if key.endswith("num_batches_tracked"):
        return np.array(0)
    shape = tuple(map(int, listed.split(",")))
    text = re.sub(r"conv(\d)\.1\.", r"bn\1.", key) if name.startswith("dgcnn") else key
    u = 2 * np.random.default_rng(zlib.crc32(text.encode())).random(shape) - 1
    if key == "attn.A":
        value = u * np.sqrt(3 / 32)
    elif len(shape) > 1:
        value = u * np.sqrt(3 / np.prod(shape[1:]))
    elif key.endswith("running_var"):
        value = (1 + 0.5 * u) * (16 if "bn_query" in key or "norm_q" in key else 1)
    elif key.endswith("weight"):
        value = (1 + 0.25 * u) * np.where(np.arange(len(u)) % 5 == 4, -1, 1)
    else:
        value = 0.1 * u
    return value.astype(np.float32)
