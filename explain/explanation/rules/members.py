"""The model's own trees, one at a time."""

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Literal

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats, Ints
from explain.errors import InputError, ModelError
from explain.explanation.bound_model import BoundModel
from explain.explanation.rules.questions import left_conditions
from explain.explanation.rules.views import Node, PathStep, TreeView
from explain.inputs.arguments import whole_number
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.conditions import Condition
from explain.memo import once
from explain.models import Ensemble

_MOST_COUNTED_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Member:
    """One tree of an ensemble, with its nodes numbered from its own root."""

    bound: BoundModel
    ensemble: Ensemble
    index: int

    @cached_property
    def span(self) -> slice:
        return slice(*self.ensemble.trees.starts[self.index : self.index + 2].tolist())

    @cached_property
    def trees(self) -> kernels.Trees:
        whole, span = self.ensemble.trees, self.span
        kept = ("column", "threshold", "missing_left", "category_set", "cover", "value")
        arrays = {name: getattr(whole, name)[span] for name in kept}
        for name in ("left", "right"):
            children = getattr(whole, name)[span]
            arrays[name] = np.where(children == kernels.LEAF, children, children - span.start)
        starts = np.array([0, span.stop - span.start], dtype=np.int32)
        return whole._replace(starts=starts, output=whole.output[self.index : self.index + 1], **arrays)

    @cached_property
    def children(self) -> list[tuple[int, int]]:
        return list(zip(self.trees.left.tolist(), self.trees.right.tolist(), strict=True))

    @property
    def kind(self) -> Literal["whole", "member", "step"]:
        if is_single_tree(self.bound):
            return "whole"
        is_full_width = self.trees.value.shape[1] == len(self.trees.base)
        return "member" if self.bound.model.family == "forest" and is_full_width else "step"

    @cached_property
    def predictions(self) -> Floats:
        """For each node, what this tree alone predicts; or what it adds, if it is a step."""
        trees, task = self.trees, self.bound.task
        raw = np.zeros((len(trees.left), len(trees.base)))
        raw[:, trees.output[0] : trees.output[0] + trees.value.shape[1]] = kernels.node_means(trees)
        if self.kind == "step":
            return task.oriented(raw)
        if self.kind == "member":
            raw /= self.ensemble.tree_weight[self.index]
        scores = np.array(task.scores(self.ensemble.link(raw + trees.base)))
        if self.kind == "whole":
            # At a tie with the threshold the last digit decides, so the model's own is used where known.
            rows = self.bound.sampled(_MOST_COUNTED_ROWS).rows
            scores[self.leaves_of(rows.frame)] = rows.scores
        return scores

    @property
    def counts_training_rows(self) -> bool:
        return self.ensemble.node_rows is not None or self.bound.train is not None

    @cached_property
    def counts(self) -> Ints:
        if self.ensemble.node_rows is not None:
            return np.rint(self.ensemble.node_rows[self.span]).astype(np.int64)
        frame = (self.bound.train or self.bound.whole.data).frame
        return self._totals(np.bincount(self.leaves_of(frame), minlength=len(self.children)))

    @cached_property
    def leaf_counts(self) -> Ints:
        return self._totals((self.trees.left == kernels.LEAF).astype(np.int64))

    @cached_property
    def counts_in_small_leaves(self) -> Ints:
        """The rows whose leaves a report does not list as rules; none unless this tree is the whole model."""
        return self._totals(self.counts * (self.counts < SMALLEST_SHOWN) * (self.kind == "whole"))

    @cached_property
    def all_conditions(self) -> dict[int, Condition]:
        return self.conditions(np.flatnonzero(self.trees.left != kernels.LEAF))

    def conditions(self, nodes: Ints) -> dict[int, Condition]:
        """When a row goes left at each of these nodes."""
        found = left_conditions(self.bound, self.ensemble, nodes + self.span.start)
        return {node - self.span.start: condition for node, condition in found.items()}

    def leaves_of(self, frame: pd.DataFrame) -> Ints:
        return kernels.leaves(self.trees, self.ensemble.encode(frame), n_jobs=self.bound.n_jobs)[:, 0]

    def _totals(self, at_leaves: Ints) -> Ints:
        totals = at_leaves.tolist()
        for node in np.flatnonzero(self.trees.left != kernels.LEAF)[::-1].tolist():
            totals[node] = sum(totals[child] for child in self.children[node])
        return np.array(totals)


def is_single_tree(bound: BoundModel) -> bool:
    ensemble = bound.model.ensemble
    if ensemble is None or ensemble.gap_marks:
        return False
    return len(ensemble.trees.starts) == 2 and ensemble.trees.offset is None


@once
def member(bound: BoundModel, index: int) -> Member:
    ensemble = bound.model.ensemble
    # Behind an imputer, the way that a missing value takes is no fact about its column.
    if ensemble is None or ensemble.gap_marks or (ensemble.is_combined and not is_single_tree(bound)):
        raise ModelError(f"The trees of this {bound.model.name} cannot be shown on their own. Use the summary tree.")
    count = len(ensemble.trees.starts) - 1
    if index >= count:
        raise InputError(f"There is no tree {index}: the model has {count:,}. Give 0 to {count - 1}.")
    return Member(bound, ensemble, index)


def view_tree(bound: BoundModel, index: int = 0, *, max_depth: int | None = 3) -> TreeView:
    """One of the model's trees, down to `max_depth` questions, or all of it for None."""
    depth = None if max_depth is None else whole_number("max_depth", max_depth, least=0)
    return _view(bound, whole_number("index", index, least=0), depth)


@once
def _view(bound: BoundModel, index: int, max_depth: int | None) -> TreeView:
    tree = member(bound, index)
    conditions = tree.all_conditions if max_depth is None else tree.conditions(_top_nodes(tree, max_depth))
    order: list[tuple[int, int, Condition | None, tuple[int, ...]]] = []
    waiting = [(0, 0)]
    while waiting:
        node, depth = waiting.pop()
        question, answers = _asked(tree, node, conditions[node]) if node in conditions else (None, ())
        order.append((node, depth, question, answers))
        waiting += [(child, depth + 1) for child in reversed(answers)]
    place = {entry[0]: position for position, entry in enumerate(order)}
    decisions = bound.problem.decide(tree.predictions) if bound.task.classes and tree.kind != "step" else None
    nodes = tuple(
        Node(
            question,
            place[answers[0]] if answers else None,
            place[answers[1]] if answers else None,
            depth,
            int(tree.counts[node]),
            tree.predictions[node],
            None if decisions is None else int(decisions[node]),
            0 if answers or tree.leaf_counts[node] == 1 else int(tree.leaf_counts[node]),
            int(tree.counts_in_small_leaves[node]),
        )
        for node, depth, question, answers in order
    )
    output = int(tree.trees.output[0]) if tree.trees.value.shape[1] < len(tree.trees.base) else None
    counted_on: Literal["training", "given"] = "training" if tree.counts_training_rows else "given"
    return TreeView(
        bound.problem,
        nodes,
        tree.kind,
        index,
        None,
        int(tree.leaf_counts[0]),
        counted_on,
        output,
        n_trees=bound.model.n_trees,
    )


def row_path(bound: BoundModel, frame_row: pd.DataFrame) -> tuple[PathStep, ...]:
    """The questions that a single tree asks of a one-row table."""
    if not is_single_tree(bound):
        raise ModelError(f"This {bound.model.name} is not a single tree. View one of its trees instead.")
    tree = member(bound, 0)
    trees, inputs = tree.trees, tree.ensemble.encode(frame_row)[0]
    node, steps = 0, []
    while trees.left[node] != kernels.LEAF:
        question, (yes, _) = _asked(tree, node, tree.all_conditions[node])
        is_left = kernels.goes_left(trees, [node], inputs[trees.column[node]])[0]
        node = tree.children[node][0 if is_left else 1]
        n, n_in_small_leaves = int(tree.counts[node]), int(tree.counts_in_small_leaves[node])
        steps.append(PathStep(question, node == yes, n, tree.predictions[node], n_in_small_leaves))
    return tuple(steps)


def is_plainer_negated(condition: Condition) -> bool:
    """Readers prefer "is rain" to "is not rain", one range to two, and "is missing" to its opposite."""
    if condition.kind == "category":
        return condition.unseen
    ranges = condition.ranges
    if not ranges or ranges[-1][1] != inf:
        return False
    return len(ranges) == 1 or ranges[0][0] == -inf


def _asked(tree: Member, node: int, goes_left: Condition) -> tuple[Condition, tuple[int, ...]]:
    """A node's question, and its children for "yes" and "no"."""
    children = tree.children[node]
    return (~goes_left, children[::-1]) if is_plainer_negated(goes_left) else (goes_left, children)


def _top_nodes(tree: Member, depth: int) -> Ints:
    found, level = [], [0]
    while depth and (inner := [node for node in level if tree.children[node][0] != kernels.LEAF]):
        found += inner
        level, depth = [child for node in inner for child in tree.children[node]], depth - 1
    return np.array(found, dtype=np.intp)
