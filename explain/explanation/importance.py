"""What does the model rely on? Permutation importance."""

from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtri

from explain.arrays import Floats
from explain.evaluation.association import related_groups
from explain.evaluation.resampling import Bootstrap
from explain.evaluation.result import Result
from explain.explanation.bound_model import BoundModel
from explain.explanation.swapping import swapped_predictions
from explain.explanation.sweep import N_REPEATS, loss_rise, shared_sweep, shuffled_blocks
from explain.memo import once

_MOST_GROUPS = 4
_MOST_JOINT_WALKS, _FEWEST_JOINT_REPEATS = 3e7, 5
"""Rows times trees times repeats, for one set of related features."""


@dataclass(frozen=True, eq=False)
class PermutationImportance(Result):
    """The rise in log loss, the model's own loss or squared error when a feature's values are shuffled between rows.

    `low` and `high` bound a 95% interval from resampling groups of rows. Importance is not causal: it measures
    what the model uses. Lags, and a total or ratio with its parts, are shuffled as a set: it has one row, under its
    leading feature, and `shuffled_with` lists the others.

    Attributes
    ----------
    baseline_loss
        The loss without any shuffle.
    n_repeats, n_rows
        The number of shuffles of each feature, and of rows.
    is_tested
        Whether there are enough groups to claim that a feature matters.
    """

    table: pd.DataFrame
    baseline_loss: float
    n_repeats: int
    n_rows: int
    is_tested: bool
    bound: BoundModel = field(repr=False)

    def frame(self) -> pd.DataFrame:
        """By feature, the most important first: `importance`, `low` and `high`."""
        linkage, table = self.problem.columns.linkage, self.table.copy()
        return table.assign(shuffled_with=table.index.to_series().map(linkage.tied_to)) if linkage.tied else table

    @property
    def proven(self) -> list[str]:
        """The features whose shuffling clearly hurts, most first; none unless one does with all tried at once."""
        rise, low = self.table["importance"], self.table["low"]
        stretch = ndtri(0.05 / max(2, int(np.count_nonzero(rise)))) / ndtri(0.025)
        return list(self.table.index[low > 0]) if (rise > stretch * (rise - low)).any() else []

    @property
    def leaders(self) -> list[str]:
        """The proven features that are not clearly behind the first."""
        proven = self.table.loc[self.proven]
        return [name for name in self.proven if proven["high"][name] >= proven["low"].iloc[0]]

    def together(self) -> pd.DataFrame:
        """Sets of related features shuffled as one, beside the sum of their single values (`apart`).

        `hidden` marks a set that clearly matters more than its members do one at a time. `inflated` marks the
        opposite, which arises when shuffling one member alone makes combinations that never occur.
        """
        return _together(self.bound, self.n_repeats).copy()


@once
def permutation_importance(bound: BoundModel, n_repeats: int = N_REPEATS) -> PermutationImportance:
    rows = bound.judged
    rise = pd.DataFrame(shared_sweep(bound, n_repeats).loss_rise, columns=bound.features, copy=True)
    for names in bound.model.linkage.tied:
        lead = rise[list(names)].sum().idxmax()
        rise[lead] = _joint_rise(bound, names, n_repeats)
        rise = rise.drop(columns=[name for name in names if name != lead])
    table = _estimates(rows.bootstrap, rise.to_numpy())
    table.index = pd.Index(rise.columns, name="feature")
    baseline = float(np.average(rows.loss, weights=rows.weight))
    table = table.sort_values("importance", ascending=False, kind="stable")
    return PermutationImportance(
        bound.problem, table, baseline, n_repeats, len(rows), rows.bootstrap.supports_claims, bound
    )


@once
def _together(bound: BoundModel, n_repeats: int) -> pd.DataFrame:
    bootstrap, tied = bound.judged.bootstrap, set[str]().union(*bound.model.linkage.tied)
    single = pd.DataFrame(shared_sweep(bound, n_repeats).loss_rise, columns=bound.features)
    groups = sorted(related_groups(bound.whole.rows), key=lambda group: -single[list(group.features)].sum().abs().sum())
    groups = [group for group in groups if tied.isdisjoint(group.features)][:_MOST_GROUPS]
    joint, apart = np.zeros((2, bootstrap.n_clusters, len(groups)))
    affordable = int(_MOST_JOINT_WALKS / len(bound.judged) / max(1, bound.model.n_trees))
    for position, group in enumerate(groups):
        joint[:, position] = _joint_rise(bound, group.features, min(n_repeats, max(_FEWEST_JOINT_REPEATS, affordable)))
        apart[:, position] = single[list(group.features)].sum(axis=1)
    table = _estimates(bootstrap, joint)
    table.insert(0, "features", pd.Series([group.features for group in groups], dtype=object))
    table["apart"] = bootstrap.means_of(apart)[0]
    table["association"] = [group.association for group in groups]
    gains = bootstrap.means_of(joint - apart).T
    sign = np.array([bootstrap.sign(bootstrap.estimate(gain)) for gain in gains], dtype=int)
    table["inflated"] = (sign < 0) & (table["importance"] < 0.5 * table["apart"]) & (table["apart"] > 0)
    table["hidden"] = (sign > 0) & (table["importance"] > 1.25 * table["apart"]) & (table["low"] > 0)
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _joint_rise(bound: BoundModel, names: tuple[str, ...], n_repeats: int) -> Floats:
    """The rise in loss from shuffling these features as one, totalled by cluster."""
    rows = bound.judged
    rise = np.zeros(len(rows))
    for block, shuffles in shuffled_blocks(rows, n_repeats, bound.problem.seed):
        part = rows.take(block)
        rise[block] = loss_rise(bound, part, swapped_predictions(bound, part, names, part.frame, shuffles))
    return np.asarray(rows.bootstrap.cluster_totals(rise)[:, 0])


def _estimates(bootstrap: Bootstrap, cluster_totals: Floats) -> pd.DataFrame:
    estimates = [asdict(bootstrap.estimate(drawn)) for drawn in bootstrap.means_of(cluster_totals).T]
    return pd.DataFrame(estimates, columns=["value", "low", "high"], dtype=float).rename(
        columns={"value": "importance"}
    )
