"""The trees in CatBoost's JSON."""

from dataclasses import dataclass

import numpy as np

from explain.arrays import Floats, Ints, packed
from explain.models.readers.catboost_statistics import Record, Statistics
from explain.models.readers.nodes import Nodes


@dataclass(frozen=True, eq=False)
class _Layout:
    """Trees end to end. A row that passes a node's test, `splits[test]`, goes right. Leaves have test -1."""

    splits: list[Record]
    sizes: Ints
    left: Ints
    right: Ints
    test: Ints
    value: Floats
    cover: Floats


def one_hot_places(document: Record) -> dict[int, int]:
    """For each one-hot column, its place among the categorical ones."""
    categorical = document["features_info"].get("categorical_features", ())
    return {one["flat_feature_index"]: one["feature_index"] for one in categorical if one.get("values")}


def read_nodes(document: Record, statistics: Statistics | None, width: int) -> Nodes:
    """The statistics count as columns, after the model's own `width`."""
    features = document["features_info"]
    numeric, categorical = (
        {feature["feature_index"]: feature for feature in features.get(kind, ())}
        for kind in ("float_features", "categorical_features")
    )

    def described(split: Record) -> tuple[int, float, bool, int]:
        if statistics and split["split_type"] == "OnlineCtr":
            statistic, rank = statistics.tests[split["split_index"]]
            return width + statistic, rank, False, -1
        if split["split_type"] == "OneHotFeature":
            feature = categorical[split["cat_feature_index"]]
            return feature["flat_feature_index"], 0.0, False, feature["values"].index(split["value"])
        feature = numeric[split["float_feature_index"]]
        return feature["flat_feature_index"], split["border"], feature["nan_value_treatment"] != "AsTrue", -1

    layout = _nested(document["trees"]) if "trees" in document else _symmetric(document["oblivious_trees"])
    tests = [*map(described, layout.splits), (0, 0.0, False, -1)]  # the last is the leaves'
    column, border, missing_left, code = (np.array(field)[layout.test] for field in zip(*tests, strict=True))
    is_coded = code >= 0
    return Nodes(
        sizes=layout.sizes,
        left=np.where(is_coded, layout.right, layout.left),  # a set's members go left
        right=np.where(is_coded, layout.left, layout.right),
        column=column,
        threshold=border.astype(np.float32),
        missing_left=missing_left,
        cover=layout.cover,
        value=layout.value,
        category_nodes=np.flatnonzero(is_coded),
        category_words=packed(code[is_coded, None] == np.arange(code.max(initial=0) + 1)),
    )


def _symmetric(trees: list[Record]) -> _Layout:
    """In heap order, with the last split at the root as in CatBoost's own SHAP values."""
    splits: list[Record] = []
    tests, values, covers = [], [], []
    for tree in trees:
        own = (tree["splits"] or [])[::-1]
        n_leaves = 2 ** len(own)
        tests.append(np.repeat([*range(len(splits), len(splits) + len(own)), -1], 2 ** np.arange(len(own) + 1)))
        leaves = np.reshape(tree["leaf_values"], (n_leaves, -1))
        values += [np.zeros_like(leaves[1:]), leaves]
        weights = np.array(tree["leaf_weights"], np.float64)
        covers += [weights.reshape(2**level, -1).sum(axis=1) for level in range(len(own) + 1)]
        splits += own
    left = np.concatenate([np.where(test < 0, -1, 2 * np.arange(len(test)) + 1) for test in tests])
    sizes = np.array([len(test) for test in tests])
    return _Layout(splits, sizes, left, left + 1, np.concatenate(tests), np.concatenate(values), np.concatenate(covers))


def _nested(trees: list[Record]) -> _Layout:
    """Level by level."""
    splits: list[Record] = []
    sizes, lefts, tests, values, covers = [], [], [], [], []
    for root in trees:
        nodes, left = [root], []
        for node in nodes:
            is_split = "split" in node
            left.append(len(nodes) if is_split else -1)
            tests.append(len(splits) if is_split else -1)
            if is_split:
                splits.append(node["split"])
                nodes.extend([node["left"], node["right"]])
        cover = [node.get("weight", 0.0) for node in nodes]
        for at in reversed(range(len(nodes))):
            if left[at] >= 0:
                cover[at] = cover[left[at]] + cover[left[at] + 1]
        sizes.append(len(nodes))
        values += [node["value"] for node in nodes if "split" not in node]
        lefts += left
        covers += cover
    children, leaves = np.array(lefts), np.reshape(values, (len(values), -1))
    value = np.zeros((len(children), leaves.shape[1]))
    value[children < 0] = leaves
    return _Layout(splits, np.array(sizes), children, children + 1, np.array(tests), value, np.array(covers))
