"""Which of several models is better, on the same rows?"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import pandas as pd

from explain.evaluation.metrics import METRICS, drawn_metrics
from explain.evaluation.performance import performance
from explain.evaluation.predictions import Predictions, sharing_draws
from explain.evaluation.resampling import Estimate
from explain.evaluation.result import Result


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

    predictions: Mapping[str, Predictions] = field(repr=False)
    metric: str
    ranking: tuple[str, ...]
    winner: str | None
    flattered: tuple[str, ...]
    """Models that are judged on their own training rows. With any, there is no winner."""
    is_tested: bool
    """Whether there are enough groups to claim a difference."""
    pairs: tuple[Difference, ...] = field(repr=False)

    def frame(self) -> pd.DataFrame:
        """One row per model: its metrics, and its threshold where it has one."""
        table = {name: dict(performance(rows).metrics) for name, rows in self.predictions.items()}
        for name, rows in self.predictions.items():
            table[name] |= {"threshold": rows.problem.threshold.value} if rows.problem.threshold else {}
        return pd.DataFrame.from_dict(table, orient="index").rename_axis("model")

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

    def report(self, *, lang: str = "en", **options: Any) -> Any:
        """The comparison as a report. It takes the options of `Explainer.report` for its look."""
        return self._display(lang).report(**options)

    def against_leader(self) -> list[Difference]:
        """Each other model minus the best one, on the deciding metric."""
        return [pair for pair in self.pairs if pair.metric == self.metric and pair.second == self.ranking[0]]


def compare_predictions(given: Mapping[str, Predictions], flattered: tuple[str, ...]) -> Comparison:
    """The predictions must be of the same rows, with the same groups and weights."""
    given = dict(zip(given, sharing_draws(list(given.values())), strict=True))
    first = next(iter(given.values()))
    metric = "rmse" if first.task.kind == "regression" else "cost_per_100" if first.problem.costs else "log_loss"
    drawn = {name: drawn_metrics(rows) for name, rows in given.items()}
    ranking = sorted(given, key=lambda name: drawn[name][metric][0])
    bootstrap, pairs = first.bootstrap, []
    for ahead, behind in combinations(ranking, 2):
        for name in drawn[ahead]:
            estimate = bootstrap.estimate(drawn[behind][name] - drawn[ahead][name])
            sign = bootstrap.sign(estimate) * (-1 if METRICS[name].higher_is_better else 1)
            pairs.append(Difference(behind, ahead, name, estimate, {1: ahead, -1: behind}.get(sign)))
    result = Comparison(
        first.problem, given, metric, tuple(ranking), None, flattered, bootstrap.supports_claims, tuple(pairs)
    )
    is_clear = not flattered and all(pair.better == ranking[0] for pair in result.against_leader())
    return replace(result, winner=ranking[0]) if is_clear else result
