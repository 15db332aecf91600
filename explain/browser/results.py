"""The columns that say what the model made of each row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from explain.arrays import Floats, Ints
from explain.explanation.bound_model import BoundModel
from explain.wording.language import NO_FIGURE
from explain.wording.words import Words


@dataclass(frozen=True, eq=False)
class ResultColumn:
    """A cell shows a number, a class, or both. A row with no number or class has NaN."""

    heading: str
    order: Floats
    numbers: Floats | None = None
    write: Callable[[float], str] = str
    classes: Floats | None = None
    names: Mapping[int, str] = field(default_factory=dict)

    def cells(self, positions: Ints) -> list[str]:
        return [NO_FIGURE if np.isnan(self.order[row]) else self._cell(row) for row in positions.tolist()]

    def _cell(self, row: int) -> str:
        parts = [] if self.numbers is None else [self.write(self.numbers[row])]
        return " · ".join(parts if self.classes is None else [*parts, self.names[int(self.classes[row])]])


def result_columns(w: Words, bound: BoundModel) -> dict[str, ResultColumn]:
    columns = _of_values(w, bound) if bound.task.kind == "regression" else _of_classes(w, bound)
    return columns if bound.problem.has_outcomes else {"prediction": columns["prediction"]}


def _of_values(w: Words, bound: BoundModel) -> dict[str, ResultColumn]:
    predicted, observed = bound.rows.scores[:, 0], bound.rows.truth[:, 0]
    error = predicted - observed
    return {
        "prediction": ResultColumn(w("waterfall.end"), predicted, predicted, w.outputs.level),
        "observed": ResultColumn(w("column.observed"), observed, observed, w.outputs.level),
        "error": ResultColumn(w("browser.error"), np.abs(error), error, w.outputs.change),
    }


def _of_classes(w: Words, bound: BoundModel) -> dict[str, ResultColumn]:
    def percent(score: float) -> str:
        return w.percent(score, w.outputs.decimals_apart(score))

    rows, codes = bound.rows, range(max(2, len(bound.task.outputs)))
    top, decided = rows.scores.max(axis=1), bound.problem.decide(rows.scores).astype(float)
    observed = np.where(np.isnan(rows.truth[:, 0]), np.nan, bound.task.observed_class(rows.truth))
    decisions, outcomes = ({k: name(k) for k in codes} for name in (w.outputs.decision, w.outputs.outcome))
    return {
        "prediction": ResultColumn(w("waterfall.end"), top, top, percent, decided, decisions),
        "observed": ResultColumn(w("column.observed"), observed, classes=observed, names=outcomes),
    }
