"""What LightGBM's model text holds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Floats, Ints
from explain.models.readers.base import is_a
from explain.models.readers.nodes import Nodes, positions_within

_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NAN_IS_ZERO, _ZERO_IS_MISSING = 0, 1


class StoredBooster:
    """The booster of an estimator, or a bare one."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @cached_property
    def is_bare(self) -> bool:
        return is_a(self.estimator, "lightgbm", "Booster")

    @property
    def booster(self) -> Any:
        return self.estimator if self.is_bare else self.estimator.booster_

    @cached_property
    def _text(self) -> tuple[dict[str, str], str, str]:
        """The header's fields, the trees and the parameters."""
        trees, _, parameters = self.booster.model_to_string(num_iteration=-1).rpartition("\nend of trees\n")
        header, _, trees = trees.partition("\nTree=0\n")
        return dict(line.partition("=")[::2] for line in header.split("\n")), "\n" + trees, parameters

    @property
    def header(self) -> dict[str, str]:
        return self._text[0]

    @property
    def trees(self) -> str:
        return self._text[1]

    def parameter(self, name: str) -> str:
        found = re.search(rf"\n\[{name}: (.*)\]\n", self._text[2])
        return found[1] if found else ""

    @property
    def objective(self) -> list[str]:
        """Its name and options."""
        return self.header.get("objective", "custom").split()

    @property
    def per_round(self) -> int:
        return int(self.booster.num_model_per_iteration())

    @property
    def slope(self) -> float:
        return next((float(word[8:]) for word in self.objective if word.startswith("sigmoid:")), 1.0)

    def first_round(self) -> Iterator[tuple[Floats, ...]]:
        """For each tree of the first round, each leaf's sum of hessians, number of rows and value."""
        for tree in self.trees.split("\nTree=", self.per_round)[: self.per_round]:
            field = _Fields(tree)
            yield tuple(field(name, np.float64) for name in ("leaf_weight", "leaf_count", "leaf_value"))


class _Fields:
    """The `name=numbers` lines of all trees."""

    def __init__(self, text: str) -> None:
        self._lines: dict[str, list[str]] = defaultdict(list)
        for line in text.split("\n"):
            name, _, numbers = line.partition("=")
            if numbers:
                self._lines[name].append(numbers)
            elif name == "leaf_count":  # older versions leave it empty for a tree of one leaf
                self._lines[name].append("0")

    def __call__(self, name: str, dtype: type = np.int64) -> NDArray[Any]:
        """One field of every tree, end to end."""
        lines = self._lines[name]
        return np.loadtxt([" ".join(lines)], dtype, ndmin=1) if lines else np.zeros(0, dtype)


def nodes_of(text: str) -> tuple[Nodes, tuple[int, ...]]:
    """Each tree's splits and then its leaves; and the columns in which zero is missing."""
    field = _Fields(text)
    n_leaves = field("num_leaves")
    sizes = 2 * n_leaves - 1
    inner = positions_within(sizes) < np.repeat(n_leaves - 1, sizes)

    def spread(splits: Any, leaves: Any) -> NDArray[Any]:
        values = np.empty(len(inner), splits.dtype)
        values[inner], values[~inner] = splits, leaves
        return values

    def children(name: str) -> Ints:
        child = field(name)
        return spread(np.where(child < 0, np.repeat(n_leaves - 1, n_leaves - 1) + ~child, child), -1)

    column, threshold, decision = (field("split_feature"), field("threshold", np.float64), field("decision_type"))
    categorical, missing = decision & _CATEGORICAL > 0, decision >> 2 & 3
    missing_left = np.where(missing == _NAN_IS_ZERO, threshold >= 0, decision & _DEFAULT_LEFT > 0)
    counts = spread(field("internal_count"), field("leaf_count"))
    nodes = Nodes(
        sizes=sizes,
        left=children("left_child"),
        right=children("right_child"),
        column=spread(column, 0),
        threshold=spread(threshold, 0),
        missing_left=spread(missing_left & ~categorical, False),
        cover=counts,
        value=spread(np.zeros(len(column)), field("leaf_value", np.float64)),
        rows=counts,
    )
    if categorical.any():
        tree = np.repeat(np.arange(len(sizes)), n_leaves - 1)[categorical]
        words = _category_words(field, tree, threshold[categorical].astype(np.int64))
        nodes = replace(nodes, category_nodes=np.flatnonzero(inner)[categorical], category_words=words)
    return nodes, tuple(np.unique(column[(missing == _ZERO_IS_MISSING) & ~categorical]).tolist())


def _category_words(field: _Fields, tree: Ints, within: Ints) -> NDArray[np.uint32]:
    """Set number `within` of each given tree."""
    n_sets = field("num_cat")
    lengths = np.diff(field("cat_boundaries"))
    lengths = lengths[lengths > 0]  # the others step from one tree's last boundary to the next one's 0
    words = np.zeros((len(lengths), lengths.max()), np.uint32)
    words[np.repeat(np.arange(len(lengths)), lengths), positions_within(lengths)] = field("cat_threshold")
    return np.asarray(words[(np.cumsum(n_sets) - n_sets)[tree] + within])
