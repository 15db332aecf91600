"""Rules for any model: a tree's leaves, or a short list that is found by search."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from explain.arrays import Ints
from explain.explanation.bound_model import BoundModel
from explain.explanation.rules.evidence import Drafts, agreement, means_by, measured
from explain.explanation.rules.leaves import leaf_rules
from explain.explanation.rules.members import is_single_tree
from explain.explanation.rules.pool import Pool, pool
from explain.explanation.rules.ruleset import Rules
from explain.explanation.rules.search import Clause, ListSearch
from explain.inputs.arguments import whole_number
from explain.inputs.conditions import Condition, all_hold
from explain.kernels.rules import total_within
from explain.memo import once

DEFAULT_RULES = 10

Conjunctions = Sequence[tuple[Condition, ...]]


def find_rules(bound: BoundModel, *, max_rules: int | None = None, max_conditions: int = 4) -> Rules:
    """Every leaf of a single tree; for other models, ten rules of up to `max_conditions` that mimic it."""
    most = None if max_rules is None else whole_number("max_rules", max_rules)
    return _rules(bound, most, whole_number("max_conditions", max_conditions))


@once
def _rules(bound: BoundModel, max_rules: int | None, max_conditions: int) -> Rules:
    if is_single_tree(bound):
        return leaf_rules(bound, max_rules)
    rows = pool(bound)
    clauses, only_flags = _clauses(bound, rows, max_rules or DEFAULT_RULES, max_conditions)
    conditions = [rows.binned.conditions(clause.box) for clause in clauses]
    row, rule = _pairs(conditions, rows.seen.frame, only_flags)
    predictions = means_by(rule, rows.seen.scores[row], rows.seen.weight[row], len(clauses))
    predictions[np.isnan(predictions[:, 0])] = np.average(rows.seen.scores, axis=0, weights=rows.seen.weight)
    decisions = np.array([int(clause.answer[0]) for clause in clauses]) if bound.task.classes else None
    n_train = np.bincount(rule, minlength=len(clauses)) if rows.is_training else None
    held_out = rows.held_out
    drafts = Drafts(conditions, decisions, predictions, n_train)
    rules = measured(bound, drafts, held_out, _pairs(conditions, held_out.frame, only_flags))
    answers = (predictions if decisions is None else decisions)[_first(conditions, held_out.frame)]
    return Rules(
        bound.problem,
        tuple(rules[:-1]),
        "flags" if only_flags else "list",
        rules[-1],
        *agreement(bound, held_out, answers),
        len(held_out),
        None,
        bound.model,
        partial(_first, conditions[:-1]),
    )


def _clauses(bound: BoundModel, rows: Pool, max_rules: int, max_conditions: int) -> tuple[list[Clause], bool]:
    """The rules with the default last, and whether they are flags, of which the widest come first."""
    if bound.task.kind == "binary":
        *flags, default = ListSearch(rows, only_flags=True, max_conditions=max_conditions).run(max_rules)
        flags_nearly_all = any(not flag.box for flag in flags) or (
            not flags and 2 * default.losses.sum() > rows.weight.sum()
        )
        if not flags_nearly_all:
            return [*sorted(flags, key=lambda flag: -total_within(rows.weight, flag.inside)), default], True
    return ListSearch(rows, only_flags=False, max_conditions=max_conditions).run(max_rules), False


def _first(conditions: Conjunctions, frame: pd.DataFrame) -> Ints:
    first = np.full(len(frame), -1)
    for place in reversed(range(len(conditions))):
        first[all_hold(conditions[place], frame)] = place
    return first


def _pairs(conditions: Conjunctions, frame: pd.DataFrame, only_flags: bool) -> tuple[Ints, Ints]:
    """Positions of rows, and of the rules that they count for."""
    if not only_flags:
        return np.arange(len(frame)), _first(conditions, frame)
    holds = np.column_stack([all_hold(rule, frame) for rule in conditions])
    holds[:, -1] = ~holds[:, :-1].any(axis=1)
    row, rule = np.nonzero(holds)
    return row, rule
