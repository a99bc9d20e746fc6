"""A paper's experimental section as LaTeX files, and as one Markdown page."""

import math
from collections.abc import Sequence
from dataclasses import replace

from fsbench.report.document import Page
from fsbench.report.figures.chart import Chart
from fsbench.report.files import FRONT
from fsbench.report.manuscript.exhibits import Exhibit
from fsbench.report.markup import Tabular, Text, latex

MOST_COLUMNS = 8
MOST_WAITING_FLOATS = 24
"""LaTeX gives up when many more floats wait for a page."""
TITLE = "Experiments"

_MAIN = r"""% Compile with `latexmk -pdf main`, or with pdflatex, bibtex and pdflatex twice more.
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx,iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}\fi
\InputIfFileExists{./letters.tex}{}{}
\renewcommand{\floatpagefraction}{0.8}
\begin{document}
\sloppy
\input{experiments}
\clearpage"""
_FITTING = r"""% This needs the packages booktabs and graphicx. What is too large is scaled down.
\providecommand{\fsbenchfit}[1]{\sbox0{\small #1}%
  \ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi
  \ifdim\dimexpr\ht0+\dp0>0.85\textheight\sbox0{\resizebox*{!}{0.85\textheight}{\usebox0}}\fi
  \usebox0}"""


def latex_files(paragraphs: Sequence[Text], exhibits: Sequence[Exhibit], bibtex: str) -> dict[str, str]:
    """Return the text of each file by its path. The figures are the caller's to add."""
    references = [r"\bibliographystyle{plain}", r"\bibliography{references}"] if bibtex else []
    files = {
        "main.tex": "\n".join([_MAIN, *references, r"\end{document}"]),
        "protocol.tex": "\n\n".join(map(latex, paragraphs)),
        "references.bib": bibtex,
    }
    floats = []
    for exhibit in exhibits:
        if isinstance(exhibit.content, Chart):
            picture = rf"\fsbenchfit{{\includegraphics[scale=0.8]{{figures/{exhibit.name}.pdf}}}}"
            floats.append(_float("figure", picture, _caption("fig", exhibit.name, exhibit.caption)))
            continue
        files[f"tables/{exhibit.name}.tex"] = exhibit.content.latex()
        parts = _column_blocks(exhibit.content)
        for number, part in enumerate(parts, 1):
            name = exhibit.name if len(parts) == 1 else f"{exhibit.name}-part-{number}"
            files[f"tables/{name}.tex"] = part.latex()
            caption = _caption(
                "tab", name, exhibit.caption if number == 1 else "The table before, continued."
            )
            floats.append(
                _float("table", caption + r"\smallskip", rf"\fsbenchfit{{\input{{tables/{name}}}}}")
            )
    blocks = [_FITTING, rf"\section{{{TITLE}}}", r"\input{protocol}"]
    for number, block in enumerate(floats, 1):
        blocks += [block] if number % MOST_WAITING_FLOATS else [block, r"\clearpage"]
    return files | {"experiments.tex": "\n\n".join(blocks)}


def markdown_page(paragraphs: Sequence[Text], exhibits: Sequence[Exhibit]) -> dict[str, str]:
    page = Page(FRONT, TITLE)
    for paragraph in paragraphs:
        page.say(paragraph)
    for exhibit in exhibits:
        page.heading(exhibit.name)
        page.say(exhibit.caption)
        if isinstance(exhibit.content, Chart):
            page.figure(exhibit.name, exhibit.content, exhibit.name)
        else:
            page.table(exhibit.content)
    return {page.path: page.text()}


def _caption(kind: str, name: str, caption: str) -> str:
    return rf"\caption{{{latex(caption)}}}\label{{{kind}:{name}}}"


def _float(kind: str, *lines: str) -> str:
    return "\n".join([rf"\begin{{{kind}}}[!htbp]", r"\centering", *lines, rf"\end{{{kind}}}"])


def _column_blocks(table: Tabular) -> list[Tabular]:
    """Cut a table that is too wide to read into even parts, each with the first column."""
    columns = len(table.header) - 1
    count = math.ceil(columns / MOST_COLUMNS)
    if count <= 1:
        return [table]
    blocks = []
    for block in range(count):
        kept = slice(1 + block * columns // count, 1 + (block + 1) * columns // count)
        header, *rows = ([row[0], *row[kept]] for row in (table.header, *table.rows))
        if not table.rules:
            rows = [row for row in rows if any(row[1:])]  # A triangle leaves the first rows empty.
        blocks.append(replace(table, header=header, rows=rows))
    return blocks
