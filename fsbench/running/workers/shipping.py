"""Taking plugin files to machines that share no disk with the run."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fsbench.core.storage import atomic_file
from fsbench.running.workers.job import Job


@dataclass(frozen=True)
class Shipment:
    """Each `--plugin` file, with the modules that it imports and the files that it reads from its folder."""

    contents: dict[Path, bytes]
    """The paths start from the folder that holds all the files."""
    plugin_files: dict[Path, Path]
    """Each one's path on the run's machine, and among the contents."""

    @classmethod
    def of(cls, jobs: Iterable[Job]) -> Self:
        plugins, used = set(), set()
        for job in jobs:
            plugins |= {Path(origin) for origin in job.origins if Path(origin).is_absolute()}
            used |= {Path(name).absolute() for name, content in job.files.items() if content}
        if not plugins:
            return cls({}, {})
        folders = {plugin.parent for plugin in plugins}
        files = plugins | {file for file in used if file.suffix == ".py" or folders & set(file.parents)}
        root = os.path.commonpath([file.parent for file in files])
        contents = {file.relative_to(root): file.read_bytes() for file in files}
        return cls(contents, {plugin: plugin.relative_to(root) for plugin in plugins})

    def unpack(self, folder: Path) -> dict[Path, Path]:
        """Write the files into a folder, and return where each plugin file now lies."""
        for name, content in self.contents.items():
            with atomic_file(folder / name) as file:
                file.write(content)
        return {original: folder / name for original, name in self.plugin_files.items()}
