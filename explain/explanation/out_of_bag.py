"""Whether a forest's own training rows can be judged by the trees that never saw them."""

import numpy as np
from scipy.special import bdtr, bdtrc

from explain.arrays import Flags, Ints
from explain.evaluation.problem import Problem
from explain.inputs.dataset import Dataset
from explain.models import Model
from explain.models.training import facts

_ENOUGH_TREES = 10
_MOST_LEFT_OUT = 0.05
_NEGLIGIBLE_SHARE = 0.002


def out_of_bag_trees(model: Model, data: Dataset, problem: Problem) -> Flags | None:
    """Which trees never saw each row, shaped (trees, rows), once the leaf counts confirm the training rows."""
    return problem.memo(
        (out_of_bag_trees, data), lambda: _if_even(facts.in_bag(model, data.frame), problem.task.strata(data.outcomes))
    )


def _if_even(in_bag: Flags | None, classes: Ints) -> Flags | None:
    """None unless the trees that left rows out judge all kinds of row alike.

    Class and sample weights put heavy rows in nearly every tree's sample. Judging the rest would drop just the
    rows that matter most, so no class may have more thinly judged rows than an even draw would leave.
    """
    if in_bag is None:
        return None
    n_trees, counts = len(in_bag), len(in_bag) - in_bag.sum(axis=0)
    too_few = int(np.clip(counts.mean() / 4, 1, _ENOUGH_TREES)) - 1
    by_chance = bdtr(too_few, n_trees, counts.mean() / n_trees)
    sizes = np.bincount(classes)
    thin = np.bincount(classes[counts <= too_few], minlength=len(sizes))
    is_even = (bdtrc(thin - 1, sizes, max(by_chance, _NEGLIGIBLE_SHARE)) > 1e-4).all()
    return ~in_bag if is_even and by_chance <= _MOST_LEFT_OUT else None
