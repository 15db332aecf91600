"""Today's practice: what is predicted or decided without the model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.errors import InputError, listing
from explain.inputs.per_row import numbers_per_row, per_row
from explain.inputs.task import Task, find_label, yes_or_no


@dataclass(frozen=True, eq=False)
class Practice:
    """`scores` has one row for each of the table's, shaped as the model's are, and NaN where it gives no answer.

    Decisions are scores of 0 and 1.
    """

    column: str | None
    scores: Floats
    is_decision: bool

    def take(self, positions: Ints) -> "Practice":
        return replace(self, scores=self.scores[positions])


def read_practice(given: Any, frame: pd.DataFrame, task: Task) -> Practice | None:
    """Predictions of the target; or classes, yes/no decisions, or probabilities of the positive class."""
    if given is None:
        return None
    column, cells = given if isinstance(given, str) else None, per_row(given, frame, option="baseline")
    if cells.isna().all():
        raise InputError("baseline is empty in every row. Give what is predicted or decided today, or leave it out.")
    if task.kind == "regression":
        if len(task.outputs) > 1 and not task.levels:
            raise InputError("baseline holds one value for each row, and this model has several targets. Leave it out.")
        numbers = numbers_per_row(given, frame, option="baseline", needed=False)
        return Practice(column, np.repeat(numbers[:, None], len(task.outputs), axis=1), False)
    codes, values = pd.factorize(cells)
    if (decided := _decisions(list(values), task)) is not None:
        return Practice(column, np.where(codes[:, None] < 0, np.nan, decided[codes]), True)
    numbers = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce").to_numpy(dtype=float)
    unusable = ~((numbers >= 0) & (numbers <= 1)) | (task.kind != "binary")
    if unusable.any():
        odd = next((v for v in values[unusable] if _decisions([v], task) is None), values[unusable][0])
        others = ", yes or no, or a probability from 0 to 1" if task.kind == "binary" else ""
        raise InputError(
            f"baseline holds {str(odd)!r}. Give each row one of the classes {listing(task.classes)}{others}."
        )
    return Practice(column, np.append(numbers, np.nan)[codes, None], False)


def _decisions(values: list[Any], task: Task) -> Floats | None:
    """The scores that each value stands for, if all name a class, or all say whether the row is flagged."""
    if len(values) > len(task.classes) + 10:
        return None
    positions = [find_label(value, task.classes) for value in values]
    # True equals 1, but says "flagged" even where the positive class is 0.
    are_flags = isinstance(values[0], bool | np.bool_) and not isinstance(task.classes[0], bool)
    if None not in positions and not are_flags:
        return task.truth(np.array(positions, dtype=float)[:, None])
    answers = [yes_or_no(value) for value in values]
    return np.array(answers, dtype=float)[:, None] if task.kind == "binary" and None not in answers else None
