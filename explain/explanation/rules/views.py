"""A tree as yes-or-no questions about source columns."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from explain.arrays import Floats
from explain.evaluation.result import Result
from explain.inputs.conditions import Condition


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """A question with the positions of its two answers; or, without them, a leaf or a branch cut short."""

    question: Condition | None
    yes: int | None
    no: int | None
    depth: int
    n: int
    prediction: Floats
    """For each output of the task; in a boosting step, what is added on the raw scale."""
    decision: int | None
    """In the coding of `Problem.decide`; None for regression and steps. In a summary, the model's commonest."""
    hidden_leaves: int = 0
    n_in_small_leaves: int = 0
    """In a model of one tree: how many of the `n` rows end in leaves of under five."""


@dataclass(frozen=True, eq=False)
class PathStep:
    """One question on a row's way through a tree, and the node to which its answer leads."""

    question: Condition
    answer: bool
    n: int
    prediction: Floats
    n_in_small_leaves: int = 0


@dataclass(frozen=True, eq=False)
class TreeView(Result):
    """The top of one tree.

    Attributes
    ----------
    nodes
        In preorder, "yes" before "no".
    kind
        The "whole" model, a "member" of a forest, a "step" of boosting, or a "summary" fitted to the model.
    index
        The tree's position in the model; None for a summary.
    agreement
        How well a summary matches the model on rows that it never saw: a share, or R² for regression.
    agreement_flagged, agreement_unflagged
        With two classes, the same among the rows that the model flags, and among the others.
    n_leaves, n_trees
        Of the uncut tree, and of the model that it is one of.
    counted_on
        Whether the nodes count "training" rows or the "given" ones.
    output
        The one class or target that a step adds to, by position in the model, where it has several.
    """

    nodes: tuple[Node, ...] = field(repr=False)
    kind: Literal["whole", "member", "step", "summary"]
    index: int | None
    agreement: float | None
    n_leaves: int
    counted_on: Literal["training", "given"]
    output: int | None = None
    n_trees: int = 1
    agreement_flagged: float | None = None
    agreement_unflagged: float | None = None

    def path(self, frame_row: pd.DataFrame) -> tuple[int, ...]:
        """The positions of the nodes that a one-row table passes through."""
        visited = [0]
        while (node := self.nodes[visited[-1]]).question is not None:
            visited.append((node.yes if node.question.holds(frame_row)[0] else node.no) or 0)
        return tuple(visited)

    def text(self, *, lang: str = "en") -> str:
        """The tree as an indented listing."""
        return self._display(lang).text()

    def save(self, path: str | PathLike[str], *, lang: str = "en") -> Path:
        """Draw the tree to an SVG, PNG, PDF or DOT file."""
        return self._display(lang).save(path)

    def frame(self) -> pd.DataFrame:
        """One row per node."""
        display, outputs = self._display("en"), self.problem.task.outputs
        table: dict[str, Any] = {
            "question": [node.question and display.conditions((node.question,)) for node in self.nodes]
        }
        for name in ("yes", "no", "depth", "n", "hidden_leaves"):
            table[name] = pd.array([getattr(node, name) for node in self.nodes], dtype="Int64")
        for position, output in enumerate(outputs):
            heading = "prediction" if len(outputs) == 1 else f"prediction {output}"
            table[heading] = [node.prediction[position] for node in self.nodes]
        return pd.DataFrame(table).rename_axis("node")
