"""What happens in 100 cases."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.calibration import band_codes
from explain.evaluation.predictions import Predictions
from explain.evaluation.weighted import weighted_quantile
from explain.inputs.bins import SMALLEST_SHOWN

_RARE = 0.05
_FEWEST_ROWS = 4 * SMALLEST_SHOWN
_TOP = 0.2


@dataclass(frozen=True, eq=False)
class Hundred:
    """A whole, divided into named `shares` by weight. `kind` says what the whole is, and `figures` describe it."""

    kind: str
    shares: Mapping[str, float]
    figures: Mapping[str, float] = field(default_factory=dict)

    @property
    def counts(self) -> Ints:
        """Whole numbers that add up to 100, by largest remainder."""
        exact = 100 * np.array(list(self.shares.values()))
        counts: Ints = np.floor(exact).astype(np.intp)
        counts[np.argsort(counts - exact, kind="stable")[: 100 - counts.sum()]] += 1
        return counts


def judged_hundred(rows: Predictions) -> Hundred | None:
    """None where the rows are so few that shares would tell their outcomes."""
    if len(rows) < _FEWEST_ROWS:
        return None
    if rows.task.kind == "binary":
        return _alerts(rows)
    if rows.task.kind == "multiclass":
        is_right = rows.decided == rows.observed_class
        return Hundred("classes", _shares(rows.weight, right=is_right, wrong=~is_right))
    if rows.task.own_loss == "pinball":
        return _quantiles(rows)
    truth = rows.truth[:, 0]
    is_sparse = truth.min() == 0 and _FEWEST_ROWS <= np.count_nonzero(truth) <= len(rows) / 2
    return (is_sparse and _concentration(rows)) or _errors(rows)


def unjudged_hundred(rows: Predictions) -> Hundred | None:
    """What the model answers, where nothing says whether it is right."""
    if len(rows) < _FEWEST_ROWS or not rows.task.objective.is_judgeable:
        return None
    if rows.task.kind == "binary":
        return Hundred("flags", _shares(rows.weight, flagged=rows.decided == 1, passed=rows.decided == 0))
    if rows.task.kind == "multiclass":
        first = int(np.bincount(rows.decided, rows.weight).argmax())
        shares = _shares(rows.weight, commonest=rows.decided == first, other=rows.decided != first)
        return Hundred("choices", shares, {"output": first})
    scores = rows.scores[:, 0]
    low, high = (_rounded(weighted_quantile(scores, rows.weight, share), 2) for share in (0.2, 0.8))
    shares = _shares(rows.weight, over=scores > high, between=(low <= scores) & (scores <= high), under=scores < low)
    return Hundred("predictions", shares, {"low": low, "high": high}) if low < high else None


def _alerts(rows: Predictions) -> Hundred:
    """A rare outcome would fill no square, so then the 100 are the rows that have it."""
    occurs, flagged = rows.observed_class == 1, rows.decided == 1
    shares = _shares(
        rows.weight,
        caught=occurs & flagged,
        missed=occurs & ~flagged,
        false_alarm=~occurs & flagged,
        cleared=~occurs & ~flagged,
    )
    rate = shares["caught"] + shares["missed"]
    if rate >= _RARE or occurs.sum() < SMALLEST_SHOWN:
        return Hundred("alerts", shares)
    figures = {"rate": rate, "n": float(occurs.sum()), "false_alarms": 100 * shares["false_alarm"] / rate}
    return Hundred("rare", {name: shares[name] / rate for name in ("caught", "missed")}, figures)


def _quantiles(rows: Predictions) -> Hundred:
    levels = np.broadcast_to(rows.task.levels, rows.scores.shape[1])
    low, high = int(levels.argmin()), int(levels.argmax())
    above = rows.truth[:, high] > rows.scores[:, high]
    if low == high:
        return Hundred("quantile", _shares(rows.weight, at_most=~above, above=above), {"aim": 100 * levels[high]})
    below = ~above & (rows.truth[:, low] < rows.scores[:, low])
    shares = _shares(rows.weight, within=~above & ~below, above=above, below=below)
    return Hundred("range", shares, {"aim": 100 * (levels[high] - levels[low])})


def _errors(rows: Predictions) -> Hundred:
    """The tolerance is a round number, so that it is no row's own error."""
    errors = rows.scores[:, 0] - rows.truth[:, 0]
    size = _rounded(weighted_quantile(np.abs(errors), rows.weight, 0.75), 1)
    shares = _shares(rows.weight, close=np.abs(errors) <= size, too_low=errors < -size, too_high=errors > size)
    return Hundred("errors", shares, {"size": size})


def _concentration(rows: Predictions) -> Hundred | None:
    """Where most outcomes are zero, a row's error says little: what counts is where the total falls.

    The top rows are whole bands of the calibration, so nothing new follows by subtraction.
    """
    truth, scores = rows.compared(0)
    codes = band_codes(rows, scores)
    weights = np.bincount(codes, rows.weight)
    if len(weights) < 2:
        return None
    order = np.argsort(-np.bincount(codes, rows.weight * scores) / weights)
    reached = np.cumsum(weights[order])[:-1] / weights.sum()
    last = int(np.abs(reached - _TOP).argmin())
    is_top = np.isin(codes, order[: last + 1])
    return Hundred("total", _shares(rows.weight * truth, top=is_top, rest=~is_top), {"top": reached[last]})


def _shares(weight: Floats, **parts: Flags) -> dict[str, float]:
    return {name: float(np.average(marked, weights=weight)) for name, marked in parts.items()}


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
