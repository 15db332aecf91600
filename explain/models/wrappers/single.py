"""Estimators that hold one other: searches, thresholds, transformed targets and calibration."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from explain.arrays import Floats
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.readers.base import Reader, as_outputs, is_a
from explain.models.readers.inputs import Inputs
from explain.models.sums import NotATreeSum, TreeSum
from explain.models.wrappers.combining import averaged
from explain.models.wrappers.shared_inputs import SharedInputs
from explain.silence import SILENCE

ReaderFor = Callable[[Any], Reader]

_AFFINE = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


class Wrapper(Reader):
    """An estimator that passes its data to `inner` and its predictions back."""

    def __init__(self, estimator: Any, inner: Reader) -> None:
        super().__init__(estimator)
        self.inner = inner

    @cached_property
    def inputs(self) -> Inputs:
        return SharedInputs(self.estimator, self.members)

    @property
    def members(self) -> Sequence[Reader]:
        return [self.inner]

    @property
    def core(self) -> Reader:
        return self.inner.core

    @property
    def is_fitted(self) -> bool:
        return True

    @property
    def classes(self) -> tuple[Any, ...] | None:
        return self.inner.classes

    @property
    def threshold(self) -> tuple[float, int] | None:
        return self.inner.threshold

    @property
    def is_conventional(self) -> bool:
        return self.inner.is_conventional and super().is_conventional

    def predict(self, data: Any) -> Floats:
        return super().predict(data) if self.is_conventional else self.inner.predict(self.handed(data))

    def handed(self, data: Any) -> Any:
        """What `inner` is given."""
        return data

    def read(self, data: Any) -> TreeSum:
        return self.inner.read(data)

    def state(self) -> object:
        return self.inner.estimator


def layers(reader: Reader) -> list[Reader]:
    """The wrappers from the outside in, and then the core."""
    return [reader, *layers(reader.inner)] if isinstance(reader, Wrapper) else [reader]


def prepared(reader: Reader, data: Any) -> Any:
    """What the core is given."""
    return prepared(reader.inner, reader.handed(data)) if isinstance(reader, Wrapper) else data


class Search(Wrapper):
    """A search over settings, refitted with the best."""


class ThresholdWrapper(Wrapper):
    """A tuned or fixed decision threshold. The probabilities are the inner model's."""

    @property
    def threshold(self) -> tuple[float, int] | None:
        model, classes = self.estimator, self.classes or ()
        if hasattr(model, "best_threshold_"):
            value, label = model.best_threshold_, model._curve_scorer._get_pos_label()
        else:
            value, label = model.threshold, model.pos_label
        if isinstance(value, str):
            return None
        if model.response_method == "decision_function":
            value = links.sigmoid(np.float64(value / self.core.margin_per_raw))  # type: ignore[arg-type]
        return float(value), classes.index(label) if label in classes else 1

    def state(self) -> object:
        return self.inner.estimator, self.threshold


class TransformedTarget(Wrapper):
    @property
    def objective(self) -> Objective:
        """Quantiles survive any rising function, means a linear one only, and deviances none."""
        own, transformer = self.inner.objective, self.estimator.transformer_
        if not own.is_judgeable or getattr(transformer, "inverse_func", transformer) is None:
            return own
        if own.levels and not self._rises:
            return Objective(own.name, "unknown")
        if own.estimates in ("quantile", "median"):
            return own
        if is_a(transformer, "sklearn", *_AFFINE):
            return replace(own, loss=None, power=None)
        return Objective(own.name, "unknown" if own.levels else "typical")

    @property
    def _rises(self) -> bool:
        width = getattr(self.estimator.transformer_, "n_features_in_", 1)
        with SILENCE:
            low, high = _by_rows(self.estimator.transformer_.inverse_transform, np.tile([[0.25], [0.75]], width))
        return bool((high >= low).all())

    @property
    def is_conventional(self) -> bool:
        return True

    def read(self, data: Any) -> TreeSum:
        total, transformer = self.inner.read(data), self.estimator.transformer_
        inverse = partial(_by_rows, transformer.inverse_transform)
        function = getattr(transformer, "inverse_func", transformer)
        if function is None:
            return total
        if total.link is links.identity and is_a(transformer, "sklearn", *_AFFINE):
            count = len(total.trees.base)
            shift = inverse(np.zeros((1, count)))
            return total.mapped(inverse(np.eye(count)) - shift).scaled(1.0, shift[0])
        if total.link is links.identity and function is np.exp:
            return replace(total, link=links.exp, scale="log")
        return replace(total, link=partial(links.chained, total.link, inverse), scale="transformed")

    def state(self) -> object:
        return self.inner.estimator, self.estimator.transformer_


def _by_rows(function: Callable[[Floats], Any], values: Floats) -> Floats:
    """Apply a function of a matrix over any leading axes."""
    if not values.size:
        return values
    result = np.asarray(function(values.reshape(-1, values.shape[-1]).copy()), dtype=np.float64)
    return result.reshape(*values.shape[:-1], -1)


class Calibrated(Wrapper):
    """A calibrator is a link over the trees. There is usually one of each for every fold, and their mean is taken."""

    def __init__(self, estimator: Any, reader_for: ReaderFor) -> None:
        self.folds = [reader_for(fold.estimator) for fold in estimator.calibrated_classifiers_]
        super().__init__(estimator, self.folds[0])

    @property
    def members(self) -> Sequence[Reader]:
        return self.folds

    @property
    def classes(self) -> tuple[Any, ...] | None:
        return Reader(self.estimator).classes

    @property
    def objective(self) -> Objective:
        return Objective(self.inner.objective.name, "probability")

    @property
    def threshold(self) -> None:
        return None

    @property
    def reweighted(self) -> bool:
        return False

    @property
    def is_conventional(self) -> bool:
        return True

    def read(self, data: Any) -> TreeSum:
        pairs = zip(self.folds, self.estimator.calibrated_classifiers_, strict=True)
        return averaged([self._calibrated(reader.read(data), copy.copy(fold)) for reader, fold in pairs])

    def _calibrated(self, total: TreeSum, fold: Any) -> TreeSum:
        from explain.models.wrappers.calibration import (
            replaying,  # needs scikit-learn, which a bare booster does not load
        )

        has_margin = hasattr(fold.estimator, "decision_function")
        if has_margin and total.is_combined:
            raise NotATreeSum("calibrated")
        if has_margin and fold.method == "sigmoid" and total.scale == "log-odds" and len(fold.classes) == 2:
            (calibrator,) = fold.calibrators
            return total.scaled(-calibrator.a_ * self.core.margin_per_raw, -calibrator.b_)
        fold.estimator = replaying(fold.estimator, total.link, self.core.margin_per_raw if has_margin else None)
        link = partial(_by_rows, partial(_probabilities, fold, self.classes or ()))
        return replace(total, link=link, scale="transformed" if len(total.trees.base) == 1 else "class-score")

    def state(self) -> object:
        return [(fold.estimator, fold.calibrators) for fold in self.estimator.calibrated_classifiers_]


def _probabilities(classifier: Any, classes: Sequence[object], raw: Floats) -> Floats:
    return as_outputs(classifier.predict_proba(raw), classes=classes)
