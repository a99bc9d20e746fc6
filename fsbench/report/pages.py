"""Rendering a folder's records to pages, and keeping the pages on disk in step with them."""

from collections import defaultdict
from pathlib import Path

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError
from fsbench.core.storage import write_text
from fsbench.records.store import Store
from fsbench.report.boards import PROTOCOLS, Board, Row, boards_of
from fsbench.report.data_set_page import data_set_page
from fsbench.report.document import FOLDERS, FRONT
from fsbench.report.front_page import front_page
from fsbench.report.search_page import protocol_page
from fsbench.report.selector_page import selector_page
from fsbench.report.standings import standings_of
from fsbench.report.study.page import study_pages

_COMMENTS = {".md": "<!-- {} -->", ".svg": "<!-- {} -->", ".tex": "% {}"}


def render(folder: Path) -> dict[str, str]:
    """The text of every page, figure and table, by its path within the folder."""
    store = Store(folder)
    boards = boards_of(store.current())
    further = study_pages(boards)
    for protocol in PROTOCOLS:
        own = [board for board in boards if board.setting.protocol == protocol]
        # The first protocol that has records is on the front page.
        if own and own[0] is not boards[0]:
            further.append(protocol_page(own))
    pages = [front_page(boards, store.absences(), [line for _, line in further])]
    pages += [page for page, _ in further]
    by_title: defaultdict[str, list[tuple[Board, Row]]] = defaultdict(list)
    for board in boards:
        for row in board.rows:
            by_title[row.title].append((board, row))
    pages += map(data_set_page, by_title.values())
    standings = {board: standings_of(board) for board in boards}
    pages += [selector_page(label, standings) for label in sorted({name for b in boards for name in b.cards})]
    return {name: f"{_mark(name)}\n{text}\n" for page in pages for name, text in page.files().items()}


def write_pages(folder: Path) -> Path:
    """Write the pages that changed, remove those that no longer belong, and return the front page's path."""
    check_writable(folder)
    pages = render(folder)
    changed = _changed(folder, pages)
    for name in changed:
        _refuse_foreign(folder, name)
    for name in _stale(folder, pages):
        (folder / name).unlink(missing_ok=True)
    for name in changed:
        write_text(folder / name, pages[name])
    return folder / FRONT


def drift(folder: Path) -> list[str]:
    """A line for each file that is not what the records render to."""
    pages = render(folder)
    changed = [
        (name, "differs" if (folder / name).exists() else "is missing") for name in _changed(folder, pages)
    ]
    stale = [(name, "no longer belongs") for name in _stale(folder, pages)]
    return [f"{folder / name} {state}" for name, state in sorted(changed + stale)]


def check_writable(folder: Path) -> None:
    """Refuse a folder in which the pages would take the place of somebody's own files."""
    for path in (folder, *(folder / name for name in FOLDERS)):
        if path.exists() and not path.is_dir():
            raise InputError(
                f"{path} is a file, where fsbench needs a folder. Move it, or use another folder."
            )
    _refuse_foreign(folder, FRONT)


def _mark(name: str) -> str:
    """A file's first line. It depends on the path, so a copy that a user keeps is theirs."""
    return _COMMENTS[Path(name).suffix].format(f"Made by fsbench, which overwrites edits. {digest(name)[:8]}")


def _text(path: Path) -> str | None:
    """Line ends are normalised, since git may have changed them."""
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else None


def _is_ours(folder: Path, name: str) -> bool:
    return (_text(folder / name) or "").startswith(_mark(name))


def _refuse_foreign(folder: Path, name: str) -> None:
    if (folder / name).exists() and not _is_ours(folder, name):
        raise InputError(
            f"{folder / name} was not written by fsbench, and a page would replace it. "
            "Move it, or use another folder."
        )


def _changed(folder: Path, pages: dict[str, str]) -> list[str]:
    return [name for name, text in pages.items() if _text(folder / name) != text]


def _stale(folder: Path, pages: dict[str, str]) -> list[str]:
    paths = (
        path for place in ("", *FOLDERS) for path in (folder / place).glob("*") if path.suffix in _COMMENTS
    )
    names = (path.relative_to(folder).as_posix() for path in paths)
    return [name for name in names if name not in pages and _is_ours(folder, name)]
