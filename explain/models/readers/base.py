"""What every reader answers about an estimator. The defaults follow scikit-learn's conventions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from explain.arrays import Floats
from explain.inputs.objective import Estimates, Objective
from explain.models.sums import NotATreeSum, TreeSum

Family = Literal["tree", "forest", "boosting", "other"]

# What estimators, and users' functions inside them, raise on data that they cannot take.
REFUSALS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError)


_SECONDS_PER_ESTIMATOR = 2e-7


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
class ExpectedColumn:
    """What an estimator expects of one of its columns."""

    kind: Literal["number", "category", "unknown"] = "unknown"
    categories: tuple[object, ...] = ()
    """May include the value that marked a missing one."""
    dtype: Literal["category", "label", "code"] | None = None
    """Whether the library insists on pandas categories, on text and whole numbers, or on numbers."""
    is_closed: bool = False
    """Whether a value outside `categories` must be kept from the library."""


NUMBER = ExpectedColumn("number")


@dataclass(frozen=True)
class OffsetForm:
    """How a library uses an offset, which it calls `word`. It is multiplied by `slope`, as the trees are."""

    word: str
    n_scores: int
    slope: float = 1.0
    replaces_base: bool = False


class Reader:
    """Any fitted estimator. Subclasses know where its trees are.

    `data` is always what the estimator itself takes: a frame, an array or a sparse matrix.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def __getstate__(self) -> dict[str, Any]:
        """Without what was parsed and cached, which can be as large as the model."""
        cached = (name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property))
        return {name: vars(self)[name] for name in vars(self).keys() - cached}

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
    def absent(self) -> float:
        """What a sparse matrix's absent cells mean."""
        return 0.0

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
    def names(self) -> tuple[str, ...] | None:
        """The column names seen in training."""
        names = getattr(self.estimator, "feature_names_in_", None)
        return None if names is None else tuple(map(str, names))

    def spelling(self, name: str) -> str:
        """How the library would have stored a column's name."""
        return name

    @property
    def width(self) -> int | None:
        return getattr(self.estimator, "n_features_in_", None)

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        """What is expected of each column; empty if even their number is unknown."""
        return [ExpectedColumn()] * (self.width or 0)

    def columns_read(self, data: Any = None) -> set[int] | None:
        """The columns that reach a predictor, or None for all."""
        return None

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
        weights = getattr(self.estimator, "class_weight", None)
        uneven = len({1, *weights.values()}) > 1 if isinstance(weights, dict) else weights is not None
        return uneven or any(member.reweighted for member in self.members)

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.estimator.get_params(deep=False)) if hasattr(self.estimator, "get_params") else {}

    @property
    def constraints(self) -> dict[int, int]:
        """By column: 1 or -1 where training had to make the score rise or fall with it. Others are 0 or absent."""
        given = getattr(self.estimator, "monotonic_cst", None)
        if isinstance(given, dict):
            return {at: int(given.get(name, 0)) for at, name in enumerate(self.names or ())}
        return {} if given is None else dict(enumerate(map(int, given)))

    @property
    def errors(self) -> tuple[type[Exception], ...]:
        """What the library raises beside `REFUSALS`."""
        return tuple(error for member in self.members for error in member.errors)

    @property
    def refusals(self) -> tuple[type[Exception], ...]:
        return (*REFUSALS, *self.errors)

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

    @property
    def offset_form(self) -> OffsetForm | None:
        """How an offset enters the sum of trees; None if the estimator takes none."""
        return None

    def predict_with_offset(self, data: Any, offset: Floats) -> Floats:
        """As `predict`, where there is an `offset_form`. The offset has a column for each of the library's scores."""
        raise NotImplementedError

    @property
    def shows_offset(self) -> bool:
        """Whether the fitted model bears the marks of training with an offset. False proves nothing."""
        return False

    def prepared(self, data: Any) -> Any:
        """What `core` is given."""
        return data

    def read(self, data: Any) -> TreeSum:
        """The trees, given a sample of the data. Raises `NotATreeSum` where there is no such form."""
        raise NotATreeSum("unreadable")

    def gains(self) -> tuple[Floats, str] | None:
        """How much the splits on each column improved the training criterion, and the criterion's name."""
        return None

    def state(self) -> object:
        """What identifies the fitted model, for its fingerprint."""
        return self.estimator


class BoosterReader(Reader):
    """A model of one of the boosting libraries, which take frames and arrays alike."""

    library: str
    seconds_per_tree: float

    @property
    def name(self) -> str:
        return f"{self.library} Booster" if super().name == "Booster" else super().name

    @property
    def seconds_per_row(self) -> float:
        return _SECONDS_PER_ESTIMATOR + self.n_trees * self.seconds_per_tree

    @property
    def family(self) -> Family:
        return "boosting"

    @property
    def has_trees(self) -> bool:
        return True
