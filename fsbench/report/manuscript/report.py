"""`fsbench.Report`, which `fsbench report` calls."""

import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from fsbench.analysis.tidy import tidy_frame
from fsbench.records.store import Store
from fsbench.report.figures.chart import Chart
from fsbench.report.figures.style import figure_bytes
from fsbench.report.manuscript import exhibits, letters, typesetting
from fsbench.report.manuscript.bibliography import Bibliography
from fsbench.report.manuscript.folder import write_folder
from fsbench.report.manuscript.method import method_paragraphs
from fsbench.report.manuscript.scope import scope_of
from fsbench.report.manuscript.sensitivity import sensitivity_figures
from fsbench.report.markup import Tabular


class Report:
    """The experimental section of a paper, made from the records in a folder.

    The options are those of `fsbench report`. `style` holds matplotlib rcParams to use in place of fsbench's.
    `tables` and `figures` hold the parts by name, and changes to the figures are kept by `write`.
    `notes` says what was left out.
    """

    def __init__(
        self,
        folder: str | Path,
        selectors: str | Iterable[str] = (),
        datasets: str | Iterable[str] = (),
        *,
        highlight: str | None = None,
        metric: str | None = None,
        protocol: str | None = None,
        style: Mapping[str, Any] | None = None,
    ) -> None:
        frame = tidy_frame(Store(folder).require().current())
        scope = scope_of(frame, _names(selectors), _names(datasets), highlight, metric, protocol)
        self._exhibits = [*exhibits.tables(scope), *exhibits.figures(scope), *sensitivity_figures(scope)]
        self.tables = {one.name: one.content for one in self._exhibits if isinstance(one.content, Tabular)}
        bibliography = Bibliography()
        paragraphs = method_paragraphs(scope.standings, scope.highlight, bibliography)
        self.bibtex = bibliography.text()
        latex_files = typesetting.latex_files(paragraphs, self._exhibits, self.bibtex)
        self._texts = latex_files | typesetting.markdown_page(paragraphs, self._exhibits)

        self._letters = sorted(
            letter for letter in set("".join(latex_files.values())) if not letter.isascii()
        )
        font_settings, lacking = letters.fonts_for(self._letters)
        self._style = {**font_settings, **(style or {})}
        self.notes = list(scope.notes)
        if lacking:
            self.notes.append(
                f"No installed font has the letters {''.join(lacking)}, so the PDFs show boxes for them."
            )

    @cached_property
    def figures(self) -> dict[str, Figure]:
        charts = {one.name: one.content for one in self._exhibits if isinstance(one.content, Chart)}
        return {name: chart.draw(self._style) for name, chart in charts.items()}

    def write(self, out: str | Path) -> Path:
        """Write the folder, and return the path of the LaTeX document in it."""
        files = {name: f"{text}\n".encode() for name, text in self._texts.items()}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # The notes name these letters once.
            for name, figure in self.figures.items():
                for kind in "pdf", "svg":
                    files[f"figures/{name}.{kind}"] = figure_bytes(figure, kind, self._style)
            if self._letters:
                files |= letters.letter_files(self._letters, self._style)
        write_folder(Path(out), files)
        return Path(out) / "main.tex"


def _names(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
