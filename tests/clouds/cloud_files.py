"""Small sets of shapes, written in each layout."""

import json

import h5py
import numpy as np

BOX_CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], dtype=float)
BOX_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


def blob(seed, label=0, points=40):
    """A ball of points for label 0, and ever flatter ones for the others."""
    return (np.random.default_rng(seed).normal(size=(points, 3)) * [1, 0.1**label, 1]).round(5)


def with_normals(points):
    return np.hstack([points, points / np.linalg.norm(points, axis=1, keepdims=True)])


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_bytes(content.encode())
    elif path.suffix == ".npy":
        np.save(path, content)
    else:
        np.savetxt(path, content, fmt="%.6f")
    return path


def class_folders(root, pattern="{label}/{label}_{n}.xyz", per_class=6):
    """The last third of each class is `{part}` test."""
    for index, label in enumerate(["ball", "disc"]):
        for n in range(per_class):
            part = "train" if n < per_class * 2 // 3 else "test"
            write(root / pattern.format(label=label, n=n, part=part), blob([index, n], index))
    return root


def shard(path, points, labels, names=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        file["data"], file["label"] = np.float32(points), np.uint8(labels).reshape(-1, 1)
    if names:
        write(path.with_name(f"{path.stem}_id2name.json"), json.dumps([names[label] for label in labels]))


def intra(root):
    """Twenty segments of four subjects, each of whom is in every fold."""
    for fold in range(5):
        vessels = [f"generated/vessel/ad/ArteryObjAN{subject}-{fold}.ad" for subject in (1, 2, 12)]
        aneurysms = [f"annotated/ad/AN21-{fold}-_norm.ad"]
        for label, (stem, files) in enumerate([("negSplit", vessels), ("ann_clsSplit", aneurysms)]):
            write(root / f"fileSplit/cls/{stem}_{fold}.txt", "\n".join(files) + "\n")
            for n, file in enumerate(files):
                cloud = with_normals(blob([fold, label, n], label))
                write(root / file, np.column_stack([cloud, np.full(len(cloud), label)]))
    return root


def box_off(corners=BOX_CORNERS, header="OFF\n"):
    rows = [" ".join(map(str, corner)) for corner in corners] + [
        f"4 {a} {b} {c} {d}" for a, b, c, d in BOX_FACES
    ]
    return f"{header}8 6 0\n" + "\n".join(rows) + "\n"


def as_lines(points):
    return "".join(" ".join(map(str, row)) + "\n" for row in points.tolist()).encode()


def pcd(points, form):
    """The file has positions, then a colour and two values of padding, then normals."""
    table = np.insert(points, [3, 3, 3], 7, axis=1).astype("<f4")
    header = (
        "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z rgb _ normal_x normal_y normal_z\nSIZE 4 4 4 4 4 4 4 4\n"
        f"TYPE F F F F F F F F\nCOUNT 1 1 1 1 2 1 1 1\nWIDTH {len(table)}\nHEIGHT 1\nPOINTS {len(table)}\n"
        f"DATA {form}\n"
    ).encode()
    if form != "binary_compressed":
        return header + (as_lines(table) if form == "ascii" else table.tobytes())
    # In LZF, a byte below 32 announces one more plain bytes than its value.
    raw = table.T.tobytes()
    runs = [raw[start : start + 32] for start in range(0, len(raw), 32)]
    packed = b"".join(bytes([len(run) - 1]) + run for run in runs)
    return header + np.array([len(packed), len(raw)], "<u4").tobytes() + packed
