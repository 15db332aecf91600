"""Which of several models is better, on the same rows?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Unpack

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import InputError, listing
from explain.evaluation.changes import Changes
from explain.evaluation.gaps import GapVerdict, gap_verdict
from explain.evaluation.metrics import drawn_metrics, main_metric, metrics_of
from explain.evaluation.performance import performance
from explain.evaluation.predictions import Predictions, sharing_draws
from explain.evaluation.resampling import Estimate
from explain.evaluation.result import Document, Result
from explain.inputs.arguments import known_keys
from explain.inputs.keywords import ReportKeywords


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

    Attributes
    ----------
    metric
        The one that decides: cost where costs are given, else log loss, the models' shared own loss, or RMSE.
    ranking
        The models' names, the best first.
    winner
        The model that is clearly ahead of every other, or None.
    flattered
        Models that are judged on their own training rows. With any, there is no winner.
    is_tested
        Whether there are enough groups to claim a difference.
    margin
        How much worse a new model may be, as a share of the old one's figure.
    """

    predictions: Mapping[str, Predictions] = field(repr=False)
    metric: str
    ranking: tuple[str, ...]
    winner: str | None
    flattered: tuple[str, ...]
    is_tested: bool
    pairs: tuple[Difference, ...] = field(repr=False)
    margin: float | None = None
    _find_changes: "Callable[[Comparison, str, str, Sequence[str]], Changes] | None" = field(default=None, repr=False)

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

    def verdict(self, model: str, rival: str) -> GapVerdict:
        """How one model does beside another on the deciding metric, by both the gap's size and its certainty."""
        own, other = (self.predictions[self._name(name)] for name in (model, rival))
        return gap_verdict(relative_excess(other, own, self.metric), 1, is_tested=self.is_tested)

    def changes(self, old: str | None = None, new: str | None = None, *, columns: Sequence[str] = ()) -> Changes:
        """What changes if one model replaces another.

        Parameters
        ----------
        old, new : str, optional
            The models' names. Of two models, the first is by default the old one.
        columns : sequence of str
            Columns in whose every group the new model is tested for being worse, besides the protected ones.
        """
        if (old is None or new is None) and len(self.predictions) > 2:
            raise InputError(f"Changes are between two models. Name old= and new= among {listing(self.predictions)}.")
        old = self._name(old) if old is not None else next(name for name in self.predictions if name != new)
        new = self._name(new) if new is not None else next(name for name in self.predictions if name != old)
        if self._find_changes is None:
            raise TypeError("Only a comparison of explainers knows its changes.")
        return self._find_changes(self, old, new, [columns] if isinstance(columns, str) else columns)

    def report(self, *, lang: str = "en", **options: Unpack[ReportKeywords]) -> Document:
        """The comparison as a `Report`. The options are those of `Explainer.report`."""
        return self._display(lang).report(**options)

    def against_leader(self) -> list[Difference]:
        """Each other model minus the best one, on the deciding metric."""
        return [pair for pair in self.pairs if pair.metric == self.metric and pair.second == self.ranking[0]]

    def _name(self, name: str) -> str:
        known_keys([name], self.predictions, what="model")
        return name


def row_losses(rows: Predictions, metric: str) -> Floats:
    """What each row adds to a deciding metric; for RMSE, to its square."""
    if metric == "cost_per_100":
        return 100 * rows.mistake_cost()
    return rows.loss


def relative_excess(old: Predictions, new: Predictions, metric: str) -> Estimate:
    """The new figure minus the old, as a share of the old one as observed. The two must share their draws."""
    before, after = (drawn_metrics(rows)[metric] for rows in (old, new))
    gap = old.bootstrap.estimate(after - before)
    low, high = gap.low, gap.high
    if metric == "cost_per_100" and low <= 0 <= high:
        # Decisions that hardly differ here may still differ on three rows in as many (the rule of three).
        dearest = 100 * old.mistake_cost(1 - old.observed_class).max()
        unseen = float(3 * dearest * (old.weight @ old.weight) / old.weight.sum() ** 2)
        low, high = min(low, gap.value - unseen), max(high, gap.value + unseen)
    # Beside a perfect model, any gap is without measure.
    return Estimate(
        *(
            float(end / before[0]) if before[0] else float(end and np.sign(end) * np.inf)
            for end in (gap.value, low, high)
        )
    )


def compare_predictions(given: Mapping[str, Predictions], flattered: tuple[str, ...]) -> Comparison:
    """The predictions must be of the same rows, with the same groups and weights."""
    given = dict(zip(given, sharing_draws(list(given.values())), strict=True))
    first = next(iter(given.values()))
    metric = main_metric(first.task) if first.task.kind == "regression" or first.problem.costs else "log_loss"
    drawn = {name: drawn_metrics(rows) for name, rows in given.items()}
    ranking = sorted(given, key=lambda name: drawn[name][metric][0])
    bootstrap, pairs = first.bootstrap, []
    for ahead, behind in combinations(ranking, 2):
        for name in [name for name in drawn[ahead] if name in drawn[behind]]:
            shortfall = metrics_of(given[ahead].problem)[name].shortfall
            estimate = bootstrap.estimate(drawn[behind][name] - drawn[ahead][name])
            sign = bootstrap.sign(bootstrap.estimate(shortfall(drawn[behind][name]) - shortfall(drawn[ahead][name])))
            pairs.append(Difference(behind, ahead, name, estimate, {1: ahead, -1: behind}.get(sign)))
    result = Comparison(
        first.problem, given, metric, tuple(ranking), None, flattered, bootstrap.supports_claims, tuple(pairs)
    )
    is_clear = not flattered and all(pair.better == ranking[0] for pair in result.against_leader())
    return replace(result, winner=ranking[0]) if is_clear else result
