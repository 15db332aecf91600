"""A small tree that mimics any model."""

from dataclasses import dataclass, replace

import numpy as np

from explain.arrays import Flags, Floats
from explain.errors import InputError
from explain.evaluation.boxes import Box
from explain.explanation.bound_model import BoundModel
from explain.explanation.rules.evidence import agreement
from explain.explanation.rules.members import is_plainer_negated
from explain.explanation.rules.pool import Pool, pool, targets
from explain.explanation.rules.splits import best_split
from explain.explanation.rules.views import Node, TreeView
from explain.inputs.arguments import whole_number
from explain.inputs.conditions import Condition
from explain.memo import once

_DEEPEST = 20
_LEAST_PROBABILITY_GAP = 0.15
_LEAST_STANDARD_GAP = 0.2


@dataclass(frozen=True, eq=False)
class _Branch:
    node: Node
    children: tuple["_Branch", ...] = ()


def summary_tree(bound: BoundModel, *, max_depth: int = 3) -> TreeView:
    """A tree fitted to the model's predictions, with its agreement on rows that it never saw."""
    if whole_number("max_depth", max_depth, least=0) > _DEEPEST:
        raise InputError(f"max_depth={max_depth} is too deep for a summary. Give {_DEEPEST} or less.")
    return _summary(bound, int(max_depth))


@once
def _summary(bound: BoundModel, max_depth: int) -> TreeView:
    rows = pool(bound)
    root = _grow(rows, targets(rows.scores, rows.decisions), {}, np.ones(len(rows.seen), dtype=bool), 0, max_depth)
    nodes = _flattened(root, 0)
    reached = np.zeros(len(rows.held_out), dtype=np.intp)
    for place, node in enumerate(nodes):
        if node.question is not None:
            answers = np.where(node.question.holds(rows.held_out.frame), node.yes or 0, node.no or 0)
            reached = np.where(reached == place, answers, reached)
    answers = np.array([node.decision if bound.task.classes else node.prediction for node in nodes])
    share, flagged, unflagged = agreement(bound, rows.held_out, answers[reached])
    n_leaves = sum(node.question is None for node in nodes)
    return TreeView(
        bound.problem,
        tuple(nodes),
        "summary",
        None,
        share,
        n_leaves,
        "training" if rows.is_training else "given",
        agreement_flagged=flagged,
        agreement_unflagged=unflagged,
    )


def _grow(rows: Pool, wanted: Floats, box: Box, seen: Flags, depth: int, max_depth: int) -> _Branch:
    """`seen` marks the real rows in the box, from which a node's figures and decision come."""
    decision = None if rows.decisions is None else int(np.bincount(rows.seen.decided, rows.seen.weight * seen).argmax())
    prediction = np.average(rows.seen.scores[seen], axis=0, weights=rows.seen.weight[seen])
    leaf = Node(None, None, None, depth, int(seen.sum()), prediction, decision)
    split = best_split(rows.binned, wanted, rows.weight, box, len(rows.real)) if depth < max_depth else None
    if split is None:
        return _Branch(leaf)
    question: Condition = rows.binned.axes[split.axis].condition(split.passes)
    sides = split.sides(box)
    if is_plainer_negated(question):
        question, sides = ~question, sides[::-1]
    holds = question.holds(rows.seen.frame)
    yes, no = (
        _grow(rows, wanted, side, seen & answer, depth + 1, max_depth)
        for side, answer in zip(sides, (holds, ~holds), strict=True)
    )
    if not yes.children and not no.children and _are_alike(rows, yes.node, no.node):
        return _Branch(replace(leaf, decision=yes.node.decision))
    return _Branch(replace(leaf, question=question), (yes, no))


def _are_alike(rows: Pool, one: Node, other: Node) -> bool:
    least = _LEAST_STANDARD_GAP * rows.seen.scores.std(axis=0) if one.decision is None else _LEAST_PROBABILITY_GAP
    return one.decision == other.decision and bool((np.abs(one.prediction - other.prediction) <= least).all())


def _flattened(branch: _Branch, place: int) -> list[Node]:
    if not branch.children:
        return [branch.node]
    yes = _flattened(branch.children[0], place + 1)
    no = _flattened(branch.children[1], place + 1 + len(yes))
    return [replace(branch.node, yes=place + 1, no=place + 1 + len(yes)), *yes, *no]
