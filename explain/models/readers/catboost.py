"""CatBoost's models."""

import json
import mmap
import tempfile
import zlib
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.readers.base import BoosterReader, OffsetForm, as_outputs, is_a, plain_values
from explain.models.readers.catboost_inputs import CatBoostInputs
from explain.models.readers.catboost_statistics import Statistics, statistics_in, with_statistics
from explain.models.readers.catboost_training import CatBoostTraining
from explain.models.readers.catboost_trees import one_hot_places, read_nodes
from explain.models.readers.coding import CategoryCodes, Coding
from explain.models.readers.objectives import CATBOOST, numbers_in, objective_named
from explain.models.sums import NotATreeSum, TreeSum

_BINARY = ("Logloss", "CrossEntropy", "Focal")
_MULTILABEL = ("MultiLogloss", "MultiCrossEntropy")
_LOGARITHMIC = ("Poisson", "Tweedie", "LogLinQuantile")


@dataclass(frozen=True, eq=False)
class _Hashed(CategoryCodes):
    """Categories known only by their hashes, which the model itself looks up. Others get the table's size."""

    model: Any = None
    index: int = 0

    def positions(self, values: "pd.Index[Any]") -> Ints:
        look_up = self.model._object._calc_cat_feature_perfect_hash
        return np.array([look_up(spelled(value), self.index) for value in values], dtype=np.intp)


@dataclass(frozen=True, eq=False)
class _Digested(CategoryCodes):
    """Categories that no node tests. Their codes only have to tell them apart, so that verification can follow them."""

    def positions(self, values: "pd.Index[Any]") -> Ints:
        return np.array([zlib.crc32(spelled(value).encode()) for value in values], dtype=np.intp)


def spelled(label: Any) -> str:
    """The text that CatBoost hashes for a category: True is "1"."""
    if isinstance(label, str):
        return label
    if label != int(label):
        raise ValueError("a category is neither text nor a whole number")
    return str(int(label))


class CatBoostReader(BoosterReader):
    library, seconds_per_tree = "CatBoost", 3e-9

    @cached_property
    def inputs(self) -> CatBoostInputs:
        return CatBoostInputs(self.estimator)

    @cached_property
    def training(self) -> CatBoostTraining:
        return CatBoostTraining(self.estimator)

    @property
    def is_fitted(self) -> bool:
        return bool(self.estimator.is_fitted())

    @property
    def n_trees(self) -> int:
        return int(self.estimator.tree_count_)

    @cached_property
    def classes(self) -> tuple[Any, ...] | None:
        if labels := plain_values(self.estimator.classes_):
            return labels
        return (
            (0, 1) if self.training.loss in _BINARY or is_a(self.estimator, "catboost", "CatBoostClassifier") else None
        )

    @property
    def n_targets(self) -> int:
        return 2 if self.training.loss in _MULTILABEL else 1

    @property
    def objective(self) -> Objective:
        if self.training.loss.startswith("PythonUserDefined"):
            return Objective("custom", "unknown" if self.classes is None else "probability")
        stored = self.training.settings.get("loss_function", {}).get("params", {})
        return objective_named(
            self.training.loss,
            CATBOOST,
            is_classifier=self.classes is not None,
            levels=numbers_in(stored.get("alpha", "0.5")),
            power=float(stored["variance_power"]) if "variance_power" in stored else None,
        )

    @property
    def threshold(self) -> tuple[float, int] | None:
        stored = self.estimator.get_metadata().get("binclass_probability_threshold")
        return None if stored is None else (float(stored), 1)

    @property
    def is_conventional(self) -> bool:
        if self.classes is not None:
            return is_a(self.estimator, "catboost", "CatBoostClassifier")
        is_typed = is_a(self.estimator, "catboost", "CatBoostRegressor", "CatBoostRanker")
        return is_typed and self.training.loss not in ("RMSEWithUncertainty", "LogLinQuantile")

    def predict(self, data: Any) -> Floats:
        if self.is_conventional:
            return super().predict(data)
        kind = "Probability" if self.classes else "Exponent" if self.training.loss in _LOGARITHMIC else "RawFormulaVal"
        values = as_outputs(self.estimator.predict(data, prediction_type=kind), classes=self.classes)
        return values[:, :1] if self.training.loss == "RMSEWithUncertainty" else values  # the second is the variance

    def _link(self, n_scores: int) -> tuple[links.Link, links.Scale]:
        if self.classes is None:
            return (links.exp, "log") if self.training.loss in _LOGARITHMIC else (links.identity, "target")
        link, scale = links.of_classes(n_scores)
        return links.sigmoid if self.training.loss == "MultiClassOneVsAll" else link, scale

    @property
    def offset_form(self) -> OffsetForm | None:
        n_scores = len(self.estimator.get_leaf_values()) // self.estimator.get_tree_leaf_counts().sum()
        return None if self.training.loss == "RMSEWithUncertainty" else OffsetForm("baseline", int(n_scores))

    def predict_with_offset(self, data: Any, offset: Floats) -> Floats:
        raw = as_outputs(self.estimator.predict(data, prediction_type="RawFormulaVal"), classes=None)
        return as_outputs(self._link(raw.shape[1])[0](raw + offset), classes=self.classes)

    @cached_property
    def one_hot_columns(self) -> set[int]:
        """The categorical columns that the trees test category by category, and not by target statistics."""
        return set(one_hot_places(self._document()))

    def _document(self) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:  # CatBoost writes its JSON to files only
            path = Path(folder, "model.json")
            self.estimator.save_model(str(path), format="json")
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
                # The keys are sorted. Before this one come only the statistics' tables, which can be huge.
                return dict(json.loads(b"{" + text[text.find(b'"features_info"') :]))

    def read(self, data: Any) -> TreeSum:
        model = self.estimator
        if model.get_text_feature_indices() or model.get_embedding_feature_indices():
            raise NotATreeSum("unreadable")
        document = self._document()
        statistics, one_hot = statistics_in(document), one_hot_places(document)
        nodes = read_nodes(document, statistics, self.inputs.width)
        (factor, bias), n_outputs = model.get_scale_and_bias(), nodes.value.shape[1]
        labels = {at: _Hashed(pd.Index([]), missing=None, model=model, index=n) for at, n in one_hot.items()}
        coding, base = Coding(single=True, labels=labels), np.broadcast_to(bias or 0.0, n_outputs)
        width = self.inputs.width + (len(statistics.columns) if statistics else 0)
        total = nodes.tree_sum(coding, width=width, base=base, weight=factor)
        total = self._over_columns(total, coding, statistics) if statistics else total
        total = replace(total, stage=np.arange(len(nodes.sizes)))
        link, scale = self._link(n_outputs)
        total = replace(total, link=link, scale=scale).two_classes_as_one(self.classes)
        return total.mapped(np.eye(2, 1)) if self.training.loss == "RMSEWithUncertainty" else total

    def _over_columns(self, total: TreeSum, coding: Coding, statistics: Statistics) -> TreeSum:
        """Give each statistic to the columns that it is made from, each of which becomes an input too."""
        trees = total.trees
        columns = np.union1d(trees.owner[trees.owner < self.inputs.width], statistics.sources)
        inputs = np.append(columns, self.inputs.width + np.arange(len(statistics.columns)))
        trees = trees._replace(
            column=np.where(trees.left < 0, 0, np.searchsorted(inputs, trees.owner[trees.column])).astype(np.int32),
            owner=np.append(columns, [own[0] for own in statistics.columns]).astype(np.int32),
            n_features=self.inputs.width,
        )
        labels = {**dict.fromkeys(statistics.sources, _Digested(pd.Index([]), missing=None)), **coding.labels}
        encode = partial(with_statistics, self.estimator, statistics, replace(coding, labels=labels, columns=columns))
        shared = [
            (len(columns) + at, source)
            for at, own in enumerate(statistics.columns)
            for source in np.searchsorted(columns, own).tolist()
        ]
        return replace(total, trees=trees, encode=encode, core_columns=None, shared=tuple(shared))

    def state(self) -> object:
        model = self.estimator
        return (
            model.get_leaf_values(),
            model.get_borders(),
            model.get_scale_and_bias(),
            self.inputs.names,
            self.classes,
        )
