"""A tree's nodes in words."""

from explain.arrays import Floats
from explain.explanation.rules import Node, TreeView
from explain.inputs.bins import SMALLEST_SHOWN
from explain.wording.conditions import question_text
from explain.wording.words import Words

_MOST_TARGETS = 3


def prediction_text(w: Words, prediction: Floats, decision: int | None = None) -> str:
    """Such as "high demand: 82%", or "24 bikers"."""
    if w.task.kind != "regression":
        output = decision if w.task.kind == "multiclass" and decision is not None else int(prediction.argmax())
        return w("node.share", share=w.percent(prediction[output]), output=w.outputs.name(output))
    if len(prediction) == 1:
        has_unit = w.problem.labels.column(w.task.targets[0]).unit
        return w.outputs.level(prediction[0]) if has_unit else w("node.value", value=w.outputs.level(prediction[0]))
    return "; ".join(
        f"{w.outputs.name(t)}: {w.outputs.level(value, t)}" for t, value in enumerate(prediction[:_MOST_TARGETS])
    )


def node_lines(w: Words, view: TreeView, node: Node) -> list[str]:
    """A node's outcome and row count; at an end, the decision comes first."""
    is_end = node.question is None
    if view.kind == "step":
        outcome = [w("node.adds", value=w.number(max(node.prediction, key=abs), signed=True))]
    else:
        outcome = [prediction_text(w, node.prediction, node.decision)]
    count = w.rows(node.n)
    if w.discreet and node.n < SMALLEST_SHOWN:
        outcome, count = [], w("node.few", SMALLEST_SHOWN)
    elif w.discreet and w.task.kind == "regression" and _reveals_a_few_rows(view, node):
        outcome = []
    decides = is_end and node.decision is not None and not node.hidden_leaves
    verdict = [w.outputs.decision(node.decision or 0)] if decides and (w.task.kind == "binary" or not outcome) else []
    return [*verdict, *outcome, count, *([w("node.hidden", node.hidden_leaves)] if node.hidden_leaves else [])]


def _reveals_a_few_rows(view: TreeView, node: Node) -> bool:
    """Such a branch's mean, less those of its other nodes or of the rules below it, would give a few rows' own."""
    if 0 < node.n_in_small_leaves < SMALLEST_SHOWN:
        return True
    below = [view.nodes[position] for position in (node.yes, node.no) if position is not None]
    return any(child.n < SMALLEST_SHOWN or _reveals_a_few_rows(view, child) for child in below)


def tree_listing(w: Words, view: TreeView) -> str:
    lines = []
    waiting = [(0, "", "")]
    while waiting:
        position, lead, indent = waiting.pop()
        node = view.nodes[position]
        details = ", ".join(node_lines(w, view, node))
        lines.append(lead + (f"{question_text(w, node.question)} ({details})" if node.question else details))
        if node.yes is not None and node.no is not None:
            waiting.append((node.no, f"{indent}└─ {w('value.no')}: ", f"{indent}   "))
            waiting.append((node.yes, f"{indent}├─ {w('value.yes')}: ", f"{indent}│  "))
    return "\n".join(lines)
