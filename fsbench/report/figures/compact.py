"""Making matplotlib's SVG small enough to commit, and readable on a dark page."""

import re
from xml.etree import ElementTree

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_PLACES = ("d", "x", "y", "width", "height", "transform")
# A viewer that ignores this shows the figure on its own white background.
_DARK_THEME = "@media (prefers-color-scheme:dark){:root>g{filter:invert(.92) hue-rotate(180deg)}}"


def compacted(svg: bytes) -> bytes:
    """Round coordinates, state each style once, and drop metadata and the groups that only name a part."""
    ElementTree.register_namespace("", _SVG)
    ElementTree.register_namespace("xlink", _XLINK)
    root = ElementTree.fromstring(svg)
    root[:] = [child for child in root if child.tag != f"{{{_SVG}}}metadata"]
    classes: dict[str, str] = {}
    for node in root.iter():
        node.tail = None
        if node.text and node.text.isspace():
            node.text = None
        if style := node.attrib.pop("style", None):
            node.set("class", classes.setdefault(style, f"s{len(classes)}"))
        if node.get("transform", "").startswith("rotate(-0 "):
            del node.attrib["transform"]
        for name in node.attrib.keys() & _PLACES:
            if "scale" not in node.attrib[name] and "matrix" not in node.attrib[name]:
                node.set(name, _rounded(node.attrib[name]))
    for figure in root.iterfind(f"{{{_SVG}}}g"):
        _ungroup(figure)
    rules = "".join(f".{name}{{{style}}}" for style, name in classes.items())
    ElementTree.SubElement(root, f"{{{_SVG}}}style").text = rules + _DARK_THEME
    return ElementTree.tostring(root, encoding="unicode").encode()


def _rounded(numbers: str) -> str:
    short = re.sub(r"\d+\.\d+", lambda match: f"{float(match[0]):.1f}".removesuffix(".0"), numbers)
    return re.sub(r"\s*([MLQCz])\s*", r"\1", short)


def _ungroup(parent: ElementTree.Element) -> None:
    children = []
    for child in parent:
        _ungroup(child)
        only_names = child.tag == f"{{{_SVG}}}g" and set(child.attrib) <= {"id"}
        children += list(child) if only_names else [child]
    parent[:] = children
