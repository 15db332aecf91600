"""The table of metrics. Each is a function of weighted totals, so all bootstrap draws are computed at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from explain.arrays import Floats
from explain.errors import InputError
from explain.evaluation.predictions import Predictions
from explain.evaluation.problem import Problem
from explain.evaluation.ranking import area_under_roc, average_precision, kolmogorov_smirnov, ranking_draws
from explain.evaluation.resampling import ratio
from explain.evaluation.user_metrics import scorer_draws
from explain.inputs.objective import Loss
from explain.inputs.task import Task
from explain.memo import once


@dataclass(frozen=True)
class Metric:
    """How one metric is computed, compared and written.

    Attributes
    ----------
    draws
        The figure as observed and under each draw, with a second axis where each target has its own.
    applies
        Whether it suits the problem.
    form
        A "share" is written as a percentage, an "index" with three decimals, an "amount" with three digits.
    is_plain
        Whether a non-specialist can read it, which puts it first.
    ideal
        The best value, where the figure can err on either side.
    is_listed
        Whether a report's table of metrics has it, where it applies.
    """

    draws: Callable[[Predictions], Floats]
    applies: Callable[[Problem], bool]
    form: Literal["share", "index", "amount"] = "amount"
    higher_is_better: bool = False
    is_plain: bool = False
    ideal: float | None = None
    is_listed: Callable[[Problem], bool] = lambda _: True

    def shortfall(self, figures: Floats) -> Floats:
        """The figures on a scale on which less is better."""
        if self.ideal is not None:
            return np.abs(figures - self.ideal)
        return -figures if self.higher_is_better else figures


@once
def metrics_of(problem: Problem) -> dict[str, Metric]:
    """The metrics that apply, and then the user's own."""
    table = {name: metric for name, metric in METRICS.items() if metric.applies(problem)}
    for name, scorer in problem.scorers.items():
        if name in table and not scorer.is_standard:
            raise InputError(f"There is already a metric called {name!r}. Give yours another name.")
        own = Metric(partial(scorer_draws, name), lambda _: True, higher_is_better=True)
        table[name] = replace(table.get(name, own), is_listed=own.is_listed)
    return table


def is_users_own(problem: Problem, name: str) -> bool:
    """Whether one of the user's scorers gives this metric, even if ours for another task has that name."""
    return name in problem.scorers and not (name in METRICS and METRICS[name].applies(problem))


def listed_metrics(problem: Problem) -> list[str]:
    """Those that a report's tables show, the plain ones first."""
    table = metrics_of(problem)
    return sorted((name for name in table if table[name].is_listed(problem)), key=lambda name: not table[name].is_plain)


def main_metric(task: Task) -> str:
    """What a model and its baselines are compared on: its own loss, or RMSE, or the cost of its decisions."""
    return (task.own_loss or "rmse") if task.kind == "regression" else "cost_per_100"


@once
def drawn_metrics(rows: Predictions) -> dict[str, Floats]:
    """Each metric, as observed and under each draw. With several targets, the mean over them."""
    drawn = {name: metric.draws(rows) for name, metric in metrics_of(rows.problem).items()}
    return {name: values.reshape(len(values), -1).mean(axis=1) for name, values in drawn.items()}


def _task_is(*kinds: str) -> Callable[[Problem], bool]:
    return lambda problem: problem.task.kind in kinds


def _means(rows: Predictions, values: Floats) -> Floats:
    """The mean of each column, shaped (draws, columns)."""
    return np.column_stack([rows.bootstrap.mean(column) for column in values.T])


@once
def _class_totals(rows: Predictions) -> tuple[Floats, Floats]:
    """By observed class, the rightly decided rows and all rows."""
    totals, observed, size = rows.bootstrap.totals, rows.observed_class, max(2, rows.truth.shape[1])
    return totals(1.0 * (observed == rows.decided), observed, size), totals(1.0, observed, size)


def _recall(rows: Predictions) -> Floats:
    return ratio(*_class_totals(rows))


def _precision(rows: Predictions) -> Floats:
    right, cases = _class_totals(rows)
    return ratio(right[:, 1], right[:, 1] + cases[:, 0] - right[:, 0])


def _accuracy(rows: Predictions) -> Floats:
    right, cases = _class_totals(rows)
    return ratio(right.sum(axis=1), cases.sum(axis=1))


def _cost_per_100(rows: Predictions) -> Floats:
    return 100 * rows.bootstrap.mean(rows.mistake_cost())


def _squared_error(rows: Predictions) -> Floats:
    return _means(rows, np.square(rows.scores - rows.truth))


def _r2(rows: Predictions) -> Floats:
    centred = rows.truth - np.average(rows.truth, axis=0, weights=rows.weight)
    variance = (_means(rows, centred**2) - _means(rows, centred) ** 2) * (np.ptp(rows.truth, axis=0) > 0)
    return 1 - ratio(_squared_error(rows), variance)


def _absolute_error(rows: Predictions) -> Floats:
    return _means(rows, np.abs(rows.scores - rows.truth))


def _ranking(draws: Callable[[Predictions], Floats]) -> Metric:
    """The figure of the ROC curve gives these, so the table repeats them only where the ranking is what gets used."""
    return Metric(
        draws,
        _BINARY,
        "index",
        higher_is_better=True,
        is_listed=lambda problem: problem.threshold is not None and problem.threshold.capacity is not None,
    )


def _own_loss(name: str) -> Metric:
    return Metric(
        lambda rows: _means(rows, rows.task.target_losses(rows.truth, rows.scores)),
        lambda problem: problem.task.own_loss == name,
    )


def _is_amount(problem: Problem) -> bool:
    return problem.task.kind == "regression" and problem.has_no_negative_outcome


def _is_no_quantile(problem: Problem) -> bool:
    return problem.task.own_loss != "pinball"


def _is_central(problem: Problem) -> bool:
    return _is_no_quantile(problem) or set(problem.task.levels) == {0.5}


def is_about_totals(problem: Problem) -> bool:
    """Whether outcomes are counts or amounts that should add up to the predictions, as in pricing."""
    is_priced = problem.task.own_loss is not None or problem.is_weighted
    return _is_amount(problem) and problem.task.objective.estimates == "mean" and is_priced


_BINARY, _MULTICLASS, _REGRESSION = map(_task_is, ("binary", "multiclass", "regression"))


METRICS = {
    "log_loss": Metric(lambda rows: rows.bootstrap.mean(rows.loss), _task_is("binary", "multiclass")),
    "brier": Metric(_squared_error, _BINARY),
    "auc": Metric(lambda rows: ranking_draws(rows, area_under_roc), _BINARY, "index", higher_is_better=True),
    "average_precision": _ranking(lambda rows: ranking_draws(rows, average_precision)),
    "ks": _ranking(lambda rows: ranking_draws(rows, kolmogorov_smirnov)),
    "gini": _ranking(lambda rows: 2 * ranking_draws(rows, area_under_roc) - 1),
    "sensitivity": Metric(lambda rows: _recall(rows)[:, 1], _BINARY, "share", higher_is_better=True, is_plain=True),
    "specificity": Metric(lambda rows: _recall(rows)[:, 0], _BINARY, "share", higher_is_better=True, is_plain=True),
    "precision": Metric(_precision, _BINARY, "share", higher_is_better=True, is_plain=True),
    "cost_per_100": Metric(_cost_per_100, _BINARY, is_plain=True),
    "accuracy": Metric(_accuracy, _MULTICLASS, "share", higher_is_better=True, is_plain=True),
    "balanced_accuracy": Metric(
        lambda rows: np.nanmean(_recall(rows), axis=1), _MULTICLASS, "share", higher_is_better=True, is_plain=True
    ),
    **{name: _own_loss(name) for name in get_args(Loss)},
    "rmse": Metric(lambda rows: np.sqrt(_squared_error(rows)), _REGRESSION, is_listed=_is_no_quantile),
    "mae": Metric(_absolute_error, _REGRESSION, is_plain=True, is_listed=_is_central),
    "r2": Metric(_r2, _REGRESSION, "index", higher_is_better=True, is_listed=_is_no_quantile),
    "bias": Metric(
        lambda rows: _means(rows, rows.scores - rows.truth),
        _REGRESSION,
        is_plain=True,
        ideal=0,
        is_listed=_is_no_quantile,
    ),
    "wape": Metric(
        lambda rows: ratio(_absolute_error(rows), _means(rows, rows.truth)),
        _is_amount,
        "share",
        is_plain=True,
        # Most counts and claims are zero, which makes it meaningless.
        is_listed=lambda problem: (
            _is_central(problem) and problem.task.own_loss not in ("poisson_deviance", "tweedie_deviance")
        ),
    ),
    "actual_over_expected": Metric(
        lambda rows: ratio(_means(rows, rows.truth), _means(rows, rows.scores).clip(0)),
        _is_amount,
        "index",
        is_plain=True,
        ideal=1,
        is_listed=is_about_totals,
    ),
}
