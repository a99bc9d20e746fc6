"""Remembering what a folder's records rendered to, so that a run with nothing to do imports no pandas."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from fsbench.core.storage import write_text
from fsbench.records.store import Store
from fsbench.report.files import text_of

_PACKAGES = ("fsbench", "fsbench_datasets.studies")


def digest_of_files(paths: Iterable[Path]) -> str:
    state = hashlib.sha256()
    for path in sorted(map(str, paths)):
        with suppress(IsADirectoryError):
            content = Path(path).read_bytes()
            state.update(f"{path}\0{len(content)}\0".encode(errors="replace") + content)
    return state.hexdigest()


def digest_of_inputs(store: Store) -> str:
    """Digest all that the pages follow from: the records, and the code that reads and renders them."""
    specs = (find_spec(name) for name in _PACKAGES)
    places = [Path(place) for spec in specs if spec for place in spec.submodule_search_locations or ()]
    code = [path for place in places for path in place.rglob("*") if path.suffix in (".py", ".toml")]
    records = store.records.absolute()
    return digest_of_files([*code, *records.rglob("*.json"), *records.glob("*/*/current")])


def recall(store: Store, name: str, stamp: str) -> str | None:
    """Return the text that was kept under this name, unless it was kept with another stamp."""
    kept_stamp, _, text = text_of(store.cache / f"{name}.stamp").partition("\n")
    return text if kept_stamp == stamp else None


def keep(store: Store, name: str, stamp: str, text: str = "") -> None:
    """A stamp only saves time, so a folder that cannot take one is no error."""
    with suppress(OSError):
        if not store.cache.exists():
            write_text(store.cache / ".gitignore", "*\n")
        write_text(store.cache / f"{name}.stamp", f"{stamp}\n{text}")
