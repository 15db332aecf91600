"""A model's trees, checked against its own predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explain.arrays import Flags, Floats, Ints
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
    shared : tuple of pairs
        An input that is no one column's own, and an input of a column that it derives from. Such trees give SHAP
        values and nothing else: see `Model.shap_only`.
    gap_marks : tuple
        What each imputer that draws on other columns takes for a gap. The filled value is the column's input, and
        stays as it is when the other columns are changed.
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
    shared: tuple[tuple[int, int], ...] = ()
    gap_marks: tuple[object, ...] = ()

    @cached_property
    def players(self) -> tuple[Trees, Floats]:
        """The trees with an owner for each set of features that some input derives from, and how those share it.

        The shares are equal, as in CatBoost's own SHAP values, and shaped (features, sets).
        """
        owner = self.trees.owner.tolist()
        sources = [{feature} for feature in owner]
        for place, source in self.shared:
            sources[place].add(owner[source])
        number = {own: at for at, own in enumerate(dict.fromkeys(map(frozenset, sources)))}
        shares = np.zeros((self.trees.n_features, len(number)))
        for own, at in number.items():
            shares[list(own), at] = 1 / len(own)
        player = np.array([number[frozenset(own)] for own in sources], np.int32)
        return self.trees._replace(owner=player, n_features=len(number)), shares


def filled_cells(rows: pd.DataFrame, gap_marks: Sequence[object]) -> Flags:
    """Which cells an imputer fills from the rest of their row."""
    if not gap_marks:
        return np.zeros(rows.shape, bool)
    return (rows.isna() | rows.isin(gap_marks)).to_numpy(bool)
