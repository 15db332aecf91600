"""What is predicted, from which columns, and how a prediction becomes a decision."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from explain.arrays import Floats, Ints
from explain.evaluation.threshold import Threshold
from explain.inputs.costs import Costs
from explain.inputs.known_columns import KnownColumns
from explain.inputs.labels import Labels
from explain.inputs.practice import Practice
from explain.inputs.requirements import Requirement
from explain.inputs.structure import Grouping
from explain.inputs.task import Task
from explain.inputs.timeline import Timeline
from explain.memo import Memo


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """What all predictions and results of one explainer share. It knows no model.

    Attributes
    ----------
    by
        The column for profiles and errors, if the user named one.
    is_weighted, weight_column
        Whether the user gave the rows unequal weights, and from which column.
    protected, requirements, practice
        The columns by which groups are compared, the acceptance criteria, and today's practice for each row.
    costs, mean_costs
        The costs as given, with columns by name; and, where some differ by row, their means.
    scorers
        The user's own metrics by name, as `models.scorers` makes them.
    score_some_rows
        Gives scores for a spread of the rows. It is called only when they are needed.
    display
        Gives the `Display` of a result in a language. The front door supplies it, so that no result has to import
        what draws it.
    """

    task: Task
    columns: KnownColumns
    grouping: Grouping
    has_outcomes: bool
    score_some_rows: Callable[[], Floats]
    is_weighted: bool = False
    weight_column: str | None = None
    display: Callable[[Any, str], Any] | None = None
    threshold: Threshold | None = None
    costs: Costs | None = None
    mean_costs: Costs | None = None
    scorers: Mapping[str, Any] = field(default_factory=dict)
    has_no_negative_outcome: bool = False
    by: str | None = None
    timeline: Timeline | None = None
    protected: tuple[str, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    practice: Practice | None = None
    labels: Labels = field(default_factory=Labels)
    seed: int = 0
    memo: Memo = field(default_factory=Memo)

    @cached_property
    def usual_scores(self) -> Floats:
        """Enough scores to tell how many decimals they need, and which classes are common."""
        return self.score_some_rows()

    @property
    def unit_costs(self) -> Costs:
        """The costs given, as means, or else 1 for either error, so that cost counts errors."""
        return self.mean_costs or self.costs or Costs()

    def decide(self, scores: Floats) -> Ints:
        """The model's decision: 1 for flagged at the threshold in force, or the likeliest class's position."""
        return self.task.decide(scores, None if self.threshold is None else self.threshold.value)

    def mistake_cost(self, truth: Floats, decided: Ints, by_row: Floats | None = None) -> Floats:
        """What each decision of a classifier cost: by `Dataset.costs` if given, or else at the mean costs."""
        observed = self.task.observed_class(truth)
        if self.task.kind == "multiclass":
            return np.asarray(observed != decided, dtype=float)
        miss, false_alarm = (self.unit_costs.miss, self.unit_costs.false_alarm) if by_row is None else by_row.T
        return np.asarray(np.select([observed > decided, observed < decided], [miss, false_alarm], 0), dtype=float)

    def main_outputs(self, most: int = 3) -> list[int]:
        """The first targets, or the commonest classes, by position."""
        if self.task.kind != "multiclass":
            return list(range(len(self.task.outputs)))[:most]
        return sorted(np.argsort(-self.usual_scores.sum(axis=0), kind="stable")[:most].tolist())
