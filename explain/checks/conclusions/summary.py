"""Page one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explain.arrays import Floats
from explain.checks.conclusions.errors import ErrorConclusions, error_conclusions
from explain.checks.conclusions.hundred import Hundred, judged_hundred, unjudged_hundred
from explain.checks.conclusions.importance import Drivers, drivers
from explain.checks.conclusions.performance import Reach, capacity_reach
from explain.checks.conclusions.profiles import shareable_profile
from explain.checks.conclusions.record import Record, record
from explain.checks.fit import model_baselines
from explain.checks.run import Checks, run_checks
from explain.checks.sign_off import fairness_by_output, model_requirements
from explain.checks.verdict import Evidence, Verdict, verdict
from explain.evaluation.baselines import Baselines
from explain.evaluation.fairness import Fairness
from explain.evaluation.performance import Performance, performance
from explain.evaluation.requirements import Requirements
from explain.explanation.bound_model import BoundModel
from explain.explanation.profiles import Profile
from explain.inputs.bins import SMALLEST_SHOWN

_MOST_WEAKEST = 3


@dataclass(frozen=True, eq=False)
class Direction:
    """A main feature's profile, for the class that it moves most or for one target. `share` is of all importance."""

    profile: Profile
    output: int
    share: float

    @property
    def line(self) -> Floats:
        return self.profile.mean_curve(self.output)


@dataclass(frozen=True)
class WeakOutput:
    """A class with its sensitivity and the class that it is most often taken for; or a target with its R²."""

    output: int
    figure: float
    taken_for: int | None = None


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
    directions: Sequence[Direction]
    verdict: Verdict
    hundred: Hundred | None
    performance: Performance | None = None
    baselines: Baselines | None = None
    errors: ErrorConclusions | None = None
    shares_below: Floats | None = None
    reach: Reach | None = None
    weakest: Sequence[WeakOutput] = ()


def summary_conclusions(bound: BoundModel) -> SummaryConclusions:
    main, checks = drivers(bound) if len(bound.data) >= SMALLEST_SHOWN else None, run_checks(bound)
    directions = _directions(bound, main) if main else []
    found = record(bound), checks, main, model_requirements(bound), fairness_by_output(bound), directions
    if not bound.problem.has_outcomes:
        return SummaryConclusions(*found, verdict(Evidence(checks)), unjudged_hundred(bound.rows))
    rows, simple = bound.judged, model_baselines(bound)
    failures = error_conclusions(bound) if len(rows) >= SMALLEST_SHOWN else None
    faults, is_off = (failures.faults, failures.is_off) if failures else ((), False)
    decided = verdict(Evidence(checks, simple, faults, is_off, _untested(bound, failures)))
    below, result = np.average(rows.truth <= rows.scores, axis=0, weights=rows.weight), performance(rows)
    judged = result, simple, failures, below, capacity_reach(rows), _weakest(result)
    return SummaryConclusions(*found, decided, judged_hundred(rows), *judged)


def _untested(bound: BoundModel, failures: ErrorConclusions | None) -> tuple[str, ...]:
    periods = [(data.period if (data := record(bound).datasets.get(name)) else None) for name in ("train", "judged")]
    is_tested = {
        "training": bound.train is not None or bool(bound.folds) or bound.judged.source == "out-of-bag",
        "segments": failures is not None and failures.slices.searched,
        "practice": bound.problem.practice is not None,
        "later": periods[0] is not None and periods[1] is not None and periods[0][1] <= periods[1][0],
        "groups": bool(bound.problem.protected) and "unequal-by-group" not in run_checks(bound).skipped,
    }
    return tuple(topic for topic, holds in is_tested.items() if not holds)


def _directions(bound: BoundModel, main: Drivers) -> list[Direction]:
    """Up to the first that is negligible or has no profile, since a lesser one in its place would mislead."""
    found = []
    for feature in main.features:
        if feature not in main.shares or (result := shareable_profile(bound, feature)) is None:
            break
        output = len(bound.task.outputs) // 2 if len(bound.task.levels) > 1 else 0
        if bound.task.kind == "multiclass":
            output = int(np.ptp(result.predictions[0], axis=0).argmax())
        found.append(Direction(result, output, main.shares[feature]))
    return found


def _weakest(result: Performance) -> list[WeakOutput]:
    """Of the classes with enough rows to tell nothing of any one, or of the targets."""
    table = result.by_output
    if table is None or result.problem.task.own_loss or result.n_rows < 4 * SMALLEST_SHOWN:
        return []
    if result.confusion is None:
        found = [WeakOutput(output, float(r2)) for output, r2 in enumerate(table["r2"]) if np.isfinite(r2)]
    else:
        wrong = result.confusion.to_numpy() * (1 - np.eye(len(table)))
        is_common = np.asarray(result.counts)[np.arange(len(table)), wrong.argmax(axis=1)] >= SMALLEST_SHOWN
        found = [
            WeakOutput(k, float(figure), int(wrong[k].argmax()) if is_common[k] and wrong[k].any() else None)
            for k, (n, figure) in enumerate(zip(table["n"], table["sensitivity"], strict=True))
            if n >= SMALLEST_SHOWN and figure < 1
        ]
    return sorted(found, key=lambda entry: entry.figure)[:_MOST_WEAKEST]
