"""Finished pictures as SVG that can sit inside a page."""

import re
from dataclasses import dataclass
from html import escape

# Users' text lies between tags, so edits that stay within tags cannot touch it.
_TAG = re.compile(r"<[a-zA-Z][^>]*>")


@dataclass(frozen=True)
class Drawing:
    """Each region (x, y, width, height) stands for one row of the table behind the picture."""

    svg: str
    width: float
    height: float
    regions: tuple[tuple[float, float, float, float], ...] = ()

    def inline(self, prefix: str, tips: list[str]) -> str:
        """With ids of its own on the page, and a tip that shows when the pointer rests on each region."""
        svg = _TAG.sub(lambda tag: re.sub(r'( id="|url\(#|href="#)', rf"\g<1>{prefix}-", tag[0]), self.svg)
        targets = "".join(
            f'<rect class="tip" x="{x}" y="{y}" width="{width}" height="{height}"><title>{escape(tip)}</title></rect>'
            for (x, y, width, height), tip in zip(self.regions, tips, strict=False)
        )
        return svg.rstrip().removesuffix("</svg>") + targets + "</svg>"


def plain_svg(source: str) -> str:
    """Without the prologue, comments and style sheet, which would reach the whole page, and in our typeface."""
    svg = re.sub(r"<style.*?</style>|<!--.*?-->|<title>.*?</title>", "", source[source.index("<svg") :], flags=re.S)
    return _TAG.sub(_plain_tag, svg).replace("<svg ", '<svg stroke-linejoin="round" ', 1)


def _plain_tag(tag: re.Match[str]) -> str:
    if tag[0].startswith("<g "):
        return re.sub(r' (id|class)="[^"]*"', "", tag[0])
    return re.sub(r'(font-family(: |="))[^;"]+', r"\1Inter, sans-serif", tag[0])
