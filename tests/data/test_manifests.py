import hashlib
import http.server
import io
import threading

import numpy as np
import pytest
import scipy.io

from fsbench.data.source import Access, DataSource
from fsbench.registry.catalog import installed


def matlab_bytes(seed=0):
    file = io.BytesIO()
    scipy.io.savemat(
        file, {"X": np.random.default_rng(seed).random((20, 6)), "Y": np.arange(20)[:, None] % 2}
    )
    return file.getvalue()


CONTENT = matlab_bytes()
SHA256 = f'sha256 = "{hashlib.sha256(CONTENT).hexdigest()}"'
BLOB = 'git_blob_sha1 = "{}"'.format(hashlib.sha1(b"blob %d\0" % len(CONTENT) + CONTENT).hexdigest())


@pytest.fixture
def server():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            if self.path == "/gone":
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write({"/good": CONTENT, "/cut": CONTENT[:100], "/other": matlab_bytes(1)}[self.path])

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as serving:
        serving.asked = []
        threading.Thread(target=serving.serve_forever, args=[0.01], daemon=True).start()
        yield serving
        serving.shutdown()


@pytest.fixture
def toy(tmp_path, server, cli):
    """Write a package with one manifest, and return a runner for commands that load it."""

    def declare(paths, extra=SHA256):
        package = tmp_path / "toy_data"
        package.mkdir()
        (package / "__init__.py").touch()
        urls = [f"http://127.0.0.1:{server.server_port}{path}" for path in paths]
        (package / "toy.toml").write_text(
            'name = "toy"\nterms = "For tests only."\n[[copies]]\nname = "served"\nfiles = ["toy.mat"]\n'
            f'loader = "fsbench.tables.matlab:read_matlab"\nurls = {urls}\n{extra}\n'
        )
        (tmp_path / "sets.py").write_text(
            "import fsbench\nfrom fsbench.data.manifest import manifests\n"
            "@fsbench.hookimpl\ndef fsbench_plugins():\n    return manifests('toy_data')\n"
        )
        env = {"FSBENCH_CACHE": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"}
        return lambda *words, status=0, **more: cli(
            *words, "--plugin", "sets.py", status=status, env=env | more
        )

    return declare


@pytest.mark.parametrize("known_hash", [SHA256, BLOB], ids=["sha256", "git blob"])
def test_a_download_tries_each_address_is_checked_and_is_cached(toy, server, tmp_path, known_hash):
    run = toy(["/gone", "/cut", "/other", "/good"], known_hash)
    assert "For tests only." in run("fetch", "toy").stdout
    assert "20 rows in 2 classes" in run("fetch", "TOY").stdout
    assert server.asked == ["/gone", "/cut", "/other", "/good"]

    (tmp_path / "cache/downloads/toy.mat").write_bytes(CONTENT[:-5])
    run("fetch", "toy")
    assert (tmp_path / "cache/downloads/toy.mat").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("path", "known_hash", "cause"),
    [("/gone", SHA256, "HTTP 404"), ("/cut", "", "cut off"), ("/other", SHA256, "hash")],
    # Named, because a MATLAB file holds the time, and so its hash differs between test workers.
    ids=["missing", "cut off", "another file"],
)
def test_a_bad_download_is_named_and_leaves_nothing(toy, tmp_path, path, known_hash, cause):
    assert cause in toy([path], known_hash)("fetch", "toy", status=1).stderr
    assert not list((tmp_path / "cache/downloads").iterdir())


@pytest.mark.parametrize(("extra", "flags"), [("on_request = true", []), ("", ["--offline"])])
def test_a_run_says_once_how_to_get_what_it_may_not_download(toy, server, tmp_path, extra, flags):
    run = toy(["/good"], extra)
    assert run("run", "-d", "toy", *flags).stderr.count("fsbench fetch toy") == 1
    assert "fsbench fetch toy" in (tmp_path / "results/README.md").read_text()
    run("run", "-d", "toy", "--strict", *flags, status=1)
    assert server.asked == []


def test_the_data_folder_comes_first_is_checked_and_is_never_written(toy, server, tmp_path):
    run, folder = toy(["/good"]), tmp_path / "data"
    folder.mkdir()
    (folder / "TOY.mat").write_bytes(CONTENT)
    run("fetch", "toy", FSBENCH_DATA=str(folder))
    (folder / "TOY.mat").write_bytes(matlab_bytes(1))
    assert "damaged or another data set" in run("fetch", "toy", status=1, FSBENCH_DATA=str(folder)).stderr
    assert (server.asked, [path.name for path in folder.iterdir()]) == ([], ["TOY.mat"])


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("USPS", (9298, 256), 10),
        ("tox-171", (171, 5748), 4),
        ("lymphoma", (96, 4026), 9),
        ("lung_discrete", (73, 325), 7),
    ],
)
def test_real_sets_have_their_published_shapes(real_data, name, shape, classes):
    data = installed().find(DataSource, name).load(Access(offline=True))
    assert (data.X.shape, data.X.dtype, len(data.classes)) == (shape, np.float64, classes)


def test_the_true_columns_of_the_synthetic_sets_are_shuffled_and_carry_the_signal():
    wide, crossed = (
        installed().find(DataSource, f"synthetic_{n}").load(Access()) for n in ("wide", "interactions")
    )
    assert np.flatnonzero(wide.truth >= 0).max() > 400
    gaps = np.ptp([wide.X[wide.y == c].mean(axis=0) for c in range(3)], axis=0) / wide.X.std(axis=0)
    assert gaps[wide.truth >= 0].mean() > 3 * gaps[wide.truth < 0].mean()
    first, second = (crossed.X[:, crossed.feature_names.index(f"relevant_{i}")] > 0 for i in (0, 1))
    assert ((first ^ second) == crossed.y).mean() > 0.9
    assert abs((first == crossed.y).mean() - 0.5) < 0.05
