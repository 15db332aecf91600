"""CatBoost's target statistics, as inputs of its symmetric trees.

Such a tree asks every question of every row, so a row's leaves tell on which side of each border a statistic lies.
The statistics themselves are never rebuilt.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explain.arrays import Floats, Ints
from explain.models.pipelines.probing import select_rows
from explain.models.sums import NotATreeSum

Record = dict[str, Any]

_LEAVES_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Statistics:
    """Those that some tree tests. The value given for one is the number of its tested borders that a row is above."""

    columns: list[list[int]]
    """The categorical columns of each. As in CatBoost's own SHAP values, other splits that refine it do not count."""
    tests: dict[int, tuple[int, int]]
    """By `split_index`, in order: the statistic, and the border's rank among its tested ones."""
    asked_at: Ints
    """For each test, a tree that makes it and its bit in that tree's leaf index."""

    @cached_property
    def sources(self) -> list[int]:
        return sorted({column for columns in self.columns for column in columns})

    def values(self, leaves: Any) -> Floats:
        """From leaf indexes shaped (rows, trees)."""
        by_tree = np.ascontiguousarray(leaves.T, np.uint16)  # a tree has at most 16 levels
        values = np.zeros((len(self.columns), len(leaves)), np.uint16)
        for (statistic, _), (tree, bit) in zip(self.tests.values(), self.asked_at.tolist(), strict=True):
            values[statistic] += by_tree[tree] >> bit & 1
        return np.asarray(values.T, dtype=np.float64)


def statistics_in(document: Record) -> Statistics | None:
    features = document["features_info"]
    if not features.get("ctrs"):
        return None
    if "oblivious_trees" not in document:
        raise NotATreeSum("target-statistics")
    categorical = {one["feature_index"]: one for one in features["categorical_features"]}
    # Splits are numbered through the numeric borders, the one-hot values, and then the statistics' borders.
    first = sum(len(one.get("borders") or ()) for one in features.get("float_features", ()))
    first += sum(len(one.get("values") or ()) for one in categorical.values())
    borders = [(at, border) for at, ctr in enumerate(features["ctrs"]) for border in ctr["borders"]]
    asked = {
        split["split_index"]: (split["border"], tree, bit)
        for tree, record in enumerate(document["oblivious_trees"])
        for bit, split in enumerate(record["splits"] or ())
        if split["split_type"] == "OnlineCtr"
    }
    used: dict[int, list[int]] = {}
    for index in sorted(asked):
        ctr, border = borders[index - first]
        if border != asked[index][0]:
            raise ValueError("a split names no statistic")
        used.setdefault(ctr, []).append(index)
    columns = [
        [
            categorical[element["cat_feature_index"]]["flat_feature_index"]
            for element in features["ctrs"][ctr]["elements"]
            if element["combination_element"] == "cat_feature_value"
        ]
        for ctr in used
    ]
    tests = {index: (at, rank) for at, own in enumerate(used.values()) for rank, index in enumerate(own)}
    return Statistics(columns, tests, np.array([asked[index][1:] for index in tests])) if tests else None


def with_statistics(model: Any, statistics: Statistics, coding: Callable[[Any], Floats], data: Any) -> Floats:
    """The inputs that `coding` gives, and then the statistics."""
    plain, step = coding(data), max(1, _LEAVES_AT_ONCE // model.tree_count_)
    inputs = np.empty((len(plain), plain.shape[1] + len(statistics.columns)), order="F")
    inputs[:, : plain.shape[1]] = plain
    for rows in (slice(start, start + step) for start in range(0, len(plain), step)):
        inputs[rows, plain.shape[1] :] = statistics.values(model.calc_leaf_indexes(select_rows(data, rows)))
    return inputs
