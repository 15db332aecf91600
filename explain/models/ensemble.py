"""A model's trees, checked against its own predictions."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from explain.arrays import Floats, Ints
from explain.kernels.trees import Trees
from explain.models.links import Link, Scale


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """A model as a link over a sum of trees, each of whose inputs derives from one source column.

    Attributes
    ----------
    trees : Trees
        `owner` indexes `Model.features`. Only inputs in use are kept, so a feature may own none.
    encode : callable
        From a frame with the feature columns to the trees' inputs, float64 (rows, inputs).
    link : callable
        From the trees' sum to what `Model.predict` gives, over any leading axes.
    scale : str
        What the sum means.
    stage : array or None
        Each tree's boosting round, from 0.
    node_rows : array or None
        Training rows at each node, where the library keeps them.
    tree_weight : array
        The factor folded into each tree's values.
    max_error, rows_verified
        The largest gap from the model's own predictions, and on how many rows.
    core_columns : array or None
        For each input, the column of the innermost estimator that it is; None if there are several of those.
    all_stages : Ensemble or None
        The same with the further rounds that early stopping left unused. It takes the same inputs.
    is_combined : bool
        Whether the raw outputs are several members' sums side by side, of which only `link` makes the model's.
    has_linear_terms : bool
        Whether `trees.offset` holds a linear member, so that predictions also change between thresholds.
    needs_background : bool
        Whether some linear member keeps no trace of its inputs' usual values.
    """

    trees: Trees
    encode: Callable[[pd.DataFrame], Floats]
    link: Link
    scale: Scale
    stage: Ints | None
    node_rows: Floats | None
    tree_weight: Floats
    max_error: float
    rows_verified: int
    core_columns: Ints | None = None
    all_stages: "Ensemble | None" = None
    is_combined: bool = False
    has_linear_terms: bool = False
    needs_background: bool = False
