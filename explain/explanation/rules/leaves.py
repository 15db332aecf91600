"""A single tree's rules: one for each leaf."""

from functools import partial

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Ints
from explain.explanation.bound_model import BoundModel
from explain.explanation.rules.evidence import MOST_HELD_OUT, Drafts, agreement, measured
from explain.explanation.rules.members import Member, member
from explain.explanation.rules.ruleset import Rules
from explain.inputs.conditions import Condition, narrowed


def leaf_rules(bound: BoundModel, max_rules: int | None) -> Rules:
    """The leaves, largest first. Those beyond `max_rules` are pooled in the default."""
    tree = member(bound, 0)
    leaves = np.flatnonzero(tree.trees.left == kernels.LEAF)
    leaves = leaves[np.argsort(-tree.counts[leaves], kind="stable")]
    kept, dropped = np.split(leaves, [max_rules or len(leaves)])
    position = np.full(len(tree.children), -1)
    position[kept] = np.arange(len(kept))
    drafts = _drafts(bound, tree, kept, dropped)
    rows = bound.sampled(MOST_HELD_OUT).counted
    applied = _cover(tree, position, rows.frame) % len(drafts.conditions)
    rules = measured(bound, drafts, rows, (np.arange(len(rows)), applied))
    answers = drafts.predictions if drafts.decisions is None else drafts.decisions
    return Rules(
        bound.problem,
        tuple(rules[: len(kept)]),
        "leaves",
        rules[-1] if len(dropped) else None,
        *agreement(bound, rows, answers[applied]),
        len(rows),
        len(leaves),
        bound.model,
        partial(_cover, tree, position),
    )


def _cover(tree: Member, position: Ints, frame: pd.DataFrame) -> Ints:
    return position[tree.leaves_of(frame)]


def _drafts(bound: BoundModel, tree: Member, kept: Ints, dropped: Ints) -> Drafts:
    conditions = _paths(tree, kept)
    predictions, counts = tree.predictions[kept], tree.counts[kept]
    decisions = bound.problem.decide(predictions) if bound.task.classes else None
    if len(dropped):
        rest, weight = tree.predictions[dropped], tree.counts[dropped] + 1e-9
        conditions.append(())
        predictions = np.vstack([predictions, np.average(rest, axis=0, weights=weight)])
        counts = np.append(counts, tree.counts[dropped].sum())
        if decisions is not None:
            decisions = np.append(decisions, np.bincount(bound.problem.decide(rest), weight).argmax())
    return Drafts(conditions, decisions, predictions, counts if tree.counts_training_rows else None)


def _paths(tree: Member, leaves: Ints) -> list[tuple[Condition, ...]]:
    """The merged conditions on the way to each leaf."""
    inner = np.flatnonzero(tree.trees.left != kernels.LEAF)
    is_wanted = np.isin(np.arange(len(tree.children)), leaves).tolist()
    for node in inner[::-1].tolist():
        is_wanted[node] = any(is_wanted[child] for child in tree.children[node])
    needed = inner[np.array(is_wanted)[inner]]
    goes_left = tree.all_conditions if len(needed) == len(inner) else tree.conditions(needed)
    paths: dict[int, tuple[Condition, ...]] = {0: ()}
    for node in needed.tolist():
        path, (left, right) = paths.pop(node), tree.children[node]
        paths[left], paths[right] = narrowed(path, goes_left[node]), narrowed(path, ~goes_left[node])
    return [paths[leaf] for leaf in leaves.tolist()]
