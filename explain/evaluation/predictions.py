"""Scores beside outcomes: all that judging a model needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.blocks import choose_blocks
from explain.evaluation.problem import Problem
from explain.evaluation.resampling import Bootstrap
from explain.evaluation.weighted import weighted_quantiles
from explain.inputs.dataset import Dataset
from explain.inputs.sampling import Sample
from explain.inputs.task import Task
from explain.memo import Memo


@dataclass(frozen=True, eq=False)
class Predictions:
    """Weighted rows with their scores. Held-out and out-of-bag scores, a sample and a rival are all of this form.

    Attributes
    ----------
    truth, scores
        One column for each output of the task. An unknown outcome is NaN.
    groups
        Rows with one code are resampled together.
    weight
        On the user's scale, such as years of exposure. Only ratios of weights may reach an interval or a verdict.
    positions
        Each row's place in the table that it came from.
    sample
        How the rows were drawn, if they stand for more.
    costs
        As in `Dataset`.
    time
        When each row happened, in days, or NaN. `Problem.timeline` says whether they are dates.
    given_bootstrap
        Draws to use in place of the rows' own, such as those shared with a rival.
    """

    problem: Problem
    frame: pd.DataFrame
    truth: Floats
    scores: Floats
    groups: Ints
    weight: Floats
    positions: Ints
    source: Literal["model", "out-of-bag"] = "model"
    sample: Sample | None = None
    costs: Floats | None = None
    time: Floats | None = None
    given_bootstrap: Bootstrap | None = None

    @classmethod
    def of(cls, problem: Problem, data: Dataset, scores: Floats) -> "Predictions":
        truth = problem.task.truth(data.outcomes)
        return cls(
            problem,
            data.frame,
            truth,
            scores,
            data.groups,
            data.weight,
            np.arange(len(data)),
            costs=data.costs,
            time=data.time,
        )

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def task(self) -> Task:
        return self.problem.task

    @property
    def memo(self) -> Memo:
        return self.problem.memo

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return self.given_bootstrap or _bootstrap([self])

    @cached_property
    def has_outcome(self) -> Flags:
        """The rows that can be judged. One of zero weight is as good as absent."""
        return np.asarray(~np.isnan(self.truth[:, 0]) & (self.weight > 0))

    @cached_property
    def decided(self) -> Ints:
        """A classifier's decisions, in the coding of `Problem.decide`."""
        return self.problem.decide(self.scores)

    @cached_property
    def observed_class(self) -> Ints:
        return self.task.observed_class(self.truth)

    @cached_property
    def loss(self) -> Floats:
        return self.task.loss(self.truth, self.scores)

    @cached_property
    def best_constant(self) -> Floats:
        """The one prediction for all rows with the least loss: the mean outcome, or the model's quantile."""
        if self.task.own_loss == "pinball":
            return weighted_quantiles(self.truth, self.weight, self.task.levels)
        return np.asarray(np.average(self.truth, axis=0, weights=self.weight))

    def mistake_cost(self, decided: Ints | None = None) -> Floats:
        """What the model's decision, or the one given, cost for each row."""
        return self.problem.mistake_cost(self.truth, self.decided if decided is None else decided, self.costs)

    def compared(self, output: int | None = None) -> tuple[Floats, Floats]:
        """Each row's observed and predicted value. With several classes and no `output`: right, and confident."""
        if output is None and self.task.kind == "multiclass":
            return self.truth[np.arange(len(self)), self.decided], self.scores.max(axis=1)
        return self.truth[:, output or 0], self.scores[:, output or 0]

    def points(self, column: str) -> Floats:
        return self.problem.columns.points(self.frame, column)

    def take(self, chosen: Ints, weight: Floats | None = None) -> "Predictions":
        return replace(
            self,
            frame=self.frame.iloc[chosen],
            truth=self.truth[chosen],
            scores=self.scores[chosen],
            groups=self.groups[chosen],
            weight=self.weight[chosen] if weight is None else weight,
            positions=self.positions[chosen],
            costs=None if self.costs is None else self.costs[chosen],
            time=None if self.time is None else self.time[chosen],
            given_bootstrap=None,
        )

    def where(self, keep: Flags) -> "Predictions":
        return self if keep.all() else self.take(np.flatnonzero(keep))


def sharing_draws(rivals: Sequence[Predictions]) -> list[Predictions]:
    """Several predictions of the same rows under one bootstrap, so that their differences are paired."""
    bootstrap = _bootstrap(rivals)
    return [replace(rows, given_bootstrap=bootstrap) for rows in rivals]


def _bootstrap(rivals: Sequence[Predictions]) -> Bootstrap:
    """With blocks that suit the errors and losses of each, and the differences between their losses."""
    first, blocks = rivals[0], None
    grouping, time = first.problem.grouping, next((rows.time for rows in rivals if rows.time is not None), None)
    wants_single_rows = grouping.is_named and grouping.kind == "rows"
    if time is not None and not wants_single_rows and len(first) and first.has_outcome.all():
        errors = [np.subtract(*rows.compared()) for rows in rivals] + [rows.loss for rows in rivals]
        errors += [one.loss - other.loss for one, other in combinations(rivals, 2)]
        blocks = choose_blocks(first.groups, time, first.weight, errors)
    return Bootstrap(first.groups, first.weight, first.problem.seed, blocks)


def some_groups(rows: Predictions, share: float, balance: Floats | Ints) -> Flags:
    """Mark the rows of about `share` of the groups, so that either side has its part of `balance`."""
    groups = np.unique(rows.groups, return_inverse=True)[1]
    level = np.bincount(groups, balance) / np.bincount(groups)
    order = np.lexsort((np.random.default_rng([rows.problem.seed, 20]).random(len(level)), level))
    is_marked = np.empty(len(order), dtype=bool)
    is_marked[order] = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
    return is_marked[groups]
