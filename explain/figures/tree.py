"""Draw a tree with Graphviz."""

import re
from collections.abc import Collection
from html import escape

import graphviz
from matplotlib.colors import to_hex, to_rgb

from explain.analyses.rules import Node, TreeView
from explain.errors import InputError, SetupError
from explain.figures.drawing import Drawing, plain_svg
from explain.figures.style import CONTEXT, FONT_SIZE, INK, MODEL, MODEL_PALE, QUIET, shortened, text_width
from explain.wording.conditions import question_text
from explain.wording.trees import node_lines
from explain.wording.words import Words

_LABEL_WIDTH = 92.0
_MOST_LINES = 6
_MOST_NODES = 2000


def tree_graph(w: Words, view: TreeView, path: Collection[int] = ()) -> graphviz.Digraph:
    """Left to right, which keeps long questions legible on a page. With a `path`, only it and its turnings."""
    if len(view.nodes) > _MOST_NODES:
        raise InputError(f"The tree has {len(view.nodes):,} nodes, and {_MOST_NODES:,} can be drawn. Lower max_depth.")
    text = {"fontname": "Inter,Helvetica,Arial,sans-serif", "fontsize": str(FONT_SIZE), "fontcolor": INK}
    graph = graphviz.Digraph(
        graph_attr={"rankdir": "LR", "ranksep": "0.02", "nodesep": "0.06", "pad": "0.03", "ordering": "out"},
        node_attr={**text, "shape": "box", "style": "filled", "margin": "0.05,0.04", "height": "0.3"},
        edge_attr={**text, "arrowhead": "none", "fontcolor": QUIET},
    )
    heights = [float(node.prediction[0]) for node in view.nodes]
    beside = {child for position in path for child in (view.nodes[position].yes, view.nodes[position].no)}
    for position, node in enumerate(view.nodes):
        if path and position not in beside and position not in path:
            continue
        shade = (heights[position] - min(heights)) / ((max(heights) - min(heights)) or 1)
        if w.task.kind != "regression" and node.decision is not None:
            shade = node.decision if w.task.kind == "binary" else 0.4
        fill = "white" if node.question else _tint(shade)
        graph.node(str(position), _label(w, view, node), fillcolor=fill, width="1.3", **_stroke(position in path))
        for answer, child in (("yes", node.yes), ("no", node.no)):
            if child is not None and (not path or position in path):
                graph.edge(str(position), str(child), w(f"value.{answer}"), **_stroke(child in path))
    return graph


def render(graph: graphviz.Digraph, file_format: str) -> bytes:
    if file_format == "dot":
        return str(graph.source).encode()
    if file_format == "png":
        graph = graph.copy()
        graph.graph_attr["dpi"] = "200"
    try:
        return bytes(graph.pipe(format=file_format, quiet=True))
    except graphviz.ExecutableNotFound as error:
        raise SetupError(
            "Drawing a tree needs Graphviz's dot program. Install it with 'apt install graphviz' or "
            "'brew install graphviz', or use the tree's text()."
        ) from error


def tree_drawing(graph: graphviz.Digraph) -> Drawing:
    svg = plain_svg(render(graph, "svg").decode())
    width, height = (float(size) for size in re.findall(r'(?:width|height)="([\d.]+)pt"', svg)[:2])
    return Drawing(svg, width, height)


def _label(w: Words, view: TreeView, node: Node) -> str:
    lead, *details = ([question_text(w, node.question)] if node.question else []) + node_lines(w, view, node)
    lines = [f"<b>{line}</b>" for line in _wrapped(lead)]
    lines += [line for detail in details for line in _wrapped(detail)]
    rows = "".join(f"<tr><td>{line}</td></tr>" for line in lines)
    return f'<<table border="0" cellspacing="0" cellpadding="0">{rows}</table>>'


def _wrapped(text: str) -> list[str]:
    lines = [""]
    for word in text.split(" "):
        if lines[-1] and text_width(f"{lines[-1]} {word}") > _LABEL_WIDTH:
            lines.append("")
        lines[-1] = f"{lines[-1]} {shortened(word, _LABEL_WIDTH)}".strip()
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = ["…"]
    # Graphviz reads backslash escapes, such as \N for the node's name, in HTML labels too.
    return [escape(line).replace("\\", "\\\\") or " " for line in lines]


def _stroke(is_on_path: bool) -> dict[str, str]:
    return {"color": MODEL, "penwidth": "2.2"} if is_on_path else {"color": CONTEXT, "penwidth": "0.7"}


def _tint(shade: float) -> str:
    red, green, blue = (0.96 + shade * (channel - 0.96) for channel in to_rgb(MODEL_PALE))
    return to_hex((red, green, blue))
