"""Page one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explain.arrays import Floats
from explain.checks.conclusions.errors import ErrorConclusions, error_conclusions
from explain.checks.conclusions.importance import Drivers, drivers
from explain.checks.conclusions.performance import Reach, capacity_reach
from explain.checks.conclusions.record import Record, record
from explain.checks.fit import model_baselines
from explain.checks.run import Checks, run_checks
from explain.checks.sign_off import fairness_by_output, model_requirements
from explain.evaluation.baselines import Baselines
from explain.evaluation.fairness import Fairness
from explain.evaluation.performance import Performance, performance
from explain.evaluation.requirements import Requirements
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
    requirements: Requirements
    fairness: Sequence[Fairness]
    performance: Performance | None = None
    baselines: Baselines | None = None
    errors: ErrorConclusions | None = None
    shares_below: Floats | None = None
    reach: Reach | None = None


def summary_conclusions(bound: BoundModel) -> SummaryConclusions:
    main = drivers(bound) if len(bound.data) >= SMALLEST_SHOWN else None
    found = record(bound), run_checks(bound), main, model_requirements(bound), fairness_by_output(bound)
    if not bound.problem.has_outcomes:
        return SummaryConclusions(*found)
    rows = bound.judged
    failures = error_conclusions(bound) if len(rows) >= SMALLEST_SHOWN else None
    below = np.average(rows.truth <= rows.scores, axis=0, weights=rows.weight)
    return SummaryConclusions(*found, performance(rows), model_baselines(bound), failures, below, capacity_reach(rows))
