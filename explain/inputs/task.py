"""What the model predicts, and what counts as a wrong prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import xlogy

from explain.arrays import Floats, Ints
from explain.errors import InputError, listing, suggestion
from explain.inputs.objective import Loss, Objective

PROBABILITY_FLOOR = 1e-6
FLIP_DECIMALS = 13
"""The first class's probability is rounded, since 1 - 0.8 falls just short of 0.2 and would miss that threshold."""
_AMOUNT_FLOOR = 1e-12
_PLAIN = Objective("", "mean")
_YES = {"1", "1.0", "true", "yes", "y", "sí", "si", "verdadero"}
_NO = {"0", "0.0", "-1", "-1.0", "false", "no", "n", "falso"}


@dataclass(frozen=True)
class Task:
    """The question that the report judges the model on.

    Scores and outcomes are matrices with one column per output: the positive class's probability (and 0 or 1)
    for "binary", which includes one class against the rest; one column per class; or one per target.
    """

    kind: Literal["binary", "multiclass", "regression"]
    classes: tuple[object, ...] = ()
    targets: tuple[str, ...] = ()
    positive: int = 0
    positive_is_guessed: bool = False
    objective: Objective = _PLAIN

    @property
    def levels(self) -> tuple[float, ...]:
        """The quantiles or expectiles of one target that the outputs stand for; empty for ordinary predictions."""
        return () if self.classes else self.objective.levels

    @property
    def own_loss(self) -> Loss | None:
        """The loss that the model was fitted with, where it takes the place of squared error."""
        return None if self.classes else self.objective.loss

    @property
    def loss_name(self) -> str:
        """The metric that `loss` gives, averaged over rows."""
        return self.own_loss or ("log_loss" if self.classes else "mse")

    @property
    def outputs(self) -> tuple[object, ...]:
        """The class or target that each column of the scores stands for."""
        if self.kind == "binary":
            return (self.classes[self.positive],)
        return self.classes or self.targets

    @property
    def is_flipped(self) -> bool:
        """Whether the model's one output speaks of the other class."""
        return self.kind == "binary" and len(self.classes) == 2 and self.positive == 0

    def oriented(self, changes: Floats) -> Floats:
        """Changes in the model's outputs (last axis) as changes in this task's outputs."""
        if self.is_flipped:
            return -changes
        if self.kind == "binary" and len(self.classes) > 2:
            return changes[..., self.positive : self.positive + 1]
        return changes

    def scores(self, predictions: Floats) -> Floats:
        return np.round(1 - predictions, FLIP_DECIMALS) if self.is_flipped else self.oriented(predictions)

    def truth(self, outcomes: Floats) -> Floats:
        """Class positions or target values, NaN where unknown, in the shape of the scores."""
        if self.kind == "regression":
            return outcomes
        wanted = [self.positive] if self.kind == "binary" else np.arange(len(self.classes))
        return np.where(np.isnan(outcomes), np.nan, outcomes == wanted)

    def strata(self, outcomes: Floats) -> Ints:
        """0 for rows without an outcome, and for the others a number for each class."""
        first = outcomes[:, 0]
        return np.where(np.isnan(first), 0, first + 1 if self.classes else 1).astype(np.intp)

    def for_outcomes(self, least: float) -> "Task":
        """The task without a deviance that is not defined for an outcome as low as `least`."""
        if self.own_loss in (None, "pinball") or least > 0 or (least == 0 and self._power < 2):
            return self
        return replace(self, objective=replace(self.objective, loss=None))

    @property
    def _power(self) -> float:
        return {"poisson_deviance": 1.0, "gamma_deviance": 2.0}.get(self.own_loss or "", self.objective.power or 0.0)

    def target_losses(self, truth: Floats, scores: Floats) -> Floats:
        """A regression's loss for each target."""
        if self.own_loss is None:
            return np.square(scores - truth)
        if self.own_loss == "pinball":
            return np.asarray((truth - scores) * (np.array(self.levels) - (truth < scores)))
        return _deviance(truth, np.maximum(scores, _AMOUNT_FLOOR), self._power)

    def loss(self, truth: Floats, scores: Floats) -> Floats:
        """Log loss, the model's own loss, or else squared error, over any leading axes."""
        if self.kind == "regression":
            return np.asarray(self.target_losses(truth, scores).mean(axis=-1))
        if self.kind == "binary":
            likelihood = np.abs(scores[..., 0] + (truth[..., 0] - 1))
        else:
            likelihood = np.einsum("...k,...k->...", truth, scores)
        return np.asarray(-np.log(np.clip(likelihood, PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR)))

    def decide(self, scores: Floats, threshold: float | None) -> Ints:
        """1 where a row is flagged and 0 elsewhere; with several classes, the likeliest one's position."""
        if threshold is None:
            return np.asarray(scores.argmax(axis=-1))
        return (scores[..., 0] >= (np.round(threshold, FLIP_DECIMALS) if self.is_flipped else threshold)).astype(
            np.intp
        )

    def observed_class(self, truth: Floats) -> Ints:
        """Outcomes in the coding of `decide`."""
        return self.decide(truth, 0.5 if self.kind == "binary" else None)

    def output_position(self, output: object) -> int:
        position = find_label(output, self.outputs)
        if position is None:
            raise InputError(f"There is no class or target {output!r}. {suggestion(output, self.outputs)}")
        return position


def _deviance(truth: Floats, mean: Floats, power: float) -> Floats:
    """Tweedie's, which is Poisson's at a power of 1 and the gamma one at 2."""
    if power == 1:
        half = xlogy(truth, truth) - truth * np.log(mean) - truth + mean
    elif power == 2:
        half = np.log(mean / truth) + truth / mean - 1
    else:
        one, two = 1 - power, 2 - power
        half = truth**two / (one * two) - truth * mean**one / one + mean**two / two
    return np.asarray(2 * np.maximum(half, 0))


def find_label(label: object, known: Sequence[object]) -> int | None:
    """A label's position, matched by value or else as it would be typed."""
    if label in known:
        return list(known).index(label)
    typed = [_typed(value) for value in known]
    return typed.index(_typed(label)) if typed.count(_typed(label)) == 1 else None


def yes_or_no(label: object) -> bool | None:
    """What a value such as 1, True or "no" answers; None for any other."""
    return _typed(label) in _YES if _typed(label) in _YES | _NO else None


def is_bare_label(label: object) -> bool:
    """Whether a class label, such as 1 or "yes", says nothing without the name of its column."""
    return not isinstance(label, str) or _typed(label) in _YES | _NO or label.isdigit()


def classification_task(
    classes: tuple[object, ...], positive: object, *, decides: bool, second_share: Callable[[], float]
) -> Task:
    """Choose the positive class.

    `decides` says that costs, a threshold or a capacity were given, which a guess could invert. `second_share`
    tells how common the second class is, and is only called when the rarer class has to be found.
    """
    if positive is not None:
        position = find_label(positive, classes)
        if position is None:
            raise InputError(f"positive={positive!r} is not a class of the model. {suggestion(positive, classes)}")
        return Task("binary", classes, positive=position)
    if len(classes) == 2:
        for position, label in enumerate(classes):
            if _typed(label) in _YES and _typed(classes[1 - position]) in _NO:
                return Task("binary", classes, positive=position)
    if decides:
        raise InputError(
            f"Costs, thresholds and capacities need to know which of the classes {listing(classes)} calls for "
            "action. Name it with positive= (--positive on the command line)."
        )
    if len(classes) > 2:
        return Task("multiclass", classes)
    return Task("binary", classes, positive=int(second_share() <= 0.5), positive_is_guessed=True)


def _typed(label: object) -> str:
    return str(label).strip().casefold()
