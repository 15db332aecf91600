"""Draw a tree: as a chart that fits a page, or with Graphviz for a file of any size."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from html import escape

import graphviz
from matplotlib.colors import to_hex, to_rgb

from explain.errors import InputError, SetupError
from explain.explanation.rules import Node, TreeView
from explain.figures.chart import LINE, Chart, Panel
from explain.figures.fonts import fallback_fonts, in_reading_order
from explain.figures.scales import Scale
from explain.figures.style import CATEGORIES, CONTEXT, FONT_SIZE, INK, MODEL, QUIET, full_width, text_width
from explain.figures.text import wrapped
from explain.wording.conditions import question_text
from explain.wording.trees import node_lines
from explain.wording.words import Words

_MOST_NODES = 2000
_DECISION_FILLS = (CONTEXT, 0.18), (MODEL, 0.4)
_FILE_LABEL_WIDTH = 92.0
_LINE, _PADDING, _GAP = 9.6, 3.0, 3.0
_NARROWEST_BOX, _PAGE_HEIGHT = 70.0, 620.0


@dataclass(frozen=True)
class Box:
    """A node in words. `children` maps each answer to the position of the node that it leads to."""

    lead: str
    details: list[str]
    fill: str
    depth: int
    children: Mapping[str, int]
    is_on_path: bool

    def lines(self, width: float) -> tuple[list[str], list[str]]:
        """The lead and the details, which share a line if they can. No name is cut, so no two look alike."""
        joined = " · ".join(self.details)
        details = [joined] if joined and text_width(joined) <= width else self.details
        return wrapped(self.lead, width / 1.04), [line for detail in details for line in wrapped(detail, width)]

    def fits_one_line(self, width: float) -> bool:
        return 1.04 * text_width(self.lead) + text_width(" · ".join(self.details)) + 4 * _PADDING <= width

    def height(self, width: float) -> float:
        count = 1 if self.fits_one_line(width) else sum(map(len, self.lines(width - 2 * _PADDING)))
        return _LINE * count + _PADDING + 1


@dataclass(frozen=True)
class TreeGraph:
    """The boxes by position. The root's is 0."""

    w: Words
    boxes: Mapping[int, Box]


Places = dict[int, tuple[float, float, float]]
"""Each box's left, right and middle height."""


def tree_graph(w: Words, view: TreeView, path: Collection[int] = ()) -> TreeGraph:
    """With a `path`, only it and its turnings."""
    if len(view.nodes) > _MOST_NODES:
        raise InputError(f"The tree has {len(view.nodes):,} nodes, and {_MOST_NODES:,} can be drawn. Lower max_depth.")
    heights = [float(node.prediction[0]) for node in view.nodes]
    lowest, spread = min(heights), (max(heights) - min(heights)) or 1
    decisions = sorted({node.decision or 0 for node in view.nodes if not node.question})
    boxes, waiting = {}, [(0, 0)]
    while waiting:
        position, depth = waiting.pop()
        node = view.nodes[position]
        lead, *details = ([question_text(w, node.question)] if node.question else []) + node_lines(w, view, node)
        answers = {w("value.yes"): node.yes, w("value.no"): node.no} if not path or position in path else {}
        children = {answer: child for answer, child in answers.items() if child is not None}
        fill = _fill(w, node, (heights[position] - lowest) / spread, decisions)
        boxes[position] = Box(lead, details, fill, depth, children, position in path)
        waiting += [(child, depth + 1) for child in reversed(children.values())]
    return TreeGraph(w, boxes)


def tree_chart(graph: TreeGraph, key: Sequence[tuple[int | None, str]] = ()) -> Chart:
    """Left to right across the page. A tree too deep for that is indented like an outline, so text keeps its size.

    `key` holds lines to write below it, each with the decision of two whose colour it explains, if any.
    """
    boxes, width = graph.boxes, full_width()
    room = 9 + max((text_width(answer) for box in boxes.values() for answer in box.children), default=0)
    columns = _in_columns(boxes, width, room)
    places, height = columns or _as_outline(boxes, width, room)
    chart = Chart(graph.w, width, height)
    for decision, text in key:
        chart.write(0, chart.height + 8, "" if decision is None else "●", color=_DECISION_FILLS[decision or 0][0])
        for line in wrapped(text, width - 10):
            chart.write(10 * (decision is not None), chart.height + 8, line, color=QUIET)
            chart.footroom += LINE + 1
    chart.least_stretch = 0.92
    panel = chart.panel(0, 0, width, height)
    panel.x, panel.y, panel.has_axis = Scale(0, width), Scale(height, 0), False
    for position, box in boxes.items():
        left, right, y = places[position]
        _draw_box(panel, box, left, right, y)
        for number, (answer, child) in enumerate(box.children.items()):
            end, _, child_y = places[child]
            x = right + 3 if columns else left + 3
            start = (right, y) if columns else (x, y + box.height(right - left) / 2)
            panel.segments([[start, (x, start[1]), (x, child_y), (end, child_y)]], *_stroke(boxes[child]), zorder=0)
            drop = 6 if columns and number else -5 if columns else -4
            panel.chart.write(end - 2, child_y + drop, answer, color=QUIET, ha="right", size=7.5)
    return panel.chart


def render(graph: TreeGraph, file_format: str) -> bytes:
    dot = _digraph(graph)
    if file_format == "dot":
        return str(dot.source).encode()
    if file_format == "png":
        dot.graph_attr["dpi"] = "200"
    if file_format != "svg":
        texts = (text for box in graph.boxes.values() for text in (box.lead, *box.details))
        fallback_fonts(texts, colour=True)
    try:
        return bytes(dot.pipe(format=file_format, quiet=True))
    except graphviz.ExecutableNotFound as error:
        raise SetupError(
            "Drawing a tree needs Graphviz's dot program. Install it with 'apt install graphviz' or "
            "'brew install graphviz', or use the tree's text()."
        ) from error


def _in_columns(boxes: Mapping[int, Box], width: float, room: float) -> tuple[Places, float] | None:
    """One column to a depth, and the ends reach the right edge. None if that does not fit a page."""
    step = (width + room - 2) / (1 + max(box.depth for box in boxes.values()))
    if step - room < _NARROWEST_BOX:
        return None
    places: Places = {}

    def place(position: int, top: float) -> float:
        box, bottom = boxes[position], top
        left = 1 + box.depth * step
        right = left + step - room if box.children else width - 1
        for child in box.children.values():
            bottom = place(child, bottom)
        own = box.height(right - left) + _GAP
        middle = sum(places[child][2] for child in box.children.values()) / 2
        places[position] = left, right, max(middle, top + own / 2)
        return max(bottom, places[position][2] + own / 2)

    height = place(0, _GAP) + _GAP  # room for the answers beside the first and last box
    return (places, height) if height <= _PAGE_HEIGHT else None


def _as_outline(boxes: Mapping[int, Box], width: float, room: float) -> tuple[Places, float]:
    indent = min(room, 0.45 * width / max(1, *(box.depth for box in boxes.values())))
    places, top = {}, 0.0
    for position, box in boxes.items():
        left = 1 + (room + (box.depth - 1) * indent if box.depth else 0)
        own = box.height(width - 1 - left) + _GAP
        places[position] = left, width - 1, top + own / 2
        top += own
    return places, top


def _draw_box(panel: Panel, box: Box, left: float, right: float, y: float) -> None:
    top, bottom = y - box.height(right - left) / 2, y + box.height(right - left) / 2
    panel.boxes(left, right, top, bottom, box.fill)
    panel.segments([[(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]], *_stroke(box))
    lead, details = box.lines(right - left - 2 * _PADDING)
    if box.fits_one_line(right - left):
        panel.chart.write(right - _PADDING, y, details.pop() if details else "", ha="right")
    for number, line in enumerate(lead + details):
        weight = "semibold" if number < len(lead) else "normal"
        panel.chart.write(left + _PADDING, top + 2 + (number + 0.5) * _LINE, line, weight=weight)


def _digraph(graph: TreeGraph) -> graphviz.Digraph:
    text = {"fontname": "Inter,Helvetica,Arial,sans-serif", "fontsize": str(FONT_SIZE), "fontcolor": INK}
    dot = graphviz.Digraph(
        graph_attr={"rankdir": "LR", "ranksep": "0.02", "nodesep": "0.06", "pad": "0.03", "ordering": "out"},
        node_attr={**text, "shape": "box", "style": "filled", "margin": "0.05,0.04", "height": "0.3", "width": "1.3"},
        edge_attr={**text, "arrowhead": "none", "fontcolor": QUIET},
    )
    for position, box in graph.boxes.items():
        colour, pen = _stroke(box)
        dot.node(str(position), _dot_label(box), fillcolor=box.fill, color=colour, penwidth=str(pen))
        for answer, child in box.children.items():
            colour, pen = _stroke(graph.boxes[child])
            dot.edge(str(position), str(child), answer, color=colour, penwidth=str(pen))
    return dot


def _dot_label(box: Box) -> str:
    # Graphviz reads backslash escapes, such as \N for the node's name, in HTML labels too.
    lead, details = (
        [escape(in_reading_order(line)).replace("\\", "\\\\") or " " for line in lines]
        for lines in box.lines(_FILE_LABEL_WIDTH)
    )
    rows = "".join(f"<tr><td>{line}</td></tr>" for line in [*(f"<b>{line}</b>" for line in lead), *details])
    return f'<<table border="0" cellspacing="0" cellpadding="0">{rows}</table>>'


def _stroke(box: Box) -> tuple[str, float]:
    return (MODEL, 1.8) if box.is_on_path else (CONTEXT, 0.7)


def _fill(w: Words, node: Node, height: float, decisions: list[int]) -> str:
    """An end's colour shows its decision or, where there is none, how high its prediction is among the others."""
    if node.question:
        return "white"
    if node.decision is None:
        return _tint(MODEL, 0.06 + 0.39 * height)
    if w.task.kind == "binary":
        return _tint(*_DECISION_FILLS[node.decision])
    rank = decisions.index(node.decision)
    return _tint(CATEGORIES[rank % len(CATEGORIES)], 0.38 / (1 + rank // len(CATEGORIES)))


def _tint(colour: str, strength: float) -> str:
    red, green, blue = (1 + strength * (channel - 1) for channel in to_rgb(colour))
    return to_hex((red, green, blue))
