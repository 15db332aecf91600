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

from explain.arrays import Floats, Ints
from explain.errors import InputError
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.readers import ubjson
from explain.models.readers.base import NUMBER, REFUSALS, BoosterReader, Column, Family, as_outputs, is_a, is_unaltered
from explain.models.readers.coding import Coding, Labels
from explain.models.readers.nodes import Nodes
from explain.models.readers.objectives import XGBOOST, numbers_in, objective_named
from explain.models.sums import SINGLE, TreeSum

_LOGISTIC = ("binary:logistic", "reg:logistic")
_LOGARITHMIC = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft")
_GIVES_NO_PROBABILITY = ("binary:logitraw", "multi:softmax")
_SORTS_QUANTILES = _KEEPS_ACCENTS = [3, 4]
_LEAST_GAP = 1e-6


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
    def _document(self) -> tuple[dict[str, Any], ubjson.Fields, int]:
        """All but the trees; the trees; and how many values a leaf holds."""
        raw = bytes(self.booster.save_raw("ubj"))
        opening = ubjson.key("trees") + b"[#L"
        start = raw.index(opening) + len(opening)
        last = ubjson.key("size_leaf_vector")
        width, end = ubjson.parse(raw, raw.rindex(last) + len(last))
        learner = ubjson.parse(raw[:start] + bytes(8) + raw[end + len(b"}}") :])[0]["learner"]
        return learner, ubjson.Fields(raw, start, end), max(1, int(width))

    @property
    def _model(self) -> dict[str, Any]:
        """Dart's weights lie within the trees' record or beside it, by version."""
        booster = self._document[0]["gradient_booster"]
        return {**booster, **booster.get("gbtree", booster)["model"]}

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
        return {at: one for at, one in stored if "offsets" in one and not one["values"].tobytes().isascii()}

    def _require_training_labels(self, data: pd.DataFrame) -> None:
        for column, stored in self._garbled.items():
            labels = [str(label) for label in data.iloc[:, column].astype("category").cat.categories]
            is_same = np.diff(stored["offsets"]).tolist() == [len(label) for label in labels]
            if not (is_same and "".join(labels).encode().startswith(stored["values"].tobytes())):
                raise InputError(
                    f"This version of XGBoost cannot match the accented categories of {data.columns[column]!r}. "
                    "Give that column the categories that it had in training, in their order."
                )

    def columns(self, data: Any = None) -> Sequence[Column]:
        # Newer versions refuse an unseen label; older ones mostly take it for the next one in the alphabet.
        known = self._categories
        return [
            Column("category", known[at], "category", is_closed=bool(known[at]) or at in self._garbled)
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
        if name == "reg:squarederror" and callable(getattr(self.estimator, "objective", None)):
            return Objective("custom", "unknown")
        if not is_classifier and name in (*_GIVES_NO_PROBABILITY, "multi:softprob"):
            return Objective(name, "unknown")
        groups = [group for group in self._config["objective"].values() if isinstance(group, dict)]
        stored = {key: value for group in groups for key, value in group.items()}
        levels = numbers_in(stored.get("quantile_alpha") or stored.get("expectile_alpha", ""))
        power = float(stored.get("tweedie_variance_power", "nan"))
        return objective_named(name, XGBOOST, is_classifier=is_classifier, levels=levels, power=power)

    @property
    def reweighted(self) -> bool:
        trained = self._config["objective"].get("reg_loss_param", {}).get("scale_pos_weight", 1)
        return float(trained) != 1

    @property
    def parameters(self) -> dict[str, Any]:
        return {"objective": self._objective} if self.is_bare else dict(self.estimator.get_params())

    @property
    def gains_from_threads(self) -> bool:
        return is_unaltered(self.estimator, "xgboost") and self._config.get("generic_param", {}).get("nthread") == "1"

    @property
    def is_conventional(self) -> bool:
        return not self.is_bare and self._objective not in _GIVES_NO_PROBABILITY

    def predict(self, data: Any) -> Floats:
        if isinstance(data, pd.DataFrame) and not self._categories:
            data = data.to_numpy(np.float32)  # what XGBoost would do, a column at a time and more slowly
        elif isinstance(data, pd.DataFrame):
            self._require_training_labels(data)
        if self.is_conventional:
            return super().predict(data)
        needs_link = self._objective in _GIVES_NO_PROBABILITY
        if self.is_bare:
            values = self.booster.inplace_predict(data, predict_type="margin" if needs_link else "value")
        else:
            values = self.estimator.predict(data, output_margin=True)
        values = as_outputs(values, classes=None)
        return as_outputs(self._link()[0](values) if needs_link else values, classes=self.classes)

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
        stored = self._document[0]["learner_model_param"]["base_score"]
        score = np.array(stored.strip("[]").split(","), dtype=np.float32).astype(np.float64)
        if self._objective in _LOGISTIC:
            score = np.log(score / (1 - score))
        elif self._objective in _LOGARITHMIC:
            score = np.log(score)
        elif self._objective == "reg:expectileerror":
            gaps = np.maximum(np.diff(score) - _LEAST_GAP, _LEAST_GAP)
            score[1:] = gaps + np.log(-np.expm1(-gaps))
        return np.broadcast_to(score, max(self._model["tree_info"]) + self._document[2])

    def read(self, data: Any) -> TreeSum:
        model, (_, fields, leaf_width) = self._model, self._document
        output = np.array(model["tree_info"])
        base = self._base()
        weight = np.asarray(model.get("weight_drop", 1.0), dtype=np.float64)
        nodes = _nodes(fields, leaf_width)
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
                labels[column] = Labels(pd.Index(known) if known else dtype.categories, unseen=None)
        missing = getattr(self.estimator, "missing", None)
        return Coding(
            single=True,
            labels=labels,
            truncated=tuple(column for column in self._categories if column not in labels),
            absent=np.nan,
            sentinel=np.nan if missing is None else float(np.float32(missing)),
        )

    def gains(self) -> tuple[Floats, str] | None:
        fields = self._document[1]
        left, sizes = fields.joined("left_children")
        column, gain = fields.joined("split_indices")[0], fields.joined("loss_changes")[0]
        counted = (left >= 0) & (column < self.width) & (np.arange(len(left)) < sizes[: self.n_trees].sum())
        return np.bincount(column[counted], gain[counted], self.width), "gain"

    def state(self) -> object:
        _, fields, _ = self._document
        arrays = ("left_children", "split_indices", "split_conditions", "default_left", "categories", "leaf_weights")
        trees = [fields.joined(name)[0] for name in arrays]
        return trees, self._base(), self._rounds, self.names


def _installed_version() -> list[int]:
    return [int(part) for part in sys.modules["xgboost"].__version__.split(".")[:2]]


def _stacked_gaps(raw: Floats) -> Floats:
    """Each expectile after the first is stored as its gap from the one before."""
    return np.cumsum(np.concatenate([raw[..., :1], links.softplus(raw[..., 1:]) + _LEAST_GAP], axis=-1), axis=-1)


def _labels(stored: dict[str, Any]) -> tuple[object, ...]:
    if "offsets" not in stored:
        return tuple(np.asarray(stored["values"]).tolist())
    text = stored["values"].tobytes()
    return tuple(text[start:end].decode() for start, end in pairwise(stored["offsets"].tolist()))


def _nodes(fields: ubjson.Fields, leaf_width: int) -> Nodes:
    left, sizes = fields.joined("left_children")
    right, condition = fields.joined("right_children")[0], fields.joined("split_conditions")[0]
    missing_left = fields.joined("default_left")[0] == 1
    value = condition
    if leaf_width > 1:
        weights, counts = fields.joined("leaf_weights")
        first_leaf = np.repeat((np.cumsum(counts) - counts) // leaf_width, sizes)
        value = weights.reshape(-1, leaf_width)[np.where(left < 0, first_leaf + right, 0)]
    chosen, words = _category_sets(fields, sizes)
    # The listed categories go right, so those nodes' children change places.
    left[chosen], right[chosen], missing_left[chosen] = right[chosen], left[chosen], ~missing_left[chosen]
    return Nodes(
        sizes=sizes,
        left=left,
        right=right,
        column=fields.joined("split_indices")[0],
        threshold=np.nextafter(condition, np.float32(-np.inf)),  # between float32 values, < t is <= this
        missing_left=missing_left,
        cover=fields.joined("sum_hessian")[0].reshape(len(left)),
        value=value,
        category_nodes=chosen,
        category_words=words,
    )


def _category_sets(fields: ubjson.Fields, sizes: Ints) -> tuple[Ints, Any]:
    within, counts = fields.joined("categories_nodes")
    if not len(within):
        return within, None
    codes, lengths = fields.joined("categories")[0], fields.joined("categories_sizes")[0]
    words = np.zeros((len(within), codes.max(initial=0) // 32 + 1), np.uint32)
    bits = np.uint32(1) << (codes % 32).astype(np.uint32)
    np.bitwise_or.at(words, (np.repeat(np.arange(len(within)), lengths), codes // 32), bits)
    return within + np.repeat(np.cumsum(sizes) - sizes, counts), words
