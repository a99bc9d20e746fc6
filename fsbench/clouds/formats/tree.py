"""A folder or an archive as a list of files. Archives are read in place, so nothing is ever written."""

import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from fsbench.core.errors import InputError

MAX_FILE_BYTES = 4 * 10**9
ARCHIVE_FAULTS = (zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error, EOFError, OSError)

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Member:
    size: int
    read: Callable[[], bytes]


class Tree:
    def __init__(self, title: str, members: dict[PurePosixPath, Member]) -> None:
        self.title = title
        self._members = {
            name: member for name, member in members.items() if not any(map(_hidden, name.parts))
        }
        self.names = sorted(self._members, key=natural_order)

    def parse(
        self, names: Iterable[PurePosixPath], parser: Callable[[bytes, PurePosixPath], Parsed]
    ) -> list[Parsed]:
        """Each file's parsed content. The first one that is broken is an error that names it."""
        wanted = list(names)
        place = {name: index for index, name in enumerate(self._members)}
        parsed = {}
        # In stored order: going back in a compressed archive starts it again.
        for name in sorted(wanted, key=place.__getitem__):
            member = self._members[name]
            try:
                if member.size > MAX_FILE_BYTES:
                    raise InputError(f"it is over the limit of {MAX_FILE_BYTES // 10**9} GB a file")
                parsed[name] = parser(member.read(), name)
            except Exception as error:  # Parsers of outside formats raise every kind.
                cause = str(error).rstrip(".") or type(error).__name__
                raise InputError(f"Cannot read {name} in {self.title}: {cause}.") from None
        return [parsed[name] for name in wanted]

    def lines(self, names: Iterable[PurePosixPath]) -> list[list[str]]:
        """Each text file's lines that are not blank."""
        return self.parse(
            names,
            lambda content, _: list(filter(None, map(str.strip, content.decode("utf-8-sig").splitlines()))),
        )


@contextmanager
def open_tree(path: Path) -> Iterator[Tree]:
    if path.is_dir():
        files = {PurePosixPath(file.relative_to(path).as_posix()): file for file in files_under(path)}
        yield Tree(path.name, {name: Member(f.stat().st_size, f.read_bytes) for name, f in files.items()})
        return
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as zipped:
                members = {
                    PurePosixPath(info.filename.replace("\\", "/")): Member(
                        info.file_size, partial(zipped.read, info)
                    )
                    for info in zipped.infolist()
                    if not info.is_dir()
                }
                yield Tree(path.name, members)
        else:
            with tarfile.open(path) as tarred:
                members = {
                    PurePosixPath(entry.name): Member(entry.size, partial(_untar, tarred, entry))
                    for entry in tarred
                    if not entry.isdir()
                }
                _check_ending(tarred)
                yield Tree(path.name, members)
    except ARCHIVE_FAULTS as error:
        cause = str(error).partition("\n")[0].rstrip(":.")
        raise InputError(f"{path} is cut off, damaged or no zip or tar archive ({cause}).") from None


def files_under(folder: Path) -> list[Path]:
    """Linked folders are followed, except back into one of their own parents."""
    found = []
    for parent, folders, files in os.walk(folder, followlinks=True, onerror=_raise):
        here = Path(parent)
        real = here.resolve()
        folders[:] = [f for f in folders if not _hidden(f) and not real.is_relative_to((here / f).resolve())]
        found += [here / name for name in files if not _hidden(name)]
    return sorted(found)


def natural_order(name: PurePosixPath) -> list[tuple[str, int, str]]:
    """Shard 10 comes after shard 9."""
    return [(text, int(number or -1), number) for text, number in re.findall(r"(\D*)(\d*)", str(name))]


def _hidden(part: str) -> bool:
    return part.startswith(".") or part == "__MACOSX"


def _check_ending(archive: tarfile.TarFile) -> None:
    """tarfile takes a cut between two files for the end, and stops before a compressed stream's checksum."""
    stream: Any = archive.fileobj
    if stream.tell() < archive.offset + tarfile.BLOCKSIZE:
        raise EOFError("it has no end marker")
    while stream.read(1 << 20):
        pass


def _untar(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> bytes:
    # A link is looked up inside the archive, never on the disk.
    file = archive.extractfile(entry)
    if file is None:
        raise InputError("it is not a plain file")
    return file.read()


def _raise(error: OSError) -> None:
    raise error
