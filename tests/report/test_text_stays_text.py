import posixpath
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsbench.report import markup
from fsbench.report.changes import changes
from fsbench.report.terminal import summary
from report.invented import record
from report.reading import PARSER, tables, words

NAME = r"=<b>a|b</b> *c* [d](e) \| $x$ {{y}} &amp; _f_ `g` ../100% ~~h~~ #"
PIECES = [*"|*_`[]()<>&\\!#-+=~${}%^ .:1aé", "www.", "http://", "&lt;", "1. ", "---"]
NAMES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).map(str.strip).filter(bool)


@settings(max_examples=200)
@given(NAMES)
def test_any_name_reads_back_as_written(name):
    assert words(markup.paragraph(name)) == name
    assert PARSER.parse(markup.paragraph(name))[0].type == "paragraph_open"
    table = markup.Tabular(["a", "b"], [[name, markup.Span(name, "bold", "page.md")]])
    assert tables(table.markdown("")) == [[{"a": name, "b": name}]]


def test_prose_keeps_commands_and_addresses():
    text = markup.markdown(markup.prose("Run `fsbench fetch A_`, or see https://example.org/_a_/b. <i>"))
    assert text == "Run `fsbench fetch A_`, or see <https://example.org/_a_/b>. &lt;i&gt;"


def test_latex():
    table = markup.Tabular(["Name", "Gain"], [[markup.bold(r"[a_b] \input{x} 5% & #1"), "-1.0 ± 2.0"]])
    assert table.latex().splitlines()[4] == (
        r"\textbf{{[}a\_b{]} \textbackslash{}input\{x\} 5\% \& \#1} & $-$1.0 $\pm$ 2.0 \\"
    )


@pytest.fixture(scope="module")
def awkward():
    options = {"text": f"{NAME}\n\n# \x1b[2J\x00", "classifiers": (NAME, "b", "c"), "grid": {NAME: [NAME]}}
    skills = {NAME: 0.9, f"{NAME}2": "failed", "random": 0.6, "all-features": 0.8}
    return [
        record(selector, f"{NAME}{number}", skill, protocol=protocol, about={"extractor": NAME}, **options)
        for protocol, count in (("fair", 5), ("paper", 2), ("tuned", 1))
        for number in range(count)
        for selector, skill in skills.items()
    ]


@pytest.mark.slow
def test_no_page_takes_markup_from_a_record(pages_of, awkward):
    pages = pages_of(awkward)
    assert tables(pages["README.md"])[1][0]["Selector"] == NAME
    assert "\x1b" not in summary(awkward)
    pages["changes.md"] = changes(awkward[:8], awkward)
    for path, page in pages.items():
        assert re.fullmatch(r"([a-z]+/)?[\w-]+\.(md|svg|tex)", path)
        if path.endswith(".svg"):
            assert not [node for node in ElementTree.fromstring(page.svg()).iter() if node.tag.endswith("}b")]
        elif path.endswith(".tex"):
            assert not re.search(r"(?<!\\)[%#_]|[<>|]", page)
        else:
            assert "{{" not in page
            tokens = [part for token in PARSER.parse(page) for part in (token, *(token.children or ()))]
            assert not {token.type for token in tokens} & {"html_block", "html_inline", "s_open"}
            assert [token.tag for token in tokens].count("h1") == 2
            for target in filter(
                None, (token.attrs.get("href") or token.attrs.get("src") for token in tokens)
            ):
                assert posixpath.normpath(posixpath.join(posixpath.dirname(path), target)) in pages
