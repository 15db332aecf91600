"""LightGBM's estimators and boosters."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explain.arrays import Floats, Ints
from explain.errors import InputError, listing
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.readers.base import NUMBER, BoosterReader, ExpectedColumn, Family, OffsetForm, as_outputs, is_a
from explain.models.readers.coding import CategoryCodes, Coding
from explain.models.readers.lightgbm_labels import candidates
from explain.models.readers.nodes import Nodes, positions_within
from explain.models.readers.objectives import LIGHTGBM, numbers_in, objective_named
from explain.models.sums import NotATreeSum, TreeSum

_ZERO = float(np.float32(1e-35))
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NAN_IS_ZERO, _ZERO_IS_MISSING = 0, 1
_FEWEST_TELLING_LEAVES = 3
_START_AT_THE_MEAN = (
    "regression",
    "binary",
    "cross_entropy",
    "multiclass",
    "multiclassova",
    "poisson",
    "gamma",
    "tweedie",
)
_LINKS: dict[str, tuple[links.Link, links.Scale]] = {
    "binary": (links.sigmoid, "log-odds"),
    "cross_entropy": (links.sigmoid, "log-odds"),
    "cross_entropy_lambda": (links.softplus, "transformed"),
    "multiclass": (links.softmax, "class-score"),
    "multiclassova": (links.sigmoid, "class-score"),
    "poisson": (links.exp, "log"),
    "gamma": (links.exp, "log"),
    "tweedie": (links.exp, "log"),
}


class LightGBMReader(BoosterReader):
    library, seconds_per_tree = "LightGBM", 6e-8

    @cached_property
    def is_bare(self) -> bool:
        return is_a(self.estimator, "lightgbm", "Booster")

    @property
    def booster(self) -> Any:
        return self.estimator if self.is_bare else self.estimator.booster_

    @property
    def is_fitted(self) -> bool:
        return self.is_bare or bool(self.estimator.__sklearn_is_fitted__())

    @cached_property
    def _text(self) -> tuple[dict[str, str], str, str]:
        """The header's fields, the trees and the parameters."""
        trees, _, parameters = self.booster.model_to_string(num_iteration=-1).rpartition("\nend of trees\n")
        header, _, trees = trees.partition("\nTree=0\n")
        return dict(line.partition("=")[::2] for line in header.split("\n")), "\n" + trees, parameters

    def _parameter(self, name: str) -> str:
        found = re.search(rf"\n\[{name}: (.*)\]\n", self._text[2])
        return found[1] if found else ""

    @property
    def _objective(self) -> list[str]:
        """Its name and options."""
        return self._text[0].get("objective", "custom").split()

    @property
    def _per_round(self) -> int:
        return int(self.booster.num_model_per_iteration())

    @property
    def has_trees(self) -> bool:
        return self.n_trees > 0

    @property
    def family(self) -> Family:
        return "forest" if "average_output" in self._text[0] else "boosting"

    @property
    def n_trees(self) -> int:
        count, best = int(self.booster.num_trees()), int(self.booster.best_iteration)
        return min(count, best * self._per_round) if best > 0 else count

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        names = tuple(self._text[0]["feature_names"].split(" "))
        return None if all(name == f"Column_{at}" for at, name in enumerate(names)) else names

    def spelling(self, name: str) -> str:
        return name.replace(" ", "_")

    @property
    def width(self) -> int:
        return int(self.booster.num_feature())

    @property
    def _ranges(self) -> list[str]:
        """What the model saw in each column: "[lowest:highest]", a list of category codes, or "none"."""
        return self._text[0]["feature_infos"].split(" ")

    @cached_property
    def _split_as_categories(self) -> list[int]:
        declared = {int(at) for at in re.findall(r"(?:^|,)(\d+)(?=,|$)", self._parameter("categorical_feature"))}
        return [at for at, seen in enumerate(self._ranges) if at in declared or (seen[0] != "[" and seen != "none")]

    def _recoded(self, data: Any) -> tuple[dict[int, tuple[object, ...]], set[int]]:
        """The labels of the columns that were pandas categories, and the columns of which that cannot be told."""
        stored = [tuple(labels) for labels in self.booster.pandas_categorical or ()]
        recoded, doubtful = {}, set()
        for labels, found in zip(stored, candidates(stored, self._ranges, data) if stored else (), strict=True):
            # Labels that are their own codes change nothing, wherever they are put.
            if len(found) == 1 or (found and data is not None and labels == tuple(range(len(labels)))):
                recoded[found[0]] = labels
            elif found and isinstance(data, pd.DataFrame):
                raise InputError(
                    f"This LightGBM model does not say which of {listing(data.columns[found])} had the categories "
                    f"{listing(labels)}. Pass the columns that were pandas categories in training as such."
                )
            else:
                doubtful |= set(found or range(self.width))
        return recoded, doubtful

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        recoded, doubtful = self._recoded(data)
        columns = [NUMBER] * self.width
        for at in self._split_as_categories:
            columns[at] = ExpectedColumn("category", dtype="code")
        for at in doubtful:
            columns[at] = ExpectedColumn()
        for at, labels in recoded.items():
            columns[at] = ExpectedColumn("category", labels, "category")
        return columns

    @cached_property
    def classes(self) -> tuple[Any, ...] | None:
        if not self.is_bare:
            return super().classes
        is_classifier = self._objective[0] in ("binary", "multiclass", "multiclassova")
        return tuple(range(max(2, self._per_round))) if is_classifier else None

    @property
    def n_targets(self) -> int:
        return self._per_round if self.classes is None else 1

    @property
    def objective(self) -> Objective:
        name, *options = self._objective
        if name == "custom" and self.classes is not None:
            # The hessians of a loss on log-odds are below 1; those of a loss on the outcome itself are mostly 1.
            hessians, counts, _ = next(self._first_round())
            return Objective(name, "unknown" if len(counts) > 1 and np.allclose(hessians, counts) else "probability")
        if name == "regression" and "sqrt" in options:
            return Objective(name, "typical")
        power = self._parameter("tweedie_variance_power")
        return objective_named(
            name,
            LIGHTGBM,
            is_classifier=self.classes is not None,
            levels=numbers_in(self._parameter("alpha")),
            power=float(power) if power else None,
        )

    def _first_round(self) -> Iterator[tuple[Floats, ...]]:
        """For each tree of the first round, each leaf's sum of hessians, number of rows and value."""
        for tree in self._text[1].split("\nTree=", self._per_round)[: self._per_round]:
            field = _Fields(tree)
            yield tuple(field(name, np.float64) for name in ("leaf_weight", "leaf_count", "leaf_value"))

    def _shows_class_weights(self) -> bool:
        """`class_weight` becomes row weights and is not stored, but the first round's leaves give it away.

        There all rows have the same hessian but for their weight. If that follows from the class, a leaf's rows per
        unit of hessian lie on a line against its value. With more classes, balanced weights make all start level.
        """
        starts, is_uneven = [], False
        for hessians, counts, values in self._first_round():
            if len(hessians) < _FEWEST_TELLING_LEAVES or hessians.min() <= 0:
                return False
            rows_per_hessian = counts / hessians
            if np.ptp(rows_per_hessian) > 0.05 * rows_per_hessian.mean() and np.ptp(values):
                if abs(np.corrcoef(rows_per_hessian, values)[0, 1]) > 0.99:
                    return True
                is_uneven = True
            starts.append(np.average(values, weights=hessians))
        return is_uneven and len(starts) > 1 and np.allclose(starts, -np.log(len(starts)), atol=1e-3)

    @property
    def reweighted(self) -> bool:
        name, given = self._objective[0], self._parameter
        is_scaled = given("is_unbalance") == "1" or given("scale_pos_weight") not in ("1", "")
        is_resampled = given("bagging_freq") != "0" and given("pos_bagging_fraction") != given("neg_bagging_fraction")
        return (
            (is_scaled and name in ("binary", "multiclassova"))
            or (is_resampled and name == "binary")
            or super().reweighted
            or self._shows_class_weights()
        )

    @property
    def constraints(self) -> dict[int, int]:
        return dict(enumerate(map(int, self._text[0].get("monotone_constraints", "").split())))

    @property
    def parameters(self) -> dict[str, Any]:
        return {"objective": self._objective[0]} if self.is_bare else dict(self.estimator.get_params())

    @property
    def errors(self) -> tuple[type[Exception], ...]:
        return (sys.modules["lightgbm"].basic.LightGBMError,)

    @property
    def is_conventional(self) -> bool:
        return not self.is_bare and (self.classes is None or self._objective[0] != "custom")

    def predict(self, data: Any) -> Floats:
        if self.is_conventional:
            return super().predict(data)
        values = as_outputs(self.booster.predict(data), classes=None)
        return as_outputs(self._link()[0](values) if self._objective[0] == "custom" else values, classes=self.classes)

    @property
    def _slope(self) -> float:
        return next((float(word[8:]) for word in self._objective if word.startswith("sigmoid:")), 1.0)

    @property
    def offset_form(self) -> OffsetForm | None:
        return None if self.family == "forest" else OffsetForm("init_score", self._per_round, self._slope)

    def predict_with_offset(self, data: Any, offset: Floats) -> Floats:
        raw = as_outputs(self.estimator.predict(data, raw_score=True), classes=None)
        return as_outputs(self._link()[0](self._slope * (raw + offset)), classes=self.classes)

    @property
    def shows_offset(self) -> bool:
        """The first tree takes in the mean outcome, and has its shrinkage set to 1, unless there was an offset."""
        name, given = self._objective[0], self._parameter
        if (
            name not in _START_AT_THE_MEAN
            or given("boost_from_average") != "1"
            or given("boosting") not in ("gbdt", "goss")
        ):
            return False
        hessians, counts, values = next(self._first_round())
        if len(values) < 2 or float(self._text[1].partition("\nshrinkage=")[2].split()[0]) == 1:
            return False
        # A mean whose score is exactly zero, as of evenly balanced classes, is not taken in either.
        is_even = np.allclose(hessians, counts * self._slope**2 / 4, rtol=1e-3) or self.reweighted
        leaves_nothing = abs(np.average(values, weights=hessians)) < 1e-4 * np.abs(values).max()
        return not (leaves_nothing or (is_even and self._link()[0] is links.sigmoid))

    def _link(self) -> tuple[links.Link, links.Scale]:
        name, *options = self._objective
        if name == "custom" and self.classes is not None:
            return links.of_classes(self._per_round)
        if "sqrt" in options:
            return links.signed_square, "transformed"
        return _LINKS.get(name, (links.identity, "target"))

    def read(self, data: Any) -> TreeSum:
        text = self._text[1]
        if "\nis_linear=1" in text:
            raise NotATreeSum("linear-leaves")
        nodes, zero_is_missing = _nodes(text)
        recoded = self._recoded(data)[0] if isinstance(data, pd.DataFrame) else {}
        coding = Coding(
            single=getattr(getattr(data, "dtype", None), "kind", "f") != "f",  # only float arrays keep their type
            labels={column: CategoryCodes(pd.Index(labels)) for column, labels in recoded.items()},
            truncated=tuple(column for column in self._split_as_categories if column not in recoded),
            tiny=_ZERO,
            zero_is_missing=zero_is_missing,
        )
        weight = self._slope * (self._per_round / self.n_trees if self.family == "forest" else 1)
        stage, output = np.divmod(np.arange(len(nodes.sizes)), self._per_round)
        total = nodes.tree_sum(coding, width=self.width, base=np.zeros(self._per_round), output=output, weight=weight)
        link, scale = self._link()
        return replace(
            total,
            link=link,
            scale=scale,
            stage=stage if self.family == "boosting" else None,
            n_used=self.n_trees if self.n_trees < len(stage) else None,
        ).two_classes_as_one(self.classes)

    def gains(self) -> tuple[Floats, str] | None:
        return self.booster.feature_importance("gain"), "gain"

    def state(self) -> object:
        trees = self._text[1].partition(f"\nTree={self.n_trees}\n")[0].strip()
        return trees, self._objective, self.names, self.booster.pandas_categorical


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


def _nodes(text: str) -> tuple[Nodes, tuple[int, ...]]:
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
