"""Readers' names for classes, targets and decisions, and predictions in words."""

import math
from typing import TYPE_CHECKING

import numpy as np

from explain.evaluation.problem import Problem
from explain.inputs.task import is_bare_label
from explain.memo import once
from explain.wording.language import Language, decimals_for, printable

if TYPE_CHECKING:
    from explain.wording.words import Words

_GENERIC_TARGETS = {"y", "target", "label", "class", "outcome"}


class OutputWords:
    def __init__(self, say: "Words") -> None:
        self._say, self.problem, self.task = say, say.problem, say.task

    @property
    def subject(self) -> str | None:
        """What the model predicts, where the data or the labels say."""
        target = self.task.targets[0]
        if self.task.kind == "binary" and not self.name().startswith(self._say("noun.class", label="")):
            return self.name()
        return None if self._is_unnamed(target) or len(self.task.targets) > 1 else self._say.columns.name(target)

    def name(self, position: int = 0) -> str:
        """The class or target of one column of the scores."""
        if self.task.kind == "regression":
            return self._target_name(position)
        return self.class_name(self.task.positive if self.task.kind == "binary" else position, self._say)

    def quoted(self, position: int = 0) -> str:
        return self._say(
            "noun.mentioned" if self.task.kind == "regression" else "noun.quoted", name=self.name(position)
        )

    def outcome(self, decision: int) -> str:
        """An observed class, in the coding of `Problem.decide`."""
        if self.task.kind == "multiclass" or decision:
            return self.name(decision)
        if len(self.task.classes) > 2:
            return self._say("noun.other-classes")
        return self.class_name(1 - self.task.positive, self._say)

    def decision(self, decision: int) -> str:
        if self.task.kind == "multiclass":
            return self.name(decision)
        return (
            (self._say.own(self.problem.labels.action) or self._say("decision.flag"))
            if decision
            else self._say("decision.pass")
        )

    def level(self, value: float, output: int = 0, *, unit: bool = True) -> str:
        """A prediction or an outcome: a percentage, or a number in the target's units."""
        if self.task.kind != "regression":
            return self._say.percent(value)
        number = self._say.fixed(value, _target_decimals(self.problem)[output])
        return (
            self._say.columns.with_unit(self.task.targets[output], number) if unit and not math.isnan(value) else number
        )

    def level_name(self, output: int) -> str:
        """What a prediction is, as a heading."""
        return self._say(f"level.{self.level_kind}", output=self.quoted(output))

    def level_phrase(self, output: int) -> str:
        """What a prediction is, within a sentence."""
        return self._say(f"subject.{self.level_kind}", output=self.quoted(output))

    @property
    def level_kind(self) -> str:
        return "target" if self.task.kind == "regression" else "probability"

    @property
    def change_factor(self) -> int:
        """From a difference between predictions to the figure that `change` writes."""
        return 1 if self.task.kind == "regression" else 100

    def change(self, value: float, output: int = 0, *, signed: bool = True) -> str:
        """A difference between predictions, bare: in percentage points, or in the target's units."""
        if self.task.kind == "regression":
            return self._say.fixed(value, _target_decimals(self.problem)[output], signed=signed)
        return self._say.fixed(100 * value, _point_decimals(self.problem), signed=signed)

    def decimals_apart(self, prediction: float, output: int = 0) -> int:
        """Decimals with which a printed prediction stays on its side of the threshold, and off 0% and 100%."""
        if self.task.kind == "regression":
            return _target_decimals(self.problem)[output]
        threshold = self.problem.threshold.value if self.problem.threshold else -1.0
        for decimals in range(_point_decimals(self.problem), 8):
            printed = round(100 * prediction, decimals)
            is_same_side = (printed >= round(100 * threshold, 10)) == bool(
                self.task.decide(np.array([prediction]), threshold)
            )
            if is_same_side and (0 < printed < 100 or prediction in (0, 1) or decimals >= 3):
                return decimals
        return 8

    def change_unit(self, output: int = 0) -> str:
        if self.task.kind != "regression":
            return self._say("unit.points")
        target = self.task.targets[output]
        return self._say.own(self.problem.labels.column(target).unit) or self._say(
            "unit.target", target=self.name(output)
        )

    def in_change_unit(self, number: str, output: int = 0) -> str:
        """A written difference with its unit, placed as in any other amount."""
        unit = self.change_unit(output)
        return f"{number} {unit}" if " " in unit else self._say.columns.in_unit(unit, number)

    def _target_name(self, position: int) -> str:
        target = self.task.targets[position]
        if not self.task.objective.is_judgeable and len(self.task.targets) == 1:
            return self._say("noun.score")
        return (
            self._say("noun.outcome")
            if self._is_unnamed(target) and len(self.task.targets) == 1
            else self._say.columns.name(target)
        )

    def class_name(self, position: int, say: Language) -> str:
        label, target = self.task.classes[position], self.task.targets[0]
        if named := self._say.columns.named_value(label, self.problem.labels.classes):
            return named
        if not is_bare_label(label):
            return printable(label)
        if self._is_unnamed(target):
            is_word = isinstance(label, str) and not label.isdigit()
            return printable(label) if is_word else say("noun.class", label=label)
        return say(
            "noun.class-of",
            target=self._say.own(self.problem.labels.column(target).name) or printable(target),
            label=label,
        )

    def _is_unnamed(self, target: str) -> bool:
        return target.lower() in _GENERIC_TARGETS and not self.problem.labels.column(target).name


@once
def _target_decimals(problem: Problem) -> list[int]:
    scores = problem.usual_scores
    spreads = np.where(np.ptp(scores, axis=0) > 1e-9 * np.abs(scores[0]), scores.std(axis=0), scores[0])
    return [decimals_for(spread) for spread in spreads]


@once
def _point_decimals(problem: Problem) -> int:
    return min(4, max(1, decimals_for(100 * problem.usual_scores.std(), digits=2)))
