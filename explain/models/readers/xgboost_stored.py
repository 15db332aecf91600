"""What XGBoost's JSON holds."""

import json
import re
import sys
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explain.arrays import Floats, Ints
from explain.models.readers.base import REFUSALS, is_a
from explain.models.readers.nodes import Nodes
from explain.models.readers.objectives import numbers_in

LOGISTIC = ("binary:logistic", "reg:logistic")
LOGARITHMIC = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft")
LEAST_GAP = 1e-6
_INTEGERS = "left_children right_children split_indices default_left categories categories_nodes categories_sizes"
_OTHERS = "split_conditions sum_hessian loss_changes base_weights leaf_weights parents split_type categories_segments"
_LIST_OF_NUMBERS = re.compile(r'"(' + f"{_INTEGERS} {_OTHERS}".replace(" ", "|") + r')":\[([^\]]*)\]')


class StoredTrees:
    """Each list that XGBoost keeps per tree, for all trees end to end. The lists come as text."""

    def __init__(self, trees: list[dict[str, Any]]) -> None:
        self.leaf_width = max(1, int(trees[0]["tree_param"]["size_leaf_vector"]))
        self._trees = trees
        self._values: dict[str, NDArray[Any]] = {}
        self.sizes = self._counts("left_children")
        self.roots = np.cumsum(self.sizes) - self.sizes

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._values:
            dtype = np.int32 if name in _INTEGERS.split() else np.float32
            lists = [np.fromstring(tree.get(name, ""), dtype, sep=",") for tree in self._trees]
            self._values[name] = np.concatenate(lists)
        return self._values[name]

    @cached_property
    def first(self) -> "StoredTrees":
        return StoredTrees(self._trees[:1])

    def _counts(self, name: str) -> Ints:
        return np.array([tree[name].count(",") + 1 if tree.get(name) else 0 for tree in self._trees])

    @cached_property
    def _category_nodes(self) -> Ints:
        return np.asarray(self["categories_nodes"] + np.repeat(self.roots, self._counts("categories_nodes")))

    def nodes(self) -> Nodes:
        left, right, condition = self["left_children"].copy(), self["right_children"].copy(), self["split_conditions"]
        missing_left = self["default_left"] == 1
        value = condition
        if self.leaf_width > 1:
            counts = self._counts("leaf_weights")
            first_leaf = np.repeat((np.cumsum(counts) - counts) // self.leaf_width, self.sizes)
            value = self["leaf_weights"].reshape(-1, self.leaf_width)[np.where(left < 0, first_leaf + right, 0)]
        chosen = self._category_nodes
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
        tested = np.repeat(self["split_indices"][self._category_nodes], self["categories_sizes"])
        return int(self["categories"][tested == column].max(initial=-1))


class StoredBooster:
    """The booster of an estimator, or a bare one. Each part is parsed when it is first needed."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @cached_property
    def is_bare(self) -> bool:
        return is_a(self.estimator, "xgboost", "Booster")

    @property
    def booster(self) -> Any:
        return self.estimator if self.is_bare else self.estimator.get_booster()

    @cached_property
    def config(self) -> dict[str, Any]:
        return dict(json.loads(self.booster.save_config())["learner"])

    @cached_property
    def _parsed(self) -> tuple[dict[str, Any], StoredTrees]:
        # Left as text, the lists are read only when needed, and never become millions of Python's objects.
        learner = json.loads(_LIST_OF_NUMBERS.sub(r'"\1":"\2"', self.booster.save_raw("json").decode()))["learner"]
        booster = learner["gradient_booster"]
        model = booster.get("gbtree", booster)["model"]
        trees = StoredTrees(model.pop("trees"))
        # Dart's weights lie within the trees' record or beside it, by version.
        return {**learner["learner_model_param"], **booster, **model}, trees

    @property
    def model(self) -> dict[str, Any]:
        return self._parsed[0]

    @property
    def trees(self) -> StoredTrees:
        return self._parsed[1]

    @property
    def objective(self) -> str:
        return str(self.config["objective"]["name"])

    @property
    def objective_settings(self) -> dict[str, Any]:
        """Each objective keeps them in groups with names of its own."""
        groups = [group for group in self.config["objective"].values() if isinstance(group, dict)]
        return {key: value for group in groups for key, value in group.items()}

    @cached_property
    def rounds(self) -> int:
        """The estimators stop at the best round; a bare booster uses all."""
        best = None if self.is_bare else self.booster.attr("best_iteration")
        return int(self.booster.num_boosted_rounds()) if best is None else int(best) + 1

    @property
    def parallel(self) -> int:
        booster = self.config["gradient_booster"]
        return int(booster.get("gbtree", booster).get("gbtree_model_param", {}).get("num_parallel_tree", 1))

    @property
    def n_trees(self) -> int:
        try:
            return int(self.model["iteration_indptr"][self.rounds])
        except REFUSALS:  # an unknown format still gets a report
            return self.rounds * self.parallel

    @property
    def width(self) -> int:
        return int(self.config["learner_model_param"]["num_feature"])

    @property
    def n_targets(self) -> int:
        return int(self.config["learner_model_param"].get("num_target", 1))

    @property
    def n_scores(self) -> int:
        return max(self.n_targets, int(self.config["learner_model_param"]["num_class"]))

    def base(self) -> Floats:
        score = np.array(numbers_in(self.model["base_score"]), dtype=np.float32).astype(np.float64)
        if self.objective in LOGISTIC:
            score = np.log(score / (1 - score))
        elif self.objective in LOGARITHMIC:
            score = np.log(score)
        elif self.objective == "reg:expectileerror":
            gaps = np.maximum(np.diff(score) - LEAST_GAP, LEAST_GAP)
            score[1:] = gaps + np.log(-np.expm1(-gaps))
        return np.broadcast_to(score, max(self.model["tree_info"]) + self.trees.leaf_width)


def installed_version() -> list[int]:
    return [int(part) for part in sys.modules["xgboost"].__version__.split(".")[:2]]
