"""How does the prediction move with one feature? Partial dependence."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.errors import InputError, listing
from explain.evaluation.resampling import ratio
from explain.evaluation.result import Result
from explain.explanation.bound_model import BoundModel
from explain.explanation.shap_values import without_lone_axis
from explain.explanation.sweep import N_REPEATS, default_grid, row_curves, shared_sweep, shares_profiles, sweep
from explain.inputs.bins import bin_rows
from explain.inputs.columns import UNSEEN, Column
from explain.memo import once


@dataclass(frozen=True, eq=False)
class Profile(Result):
    """The mean prediction when one feature is set to each value and the other inputs are held as they are.

    It describes the model, not what would happen in the world. In the frame, `n` counts the rows nearest each
    value, and `observed` is their mean outcome. `group` appears with a split, `output` with several classes or
    targets. For a log link, `multiple` is the prediction over that at the base level, which is the commonest value,
    for all groups together.

    Attributes
    ----------
    feature, split
        The feature that is set, and the column that splits the rows, or None.
    groups
        The values of `split`.
    """

    feature: str
    split: str | None
    grid: Floats = field(repr=False)
    groups: tuple[object, ...]
    predictions: Floats = field(repr=False)
    """Shaped (groups, grid, outputs), as is `observed`."""
    observed: Floats = field(repr=False)
    counts: Floats = field(repr=False)
    weights: Floats = field(repr=False)
    """Like `counts`, as shares of all the weight."""
    cells: Ints = field(repr=False)
    """Each row's place in the flattened `counts`, or -1."""
    bound: BoundModel = field(repr=False)

    @cached_property
    def individual(self) -> Floats:
        """Each row's curve, shaped (rows, values), with a third axis for several classes or targets."""
        return without_lone_axis(row_curves(self.bound, self.bound.rows, self.feature, self.grid))

    def mean_curve(self, output: int) -> Floats:
        """Over all groups."""
        return np.asarray(np.average(self.predictions[..., output], axis=0, weights=self.weights.sum(axis=1) + 1e-12))

    @property
    def base(self) -> int | None:
        """For a model whose effects multiply (a log link), the position in the grid of the value with most weight."""
        ensemble = self.bound.model.ensemble
        multiplies = ensemble is not None and ensemble.scale == "log" and bool((self.predictions > 0).all())
        return int(self.weights.sum(axis=0).round(10).argmax()) if multiplies else None

    def trend(self, output: int) -> Literal["rises", "falls"] | None:
        """Where the mean curve goes mostly one way."""
        steps = np.diff(self.mean_curve(output)[np.isfinite(self.grid)])
        is_mostly_one_way = np.sign(steps).sum() * np.sign(steps.sum()) > 0.2 * np.count_nonzero(steps)
        is_whole_story = abs(steps.sum()) >= 0.7 * np.abs(steps).sum() and np.abs(steps).sum() >= 0.99 * np.ptp(
            self.mean_curve(output)
        )
        if not is_whole_story or not is_mostly_one_way:
            return None
        return "rises" if steps.sum() > 0 else "falls"

    def frame(self) -> pd.DataFrame:
        """One row for each `value` (and group and output), with its mean `prediction`."""
        group, step, output = np.indices(self.predictions.shape).reshape(3, -1)
        values = self.bound.columns.describe(self.feature).from_points(self.grid)
        table = {"value": values.to_numpy()[step], "prediction": self.predictions.ravel()}
        if self.split is not None:
            table["group"] = pd.Series(self.groups).to_numpy()[group]
        if len(self.bound.task.outputs) > 1:
            table["output"] = pd.Series(self.bound.task.outputs).to_numpy()[output]
        if self.base is not None:
            levels = np.array([self.mean_curve(at)[self.base] for at in range(self.predictions.shape[-1])])
            table["multiple"] = (self.predictions / levels).ravel()
        counts = self.counts[group, step].round().astype(int)
        return pd.DataFrame({**table, "observed": self.observed.ravel(), "n": counts})


@once
def profile(
    bound: BoundModel,
    feature: str,
    *,
    split: str | None = None,
    grid: tuple[float, ...] | None = None,
    smallest: int = 1,
    most_groups: int = 12,
) -> Profile:
    """`grid` is in the column's points. `smallest` and `most_groups` merge the split's rare values."""
    rows, column = bound.counted, bound.columns.describe(feature)
    points = default_grid(column) if grid is None else np.array(grid)
    if not len(points):
        held = "free text or identifiers" if column.is_free_text else "no values"
        raise InputError(f"The column {feature!r} holds {held}, so it has no profile. Choose another.")
    if split == feature:
        raise InputError(f"A profile of {feature!r} cannot be split by itself. Choose another column.")
    if split is None:
        groups: tuple[object, ...] = (None,)
        codes: Ints = np.zeros(len(rows), dtype=np.intp)
        means = _mean_curve(bound, feature, points)[None]
    else:
        values = bound.columns.points(rows.frame, split)
        bins = bin_rows(bound.columns.describe(split), values, most=most_groups, ranges=3, smallest=smallest)
        groups, codes = bins.keys, bins.codes
        curves = row_curves(bound, rows, feature, points)
        members = [codes == group for group in range(len(groups))]
        means = np.stack([np.average(curves[mine], axis=0, weights=rows.weight[mine]) for mine in members])
    return Profile(bound.problem, feature, split, points, groups, means, *_nearby(bound, feature, points, codes), bound)


def feature_grid(bound: BoundModel, given: str | int, values: Iterable[Any]) -> tuple[float, ...]:
    """A grid as sorted points. One for a linked column becomes the values of its feature that come nearest."""
    linkage, column = bound.model.linkage, bound.columns.describe(bound.columns.feature_name(given))
    name = str(given) if linkage.owner(str(given)) == column.name else linkage.inputs[int(given)]
    if name == column.name:
        return grid_points(column, values)
    member, known = bound.columns.describe(name), pd.DataFrame({column.name: column.from_points(column.points)})
    gaps = np.abs(member.to_points(linkage.with_inputs(known)[name])[:, None] - grid_points(member, values))
    return tuple(column.points[(gaps <= np.nanmin(gaps, axis=0) + 1e-12).any(axis=1)].tolist())


def grid_points(column: Column, values: Iterable[Any]) -> tuple[float, ...]:
    """A grid given in the column's own values, as sorted points."""
    given = pd.Series(list(values))
    problem = f"The grid for {column.name!r} holds {listing(given)}. Give values like {listing(column.values[:3])}."
    try:
        points = np.unique(column.to_points(given))
    except (TypeError, ValueError) as error:
        raise InputError(problem) from error
    is_usable = np.isfinite(points) | np.isin(points, column.infinite_points)
    if not len(points) or not is_usable.all() or (column.kind == "category" and UNSEEN in points):
        raise InputError(problem)
    return tuple(points.tolist())


def _mean_curve(bound: BoundModel, feature: str, grid: Floats) -> Floats:
    # Whoever asks for a second profile will likely want them all, and one sweep gives all for the price of few.
    asked: set[str] = bound.memo(("profiles asked for", bound), set)
    asked.add(feature)
    usual = default_grid(bound.columns.describe(feature))
    is_wanted = len(asked) > 1 or (shared_sweep, bound, N_REPEATS) in bound.memo
    if is_wanted and np.isin(grid, usual).all() and shares_profiles(bound):
        curves = shared_sweep(bound, N_REPEATS).mean_curves
        if feature in curves:
            return curves[feature][np.searchsorted(usual, grid)]
    return sweep(bound, bound.rows, {feature: grid}, 0).mean_curves[feature]


def _nearby(bound: BoundModel, feature: str, grid: Floats, groups: Ints) -> tuple[Floats, Floats, Floats, Ints]:
    """The mean outcome, the count and the share of the weight of the rows nearest each point; and each row's cell."""
    rows = bound.counted
    points = bound.columns.points(rows.frame, feature)
    # An infinite step counts as the largest float here, so that no finite row is nearest to it.
    middles = np.nan_to_num(grid[1:]) / 2 + np.nan_to_num(grid[:-1]) / 2
    step = np.minimum(np.searchsorted(middles, points), len(grid) - 1)
    is_between_steps = (
        np.isfinite(points) & np.isfinite(grid[step]) & (bound.columns.describe(feature).kind != "category")
    )
    near = is_between_steps | (grid[step] == points)
    shape = (groups.max() + 1, len(grid))

    def total(values: Floats) -> Floats:
        return np.bincount(groups * len(grid) + step, values * near, shape[0] * shape[1]).reshape(shape) * 1.0

    outcomes = np.where(rows.has_outcome, rows.weight * rows.truth.T, 0.0)
    judged = total(rows.weight * rows.has_outcome)
    observed = [ratio(total(outcome), judged) for outcome in outcomes]
    return (
        np.stack(observed, axis=-1),
        total(np.ones(len(rows))),
        total(rows.weight / rows.weight.sum()),
        np.where(near, groups * len(grid) + step, -1),
    )
