"""Letters beyond the Latin alphabet, which pdfLaTeX and matplotlib's own font may lack."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.textpath import text_to_path

from fsbench.report.figures.style import figure_style, new_figure

OWN_FONT = "DejaVu Sans"
DRAWN_SIZE = 20

_DEFINITION = r"""% Letters that the document's font lacks are taken from letters.pdf, a page for each.
\newcommand{\fsbenchglyph}[1]{\raisebox{-0.27em}{\includegraphics[page=#1,height=1.17em]{letters.pdf}}}
\ifPDFTeX
  \newcommand{\fsbenchletter}[3]{%
    \ifcsname u8:\detokenize{#1}\endcsname\else\DeclareUnicodeCharacter{#2}{\fsbenchglyph{#3}}\fi}
\else
  \newcommand{\fsbenchletter}[3]{\iffontchar\font"#2 \else\catcode"#2=\active
    \begingroup\lccode`\~="#2 \lowercase{\endgroup\protected\def~}{\fsbenchglyph{#3}}\fi}
\fi"""


def fonts_for(letters: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """Return the rcParams that draw these letters with installed fonts, and the letters that none has."""
    families, lacking = [], list(letters)
    upright = (
        font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400
    )
    for font in sorted(upright, key=lambda font: (font.name != OWN_FONT, "Sans" not in font.name, font.name)):
        if lacking and not font.name.startswith("Last Resort"):
            shapes = font_manager.get_font(font.fname)
            if covered := [letter for letter in lacking if shapes.get_char_index(ord(letter))]:
                families.append(font.name)
                lacking = [letter for letter in lacking if letter not in covered]
    further = [family for family in families if family != OWN_FONT]
    # matplotlib would embed an OpenType font as if it were TrueType, which only Type 3 avoids.
    settings = {"font.family": [OWN_FONT, *further, "sans-serif"], "pdf.fonttype": 3}
    return settings if further else {}, lacking


def letter_files(letters: Sequence[str], overrides: Mapping[str, Any]) -> dict[str, bytes]:
    """Return the files that let any LaTeX engine set these letters, with no font to install."""
    lines = [
        rf"\fsbenchletter{{{letter}}}{{{ord(letter):04X}}}{{{page}}}"
        for page, letter in enumerate(letters, 1)
    ]
    buffer = io.BytesIO()
    with figure_style(overrides), PdfPages(buffer, metadata={"CreationDate": None}) as pages:
        font = font_manager.FontProperties(size=DRAWN_SIZE)
        for letter in letters:
            width, _, _ = text_to_path.get_text_width_height_descent(letter, font, ismath=False)
            figure = new_figure(width + 0.1 * DRAWN_SIZE, 1.3 * DRAWN_SIZE)
            figure.text(0.5, 0.23, letter, fontproperties=font, ha="center", color="black")
            pages.savefig(figure, transparent=True)
    return {"letters.tex": "\n".join([_DEFINITION, *lines, ""]).encode(), "letters.pdf": buffer.getvalue()}
