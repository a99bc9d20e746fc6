"""Writing a report's files. Authors edit them, so an edited file is never replaced."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from fsbench.core.errors import InputError
from fsbench.core.storage import atomic_file, write_text
from fsbench.report.files import refuse_files_for_folders, text_of

LISTING = ".fsbench-report"
"""It holds a digest of each file as it was written."""
SUBFOLDERS = ("figures", "tables")
SUFFIXES = (".bib", ".md", ".pdf", ".svg", ".tex")


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write these files, and remove those of an earlier report that no longer belong."""
    refuse_files_for_folders(folder, SUBFOLDERS)
    listed = set(text_of(folder / LISTING).split())
    paths = (path for place in ("", *SUBFOLDERS) for path in (folder / place).glob("*") if path.is_file())
    found = {path.relative_to(folder).as_posix(): path for path in paths if path.suffix in SUFFIXES}
    on_disk = {name: _digest(name, path.read_bytes()) for name, path in found.items()}
    fresh = {name: _digest(name, content) for name, content in files.items()}
    changed = [name for name in files if on_disk.get(name) != fresh[name]]
    if foreign := [name for name in changed if (folder / name).exists() and on_disk.get(name) not in listed]:
        raise InputError(
            f"The report would replace {', '.join(str(folder / name) for name in foreign)}, which fsbench "
            "did not write or which has been edited since. Rename it, or use another folder."
        )
    # With both versions listed first, an interrupted report can be written again.
    _list(folder, {*listed, *fresh.values()})
    for name in on_disk.keys() - files.keys():
        if on_disk[name] in listed:
            found[name].unlink()
    for name in changed:
        with atomic_file(folder / name) as file:
            file.write(files[name])
    _list(folder, fresh.values())


def _digest(name: str, content: bytes) -> str:
    """Line ends are normalised, since git may have changed them."""
    return hashlib.sha256(name.encode(errors="replace") + b"\0" + content.replace(b"\r\n", b"\n")).hexdigest()


def _list(folder: Path, digests: Iterable[str]) -> None:
    write_text(folder / LISTING, "".join(f"{digest}\n" for digest in sorted(digests)))
