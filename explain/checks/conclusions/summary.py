"""Page one."""

from dataclasses import dataclass

import numpy as np

from explain.arrays import Floats
from explain.checks.conclusions.errors import ErrorConclusions, error_conclusions
from explain.checks.conclusions.importance import Drivers, drivers
from explain.checks.conclusions.performance import Reach, capacity_reach
from explain.checks.conclusions.record import Record, record
from explain.checks.fit import model_baselines
from explain.checks.run import Checks, run_checks
from explain.evaluation.baselines import Baselines
from explain.evaluation.performance import Performance, performance
from explain.explanation.bound_model import BoundModel
from explain.inputs.bins import SMALLEST_SHOWN


@dataclass(frozen=True, eq=False)
class SummaryConclusions:
    """Each part is None where the rows are too few, or lack outcomes.

    `shares_below` is the share of outcomes at or below each output, which is what judges a quantile. `reach` is
    what a capacity reaches, beside chance.
    """

    record: Record
    checks: Checks
    drivers: Drivers | None
    performance: Performance | None = None
    baselines: Baselines | None = None
    errors: ErrorConclusions | None = None
    shares_below: Floats | None = None
    reach: Reach | None = None


def summary_conclusions(bound: BoundModel) -> SummaryConclusions:
    found = record(bound), run_checks(bound), drivers(bound) if len(bound.data) >= SMALLEST_SHOWN else None
    if not bound.problem.has_outcomes:
        return SummaryConclusions(*found)
    rows = bound.judged
    failures = error_conclusions(bound) if len(rows) >= SMALLEST_SHOWN else None
    below = np.average(rows.truth <= rows.scores, axis=0, weights=rows.weight)
    return SummaryConclusions(*found, performance(rows), model_baselines(bound), failures, below, capacity_reach(rows))
