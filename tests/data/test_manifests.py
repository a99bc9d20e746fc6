import hashlib
import http.server
import io
import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
import uuid

import numpy as np
import pytest
import scipy.io

import fsbench
from fsbench.core.errors import Unavailable
from fsbench.data import transfer
from fsbench.data.manifest import manifests
from fsbench.data.source import Access, DataSource
from fsbench.registry.catalog import installed
from fsbench.registry.plugin import plugin_of


def matlab_bytes(seed=0):
    file = io.BytesIO()
    scipy.io.savemat(
        file, {"X": np.random.default_rng(seed).random((20, 6)), "Y": np.arange(20)[:, None] % 2}
    )
    return file.getvalue()


CONTENT, OTHER = matlab_bytes(), matlab_bytes(1)
SHA256 = f'sha256 = "{hashlib.sha256(CONTENT).hexdigest()}"'
BLOB = 'git_blob_sha1 = "{}"'.format(hashlib.sha1(b"blob %d\0" % len(CONTENT) + CONTENT).hexdigest())
MATLAB = "fsbench.tables.matlab:read_matlab"


class Handler(http.server.BaseHTTPRequestHandler):
    """A path lists its answers in turn, and the last one repeats: `/busy/good` works the second time."""

    def do_GET(self):
        answers = self.path.split("/")[1:]
        answer = answers[min(self.server.asked.count(self.path), len(answers) - 1)]
        self.server.asked.append(self.path)
        if answer == "stall":
            time.sleep(0.3)
        if answer in ("drop", "stall"):
            return
        body = {"good": CONTENT, "cut": CONTENT, "other": OTHER, "page": b"<html>Sign in</html>"}.get(
            answer, b""
        )
        self.send_response({"gone": 404, "busy": 503, "limit": 429}.get(answer, 200))
        self.send_header("Content-Length", str(len(body)))
        if answer == "limit":
            self.send_header("Retry-After", "3600")
        self.end_headers()
        self.wfile.write(body[:100] if answer == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as serving:
        serving.asked = []
        threading.Thread(target=serving.serve_forever, args=[0.01], daemon=True).start()
        yield serving
        serving.shutdown()


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """The folder of downloads in an empty cache. Waits are short, and no proxy is set."""
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(transfer, "RETRY", transfer.RETRY.new(backoff_factor=0.02, retry_after_max=0.2))
    monkeypatch.setattr(transfer, "_paused_hosts", {})
    return tmp_path / "cache/downloads"


@pytest.fixture
def toy(tmp_path, server, downloads, monkeypatch):
    """Write a package with one manifest, and return its data set. `sets.py` offers the last one."""

    def declare(paths, extra=SHA256, *, host=f"http://127.0.0.1:{server.server_port}", loader=MATLAB):
        package = tmp_path / f"toy_{uuid.uuid4().hex}"
        package.mkdir()
        (package / "__init__.py").touch()
        (package / "toy.toml").write_text(
            'name = "toy"\nterms = "For tests only."\n[[copies]]\nname = "served"\nfiles = ["toy.mat"]\n'
            f'loader = "{loader}"\nurls = {[host + path for path in paths]}\n{extra}\n'
        )
        (tmp_path / "sets.py").write_text(
            "import fsbench\nfrom fsbench.data.manifest import manifests\n"
            f"@fsbench.hookimpl\ndef fsbench_plugins():\n    return manifests('{package.name}')\n"
        )
        monkeypatch.syspath_prepend(tmp_path)
        return manifests(package.name)[0]

    return declare


@pytest.fixture
def run(cli):
    return lambda *words, status=0, **env: cli(*words, "--plugin", "sets.py", status=status, env=env)


@pytest.fixture
def closed_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def fault_of(source):
    with pytest.raises(Unavailable) as caught:
        source.load(Access())
    return str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize("known_hash", [SHA256, BLOB], ids=["sha256", "git blob"])
def test_a_download_tries_each_address_is_checked_and_is_cached(toy, run, server, downloads, known_hash):
    toy(["/gone", "/cut", "/other", "/good"], known_hash)
    assert "For tests only." in run("fetch", "toy").stdout
    assert "20 rows in 2 classes" in run("fetch", "TOY").stdout
    assert server.asked == ["/gone", "/cut", "/cut", "/cut", "/other", "/good"]

    (downloads / "toy.mat").write_bytes(CONTENT[:-5])
    run("fetch", "toy")
    assert (downloads / "toy.mat").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("path", "known_hash", "cause"),
    [
        ("/gone", SHA256, "HTTP 404"),
        ("/busy", SHA256, "HTTP 503"),
        ("/cut", "", "cut off"),
        ("/drop", "", "cut off"),
        ("/other", SHA256, "hash"),
        (f"/other#sha256={hashlib.sha256(CONTENT).hexdigest()}", "", "hash"),
        ("/page", "", "cannot be read as this data set"),
    ],
    # Named, because a MATLAB file holds the time, and so its hash differs between test workers.
    ids=["missing", "busy", "cut off", "dropped", "another file", "hash of an address", "a web page"],
)
def test_a_bad_download_is_named_leaves_nothing_and_stops_no_other(toy, downloads, path, known_hash, cause):
    fault = fault_of(toy([path], known_hash))
    assert cause in fault
    assert str(downloads) not in fault
    assert not list(downloads.iterdir())
    assert toy(["/good"]).load(Access()).X.shape == (20, 6)


@pytest.mark.parametrize("path", ["/drop/good", "/cut/cut/good", "/stall/good", "/busy/drop/cut/good"])
def test_a_passing_fault_is_tried_again(toy, downloads, monkeypatch, path):
    if "stall" in path:
        monkeypatch.setattr(transfer, "READ_SECONDS", 0.25)
    toy([path]).load(Access())
    assert [(file.name, file.read_bytes()) for file in downloads.iterdir()] == [("toy.mat", CONTENT)]


def test_waits_grow_and_follow_retry_after_up_to_a_limit(toy, monkeypatch):
    waits = []
    monkeypatch.setattr("urllib3.util.retry.time.sleep", waits.append)
    toy(["/busy/busy/busy/limit/good"]).load(Access())
    assert waits == [0.04, 0.08, 0.2]


def test_a_host_that_keeps_asking_for_a_pause_gets_one(toy, server):
    assert "HTTP 429" in fault_of(toy(["/limit"]))
    assert "HTTP 429" in fault_of(toy(["/good"]))
    assert "/good" not in server.asked


def test_forty_downloads_without_a_network_try_to_connect_twice_in_all(toy, closed_port, monkeypatch):
    attempts, connect = [], socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda *given: attempts.append(given) or connect(*given))
    for number in range(40):
        assert "no connection" in fault_of(toy([f"/{number}"], host=f"http://127.0.0.1:{closed_port}"))
    assert len(attempts) == 2


def test_a_proxy_that_is_down_is_named_without_its_password(toy, closed_port, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", f"http://me:secret@127.0.0.1:{closed_port}")
    fault = fault_of(toy(["/good"]))
    assert "the proxy cannot be reached" in fault
    assert "secret" not in fault


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_an_unknown_certificate_is_named_and_the_advice_works(toy, server, tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=toy"
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")

    def accept_with_tls():
        connection, client = server.socket.accept()
        return context.wrap_socket(connection, server_side=True), client

    server.get_request = accept_with_tls
    source = toy(["/good"], host=f"https://127.0.0.1:{server.server_port}")
    fault = fault_of(source)
    assert "its certificate is not trusted" in fault
    assert "REQUESTS_CA_BUNDLE" in fault
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "certificate.pem"))
    assert source.load(Access()).X.shape == (20, 6)


def test_two_data_sets_without_a_hash_do_not_share_a_file_of_the_same_name(toy):
    assert toy(["/good"], "").load(Access()).digest != toy(["/other"], "").load(Access()).digest


@pytest.mark.slow
@pytest.mark.parametrize(("extra", "flags"), [("on_request = true", []), ("", ["--offline"])])
def test_a_run_says_once_how_to_get_what_it_may_not_download(toy, run, server, tmp_path, extra, flags):
    toy(["/good"], extra)
    assert run("run", "-d", "toy", *flags).stderr.count("fsbench fetch toy") == 1
    assert "fsbench fetch toy" in (tmp_path / "results/README.md").read_text("utf-8")
    run("run", "-d", "toy", "--strict", *flags, status=1)
    assert server.asked == []


@pytest.mark.slow
def test_the_data_folder_comes_first_is_checked_and_is_never_written(toy, run, server, tmp_path):
    toy(["/good"])
    folder = tmp_path / "data"
    folder.mkdir()
    (folder / "TOY.mat").write_bytes(CONTENT)
    run("fetch", "toy", FSBENCH_DATA=str(folder))
    (folder / "TOY.mat").write_bytes(OTHER)
    complaint = run("fetch", "toy", status=1, FSBENCH_DATA=str(folder)).stderr
    assert "damaged or another data set" in complaint
    assert "remove" not in complaint
    assert (server.asked, [path.name for path in folder.iterdir()]) == ([], ["TOY.mat"])


def test_an_identity_needs_a_file_at_hand_and_follows_the_file_and_the_manifest(toy, server, downloads):
    source = toy(["/good"])
    assert (source.identify(Access()), server.asked) == (None, [])
    source.load(Access())
    identity = source.identify(Access())
    assert identity is not None
    assert toy(["/good"]).identify(Access(offline=True)) == identity
    assert toy(["/good"], f"{SHA256}\non_request = true").identify(Access()) not in (identity, None)
    (downloads / "toy.mat").write_bytes(OTHER)
    os.utime(downloads / "toy.mat", (1, 1))
    assert source.identify(Access()) not in (identity, None)


def test_the_identity_of_a_folder_follows_each_file_in_it(toy, tmp_path, monkeypatch):
    inner = tmp_path / "data/toy.mat/inner"
    inner.mkdir(parents=True)
    monkeypatch.setenv("FSBENCH_DATA", str(tmp_path / "data"))
    source, identities = toy([], ""), set()
    for text in "0 0 0", "0 0 0\n1 1 1":
        (inner / "shape.xyz").write_text(text)
        identities.add(source.identify(Access()))
    assert len(identities - {None}) == 2


def test_what_other_code_or_files_decide_has_no_identity(toy, tmp_path):
    toy(["/good"]).load(Access())
    assert toy(["/good"], loader="elsewhere:read").identify(Access()) is None
    (tmp_path / "labels.csv").touch()
    options = f"options = {{ labels = '{tmp_path / 'labels.csv'}' }}"
    assert toy(["/good"], f"{SHA256}\n{options}").identify(Access()) is None
    assert plugin_of(fsbench.dataset(name="mine")(lambda: None)).identify(Access()) is None


def test_each_embedded_data_set_has_an_identity_of_its_own():
    embedded = [source for source in installed().all(DataSource) if "embedded" in source.suites]
    assert len({source.identify(Access()) for source in embedded} - {None}) == len(embedded) > 0
