"""The 95% interval that suits each metric. Plain percentiles are too narrow with few cases or heavy tails."""

from collections.abc import Callable
from dataclasses import replace
from typing import get_args

import numpy as np

from explain.arrays import Floats
from explain.evaluation.metrics import drawn_metrics, is_users_own
from explain.evaluation.predictions import Predictions
from explain.evaluation.rates import drawn_auc, drawn_rate
from explain.evaluation.resampling import Estimate, ratio
from explain.evaluation.tails import TailBootstrap, tail_index
from explain.inputs.objective import Loss
from explain.memo import once

_NEVER_NEGATIVE = ("rmse", "mae", "wape", "log_loss", "brier", *get_args(Loss))
_ERROR_POWERS = {"rmse": 2, "r2": 2, "mae": 1, "wape": 1, "bias": 1, "actual_over_expected": 1} | dict.fromkeys(
    get_args(Loss), 1
)


@once
def metric_intervals(rows: Predictions) -> dict[str, Estimate]:
    """Each metric that applies, with its interval."""
    with_tail = drawn_metrics(with_unseen_tail(rows)) if rows.task.kind == "regression" else {}
    found = {}
    for name, drawn in drawn_metrics(rows).items():
        is_ours = not is_users_own(rows.problem, name)
        if is_ours and name in _OWN_METHODS:
            found[name] = _OWN_METHODS[name](rows, drawn)
        else:
            found[name] = widest(rows, drawn, with_tail.get(name, drawn))
        if is_ours and name in _NEVER_NEGATIVE and found[name].low < 0:
            found[name] = replace(found[name], low=0.0)
    return found


def rough_metrics(rows: Predictions) -> tuple[str, ...]:
    """Those that a few huge errors dominate, so that no interval for them can promise 95%."""
    if rows.task.kind != "regression":
        return ()
    index = max(map(tail_index, np.abs(rows.scores - rows.truth).T))
    return tuple(name for name in drawn_metrics(rows) if _ERROR_POWERS.get(name, 0) * index >= 1)


@once
def with_unseen_tail(rows: Predictions) -> Predictions:
    """The same rows, whose drawn means allow for an extreme row that the sample lacks."""
    return replace(rows, given_bootstrap=TailBootstrap(rows.bootstrap))


def widest(rows: Predictions, *draws: Floats) -> Estimate:
    """The interval that spans those of several sets of draws of one figure."""
    first, *_ = found = [rows.bootstrap.estimate(drawn) for drawn in draws]
    low, high = min(each.low for each in found), max(each.high for each in found)
    return Estimate(first.value, low, high)


def _auc(rows: Predictions, drawn: Floats) -> Estimate:
    return drawn_auc(rows.bootstrap, drawn, rows.observed_class == 1)


def _gini(rows: Predictions, drawn: Floats) -> Estimate:
    auc = _auc(rows, (drawn + 1) / 2)
    return Estimate(float(drawn[0]), 2 * auc.low - 1, 2 * auc.high - 1)


def _by_class(rows: Predictions, drawn: Floats) -> Estimate:
    """For a figure in which every class counts equally."""
    weight = rows.weight / np.bincount(rows.observed_class, rows.weight)[rows.observed_class]
    return drawn_rate(rows.bootstrap, drawn, weight > 0, weight)


def _ks(rows: Predictions, drawn: Floats) -> Estimate:
    """The largest of many gaps runs high, and about as much again in the draws."""
    found = _by_class(rows, drawn)
    return replace(found, low=float(np.clip(found.low - 2 * _mean_excess(drawn), 0, found.value)))


def _mean_excess(drawn: Floats) -> float:
    usable = drawn[np.isfinite(drawn)]
    return max(0.0, float(usable.mean() - drawn[0])) if len(usable) else 0.0


def _cost(rows: Predictions, drawn: Floats) -> Estimate:
    """As a share of the dearest mistake, so that no mistake at all still has an interval."""
    most = 100 * float(rows.mistake_cost(1 - rows.observed_class).max())
    share = drawn_rate(rows.bootstrap, drawn / (most or 1), rows.weight > 0)
    return Estimate(float(drawn[0]), min(most * share.low, drawn[0]), max(most * share.high, drawn[0]))


def _r2(rows: Predictions, drawn: Floats) -> Estimate:
    """An unseen row may be a huge error, which dilutes the gain over the mean, or may add to that gain."""
    plain, with_tail, diluted, moved = rows.bootstrap, with_unseen_tail(rows).bootstrap, [], []
    for truth, scores in zip(rows.truth.T, rows.scores.T, strict=True):
        centred, loss = truth - np.average(truth, weights=rows.weight), np.square(truth - scores)
        variance = plain.mean(centred**2) - plain.mean(centred) ** 2
        gain = variance - plain.mean(loss)
        more_loss, more_gain = (with_tail.mean(values) - plain.mean(values) for values in (loss, centred**2 - loss))
        diluted.append(ratio(gain, variance + more_loss))
        moved.append(ratio(gain + more_gain, variance + np.maximum(more_gain, 0)))
    found = widest(rows, drawn, np.mean(diluted, axis=0), np.mean(moved, axis=0))
    return replace(found, high=min(found.high, 1.0))


def _mean_of(values: Callable[[Predictions], Floats]) -> Callable[[Predictions, Floats], Estimate]:
    return lambda rows, drawn: widest(rows, drawn, with_unseen_tail(rows).bootstrap.mean(values(rows)))


_OWN_METHODS: dict[str, Callable[[Predictions, Floats], Estimate]] = {
    "sensitivity": lambda rows, drawn: drawn_rate(rows.bootstrap, drawn, rows.observed_class == 1),
    "specificity": lambda rows, drawn: drawn_rate(rows.bootstrap, drawn, rows.observed_class == 0),
    "precision": lambda rows, drawn: drawn_rate(rows.bootstrap, drawn, rows.decided == 1),
    "average_precision": lambda rows, drawn: drawn_rate(rows.bootstrap, drawn, rows.observed_class == 1),
    "accuracy": lambda rows, drawn: drawn_rate(rows.bootstrap, drawn, rows.weight > 0),
    "balanced_accuracy": _by_class,
    "auc": _auc,
    "gini": _gini,
    "ks": _ks,
    "r2": _r2,
    "cost_per_100": _cost,
    "log_loss": _mean_of(lambda rows: rows.loss),
    "brier": _mean_of(lambda rows: np.square(rows.scores - rows.truth)[:, 0]),
}
