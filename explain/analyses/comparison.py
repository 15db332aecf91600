"""Which of several models is better, on the same rows?"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from explain.analyses.performance import HIGHER_IS_BETTER, drawn_metrics, performance
from explain.analyses.resampling import Estimate
from explain.analyses.result import Result
from explain.analyses.study import Study
from explain.analyses.training_range import trained_on_rows
from explain.errors import InputError

if TYPE_CHECKING:
    from explain.report.document import Report

MOST_MODELS = 8


@dataclass(frozen=True)
class Difference:
    """`first` minus `second`, from paired draws. `better` names a model only where the interval supports it."""

    first: str
    second: str
    metric: str
    estimate: Estimate
    better: str | None


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    """Models judged on the same rows, each at its own threshold.

    `metric` decides: cost where costs are given, else log loss or RMSE. `winner` is None for "no clear winner".
    """

    studies: Mapping[str, Study] = field(repr=False)
    metric: str
    ranking: tuple[str, ...]
    winner: str | None
    flattered: tuple[str, ...]
    """Models that are judged on their own training rows. With any, there is no winner."""
    pairs: tuple[Difference, ...] = field(repr=False)

    def frame(self) -> pd.DataFrame:
        """One row per model: its metrics, and its threshold where it has one."""
        rows = {
            name: {**performance(study).metrics, **({"threshold": study.threshold.value} if study.threshold else {})}
            for name, study in self.studies.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")

    def differences(self) -> pd.DataFrame:
        """Every pair of models on every metric, with 95% intervals."""
        rows = [
            (
                pair.first,
                pair.second,
                pair.metric,
                pair.estimate.value,
                pair.estimate.low,
                pair.estimate.high,
                pair.better,
            )
            for pair in self.pairs
        ]
        return pd.DataFrame(rows, columns=["first", "second", "metric", "difference", "low", "high", "better"])

    def report(self, *, lang: str = "en", **options: Any) -> "Report":
        """The comparison as a report. It takes the options of `Explainer.report` for its look."""
        return self._display(lang).report(**options)

    def against_leader(self) -> list[Difference]:
        """Each other model minus the best one, on the deciding metric."""
        return [pair for pair in self.pairs if pair.metric == self.metric and pair.second == self.ranking[0]]


def compare_studies(given: Mapping[str, Study]) -> Comparison:
    if not 2 <= len(given) <= MOST_MODELS:
        raise InputError(f"There are {len(given)} models to compare. Give from 2 to {MOST_MODELS}.")
    first_name = next(iter(given))
    for name, study in given.items():
        _require_alike(first_name, given[first_name], name, study)
    studies = _paired(given)
    first = studies[first_name]
    metric = "rmse" if first.task.kind == "regression" else "cost_per_100" if first.costs else "log_loss"
    drawn = {name: drawn_metrics(study) for name, study in studies.items()}
    ranking = sorted(studies, key=lambda name: drawn[name][metric][0])
    bootstrap, pairs = first.judged.bootstrap, []
    for ahead, behind in combinations(ranking, 2):
        for name in drawn[ahead]:
            estimate = bootstrap.estimate(drawn[behind][name] - drawn[ahead][name])
            sign = bootstrap.sign(estimate) * (-1 if name in HIGHER_IS_BETTER else 1)
            pairs.append(Difference(behind, ahead, name, estimate, {1: ahead, -1: behind}.get(sign)))
    flattered = tuple(name for name, s in studies.items() if s.judged.uses is None and trained_on_rows(s).mean() >= 0.1)
    result = Comparison(first, studies, metric, tuple(ranking), None, flattered, tuple(pairs))
    is_clear = not flattered and all(pair.better == ranking[0] for pair in result.against_leader())
    return replace(result, winner=ranking[0]) if is_clear else result


def _paired(given: Mapping[str, Study]) -> dict[str, Study]:
    """With one grouping and seed, which pairs the draws: the groups that were named, or else the coarsest found."""
    named = [study for study in given.values() if study.given_groups is not None]
    if any(not np.array_equal(study.grouping.codes, named[0].grouping.codes) for study in named):
        raise InputError("The models have different groups. Give them all the same groups.")
    model = min(named or given.values(), key=lambda study: study.grouping.codes.max())
    seed = min(study.seed for study in given.values())
    return {
        name: study
        if study.seed == seed and np.array_equal(study.grouping.codes, model.grouping.codes)
        else replace(study, given_groups=model.grouping, seed=seed)
        for name, study in given.items()
    }


def _require_alike(first_name: str, first: Study, name: str, study: Study) -> None:
    both = f"{first_name!r} and {name!r}"
    if study.task.kind != first.task.kind or (study.task.classes and study.task.outputs != first.task.outputs):
        raise InputError(f"{both} predict different things. Compare models of one task and positive class.")
    if study.costs != first.costs:
        raise InputError(f"{both} have different costs. Give all models the same costs.")
    if not _same_rows(first, study):
        raise InputError(f"{both} are judged on different rows. Give all models the same X and y, in one order.")
    if len(study.judged) != len(first.judged):
        raise InputError(f"{both} have out-of-bag predictions for different rows. Compare them on held-out rows.")


def _same_rows(first: Study, second: Study) -> bool:
    if not np.array_equal(first.rows.truth, second.rows.truth, equal_nan=True):
        return False
    # Columns may be coded differently for each model, so one that agrees is enough.
    shared = [name for name in first.features if name in second.features]
    cells = ((first.data.frame[name], second.data.frame[name]) for name in shared)
    return not shared or any(np.array_equal(pd.factorize(a)[0], pd.factorize(b)[0]) for a, b in cells)
