"""How well the scores put rows in order: the ROC and precision-recall curves, and the figures that sum them up."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import ratio
from explain.memo import once

_RANK_BINS = 128
_MOST_POINTS = 50

Statistic = Callable[[Floats, Floats], Floats]
"""A function of the positive and the negative weight at each score, highest first along the last axis."""


def area_under_roc(positives: Floats, negatives: Floats) -> Floats:
    """The chance that a positive row outscores a negative one, ties counting half."""
    ahead = np.cumsum(positives, axis=-1) - positives / 2
    return ratio((negatives * ahead).sum(axis=-1), positives.sum(axis=-1) * negatives.sum(axis=-1))


def average_precision(positives: Floats, negatives: Floats) -> Floats:
    precision = ratio(np.cumsum(positives, axis=-1), np.cumsum(positives + negatives, axis=-1))
    return ratio(np.nansum(positives * precision, axis=-1), positives.sum(axis=-1))


def kolmogorov_smirnov(positives: Floats, negatives: Floats) -> Floats:
    return np.asarray(np.abs(_share_reached(positives) - _share_reached(negatives)).max(axis=-1))


@once
def ranking_draws(rows: Predictions, statistic: Statistic) -> Floats:
    """The draws work on binned ranks, and are then centred on the exact figure."""
    exact, drawn = statistic(*_exact_totals(rows)), statistic(*_drawn_totals(rows))
    return np.append(exact, np.clip(drawn[1:] + (exact - drawn[0]), 0, 1))


@once
def score_ranks(rows: Predictions, output: int = 0) -> tuple[Floats, Ints]:
    """The distinct scores, highest first, and each row's place among them."""
    distinct, place = np.unique(-rows.scores[:, output], return_inverse=True)
    return -distinct, place


def score_bands(rows: Predictions, n_bands: int, output: int = 0) -> Ints:
    """Each row's band of about equal weight, from 0 for the highest scores. Tied rows stay together."""
    place = score_ranks(rows, output)[1]
    weight = np.bincount(place, rows.weight)
    return np.asarray((n_bands * (np.cumsum(weight) - weight / 2) / weight.sum() - 1e-9).astype(np.intp)[place])


@once
def threshold_curve(rows: Predictions) -> pd.DataFrame:
    """What flagging from each distinct score would have done."""
    (scores, place), (positives, negatives) = score_ranks(rows), _exact_totals(rows)
    table = {
        "threshold": scores,
        "n_flagged": np.cumsum(np.bincount(place)),
        "sensitivity": _share_reached(positives),
        "false_positive_rate": _share_reached(negatives),
        "precision": np.cumsum(positives) / np.cumsum(positives + negatives),
    }
    return pd.DataFrame(table)


def drawn_curve(rows: Predictions) -> pd.DataFrame:
    """Evenly spread points of `threshold_curve`, without their scores."""
    curve = threshold_curve(rows)
    distance = (curve["sensitivity"] + curve["false_positive_rate"]).to_numpy()
    points = np.unique(np.searchsorted(distance, np.linspace(0, 2, _MOST_POINTS + 1)[1:] - 1e-10))
    return curve.iloc[points].drop(columns="threshold").reset_index(drop=True)


def _share_reached(totals: Floats) -> Floats:
    reached = np.cumsum(totals, axis=-1)
    return ratio(reached, reached[..., -1:])


def _exact_totals(rows: Predictions) -> tuple[Floats, Floats]:
    place, truth = score_ranks(rows)[1], rows.truth[:, 0]
    return np.bincount(place, rows.weight * truth) * 1.0, np.bincount(place, rows.weight * (1 - truth)) * 1.0


@once
def _drawn_totals(rows: Predictions) -> tuple[Floats, Floats]:
    truth, place = rows.truth[:, 0], score_ranks(rows)[1]
    rarer = place[truth == (truth.mean() < 0.5)]
    shares = np.linspace(0, 1, _RANK_BINS // 2)
    edges = np.unique([np.quantile(part, shares) for part in (place, rarer) if len(part)])
    rank, size = np.searchsorted(edges, place), len(edges) + 1
    return rows.bootstrap.totals(truth, rank, size), rows.bootstrap.totals(1 - truth, rank, size)
