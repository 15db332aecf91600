"""Which of the model's inputs tell which protected group a row is in?"""

from dataclasses import replace

import numpy as np

from explain.arrays import Ints
from explain.evaluation.lookup_table import cross_fitted
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import ratio
from explain.inputs.bins import bin_rows
from explain.inputs.sampling import spread_sample

_STANDS_IN = 0.3
_MOST_ROWS = 20_000
_FEWEST_IN_A_GROUP = 20
_ROWS_IN_A_CELL = 10


def proxies(rows: Predictions, column: str, codes: Ints) -> dict[str, float]:
    """The inputs whose value alone tells one of the groups that `codes` mark from the rest, strongest first.

    The strength, from 0 to 1, is the correlation between belonging to that group and what a look-up table on the
    input says of it. The table is made from other rows, so that an input of many values gains nothing by chance.
    """
    chosen = spread_sample(len(rows), _MOST_ROWS, rows.problem.seed)
    tested = np.flatnonzero(np.bincount(codes[chosen]) >= _FEWEST_IN_A_GROUP)
    if not len(tested):
        return {}
    some, columns = rows.take(chosen), rows.problem.columns
    belongs = 1.0 * (codes[chosen, None] == tested)
    some = replace(some, truth=belongs, weight=some.weight / some.weight.mean(), given_bootstrap=some.bootstrap)
    spread = some.weight @ np.square(some.truth - np.average(some.truth, axis=0, weights=some.weight))
    found = {}
    for name in columns.features:
        described = columns.describe(name)
        most = max(2, len(some) // _ROWS_IN_A_CELL) if described.kind == "category" else 24
        cells = bin_rows(described, some.points(name), most=most, ranges=10).codes
        missed = some.weight @ np.square(some.truth - cross_fitted(cells, some))
        strength = float(np.sqrt(np.fmax(1 - ratio(missed, spread), 0).max()))
        if name != columns.linkage.owner(column) and strength >= _STANDS_IN:
            found[name] = strength
    return dict(sorted(found.items(), key=lambda entry: -entry[1]))
