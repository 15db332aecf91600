"""Are the rows being judged really apart from those that the model learnt from?"""

from dataclasses import dataclass

import numpy as np

from explain.arrays import Flags
from explain.evaluation.copies import copied_rows
from explain.evaluation.shared_groups import Sharing, by_key, column_names, key_codes
from explain.explanation.bound_model import BoundModel
from explain.explanation.training_range import is_training_data
from explain.inputs.dataset import Dataset
from explain.inputs.sampling import spread_sample
from explain.memo import once

_MOST_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class JudgedAndTraining:
    """Judged rows and training rows.

    Where they `are_one_table`, a random quarter of the judged rows faces the rest, much as a row that is out of bag
    faces a tree's sample.
    """

    rows: Dataset
    others: Dataset
    are_one_table: bool


@once
def sides(bound: BoundModel) -> JudgedAndTraining:
    seed = bound.problem.seed
    rows, train = bound.data.take(spread_sample(len(bound.data), _MOST_ROWS, seed)), bound.train
    if train is not None and not is_training_data(bound):
        return JudgedAndTraining(rows, train.take(spread_sample(len(train), _MOST_ROWS, seed)), False)
    order = np.random.default_rng([seed, 21]).permutation(len(rows))
    cut = max(1, len(rows) // 4)
    return JudgedAndTraining(rows.take(order[:cut]), rows.take(order[min(cut, len(rows) - 1) :]), True)


@once
def copies(bound: BoundModel) -> Flags:
    """Which of the rows of `sides` are copies of the others."""
    return copied_rows(bound.problem, sides(bound).rows, sides(bound).others)


@once
def shared_by_grouping(bound: BoundModel) -> Sharing | None:
    """By the groups that were named or found; None where there are none, or the training rows lack them."""
    pair, grouping = sides(bound), bound.problem.grouping
    columns = () if grouping.column is None else (grouping.column,)
    if grouping.kind == "rows":
        return None
    if pair.are_one_table or bound.is_fold:
        return by_key(pair.rows, pair.others, pair.rows.groups, pair.others.groups, columns)
    if not columns or columns[0] not in column_names(pair.others):
        return None
    return by_key(pair.rows, pair.others, *key_codes(pair.rows, pair.others, columns, daily=grouping.is_daily), columns)
