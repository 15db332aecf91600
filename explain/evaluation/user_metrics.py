"""Draws for the user's own scorers, which are slow to call and can only be given whole rows."""

import numpy as np
from scipy.special import ndtri, stdtrit

from explain.arrays import Floats
from explain.evaluation.predictions import Predictions

_MOST_CALLS, _FEWEST_CALLS = 200, 20
_MOST_ROWS_SCORED = 1_500_000


def scorer_draws(name: str, rows: Predictions) -> Floats:
    """The scorer as observed and under each draw. It is called for the first draws, and they stand for the others."""
    scorer, bootstrap = rows.problem.scorers[name], rows.bootstrap
    decided = None if rows.task.kind == "regression" else rows.decided
    score = scorer(rows.frame, rows.truth, rows.scores, decided, rows.weight)
    n_calls, n_draws = (
        int(np.clip(_MOST_ROWS_SCORED // len(rows), _FEWEST_CALLS, _MOST_CALLS)),
        len(bootstrap.draws) - 1,
    )
    everyone = np.arange(len(rows))
    value = score(None)
    drawn = np.array(
        [score(everyone.repeat(d.astype(int)[bootstrap.cluster])) for d in bootstrap.draws[1 : 1 + n_calls]]
    )
    if n_calls == _MOST_CALLS:
        return np.append(value, np.resize(drawn, n_draws))
    # So many rows make the figure near normal. Random sums of the deviations keep their spread, and the pairing of
    # two models; Student's t allows for how few there are.
    mixing = np.random.default_rng([rows.problem.seed, 30]).normal(size=(n_draws, n_calls))
    spread = stdtrit(n_calls, 0.975) / ndtri(0.975) / np.sqrt(n_calls)
    return np.append(value, value + spread * mixing @ (drawn - value))
