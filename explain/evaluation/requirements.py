"""Does the model meet the criteria that were set beforehand?"""

from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np
import pandas as pd

from explain.errors import InputError
from explain.evaluation.group_means import UNKNOWN
from explain.evaluation.metrics import METRICS, metrics_of
from explain.evaluation.performance import performance
from explain.evaluation.predictions import Predictions
from explain.evaluation.problem import Problem
from explain.evaluation.resampling import Estimate
from explain.evaluation.result import Result
from explain.inputs.arguments import known_keys
from explain.inputs.requirements import Requirement
from explain.memo import once

Status = Literal["not-met", "not-judged", "uncertain", "met"]
STATUSES: tuple[Status, ...] = ("not-met", "not-judged", "uncertain", "met")


@dataclass(frozen=True)
class JudgedRequirement:
    requirement: Requirement
    figure: Estimate
    status: Status


@dataclass(frozen=True, eq=False)
class Requirements(Result):
    """The acceptance criteria, each judged by the 95% interval of its metric.

    Attributes
    ----------
    entries
        Each `requirement` with its `figure` and `status`: "met" where the whole interval keeps to the limit,
        "not-met" where none of it does, "uncertain" otherwise or with too few groups for a claim, and "not-judged"
        where the rows give no such figure.
    """

    entries: tuple[JudgedRequirement, ...]

    @property
    def are_met(self) -> bool:
        """Whether every one is met."""
        return all(entry.status == "met" for entry in self.entries)

    def frame(self) -> pd.DataFrame:
        """By metric: `relation`, `limit`, `value`, `low`, `high` and `status`."""
        rows = [{**asdict(entry.requirement), **asdict(entry.figure), "status": entry.status} for entry in self.entries]
        return pd.DataFrame(rows).set_index("metric")


def check_requirements(problem: Problem) -> None:
    """Refuse a mistyped metric, and a percentage that lacks its sign, which would be met or missed by any model."""
    table = METRICS | metrics_of(problem)
    known_keys([entry.metric for entry in problem.requirements], table, what="metric")
    for entry in problem.requirements:
        if table[entry.metric].form == "share" and table[entry.metric].higher_is_better and entry.limit > 1:
            raise InputError(
                f"{entry.metric} is a share, never {entry.limit:g}. Write '{entry.relation} {entry.limit:g}%'."
            )


@once
def requirements(rows: Predictions) -> Requirements:
    """`rows` are the judged ones, or any where there are no outcomes."""
    figures = performance(rows).intervals if rows.problem.has_outcomes else {}
    entries = []
    for requirement in rows.problem.requirements:
        figure = figures.get(requirement.metric, UNKNOWN)
        entries.append(JudgedRequirement(requirement, figure, _status(requirement, figure, rows)))
    return Requirements(rows.problem, tuple(entries))


def _status(requirement: Requirement, figure: Estimate, rows: Predictions) -> Status:
    if np.isnan(figure.value):
        return "not-judged"
    ends = {requirement.holds_for(end) for end in (figure.low, figure.high)}
    # An interval of no width comes from rows that never differ, which is no evidence that others would not.
    if len(ends) > 1 or not figure.low < figure.high or not rows.bootstrap.supports_claims:
        return "uncertain"
    return "met" if all(ends) else "not-met"
