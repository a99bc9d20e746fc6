"""Writing files into a folder that may hold the user's own, which are never replaced or removed."""

from collections.abc import Collection
from pathlib import Path

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError

FRONT = "README.md"
FOLDERS = ("datasets", "selectors", "studies", "figures", "tables")

_COMMENTS = {".md": "<!-- {} -->", ".svg": "<!-- {} -->", ".tex": "% {}"}


def comment(name: str, text: str) -> str:
    return _COMMENTS[Path(name).suffix].format(text)


def mark(name: str) -> str:
    """Return a file's first line. It depends on the path, so a copy that a user keeps is theirs."""
    return comment(name, f"Made by fsbench, which overwrites edits. {digest(name)[:8]}")


def text_of(path: Path) -> str:
    """Return a file's text, or nothing. Line ends are normalised, since git may have changed them."""
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def refuse_files_for_folders(folder: Path, subfolders: Collection[str]) -> None:
    for path in (folder, *(folder / name for name in subfolders)):
        if path.exists() and not path.is_dir():
            raise InputError(
                f"{path} is a file, where fsbench needs a folder. Move it, or use another folder."
            )


def refuse_foreign(folder: Path, name: str) -> None:
    if (folder / name).exists() and not _is_marked(folder, name):
        raise InputError(
            f"{folder / name} was not written by fsbench, and a page would replace it. "
            "Move it, or use another folder."
        )


def marked_files(folder: Path) -> list[str]:
    """Return the paths, within the folder, of the pages, figures and tables that fsbench wrote."""
    paths = (path for place in ("", *FOLDERS) for path in (folder / place).glob("*"))
    names = sorted(path.relative_to(folder).as_posix() for path in paths if path.suffix in _COMMENTS)
    return [name for name in names if _is_marked(folder, name)]


def _is_marked(folder: Path, name: str) -> bool:
    return text_of(folder / name).startswith(mark(name))
