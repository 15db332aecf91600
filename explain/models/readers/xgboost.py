"""XGBoost's estimators and boosters."""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import InputError
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.readers.base import (
    NUMBER,
    REFUSALS,
    BoosterReader,
    ExpectedColumn,
    Family,
    OffsetForm,
    as_outputs,
    is_a,
    is_unaltered,
)
from explain.models.readers.coding import CategoryCodes, Coding
from explain.models.readers.objectives import XGBOOST, numbers_in, objective_named
from explain.models.readers.xgboost_start import sampling_slack, step_left_by_base_score
from explain.models.readers.xgboost_trees import StoredTrees
from explain.models.sums import SINGLE, TreeSum

_LOGISTIC = ("binary:logistic", "reg:logistic")
_LOGARITHMIC = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft")
_GIVES_NO_PROBABILITY = ("binary:logitraw", "multi:softmax")
_SORTS_QUANTILES = _KEEPS_ACCENTS = [3, 4]
_LEAST_GAP = 1e-6
_DEFAULT_START = 0.5
_FEWEST_EQUAL_ROOTS = 8
_MOST_SAMPLING_ERROR = 2.0
"""Four standard deviations of an outcome that is 0 as often as 1."""


class XGBoostReader(BoosterReader):
    library, seconds_per_tree = "XGBoost", 1e-8

    @property
    def absent(self) -> float:
        return np.nan

    @cached_property
    def is_bare(self) -> bool:
        return is_a(self.estimator, "xgboost", "Booster")

    @property
    def booster(self) -> Any:
        return self.estimator if self.is_bare else self.estimator.get_booster()

    @cached_property
    def _config(self) -> dict[str, Any]:
        return dict(json.loads(self.booster.save_config())["learner"])

    @cached_property
    def _stored(self) -> tuple[dict[str, Any], StoredTrees]:
        learner = json.loads(self.booster.save_raw("json"))["learner"]
        booster = learner["gradient_booster"]
        model = booster.get("gbtree", booster)["model"]
        trees = StoredTrees(model.pop("trees"))
        # Dart's weights lie within the trees' record or beside it, by version.
        return {**learner["learner_model_param"], **booster, **model}, trees

    @property
    def _model(self) -> dict[str, Any]:
        return self._stored[0]

    @property
    def _trees(self) -> StoredTrees:
        return self._stored[1]

    @property
    def _objective(self) -> str:
        return str(self._config["objective"]["name"])

    @property
    def is_fitted(self) -> bool:
        try:
            return (self.is_bare or self.estimator.__sklearn_is_fitted__()) and bool(self.booster.num_features())
        except ValueError:
            return False

    @property
    def has_trees(self) -> bool:
        return self._config["gradient_booster"]["name"] != "gblinear" and self._rounds > 0

    @cached_property
    def _rounds(self) -> int:
        """The estimators stop at the best round; a bare booster uses all."""
        best = None if self.is_bare else self.booster.attr("best_iteration")
        return int(self.booster.num_boosted_rounds()) if best is None else int(best) + 1

    @property
    def family(self) -> Family:
        return "forest" if self._rounds == 1 and self._parallel > 1 else "boosting"

    @property
    def _parallel(self) -> int:
        booster = self._config["gradient_booster"]
        return int(booster.get("gbtree", booster).get("gbtree_model_param", {}).get("num_parallel_tree", 1))

    @property
    def n_trees(self) -> int:
        try:
            return int(self._model["iteration_indptr"][self._rounds])
        except REFUSALS:  # an unknown format still gets a report
            return self._rounds * self._parallel

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        return tuple(self.booster.feature_names or ()) or None

    @property
    def width(self) -> int:
        return int(self._config["learner_model_param"]["num_feature"])

    @cached_property
    def _categories(self) -> dict[int, tuple[object, ...]]:
        """Each categorical column's labels; none where the model was fitted on codes or does not keep them."""
        chosen = [column for column, kind in enumerate(self.booster.feature_types or ()) if kind == "c"]
        try:
            stored = self._model["cats"]["enc"] if chosen else []
            return {column: () if column in self._garbled else _labels(stored[column]) for column in chosen}
        except REFUSALS:
            return dict.fromkeys(chosen, ())

    @cached_property
    def _garbled(self) -> dict[int, dict[str, Any]]:
        """Older versions cut labels at counts of letters, not of bytes, which spoils lists that are not ASCII."""
        if "c" not in (self.booster.feature_types or ()) or _installed_version() >= _KEEPS_ACCENTS:
            return {}
        stored = enumerate(self._model.get("cats", {}).get("enc", ()))
        return {at: one for at, one in stored if "offsets" in one and not _bytes(one).isascii()}

    def _require_training_labels(self, data: pd.DataFrame) -> None:
        for column, stored in self._garbled.items():
            labels = [str(label) for label in data.iloc[:, column].astype("category").cat.categories]
            is_same = np.diff(stored["offsets"]).tolist() == [len(label) for label in labels]
            if not (is_same and "".join(labels).encode().startswith(_bytes(stored))):
                raise InputError(
                    f"This version of XGBoost cannot match the accented categories of {data.columns[column]!r}. "
                    "Give that column the categories that it had in training, in their order."
                )

    def _require_training_codes(self, name: object, column: "pd.Series[Any]", at: int) -> None:
        """Before 3.1 a model keeps no labels, and takes each category's position for the one it had in training."""
        if isinstance(column.dtype, pd.CategoricalDtype):
            is_sound = len(column.dtype.categories) > self._trees.highest_code(at)
        else:
            # Without names it was fitted on an array, and so on codes. The labels 0, 1, 2... are their own codes.
            values = set(column.dropna().unique())
            is_sound = column.dtype.kind in "iuf" and (self.names is None or values == set(range(len(values))))
        if not is_sound:
            raise InputError(
                f"This XGBoost model keeps no labels for the categories of {str(name)!r}. Pass that column as a pandas "
                "category with all the categories of training, in their order, or fit it with XGBoost 3.1 or later."
            )

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        if isinstance(data, pd.DataFrame):
            for at, labels in self._categories.items():
                if not labels and at not in self._garbled:
                    self._require_training_codes(data.columns[at], data.iloc[:, at], at)
        # Newer versions refuse an unseen label; older ones mostly take it for the next one in the alphabet.
        known = self._categories
        return [
            ExpectedColumn("category", known[at], "category", is_closed=bool(known[at]) or at in self._garbled)
            if at in known
            else NUMBER
            for at in range(self.width)
        ]

    @cached_property
    def classes(self) -> tuple[Any, ...] | None:
        if not self.is_bare and not is_a(self.estimator, "xgboost", "XGBClassifier"):
            return None
        if self._objective.startswith("multi:"):
            count = int(self._config["learner_model_param"]["num_class"])
        elif self._objective.startswith("binary:") or not self.is_bare:
            count = 2
        else:
            return None
        return super().classes or tuple(range(count))

    @property
    def n_targets(self) -> int:
        return int(self._config["learner_model_param"].get("num_target", 1))

    @property
    def objective(self) -> Objective:
        name, is_classifier = self._objective, self.classes is not None
        if name == "reg:squarederror" and self._has_custom_objective():
            return Objective("custom", "unknown")
        if not is_classifier and name in (*_GIVES_NO_PROBABILITY, "multi:softprob"):
            return Objective(name, "unknown")
        groups = [group for group in self._config["objective"].values() if isinstance(group, dict)]
        stored = {key: value for group in groups for key, value in group.items()}
        levels = numbers_in(stored.get("quantile_alpha") or stored.get("expectile_alpha", ""))
        power = float(str(np.float32(stored.get("tweedie_variance_power", "nan"))))  # 1.2 is stored as 1.20000005
        return objective_named(name, XGBOOST, is_classifier=is_classifier, levels=levels, power=power)

    def _has_custom_objective(self) -> bool:
        """A booster that was trained with a function keeps the default objective's name, but leaves traces."""
        if callable(getattr(self.estimator, "objective", None)):
            return True
        try:
            model, trees = self._stored
        except REFUSALS:
            return False
        # Unless told otherwise, squared error starts from the mean outcome, and a function from the default.
        is_estimated, hessians = model["boost_from_average"] == "1", trees["sum_hessian"]
        if not len(hessians) or (is_estimated and set(numbers_in(model["base_score"])) != {_DEFAULT_START}):
            return False
        # The hessians of squared error count rows, or add up to the same weight in every tree.
        if not (np.array_equal(hessians, hessians.round()) or np.allclose(hessians[trees.roots], hessians[0])):
            return True
        # If the default happens to be the mean, the first root has only sampling error to add.
        return is_estimated and bool(abs(trees["base_weights"][0]) * np.sqrt(hessians[0]) > _MOST_SAMPLING_ERROR)

    @property
    def reweighted(self) -> bool:
        trained = self._config["objective"].get("reg_loss_param", {}).get("scale_pos_weight", 1)
        return float(trained) != 1

    @property
    def constraints(self) -> dict[int, int]:
        """A pickle keeps them, but XGBoost's own model files do not."""
        booster = self._config["gradient_booster"]
        given = booster.get("gbtree", booster).get("tree_train_param", {}).get("monotone_constraints", "")
        return dict(enumerate(map(int, given.strip("()").replace(",", " ").split())))

    @property
    def parameters(self) -> dict[str, Any]:
        return {"objective": self._objective} if self.is_bare else dict(self.estimator.get_params())

    @property
    def gains_from_threads(self) -> bool:
        return is_unaltered(self.estimator, "xgboost") and self._config.get("generic_param", {}).get("nthread") == "1"

    @property
    def is_conventional(self) -> bool:
        return not self.is_bare and self._objective not in _GIVES_NO_PROBABILITY

    def predict(self, data: Any, **options: Any) -> Floats:
        if isinstance(data, pd.DataFrame) and not self._categories:
            data = data.to_numpy(np.float32)  # what XGBoost would do, a column at a time and more slowly
        elif isinstance(data, pd.DataFrame):
            self._require_training_labels(data)
        if self.is_conventional:
            own = self.estimator.predict if self.classes is None else self.estimator.predict_proba
            return as_outputs(own(data, **options), classes=self.classes)
        needs_link = self._objective in _GIVES_NO_PROBABILITY
        if self.is_bare:
            values = self.booster.inplace_predict(data, predict_type="margin" if needs_link else "value", **options)
        else:
            values = self.estimator.predict(data, output_margin=True, **options)
        values = as_outputs(values, classes=None)
        return as_outputs(self._link()[0](values) if needs_link else values, classes=self.classes)

    @property
    def offset_form(self) -> OffsetForm:
        n_scores = max(self.n_targets, int(self._config["learner_model_param"]["num_class"]))
        return OffsetForm("base_margin", n_scores, replaces_base=True)

    def predict_with_offset(self, data: Any, offset: Floats) -> Floats:
        return self.predict(data, base_margin=offset[:, 0] if offset.shape[1] == 1 else offset)

    @property
    def shows_offset(self) -> bool:
        """The base score is fitted even where a margin replaces it, and then the first root does not agree with it."""
        (model, trees), name = self._stored, self.objective.name
        start = numbers_in(model["base_score"])
        if model["boost_from_average"] != "1" or self.offset_form.n_scores > 1 or start[0] == _DEFAULT_START:
            return False
        first = slice(trees.sizes[0])
        gains = trees["loss_changes"][first][trees["left_children"][first] >= 0]
        left_over = step_left_by_base_score(name, start[0], self._config["objective"])
        if left_over is None or not len(gains):
            return False
        # Only an estimator that was never saved still knows that it drew no sample of the rows.
        settings = {} if self.is_bare else vars(self.estimator)
        saw_all = settings.get("base_score", 0) is None and settings.get("subsample") in (None, 1)
        # Under squared error, samples would also give the trees different weights of rows.
        saw_all |= len(trees.roots) >= _FEWEST_EQUAL_ROOTS and not np.ptp(trees["sum_hessian"][trees.roots])
        steps = trees["base_weights"][first]
        slack = 1e-3 * np.abs(steps).max() + 1e-6 * abs(self._base()[0])
        slack += 0.0 if saw_all else sampling_slack(gains, trees["sum_hessian"][0])
        return not min(0, left_over) - slack <= steps[0] <= max(0, left_over) + slack

    def _link(self) -> tuple[links.Link, links.Scale]:
        objective = self._objective
        if objective.startswith("multi:"):
            return links.softmax, "class-score"
        if objective in _LOGISTIC or (objective == "binary:logitraw" and self.classes):
            return links.sigmoid, "log-odds"
        if objective in _LOGARITHMIC:
            return links.exp, "log"
        if objective == "reg:expectileerror" and self.n_targets > 1:
            return _stacked_gaps, "transformed"
        if objective == "reg:quantileerror" and self.n_targets > 1 and _installed_version() >= _SORTS_QUANTILES:
            return links.ascending, "transformed"
        return (links.step, "transformed") if objective == "binary:hinge" else (links.identity, "target")

    def _base(self) -> Floats:
        score = np.array(numbers_in(self._model["base_score"]), dtype=np.float32).astype(np.float64)
        if self._objective in _LOGISTIC:
            score = np.log(score / (1 - score))
        elif self._objective in _LOGARITHMIC:
            score = np.log(score)
        elif self._objective == "reg:expectileerror":
            gaps = np.maximum(np.diff(score) - _LEAST_GAP, _LEAST_GAP)
            score[1:] = gaps + np.log(-np.expm1(-gaps))
        return np.broadcast_to(score, max(self._model["tree_info"]) + self._trees.leaf_width)

    def read(self, data: Any) -> TreeSum:
        model = self._model
        output = np.array(model["tree_info"])
        base = self._base()
        weight = np.asarray(model.get("weight_drop", 1.0), dtype=np.float64)
        nodes = self._trees.nodes()
        total = nodes.tree_sum(self._coding(data), width=self.width, base=base, output=output, weight=weight)
        ends = np.array(model["iteration_indptr"])
        link, scale = self._link()
        return replace(
            total,
            link=link,
            scale=scale,
            stage=np.repeat(np.arange(len(ends) - 1), np.diff(ends)) if self.family == "boosting" else None,
            precision=SINGLE,
            n_used=self.n_trees if self.n_trees < len(output) else None,
        ).two_classes_as_one(self.classes)

    def _coding(self, data: Any) -> Coding:
        labels = {}
        for column, known in self._categories.items():
            dtype = data.dtypes.iloc[column] if isinstance(data, pd.DataFrame) else None
            if isinstance(dtype, pd.CategoricalDtype):
                labels[column] = CategoryCodes(pd.Index(known) if known else dtype.categories, unseen=None)
        missing = getattr(self.estimator, "missing", None)
        return Coding(
            single=True,
            labels=labels,
            truncated=tuple(column for column in self._categories if column not in labels),
            absent=np.nan,
            sentinel=np.nan if missing is None else float(np.float32(missing)),
        )

    def gains(self) -> tuple[Floats, str] | None:
        trees = self._trees
        left, column, gain = trees["left_children"], trees["split_indices"], trees["loss_changes"]
        counted = (left >= 0) & (column < self.width) & (np.arange(len(left)) < trees.sizes[: self.n_trees].sum())
        return np.bincount(column[counted], gain[counted], self.width), "gain"

    def state(self) -> object:
        arrays = ("left_children", "split_indices", "split_conditions", "default_left", "categories", "leaf_weights")
        return [self._trees[name] for name in arrays], self._base(), self._rounds, self.names


def _installed_version() -> list[int]:
    return [int(part) for part in sys.modules["xgboost"].__version__.split(".")[:2]]


def _stacked_gaps(raw: Floats) -> Floats:
    """Each expectile after the first is stored as its gap from the one before."""
    return np.cumsum(np.concatenate([raw[..., :1], links.softplus(raw[..., 1:]) + _LEAST_GAP], axis=-1), axis=-1)


def _bytes(stored: dict[str, Any]) -> bytes:
    return bytes(signed % 256 for signed in stored["values"])


def _labels(stored: dict[str, Any]) -> tuple[object, ...]:
    if "offsets" not in stored:
        return tuple(stored["values"])
    text = _bytes(stored)
    return tuple(text[start:end].decode() for start, end in pairwise(stored["offsets"]))
