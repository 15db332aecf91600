"""A model whose score means what its user says, since its objective does not tell."""

from dataclasses import replace
from typing import Any

from explain.arrays import Floats
from explain.errors import InputError
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.readers.base import Reader, as_outputs
from explain.models.sums import TreeSum
from explain.models.wrappers.single import Wrapper

_MEANINGS: dict[str, tuple[Objective, links.Link, links.Scale]] = {
    "binary": (Objective("binary", "probability"), links.sigmoid, "log-odds"),
    "multiclass": (Objective("multiclass", "probability"), links.softmax, "class-score"),
    "probability": (Objective("probability", "probability"), links.identity, "probability"),
    "regression": (Objective("regression", "mean"), links.identity, "target"),
    "poisson": (Objective("poisson", "mean", "poisson_deviance"), links.exp, "log"),
    "gamma": (Objective("gamma", "mean", "gamma_deviance"), links.exp, "log"),
}
OBJECTIVES = tuple(_MEANINGS)
# Regressors that give probabilities if their outcomes were 0 and 1.
_OF_SHARES = ("reg:logistic", "binary:logistic", "cross_entropy", "binary")
# XGBoost keeps its default name when it is trained with a function.
_MAY_BE_CUSTOM = "reg:squarederror"


class Declared(Wrapper):
    """Puts the link of the user's `objective` over the model's score, unless the model applies it already."""

    def __init__(self, inner: Reader, objective: str) -> None:
        super().__init__(inner.estimator, inner)
        if objective not in OBJECTIVES:
            raise InputError(f"The objective {objective!r} is not known. Choose from {', '.join(OBJECTIVES)}.")
        self._objective, self._link, self._scale = _MEANINGS[objective]
        own, self._classes = inner.objective, inner.classes
        is_classifier = self._objective.estimates == "probability"
        if self._classes is not None or (own.name in _OF_SHARES and is_classifier):
            self._link = links.identity
            fits = is_classifier and own.estimates != "rank"
        else:
            fits = own.estimates == "unknown" or own.name == _MAY_BE_CUSTOM
        if not fits:
            raise InputError(
                f"The objective {objective!r} does not apply to this {inner.core.name}, which was trained with "
                f"{own.name!r}. Leave the objective out."
            )
        count = max(inner.core.n_targets, len(self._classes or ()) if len(self._classes or ()) > 2 else 1)
        if is_classifier and count > 1 and objective == "binary":
            raise InputError(f"This model gives {count} scores for each row. Use the objective 'multiclass'.")
        if objective == "multiclass" and count == 1 and self._classes is None:
            raise InputError("This model gives one score for each row. Use the objective 'binary'.")
        if is_classifier and self._classes is None:
            self._classes = tuple(range(max(2, count)))

    @property
    def objective(self) -> Objective:
        return self._objective

    @property
    def classes(self) -> tuple[Any, ...] | None:
        return self._classes

    @property
    def is_conventional(self) -> bool:
        return False

    def predict(self, data: Any) -> Floats:
        return self.meaning_of(self.inner.predict(data))

    def meaning_of(self, scores: Floats) -> Floats:
        return as_outputs(self._link(scores), classes=self._classes)

    def read(self, data: Any) -> TreeSum:
        total = self.inner.read(data)
        if total.link is links.identity:
            total = replace(total, link=self._link, scale=self._scale)
        return total.two_classes_as_one(self._classes)


def declared(reader: Reader, objective: str | None) -> Reader:
    return reader if objective is None else Declared(reader, objective)
