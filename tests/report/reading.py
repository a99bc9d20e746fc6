"""Reading a page as a Markdown renderer does."""

from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _words(token):
    return "".join(child.content for child in token.children).replace("\xa0", " ")


def words(markdown):
    return "\n".join(_words(token) for token in PARSER.parse(markdown) if token.type == "inline")


def tables(markdown):
    """Each table as a list of rows, and each row as a dictionary by column title."""
    found, inside = [], False
    for token in PARSER.parse(markdown):
        if token.type == "table_open":
            found.append([])
        elif token.type in ("tr_open", "tr_close"):
            inside = token.type == "tr_open"
            found[-1] += [[]] * inside
        elif inside and token.type == "inline":
            found[-1][-1].append(_words(token))
    return [[dict(zip(header, row, strict=True)) for row in rows] for header, *rows in found]


def by_selector(table):
    return {row["Selector"].removesuffix(" ‡"): row for row in table}
