"""The known values of each feature, grouped into those that the model cannot tell apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats, Ints
from explain.explanation.bound_model import BoundModel
from explain.explanation.rules.probes import by_input, encoded, flips, owned_inputs, source_values
from explain.inputs.columns import Column
from explain.kernels.counterfactuals import Sides
from explain.memo import once
from explain.models import Ensemble

_MOST_VALUES = 2048


@dataclass(frozen=True, eq=False)
class CandidateValues:
    """Feature `f` has options `starts[f]:starts[f + 1]`; option `o` has values `members[o]:members[o + 1]`.

    Of a run of values within one option, only the ends are kept, since one of them is always the nearest.
    Distances are whole steps of half a known row, so that equal ones are exactly equal.
    """

    columns: list[Column]
    starts: Ints
    members: Ints
    points: Floats
    places: Ints
    """Each value's position within its feature: numbers rising, categories with the commonest first."""
    ranks: Floats
    """For each value, the steps from the bottom of its column; NaN for a category."""
    sides: Sides | None
    covers: list[bool]
    """For each feature, whether no known value was left out."""

    @cached_property
    def lengths(self) -> Ints:
        """The steps from end to end of each column."""
        return np.array(list(map(_length, self.columns)))

    def nearest(self, frame_row: pd.DataFrame) -> tuple[Ints, Ints]:
        """Each option's value nearest to the row's own (of two, the first), and the steps to it."""
        cells = dict(zip(frame_row.columns.tolist(), frame_row.to_numpy(dtype=object)[0], strict=True))
        own = np.full(len(self.columns), np.nan)
        for place, column in enumerate(self.columns):
            cell = cells[column.name]
            if column.kind != "category" and self.starts[place] < self.starts[place + 1] and not pd.isna(cell):
                point = np.array([float(cell)]) if column.kind == "number" else column.to_points(frame_row[column.name])
                own[place] = _ranks(column, point)[0]
        sizes = np.diff(self.members[self.starts])
        moved = np.abs(self.ranks - np.repeat(own, sizes))
        # A change without an order counts as far as from one value to the other of a yes-or-no column.
        steps = np.where(np.isnan(moved), np.repeat(self.lengths // 2, sizes), moved).astype(np.intp)
        fewest = np.minimum.reduceat(steps, self.members[:-1])
        tied = np.flatnonzero(steps == np.repeat(fewest, np.diff(self.members)))
        return tied[np.searchsorted(tied, self.members[:-1])], fewest

    def feature_of(self, values: Ints) -> Ints:
        return np.searchsorted(self.members[self.starts], values, "right") - 1


@once
def candidate_values(bound: BoundModel) -> CandidateValues:
    columns, ensemble = [bound.columns.describe(name) for name in bound.features], bound.model.stepwise
    tried = [_tried(column, is_exact=ensemble is not None) for column in columns]
    covers = [len(own) == np.isfinite(column.points).sum() for column, own in zip(columns, tried, strict=True)]
    n_rows = sum(len(split.frame) for split in filter(None, (bound.train, bound.data)))
    if len(bound.columns.reference) < n_rows:
        # A sample is taken to hold every value only where none of them is rare in it (Good and Turing).
        covers = [whole and column.counts.min(initial=2) > 1 for whole, column in zip(covers, columns, strict=True)]
    sides: Sides | None = None
    labels: list[Ints] = [np.arange(len(own)) for own in tried]
    if ensemble is not None:
        sides, labels = _group(
            bound, ensemble, [column.points[own] for column, own in zip(columns, tried, strict=True)]
        )
    points, places, ranks, sizes = [], [], [], []
    for column, own, label in zip(columns, tried, labels, strict=True):
        ends = np.flatnonzero((np.diff(label, prepend=-1) != 0) | (np.diff(label, append=-1) != 0))
        places.append(ends[np.argsort(label[ends], kind="stable")])
        points.append(column.points[own[places[-1]]])
        ranks.append(np.full(len(ends), np.nan) if column.kind == "category" else _ranks(column, points[-1]))
        sizes.append(np.bincount(label[ends]))
    starts, members = np.cumsum([0, *map(len, sizes)]), np.append(0, np.cumsum(np.concatenate(sizes)))
    values = np.concatenate(points), np.concatenate(places), np.concatenate(ranks)
    return CandidateValues(columns, starts, members, *values, sides, covers)


def _length(column: Column) -> int:
    return 2 * max(1, int(column.counts.sum()))


def _ranks(column: Column, points: Floats) -> Floats:
    return np.rint(column.share_below(points) * _length(column))


def _tried(column: Column, *, is_exact: bool) -> Ints:
    """Positions among the column's values: numbers in order, categories with the commonest first."""
    if column.is_free_text:
        return np.empty(0, dtype=np.intp)
    if column.kind == "category":
        return np.argsort(-column.counts, kind="stable")[:_MOST_VALUES]
    finite = np.flatnonzero(np.isfinite(column.points))
    if is_exact or len(finite) <= _MOST_VALUES:
        return finite
    return finite[np.linspace(0, len(finite) - 1, _MOST_VALUES).astype(np.intp)]


def _group(bound: BoundModel, ensemble: Ensemble, points: list[Floats]) -> tuple[Sides, list[Ints]]:
    """Give each feature's values their option; a feature that no node tests has none."""
    trees = ensemble.trees
    testers = by_input(trees, np.flatnonzero(trees.left != kernels.LEAF))
    used = {bound.features[owner]: points[owner] for owner in trees.owner[list(testers)] if len(points[owner])}
    inputs = encoded(bound, ensemble, {name: source_values(bound, name, own) for name, own in used.items()})
    first_left = np.zeros(len(trees.left), dtype=bool)
    changers: list[Ints] = [np.empty(0, np.intp)]
    changes, labels, offset = changers.copy(), [], 0
    for name in bound.features:
        label: Ints = np.empty(0, dtype=np.intp)
        if name in inputs:
            owned = zip(owned_inputs(bound, ensemble, name).tolist(), inputs[name].T, strict=True)
            tests = [(testers[place], values) for place, values in owned if place in testers]
            examples, label = _alike(trees, tests)
            for nodes, values in tests:
                first_left[nodes], which, where = flips(trees, nodes, values[examples])
                changers.append(nodes[which])
                changes.append(offset + where + 1)
            offset += len(examples)
        labels.append(label)
    nodes = np.concatenate(changers)
    starts = np.append(0, np.cumsum(np.bincount(nodes, minlength=len(trees.left))))
    return Sides(first_left, starts, np.concatenate(changes)[np.argsort(nodes, kind="stable")]), labels


def _alike(trees: kernels.Trees, tests: list[tuple[Ints, Floats]]) -> tuple[Ints, Ints]:
    """One value for each option, and each value's option.

    Options are ordered by what the pipeline makes of them, so that most nodes change sides only once.
    """
    label = np.zeros(len(tests[0][1]), dtype=np.intp)
    for nodes, values in tests:
        has_sets = (trees.category_set[nodes] >= 0).any()
        edges = np.unique(values[~np.isnan(values)] if has_sets else trees.threshold[nodes])
        bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
        _, examples, label = np.unique(label * (len(edges) + 2) + bins, return_index=True, return_inverse=True)
    return examples, label
