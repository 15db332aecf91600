"""Finished pictures as SVG that can sit inside a page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from explain.figures.fonts import needs_shaping

# Users' text lies between tags, so edits that stay within tags cannot touch it.
_TAG = re.compile(r"<[a-zA-Z][^>]*>")
_LONG_DECIMALS = re.compile(r"(\.\d\d)\d+")


@dataclass(frozen=True)
class PlacedText:
    """Text whose baseline meets (x, y) at its start, middle or end, turned clockwise about that point."""

    text: str
    x: float
    y: float
    angle: float
    style: dict[str, str]
    """SVG's attributes."""


@dataclass(frozen=True)
class Drawing:
    """Each region (x, y, width, height) stands for one row of the table behind the picture."""

    svg: str
    width: float
    height: float
    regions: tuple[tuple[float, float, float, float], ...] = ()
    elastic_height: float = 0.0
    least_stretch: float = 1.0

    def inline(self, prefix: str, tips: list[str]) -> str:
        """With ids of its own on the page, and a tip that shows when the pointer rests on each region."""
        svg = _TAG.sub(lambda tag: re.sub(r'( id="|url\(#|href="#)', rf"\g<1>{prefix}-", tag[0]), self.svg)
        targets = "".join(
            f'<rect class="tip" x="{x}" y="{y}" width="{width}" height="{height}"><title>{escape(tip)}</title></rect>'
            for (x, y, width, height), tip in zip(self.regions, tips, strict=False)
        )
        return svg.removesuffix("</svg>") + targets + "</svg>"

    @cached_property
    def for_print(self) -> tuple[str, list[PlacedText]]:
        """The picture without the texts that need shaping, and those texts, for the page to set over it.

        WeasyPrint sets an SVG's text letter by letter, which would leave Arabic backwards and unjoined.
        """
        root, lifted = ElementTree.fromstring(self.svg), []
        for element in root.iterfind(".//{*}text"):
            if needs_shaping(element.text or ""):
                lifted.append(_placed(element))
                element.text = ""
        return plain_svg(ElementTree.tostring(root, encoding="unicode")) if lifted else self.svg, lifted


def _placed(text: Element) -> PlacedText:
    """matplotlib gives a line's place as x and y, or, for one of several lines, as a translation."""
    steps = {name: numbers.split() for name, numbers in re.findall(r"(\w+)\((.*?)\)", text.get("transform", ""))}
    x, y = steps.get("translate") or (text.attrib["x"], text.attrib["y"])
    return PlacedText(text.text or "", float(x), float(y), float(steps.get("rotate", [0])[0]), dict(text.attrib))


def plain_svg(source: str) -> str:
    """The same picture in our typeface, without idle groups or a style sheet, which would reach the whole page."""
    root = ElementTree.fromstring(source)
    root[:] = list(_visible(root))
    root.tag, root.text = "svg", None
    root.attrib |= {
        "xmlns": "http://www.w3.org/2000/svg",
        "font-family": "Inter, sans-serif",
        "stroke-linejoin": "round",
    }
    return ElementTree.tostring(root, encoding="unicode")


def _visible(parent: Element) -> Iterator[Element]:
    for element in parent:
        element.tag, element.tail = element.tag.rpartition("}")[2], None
        element.attrib = _attributes(element)
        is_blank = element.tag == "defs" and all(inner.tag.endswith("style") for inner in element)
        if element.tag == "g" and not element.attrib:
            yield from _visible(element)
        elif element.tag not in ("style", "title", "metadata") and not is_blank:
            element[:] = list(_visible(element))
            element.text = element.text if element.tag == "text" else None
            yield element


def _attributes(element: Element) -> dict[str, str]:
    attributes = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
    for declaration in filter(str.strip, attributes.pop("style", "").split(";")):
        name, _, value = declaration.partition(":")
        attributes[name.strip()] = value.strip()
    if font := re.match(r"(?:(\d+) )?([\d.]+px)", attributes.pop("font", "")):  # matplotlib's way before 3.10
        attributes |= {"font-size": font[2]} | ({"font-weight": font[1]} if font[1] else {})
    for name in ("font-family", "space", *(("id", "class") if element.tag == "g" else ())):
        attributes.pop(name, None)
    if attributes.get("transform", "").startswith(("rotate(0 ", "rotate(-0 ")):
        del attributes["transform"]
    for name in attributes.keys() & {"d", "x", "y"}:
        attributes[name] = " ".join(_LONG_DECIMALS.sub(r"\1", attributes[name]).split())
    return attributes
