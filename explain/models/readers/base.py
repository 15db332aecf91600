"""What every reader answers about an estimator. The defaults follow scikit-learn's conventions."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from explain.arrays import Floats
from explain.inputs.objective import Estimates, Objective
from explain.models.readers.inputs import Inputs
from explain.models.readers.training import Training
from explain.models.sums import NotATreeSum, TreeSum

Family = Literal["tree", "forest", "boosting", "other"]

# What estimators, and users' functions inside them, raise on data that they cannot take.
REFUSALS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError)
_LIBRARY_ERRORS = {"lightgbm.basic": "LightGBMError", "catboost": "CatBoostError", "polars.exceptions": "PolarsError"}
_SECONDS_PER_ESTIMATOR = 2e-7


def refusals() -> tuple[type[Exception], ...]:
    """`REFUSALS`, and what the libraries in use raise beside them."""
    own = (getattr(sys.modules.get(module), name, None) for module, name in _LIBRARY_ERRORS.items())
    return (*REFUSALS, *filter(None, own))


def is_a(estimator: object, library: str, *names: str) -> bool:
    """`isinstance` for a library's classes, without importing them."""
    return any(
        kind.__name__ in names and kind.__module__.partition(".")[0] == library for kind in type(estimator).__mro__
    )


def is_unaltered(estimator: object, library: str) -> bool:
    """Whether it is of one of the library's own classes, and not of someone's subclass."""
    return type(estimator).__module__.partition(".")[0] == library


def plain_values(values: Any) -> tuple[Any, ...]:
    """Labels as Python's own types."""
    return tuple(value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value for value in values)


def copied(data: Any) -> Any:
    """A pipeline's steps may write into what they are given."""
    return data.copy() if hasattr(data, "copy") else data


def as_outputs(predictions: Any, *, classes: Sequence[object] | None) -> Floats:
    """Predictions as float64 (rows, outputs), with one output for two classes."""
    values = np.asarray(predictions, dtype=np.float64)
    values = values.reshape(len(values), -1)
    return np.ascontiguousarray(values[:, -1:]) if classes is not None and len(classes) == 2 else values


@dataclass(frozen=True)
class OffsetForm:
    """How a library uses an offset, which it calls `word`. It is multiplied by `slope`, as the trees are."""

    word: str
    n_scores: int
    slope: float = 1.0
    replaces_base: bool = False


class Reader:
    """Any fitted estimator: what it holds, what its predictions mean, and where its trees are.

    `data` is always what the estimator itself takes: a frame, an array or a sparse matrix.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def __getstate__(self) -> dict[str, Any]:
        """Without what was parsed and cached, which can be as large as the model."""
        cached = (name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property))
        return {name: vars(self)[name] for name in vars(self).keys() - cached}

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.estimator)

    @cached_property
    def training(self) -> Training:
        return Training(self.estimator)

    @property
    def name(self) -> str:
        return type(self.estimator).__name__

    @property
    def family(self) -> Family:
        return "other"

    @property
    def has_trees(self) -> bool:
        return False

    @property
    def is_fitted(self) -> bool:
        """An object that is not scikit-learn's is taken to be."""
        if not is_unaltered(self.estimator, "sklearn"):
            return True
        return any(name.endswith("_") and not name.startswith("__") for name in vars(self.estimator))

    @property
    def n_targets(self) -> int:
        return int(getattr(self.estimator, "n_outputs_", 1))

    @property
    def objective(self) -> Objective:
        """What the predictions estimate. For a wrapper or a committee, that is what its members agree on."""
        is_classifier = self.classes is not None
        usual: Estimates = "probability" if is_classifier else "mean"
        held = [member.objective for member in self.members]
        name = held[0].name if len({own.name for own in held}) == 1 else self.name
        if not held or (is_classifier and self.is_conventional and self.core is self):
            return Objective(name, usual)
        if any((member.classes is not None) != is_classifier for member in self.members):
            return Objective(name, "unknown")
        if len({replace(own, name=name) for own in held}) == 1:
            return replace(held[0], name=name)
        if not all(own.is_judgeable for own in held):
            return Objective(name, "unknown")
        return Objective(name, usual if is_classifier or all(own.estimates == usual for own in held) else "typical")

    @property
    def margin_per_raw(self) -> float:
        """The estimator's `decision_function` over our sum of its trees."""
        return 1.0

    @property
    def members(self) -> Sequence["Reader"]:
        """The estimators that a wrapper holds."""
        return ()

    @property
    def core(self) -> "Reader":
        """The estimator that gives the model its name."""
        return self

    def walk(self) -> Iterator["Reader"]:
        """This reader and all within it, outermost first."""
        yield self
        for member in self.members:
            yield from member.walk()

    @property
    def n_trees(self) -> int:
        return sum(member.n_trees for member in self.members)

    @property
    def seconds_per_row(self) -> float:
        """Roughly what one prediction of many costs."""
        return _SECONDS_PER_ESTIMATOR + sum(member.seconds_per_row for member in self.members)

    @property
    def n_nodes(self) -> int:
        """Counted only where that is quick."""
        return sum(member.n_nodes for member in self.members)

    @property
    def classes(self) -> tuple[Any, ...] | None:
        classes = getattr(self.estimator, "classes_", None)
        return None if classes is None else plain_values(classes)

    @property
    def threshold(self) -> tuple[float, int] | None:
        """The model's own threshold, and the index of the class whose probability it is on."""
        return None

    @property
    def reweighted(self) -> bool:
        return self.training.weighs_classes or any(member.reweighted for member in self.members)

    @property
    def gains_from_threads(self) -> bool:
        """Whether `predict` uses one thread, releases the interpreter lock, and may be called by several at once."""
        return False

    @property
    def is_conventional(self) -> bool:
        """Whether `predict_proba`, or for regression `predict`, gives the outputs."""
        return self.classes is None or hasattr(self.estimator, "predict_proba")

    def predict(self, data: Any) -> Floats:
        """The estimator's own predictions, as (rows, outputs)."""
        classes = self.classes
        if classes is None:
            return as_outputs(self.estimator.predict(data), classes=None)
        if hasattr(self.estimator, "predict_proba"):
            return as_outputs(self.estimator.predict_proba(data), classes=classes)
        chosen = np.asarray(self.estimator.predict(data)).reshape(-1, 1)
        return as_outputs(chosen == np.asarray(classes), classes=classes)

    def read(self, data: Any) -> TreeSum:
        """The trees, given a sample of the data. Raises `NotATreeSum` where there is no such form."""
        raise NotATreeSum("unreadable")

    def state(self) -> object:
        """What identifies the fitted model, for its fingerprint."""
        return self.estimator


class BoostingReader(Reader):
    """Boosting on histograms, whose trees are all about as costly."""

    seconds_per_tree: float

    @property
    def family(self) -> Family:
        return "boosting"

    @property
    def has_trees(self) -> bool:
        return True

    @property
    def seconds_per_row(self) -> float:
        return _SECONDS_PER_ESTIMATOR + self.n_trees * self.seconds_per_tree


class BoosterReader(BoostingReader):
    """A model of one of the boosting libraries, which take frames and arrays alike."""

    library: str

    @property
    def name(self) -> str:
        return f"{self.library} Booster" if super().name == "Booster" else super().name

    @property
    def offset_form(self) -> OffsetForm | None:
        """How an offset enters the sum of trees; None if the estimator takes none."""
        return None

    def predict_with_offset(self, data: Any, offset: Floats) -> Floats:
        """As `predict`, where there is an `offset_form`. The offset has a column for each of the library's scores."""
        raise NotImplementedError
