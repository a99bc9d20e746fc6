"""Text and tables as Markdown, LaTeX or plain lines. Every string is escaped; only a `Span` adds markup."""

import functools
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias


@dataclass(frozen=True)
class Span:
    text: str
    style: Literal["", "bold", "italic", "prose", "cite", "phantom"] = ""
    """In `prose`, code between backticks and web addresses keep their meaning. `cite` holds BibTeX keys.
    A `phantom` only takes up its room, to align a column in LaTeX."""
    link: str = ""
    """A page's path from the leaderboard's folder."""


Text: TypeAlias = "str | Span | Sequence[Text]"

NO_BREAK = "\xa0"

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\\": "&#92;", "{": "&#123;", "$": "&#36;"}
# Underscores inside a word mean nothing. Braces would start a template where the pages become a site.
_SPECIAL = re.compile(r"[&<>\\{$`*\[\]|~!#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_KEPT_IN_PROSE = re.compile(r"((?<!`)`[^`|{]+`(?!`)|https?://[\w./%?=&#:~+-]*[\w/])", re.ASCII)
_LATEX = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "†": r"\dag{}"}
    | {
        "‡": r"\ddag{}",
        "•": r"$\bullet$",
        "◦": r"$\circ$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "²": r"\textsuperscript{2}",
    }
    | {NO_BREAK: "~", '"': r"\textquotedbl{}"}
)


def bold(text: str, when: bool = True) -> Span:
    return Span(text, "bold" if when else "")


def prose(text: str) -> Span:
    return Span(text, "prose")


def listed(items: Iterable[Text], last: str = " and ") -> list[Text]:
    parts = [part for item in items for part in (", ", item)][1:]
    if len(parts) > 1:
        parts[-2] = last
    return parts


def printable(text: str) -> str:
    """Return one line, without the control characters that XML forbids and terminals obey."""
    return (
        text if text.isprintable() else "".join(c if c.isprintable() or c == NO_BREAK else " " for c in text)
    )


def _spans(text: Text) -> list[Span]:
    if isinstance(text, str | Span):
        return [Span(text) if isinstance(text, str) else text]
    return [span for part in text for span in _spans(part)]


def plain(text: Text) -> str:
    return printable("".join(span.text for span in _spans(text) if span.style != "phantom")).replace(
        NO_BREAK, " "
    )


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), text)


def markdown(text: Text, folder: str | None = None) -> str:
    """Links are made relative to `folder`, or left out if there is none."""
    return "".join(_span_markdown(span, folder) for span in _spans(text))


@functools.lru_cache(maxsize=4096)
def _span_markdown(span: Span, folder: str | None) -> str:
    content = printable(span.text)
    if span.style == "phantom":
        return ""
    if span.style == "cite":
        return _escaped(f" [{content}]") if content else ""
    if span.style == "prose":
        parts = _KEPT_IN_PROSE.split(content)
        parts[::2] = map(_escaped, parts[::2])
        parts[1::2] = [part if part.startswith("`") else f"<{part}>" for part in parts[1::2]]
        content = "".join(parts)
    else:
        content = _escaped(content)
    if span.style in ("bold", "italic"):
        stars = "**" if span.style == "bold" else "*"
        content = f"{stars}{content.strip()}{stars}"
    if span.link and folder is not None:
        content = f"[{content}]({posixpath.relpath(f'/{span.link}', f'/{folder}')})"
    return content


def paragraph(text: Text, folder: str | None = None) -> str:
    """Return Markdown whose first characters cannot start a list or a rule."""
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))", r"\1\\", markdown(text, folder).strip())


def latex(text: Text) -> str:
    return "".join(map(_span_latex, _spans(text)))


def _span_latex(span: Span) -> str:
    if span.style == "cite":
        return rf"~\cite{{{span.text}}}" if span.text else ""
    content = unicodedata.normalize("NFC", printable(span.text)).translate(_LATEX)
    # Doubled signs would merge into a dash or a quotation mark.
    content = re.sub(r"^-(?=\d)", "$-$", re.sub(r"([-,'])(?=\1)", r"\1{}", content))
    command = {"bold": "textbf", "italic": "textit", "phantom": "phantom"}.get(span.style)
    return rf"\{command}{{{content}}}" if command else content


@dataclass(frozen=True)
class Tabular:
    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    left: Sequence[int] = (0,)
    """The columns of words. The others hold numbers and are aligned right."""
    rules: Sequence[int] = ()
    """In LaTeX, a line is drawn above each of these rows."""

    def _aligned(self, left: str, right: str) -> list[str]:
        return [left if column in self.left else right for column in range(len(self.header))]

    def markdown(self, folder: str | None = None) -> str:
        lines = [[markdown(cell, folder) for cell in row] for row in (self.header, *self.rows)]
        # A figure and its interval stay on one line however narrow the page.
        for line in lines[1:]:
            line[:] = [re.sub(r"(?<=[\d*]) ([±/]) (?=\d)", rf"{NO_BREAK}\1{NO_BREAK}", cell) for cell in line]
        lines.insert(1, self._aligned(":--", "--:"))
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def latex(self) -> str:
        header, *rows = (" & ".join(map(latex, row)) + r" \\" for row in (self.header, *self.rows))
        for row in self.rules:
            rows[row] = f"\\midrule\n{rows[row]}"
        begin = rf"\begin{{tabular}}{{{''.join(self._aligned('l', 'r'))}}}"
        return "\n".join([begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"])

    def plain(self) -> str:
        from tabulate import tabulate

        header, *rows = ([plain(cell) for cell in row] for row in (self.header, *self.rows))
        alignment = self._aligned("left", "right") if rows else None
        return str(tabulate(rows, header, colalign=alignment, disable_numparse=True))
