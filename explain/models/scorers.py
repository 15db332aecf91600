"""Run scikit-learn scorers on predictions that are already made, so that they see the threshold in force."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.errors import InputError, SetupError, suggestion
from explain.inputs.task import Task

_HOW = 'Give scorers\' names, as in ["f1"], or a mapping such as {"f2": make_scorer(fbeta_score, beta=2)}.'


@dataclass(frozen=True, eq=False)
class UserScorer:
    """A user's `scorer(estimator, X, y)`, for which more is better."""

    name: str
    scorer: Any
    task: Task
    is_standard: bool
    """Whether it is scikit-learn's scorer of that very name."""

    def __call__(
        self, frame: pd.DataFrame, truth: Floats, scores: Floats, decided: Ints | None, weight: Floats
    ) -> Callable[[Ints | None], float]:
        """A function that scores the rows at some positions, or all rows for None."""
        estimator, y, answers = self._stand_in(truth, scores, decided)
        # Scorers from make_scorer only hand X to the estimator, so copying the user's columns would be wasted.
        X = pd.DataFrame(index=range(len(frame))) if hasattr(self.scorer, "_score_func") else frame
        is_weighted = bool((weight != 1).any())

        def score(positions: Ints | None) -> float:
            rows = slice(None) if positions is None else positions
            some = X.iloc[rows]
            for method, answer in answers.items():
                setattr(estimator, method, _answering(method, answer[rows], some))
            try:
                with warnings.catch_warnings(action="ignore"):
                    weights = {"sample_weight": weight[rows]} if is_weighted else {}
                    return float(self.scorer(estimator, some, y[rows], **weights))
            except (ValueError, TypeError, AttributeError, LookupError) as error:
                if positions is not None:  # a draw may lack one of the classes
                    return np.nan
                reason = " ".join(str(error).split()).rstrip(".")
                needs = "this task and takes sample_weight" if is_weighted else "this task"
                raise InputError(
                    f"The metric {self.name!r} failed: {reason}. Give a scorer that suits {needs}."
                ) from error

        return score

    def _stand_in(self, truth: Floats, scores: Floats, decided: Ints | None) -> tuple[Any, Any, dict[str, Any]]:
        """An estimator without methods, the outcomes, and what each method should answer."""
        from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

        kind = RegressorMixin if decided is None else ClassifierMixin
        estimator, task = type("Predictions", (kind, BaseEstimator), {})(), self.task
        if decided is None:
            y, predicted = (values[:, 0] if values.shape[1] == 1 else values for values in (truth, scores))
            return estimator, y, {"predict": predicted}
        labels, observed = np.asarray(task.classes), task.observed_class(truth)
        if task.kind == "binary":
            scores = np.hstack([1 - scores, scores])
            is_coded = len(labels) > 2 or self._leaves_positive_open
            labels = np.arange(2) if is_coded else labels[[1 - task.positive, task.positive]]
        order = np.argsort(labels)
        estimator.classes_ = labels[order]
        return estimator, labels[observed], {"predict": labels[decided], "predict_proba": scores[:, order]}

    @property
    def _leaves_positive_open(self) -> bool:
        """Whether it would take class 1 for the positive one only because it was told of no other."""
        function, given = getattr(self.scorer, "_score_func", None), getattr(self.scorer, "_kwargs", {})
        is_told = given.get("pos_label") is not None or "labels" in given
        return function is not None and not is_told and "pos_label" in inspect.signature(function).parameters


def read_scorers(given: object, task: Task) -> dict[str, UserScorer]:
    """`given` is a scorer's name, several names, or a mapping from the user's names to names or scorers."""
    if given is None:
        return {}
    names = [given] if isinstance(given, str) else given
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        given = {name: name for name in names}
    if not isinstance(given, Mapping) or not all(isinstance(s, str) or callable(s) for s in given.values()):
        raise InputError(f"metrics cannot be used as given. {_HOW}")
    return {str(name): UserScorer(str(name), _scorer(s), task, s == name) for name, s in given.items()}


def _scorer(given: Any) -> Any:
    try:
        from sklearn.metrics import get_scorer, get_scorer_names
    except ImportError as error:
        raise SetupError("metrics needs scikit-learn. Install it with: pip install scikit-learn") from error
    if isinstance(given, str) and given not in get_scorer_names():
        raise InputError(f"scikit-learn has no scorer {given!r}. {suggestion(given, get_scorer_names())}")
    if not isinstance(given, str) and list(inspect.signature(given).parameters)[:1] == ["y_true"]:
        raise InputError(f"{getattr(given, '__name__', given)} is a metric, not a scorer. Wrap it in make_scorer.")
    return get_scorer(given) if isinstance(given, str) else given


def _answering(method: str, answer: Any, rows: pd.DataFrame) -> Callable[[Any], Any]:
    def respond(X: Any) -> Any:
        if X is not rows and not (isinstance(X, pd.DataFrame) and X.equals(rows[X.columns])):
            raise ValueError("it asks for predictions of other rows than it was given")
        return answer

    # scikit-learn tells probabilities from labels by the method's name.
    respond.__name__ = method
    return respond
