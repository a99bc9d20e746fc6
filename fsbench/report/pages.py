"""Keeping the pages on disk in step with a folder's records."""

from collections.abc import Mapping
from pathlib import Path

from fsbench.core.arrays import digest
from fsbench.core.storage import write_text
from fsbench.records.store import Store
from fsbench.report import files, stamps
from fsbench.report.figures.chart import Chart


def write_pages(folder: Path) -> Path:
    """Write the files that changed, remove those that no longer belong, and return the front page's path."""
    check_writable(folder)
    store = Store(folder)
    inputs = stamps.digest_of_inputs(store)
    if stamps.recall(store, "pages", inputs + _digest_of_pages(folder)) is None:
        contents = _contents(store)
        outdated = _outdated(folder, contents)
        for name in outdated:
            files.refuse_foreign(folder, name)
        for name in _obsolete(folder, contents):
            (folder / name).unlink(missing_ok=True)
        for name in outdated:
            write_text(folder / name, _file_text(name, contents[name]))
        stamps.keep(store, "pages", inputs + _digest_of_pages(folder))
    return folder / files.FRONT


def drift(folder: Path) -> list[str]:
    """Return a line for each file that is not what the records render to."""
    contents = _contents(Store(folder))
    states = dict.fromkeys(_obsolete(folder, contents), "no longer belongs")
    for name in _outdated(folder, contents):
        states[name] = "differs" if (folder / name).exists() else "is missing"
    return [f"{folder / name} {state}" for name, state in sorted(states.items())]


def check_writable(folder: Path) -> None:
    """Refuse a folder in which the pages would take the place of somebody's own files."""
    files.refuse_files_for_folders(folder, files.FOLDERS)
    files.refuse_foreign(folder, files.FRONT)


def _contents(store: Store) -> Mapping[str, str | Chart]:
    from fsbench.report.site import render

    return render(store)


def _digest_of_pages(folder: Path) -> str:
    return stamps.digest_of_files(folder.absolute() / name for name in files.marked_files(folder))


def _file_text(name: str, content: str | Chart, drawing: str | None = None) -> str:
    """A figure's second line ties its drawing to its data, since the drawing varies with matplotlib."""
    if isinstance(content, str):
        return f"{files.mark(name)}\n{content}\n"
    if drawing is None:
        drawing = f"{content.svg()}\n"
    seal = files.comment(name, digest(content.digest(), drawing))
    return f"{files.mark(name)}\n{seal}\n{drawing}"


def _outdated(folder: Path, contents: Mapping[str, str | Chart]) -> list[str]:
    outdated = []
    for name, content in contents.items():
        found = files.text_of(folder / name)
        if found != _file_text(name, content, drawing=found.split("\n", 2)[-1]):
            outdated.append(name)
    return outdated


def _obsolete(folder: Path, contents: Mapping[str, str | Chart]) -> list[str]:
    return [name for name in files.marked_files(folder) if name not in contents]
