"""Scores pooled in blocks of rows, so that two tables which cut them at different places never differ by a few rows."""

from dataclasses import replace

import numpy as np

from explain.arrays import Flags, Floats
from explain.evaluation.predictions import Predictions
from explain.evaluation.ranking import score_ranks
from explain.inputs.bins import SMALLEST_SHOWN
from explain.memo import once


@once
def in_score_blocks(rows: Predictions) -> Predictions:
    """A two-class model's rows, each with the mean score of its block.

    Blocks end at the threshold. As far as each keeps `SMALLEST_SHOWN` rows, they also end wherever a report cuts the
    scores, so its tables change only where two cuts nearly meet.
    """
    scores, place = score_ranks(rows)
    count, weight = (np.append(0, np.cumsum(np.bincount(place, each))) for each in (None, rows.weight))

    def from_scores(levels: Floats | float) -> list[int]:
        return list(np.searchsorted(-scores, -np.atleast_1d(levels), side="right"))

    def from_shares(shares: Floats) -> list[int]:
        return list(np.searchsorted(weight, shares * weight[-1] * (1 - 1e-12)))

    threshold, tenths = rows.problem.threshold, np.arange(1, 10) / 10
    ends = [0, len(scores), *([] if threshold is None else from_scores(threshold.value))]
    wanted = from_shares(tenths) + from_scores(np.r_[tenths, np.arange(1, 50) / 50, np.arange(1, 20) / 20])
    for end in wanted + from_shares(np.r_[np.arange(1, 100) / 100, np.geomspace(1e-5, 0.1, 50)]):
        if np.abs(count[ends] - count[end]).min() >= SMALLEST_SHOWN:
            ends.append(end)
    edges = np.unique(ends)
    block = np.searchsorted(edges, place, side="right") - 1
    means = np.bincount(block, rows.weight * rows.scores[:, 0]) / np.bincount(block, rows.weight)
    # Rounding must not carry a block across the threshold.
    means = means.clip(scores[edges[1:] - 1], scores[edges[:-1]])
    return replace(rows, scores=means[block, None], given_bootstrap=rows.bootstrap)


def is_between_blocks(rows: Predictions, thresholds: Floats) -> Flags:
    own, pooled = (np.searchsorted(np.sort(each.scores[:, 0]), thresholds) for each in (rows, in_score_blocks(rows)))
    return np.asarray(own == pooled)
