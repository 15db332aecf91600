"""Learn what a pipeline does to a column by passing values through it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Flags, Floats, Ints
from explain.errors import InputError
from explain.explanation.bound_model import BoundModel
from explain.models import Ensemble

_MOST_CELLS = 2**22


def source_values(bound: BoundModel, name: str, points: Floats) -> "pd.Series[Any]":
    """Points as values in the column's own precision, on which a pipeline's arithmetic depends."""
    values, dtype = bound.columns.describe(name).from_points(points), bound.data.frame[name].dtype
    is_narrow = dtype == np.float32 or isinstance(dtype, pd.Float32Dtype)
    if values.dtype.kind == "f" and is_narrow:
        return values.astype(np.float32)
    has_unit = dtype.kind == values.dtype.kind and dtype.kind in "mM"
    return values.dt.as_unit(bound.data.frame[name].dt.unit) if has_unit else values


def with_columns(base: pd.DataFrame, columns: Mapping[str, "pd.Series[Any]"], length: int) -> pd.DataFrame:
    """The first row of `base`, repeated, with the given columns in place of its own."""
    kept = base.iloc[:1].drop(columns=list(columns)).iloc[np.zeros(length, dtype=np.intp)]
    changed = pd.DataFrame({name: values.reset_index(drop=True) for name, values in columns.items()})
    return pd.concat([kept.reset_index(drop=True), changed], axis=1)


def owned_inputs(bound: BoundModel, ensemble: Ensemble, name: str) -> Ints:
    return np.flatnonzero(ensemble.trees.owner == bound.features.index(name))


def encoded(bound: BoundModel, ensemble: Ensemble, values: Mapping[str, "pd.Series[Any]"]) -> dict[str, Floats]:
    """What each column's values become, shaped (values, its inputs). A column that is refused is left out.

    Each input depends on one column alone, so all columns share one call.
    """
    if not values:
        return {}
    longest = max(map(len, values.values()))
    step = max(256, _MOST_CELLS // max(len(ensemble.trees.owner), len(bound.features)))
    owned = {name: owned_inputs(bound, ensemble, name) for name in values}
    parts: dict[str, list[Floats]] = {name: [] for name in values}
    for start in range(0, longest, step):
        rows = np.arange(start, min(longest, start + step))
        columns = {name: cells.iloc[rows % len(cells)] for name, cells in values.items() if start < len(cells)}
        try:
            with np.errstate(all="ignore"):
                inputs = ensemble.encode(with_columns(bound.columns.reference, columns, len(rows)))
        except InputError:
            singly = [encoded(bound, ensemble, {name: values[name]}) for name in values if len(values) > 1]
            return {name: found[name] for found in singly for name in found}
        for name in columns:
            parts[name].append(inputs[: len(values[name]) - start, owned[name]])
    return {name: np.concatenate(blocks) for name, blocks in parts.items()}


def flips(trees: kernels.Trees, nodes: Ints, values: Floats) -> tuple[Flags, Ints, Ints]:
    """Where nodes that test one input change sides along a sequence of its values.

    Returns whether each node sends the first value left, and, sorted, the pairs of a position in `nodes` and
    a position `i` such that values `i` and `i + 1` go different ways.
    """
    before, after = values[:-1], values[1:]
    has_gap = np.isnan(before) != np.isnan(after)
    steps = np.flatnonzero((before < after) | (before > after))
    has_set = trees.category_set[nodes] >= 0
    plain = np.flatnonzero(~has_set)
    plain = plain[np.argsort(trees.threshold[nodes[plain]])]
    thresholds = trees.threshold[nodes[plain]]
    first = np.searchsorted(thresholds, np.minimum(before, after)[steps])
    counts = np.searchsorted(thresholds, np.maximum(before, after)[steps]) - first
    crossed = plain[np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())]
    keys = [crossed * len(values) + np.repeat(steps, counts)]
    # Neither sets nor missing values have an order to search in, so these are tried one by one.
    for tried, places in ((np.flatnonzero(has_set), steps), (np.arange(len(nodes)), np.flatnonzero(has_gap))):
        for part in np.array_split(tried, 1 + len(tried) * len(places) // _MOST_CELLS) if len(places) else ():
            sides = [kernels.goes_left(trees, nodes[part, None], ends[places]) for ends in (before, after)]
            node, place = np.nonzero(sides[0] != sides[1])
            keys.append(part[node] * len(values) + places[place])
    which, where = np.divmod(np.sort(np.concatenate(keys)), len(values))
    return kernels.goes_left(trees, nodes, values[0]), which, where


def by_input(trees: kernels.Trees, nodes: Ints) -> dict[int, Ints]:
    """The nodes that test each input."""
    ordered = nodes[np.argsort(trees.column[nodes], kind="stable")]
    inputs, starts = np.unique(trees.column[ordered], return_index=True)
    return dict(zip(inputs.tolist(), np.split(ordered, starts[1:]), strict=False))
