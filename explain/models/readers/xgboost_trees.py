"""The trees in XGBoost's JSON."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Ints
from explain.models.readers.nodes import Nodes

_FIELDS = {
    np.int32: "left_children right_children split_indices default_left categories categories_nodes categories_sizes",
    np.float32: "split_conditions sum_hessian loss_changes base_weights leaf_weights",
}


class StoredTrees:
    """Each list that XGBoost keeps per tree, for all trees end to end."""

    def __init__(self, trees: list[dict[str, Any]]) -> None:
        self.leaf_width = max(1, int(trees[0]["tree_param"]["size_leaf_vector"]))
        self._values: dict[str, NDArray[Any]] = {}
        self._counts: dict[str, Ints] = {}
        for dtype, names in _FIELDS.items():
            for name in names.split():
                lists = [tree.get(name, ()) for tree in trees]
                self._values[name] = np.fromiter(chain.from_iterable(lists), dtype)
                self._counts[name] = np.array([len(values) for values in lists])
        self.sizes = self._counts["left_children"]
        self.roots = np.cumsum(self.sizes) - self.sizes

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._values[name]

    def nodes(self) -> Nodes:
        left, right, condition = self["left_children"].copy(), self["right_children"].copy(), self["split_conditions"]
        missing_left = self["default_left"] == 1
        value = condition
        if self.leaf_width > 1:
            counts = self._counts["leaf_weights"]
            first_leaf = np.repeat((np.cumsum(counts) - counts) // self.leaf_width, self.sizes)
            value = self["leaf_weights"].reshape(-1, self.leaf_width)[np.where(left < 0, first_leaf + right, 0)]
        chosen = self["categories_nodes"] + np.repeat(self.roots, self._counts["categories_nodes"])
        # The listed categories go right, so those nodes' children change places.
        left[chosen], right[chosen], missing_left[chosen] = right[chosen], left[chosen], ~missing_left[chosen]
        return Nodes(
            sizes=self.sizes,
            left=left,
            right=right,
            column=self["split_indices"],
            threshold=np.nextafter(condition, np.float32(-np.inf)),  # between float32 values, < t is <= this
            missing_left=missing_left,
            cover=self["sum_hessian"].reshape(len(left)),
            value=value,
            category_nodes=chosen,
            category_words=self._category_words(),
        )

    def _category_words(self) -> NDArray[np.uint32]:
        codes, lengths = self["categories"], self["categories_sizes"]
        words = np.zeros((len(lengths), codes.max(initial=0) // 32 + 1), np.uint32)
        bits = np.uint32(1) << (codes % 32).astype(np.uint32)
        np.bitwise_or.at(words, (np.repeat(np.arange(len(lengths)), lengths), codes // 32), bits)
        return words

    def highest_code(self, column: int) -> int:
        """The highest category code that a split on the column names, or -1."""
        chosen = self["categories_nodes"] + np.repeat(self.roots, self._counts["categories_nodes"])
        tested = np.repeat(self["split_indices"][chosen], self["categories_sizes"])
        return int(self["categories"][tested == column].max(initial=-1))
