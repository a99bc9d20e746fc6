import io
import shutil
import tarfile
import zipfile
from pathlib import PurePosixPath

import numpy as np
import pytest
import trimesh

import fsbench
from clouds.cloud_files import (
    BOX_CORNERS,
    BOX_FACES,
    as_lines,
    blob,
    box_off,
    class_folders,
    intra,
    pcd,
    shard,
    with_normals,
    write,
)
from fsbench.clouds.formats.files import read_shape
from fsbench.clouds.readers import read_clouds, read_copy
from fsbench.clouds.shapes import standard_cloud
from fsbench.clouds.sources import find_clouds
from fsbench.registry.catalog import installed


def shape(text, suffix=".xyz"):
    return read_shape(text if isinstance(text, bytes) else text.encode(), PurePosixPath("a" + suffix))


def held_out(clouds):
    return sorted(PurePosixPath(clouds.names[row]).stem for row in clouds.folds[0].test)


TEXT = "1.5 2 3\n-4 5.25 6\n7 8 -9.5\n0 0 1e1\n"


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace(" ", ","),
        TEXT.replace(" ", ", "),
        TEXT.replace(" ", "\t").replace("\n", "\r\n"),
        TEXT.replace(" ", ";").replace(".", ","),
        TEXT.replace(".", ","),
        "\ufeff" + TEXT + "\n\n",
        "4\n" + TEXT,
        TEXT.encode("utf-16"),
        ("Größe\n" + TEXT).encode("cp1252"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(" ", " \t ").replace("\n-", "\n# second scan\n\n  -"),
        TEXT.replace("\n", ",\n").replace(" ", ","),
        "# columns: x y z\n" + TEXT.replace("\n", " 7 7 7\n"),
        "# scanned in 2024\n//X Y Z\n" + TEXT,
        TEXT.replace("\n", " 255 0 12\n"),
        "id,z,x,y\n0,3,1.5,2\n1,6,-4,5.25\n2,-9.5,7,8\n3,10,0,0\n",
        "name,x,y,z\na,1.5,2,3\nb,-4,5.25,6\nc,7,8,-9.5\nd,0,0,10\n",
        'x,y,z\n"1,5",2,3\n-4,"5,25",6\n7,8,"-9,5"\n0,0,10\n',
    ],
)
def test_text_as_people_save_it_gives_the_same_points(text):
    expected = standard_cloud([[1.5, 2, 3], [-4, 5.25, 6], [7, 8, -9.5], [0, 0, 10]])
    np.testing.assert_array_equal(shape(text), expected)


def test_survey_coordinates_keep_their_precision():
    np.testing.assert_allclose(standard_cloud(blob(0) + 5e6), standard_cloud(blob(0)), atol=1e-6)


LONG_BOX = BOX_CORNERS * [4, 1, 1]
BOX = trimesh.Trimesh(LONG_BOX, BOX_FACES, process=False)


@pytest.mark.parametrize(
    ("content", "suffix"),
    [
        (box_off(LONG_BOX), ".off"),
        (box_off(LONG_BOX, header="OFF"), ".off"),
        (BOX.export(file_type="ply"), ".ply"),
        (BOX.export(file_type="ply", encoding="ascii"), ".PLY"),
        (BOX.export(file_type="obj"), ".obj"),
        (BOX.export(file_type="stl"), ".stl"),
    ],
    ids=["off", "off with counts on its first line", "ply", "text ply", "obj", "stl"],
)
def test_a_mesh_is_sampled_by_area(content, suffix):
    cloud = shape(content, suffix)
    assert cloud.shape == (2048, 6)
    np.testing.assert_allclose(np.ptp(cloud[:, :3], axis=0) / np.ptp(cloud[:, 1]), [4, 1, 1], atol=1e-5)
    np.testing.assert_allclose(np.abs(cloud[:, 3:]).mean(axis=0), [2 / 18, 8 / 18, 8 / 18], atol=0.03)


def test_a_ply_without_faces_is_its_points():
    cloud = shape(trimesh.PointCloud(blob(0)).export(file_type="ply"), ".ply")
    np.testing.assert_allclose(cloud, standard_cloud(blob(0)), atol=1e-6)


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian"])
def test_a_ply_keeps_its_normals(form):
    points = with_normals(blob(0)).astype("<f4")
    properties = "".join(f"property float {axis}\n" for axis in ("x", "y", "z", "nx", "ny", "nz"))
    header = f"ply\nformat {form} 1.0\nelement vertex {len(points)}\n{properties}end_header\n".encode()
    body = as_lines(points) if form == "ascii" else points.tobytes()
    np.testing.assert_allclose(shape(header + body, ".ply"), standard_cloud(points), atol=1e-6)


@pytest.mark.parametrize("form", ["ascii", "binary", "binary_compressed"])
def test_pcd_with_colours_normals_and_empty_pixels(form):
    points = with_normals(blob(0)).astype("<f4")
    content = pcd(np.insert(points, [0, 7], np.nan, axis=0), form)
    np.testing.assert_allclose(shape(content, ".pcd"), standard_cloud(points), atol=1e-6)
    with pytest.raises(fsbench.InputError, match=r"cut (off|short)"):
        shape(content[:-150], ".pcd")


def test_a_first_point_is_never_taken_for_a_header():
    assert len(shape("0 1 2\n" + TEXT)) == 5


def test_files_that_are_passed_over_are_named(tmp_path):
    write(class_folders(tmp_path) / "cube/one.las", "LASF")
    assert read_clouds(tmp_path).notes == ("Files that are not read as shapes: 1 .las (first cube/one.las).",)


@pytest.mark.parametrize(
    "pattern",
    [
        "{label}/{part}/{label}_{n}.xyz",
        "{part}/{label}/{label}_{n}.npy",
        "a/b/{label}/{part}/{label}_{n}.txt",
    ],
)
def test_train_and_test_folders_are_the_split(tmp_path, pattern):
    clouds = read_clouds(class_folders(tmp_path / "mine", pattern))
    assert (clouds.about.name, clouds.classes) == ("mine", ("ball", "disc"))
    assert held_out(clouds) == ["ball_4", "ball_5", "disc_4", "disc_5"]
    assert all(clouds.classes[y] in name for y, name in zip(clouds.y, clouds.names, strict=True))


def test_lists_of_names_are_the_split(tmp_path):
    root = class_folders(tmp_path, "{label}/{label}_{n}.txt", per_class=3)
    write(root / "set40_train.txt", "ball_0\nball_2\ndisc_1\ndisc_2\n")
    write(root / "set40_test.txt", "ball_1\r\ndisc_0\r\n")
    write(root / "set10_test.txt", "ball_0\n")
    write(root / "filelist.txt", "ball/ball_0.txt\n")
    assert held_out(read_clouds(root)) == ["ball_1", "disc_0"]


@pytest.mark.parametrize("form", ["zip", "gztar", "xztar"])
@pytest.mark.parametrize("base", [".", "mine"])
def test_an_archive_is_its_folder(tmp_path, form, base):
    folder = class_folders(tmp_path / "in" / "mine")
    write(folder / "__MACOSX/ball/._ball_0.xyz", "junk")
    write(folder / "ball/.DS_Store", "junk")
    archive = shutil.make_archive(tmp_path / "mine", form, folder.parent if base == "mine" else folder, base)
    packed, loose = read_clouds(archive), read_clouds(folder)
    assert (packed.about, packed.digest, packed.names) == (loose.about, loose.digest, loose.names)
    assert len(packed.y) == 12 and not packed.folds


def test_an_archive_neither_writes_nor_follows_links_outside(tmp_path):
    outside = write(tmp_path / "outside.xyz", TEXT)
    path = tmp_path / "deep" / "links.tar"
    path.parent.mkdir()
    with tarfile.open(path, "w") as archive:
        archive.add(class_folders(tmp_path / "mine"), ".")
        climbing = tarfile.TarInfo("../escaped.xyz")
        climbing.size = len(TEXT)
        archive.addfile(climbing, io.BytesIO(TEXT.encode()))
        link = tarfile.TarInfo("ball/link.xyz")
        link.type, link.linkname = tarfile.SYMTYPE, str(outside)
        archive.addfile(link)
    with pytest.raises(fsbench.InputError, match=r"ball/link\.xyz"):
        read_clouds(path)
    assert not list(tmp_path.rglob("escaped.xyz"))


@pytest.mark.parametrize("form", ["zip", "xztar", "gztar", "tar"])
def test_a_cut_off_archive_is_refused(tmp_path, form):
    path = tmp_path / shutil.make_archive(tmp_path / "cut", form, class_folders(tmp_path / "mine"))
    whole = path.read_bytes()
    for end in range(512, len(whole) * 2 // 3, 512):
        path.write_bytes(whole[:end])
        with pytest.raises(fsbench.InputError, match=f"{path.name} is cut off"):
            read_clouds(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("bad.xyz", "", "empty"),
        ("bad.xyz", "1 2 3\n4 5\n6 7 8\n", "Row 2 has 2 cells"),
        ("bad.xyz", "1 2 three\n" + TEXT, "three"),
        ("bad.xyz", TEXT + "1 nan 2\n", "point 5"),
        ("bad.xyz", TEXT + "#N/A 1 2\n", "point 5 has a missing"),
        ("bad.xyz", "1 2 3\n" * 5, "one place"),
        ("bad.xyz", "".join(f"{n} {row}\n" for n, row in enumerate(TEXT.splitlines())), "counts the rows"),
        ("bad.off", box_off()[:40], ""),
        ("bad.off", box_off()[:-20], "cut off"),
        ("bad.off", box_off().replace("7 3\n", "7 30\n"), ""),
        ("bad.ply", BOX.export(file_type="ply", encoding="ascii").decode()[:-20], "cut off"),
        ("bad.obj", "hello", "no vertices"),
        ("bad.npy", np.zeros(5), "row of x, y, z"),
        ("bad.npy", np.array([{}, {}]), "pickle"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "array",
)
def test_a_broken_file_is_named(tmp_path, name, content, cause):
    write(class_folders(tmp_path) / "disc" / name, content)
    with pytest.raises(fsbench.InputError, match=f"disc/{name}.*{cause}"):
        read_clouds(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "extra", "message"),
    [
        ("{label}_{n}.xyz", None, "no class folder"),
        ("{label}/{n}.xyz", "ball/0.npy", "one shape twice"),
        ("{label}/{part}/{n}.xyz", "ball/9.xyz", "ball/9.xyz is in neither part"),
        ("{label}/{n}.jpg", None, r"holds no shapes.*Passed over: 12 .jpg \(first ball/0.jpg\)"),
        ("ball/{label}{n}.xyz", "disc/a.las", r"only one class.*1 .las \(first disc/a.las\)"),
    ],
)
def test_an_unclear_layout_is_refused(tmp_path, pattern, extra, message):
    class_folders(tmp_path, pattern)
    if extra:
        write(tmp_path / extra, blob(9))
    with pytest.raises(fsbench.InputError, match=message):
        read_clouds(tmp_path)


def test_an_edit_is_seen_and_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / "cache"))
    root = class_folders(tmp_path / "mine")
    first = read_clouds(root)
    for name in "points.npz", "index.npz":
        next((tmp_path / "cache").rglob(name)).write_bytes(b"PK")
        np.testing.assert_array_equal(read_clouds(root).points, first.points)
    write(root / "ball/ball_0.xyz", blob(99))
    assert read_clouds(root).digest != first.digest


def test_copies_of_a_shape_stay_in_one_fold(tmp_path):
    shutil.copy(class_folders(tmp_path) / "ball/ball_0.xyz", tmp_path / "ball/ball_0 (copy).xyz")
    clouds = read_clouds(tmp_path)
    for fold in clouds.fixed_folds:
        assert sum("ball_0" in clouds.names[row] for row in fold.test) in (0, 2)
    assert "exact copies" in clouds.notes[0]


def test_normals_are_kept_only_if_every_shape_has_them(tmp_path):
    for n in range(4):
        write(tmp_path / "ab"[n % 2] / f"{n}.xyz", with_normals(blob(n)))
    assert read_clouds(tmp_path).has_normals
    write(tmp_path / "a/9.xyz", blob(9))
    assert {cloud.shape[1] for cloud in read_clouds(tmp_path).points} == {3}


def test_intras_lists_give_class_and_fold_and_its_part_column_is_dropped(tmp_path):
    clouds = read_clouds(intra(tmp_path))
    assert {cloud.shape[1] for cloud in clouds.points} == {6}
    assert [clouds.classes[y] == "aneurysm" for y in clouds.y] == ["norm" in name for name in clouds.names]
    for k, fold in enumerate(clouds.folds):
        assert [f"-{k}" in name for name in clouds.names] == [row in fold.test for row in range(20)]
    by_subject = read_copy(tmp_path, classes=2, parts=[16, 4, 4, 4, 4, 4], subject=r"AN\d+")
    assert not by_subject.folds and np.bincount(by_subject.groups).tolist() == [5] * 4
    (tmp_path / "annotated/ad/AN21-3-_norm.ad").unlink()
    with pytest.raises(fsbench.InputError, match=r"AN21-3-_norm\.ad.* is missing"):
        read_clouds(tmp_path)


def test_shapenetcore_loads_from_shards_in_numeric_order(tmp_path, monkeypatch):
    monkeypatch.setenv("FSBENCH_DATA", str(tmp_path))
    root, rng = tmp_path / "shapenetcorev2_hdf5_2048", np.random.default_rng(0)
    names = [f"kind {54 - label}" for label in range(55)]
    expected = []
    for part, count in ("train", 360), ("val", 50), ("test", 100):
        labels = rng.permutation(count) % 55
        expected += [names[label] for label in labels]
        for number, block in enumerate(np.split(labels, range(30, count, 30))):
            shard(root / f"{part}{number}.h5", rng.normal(size=(len(block), 8, 3)), block, names)
    clouds = read_copy(root, classes=55, parts=[360, 100], up="y")
    assert [clouds.classes[y] for y in clouds.y] == expected
    (fold,) = clouds.folds
    np.testing.assert_array_equal(np.r_[fold.train, clouds.validation, fold.test], np.arange(510))
    with pytest.raises(fsbench.InputError, match=r"\[360, 100\] shapes, not 55 and \[35708, 10261\]"):
        find_clouds("shapenetcore", installed())


def test_a_copy_with_other_counts_does_not_pass_for_modelnet40(tmp_path, monkeypatch):
    monkeypatch.setenv("FSBENCH_DATA", str(tmp_path))
    root = tmp_path / "in" / "modelnet40_ply_hdf5_2048"
    for part in "train", "test":
        shard(root / f"ply_data_{part}0.h5", [blob(n) for n in range(4)], [1, 0, 1, 0])
    write(root / "shape_names.txt", "table\nchair\n")
    archive = shutil.make_archive(tmp_path / root.name, "zip", root.parent)
    clouds = read_clouds(archive)
    assert [clouds.classes[y] for y in clouds.y] == ["chair", "table"] * 4
    with pytest.raises(fsbench.InputError, match="incomplete or another data set"):
        find_clouds("ModelNet40", installed())
    with zipfile.ZipFile(archive, "a") as zipped:
        zipped.writestr(f"{root.name}/ply_data_test1.h5", "junk")
    with pytest.raises(fsbench.InputError, match=r"ply_data_test1\.h5"):
        read_clouds(archive)


@pytest.mark.parametrize(
    ("name", "remedy"), [("ModelNet40", "fsbench fetch ModelNet40"), ("IntrA", "by hand")]
)
def test_nothing_is_downloaded_unasked(name, remedy, monkeypatch):
    monkeypatch.setattr("fsbench.data.download.fetch", lambda copy: pytest.fail("It started a download."))
    with pytest.raises(fsbench.InputError, match=remedy):
        find_clouds(name, installed())


@pytest.mark.slow
def test_the_real_sets_have_their_published_counts(real_data):
    modelnet, arteries = (find_clouds(name, installed()) for name in ("ModelNet40", "IntrA-by-subject"))
    assert (len(modelnet.classes), len(modelnet.folds[0].test)) == (40, 2468)
    assert dict(zip(arteries.classes, np.bincount(arteries.y), strict=True)) == {
        "aneurysm": 331,
        "vessel": 1694,
    }
    assert len(set(arteries.groups)) == 103
