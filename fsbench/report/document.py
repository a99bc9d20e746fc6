"""A page under construction, and the links to all pages."""

import posixpath
from collections.abc import Iterable
from typing import Literal

from fsbench.core.names import slug
from fsbench.records.schema import SelectorCard
from fsbench.report.figures.chart import Chart
from fsbench.report.files import FRONT
from fsbench.report.markup import Span, Tabular, Text, markdown, paragraph


def shown_name(card: SelectorCard) -> str:
    return card.display_name or card.label


def data_set_link(title: str) -> Span:
    return Span(title, link=f"datasets/{slug(title)}.md")


def selector_link(card: SelectorCard, strong: bool = False) -> Span:
    style: Literal["", "bold", "italic"] = "bold" if strong else ""
    return Span(shown_name(card), "italic" if card.reference else style, f"selectors/{slug(card.label)}.md")


class Page:
    def __init__(self, path: str | None, title: str) -> None:
        """A page without a path is read away from the folder, and so gets no links."""
        self.path = path or ""
        self.link = Span(title, link=self.path)
        self._folder = None if path is None else posixpath.dirname(path)
        self._blocks: list[str] = []
        self._attachments: dict[str, str | Chart] = {}
        self.heading(title, level=1)
        if path not in (None, FRONT):
            self.say(Span("Back to the leaderboard", link=FRONT))

    def heading(self, text: Text, level: int = 2) -> None:
        self._blocks.append(f"{'#' * level} {markdown(text, self._folder)}")

    def say(self, *text: Text) -> None:
        if written := paragraph(text, self._folder):
            self._blocks.append(written)

    def bullets(self, items: Iterable[Text]) -> None:
        if lines := [f"- {paragraph(item, self._folder)}" for item in items]:
            self._blocks.append("\n".join(lines))

    def table(self, table: Tabular) -> None:
        if table.rows:
            self._blocks.append(table.markdown(self._folder))

    def figure(self, name: str, chart: Chart, description: str) -> None:
        path = f"figures/{name}.svg"
        self._attachments[path] = chart
        self._blocks.append("!" + markdown(Span(description, link=path), self._folder))

    def latex(self, name: str, table: Tabular) -> Span:
        """Attach the table as LaTeX, and return a link to it."""
        path = f"tables/{name}.tex"
        self._attachments[path] = table.latex()
        return Span("LaTeX", link=path)

    def text(self) -> str:
        return "\n\n".join(self._blocks)

    def files(self) -> dict[str, str | Chart]:
        return {self.path: self.text(), **self._attachments}
