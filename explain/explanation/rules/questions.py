"""Carry the tests in a tree's nodes back through the pipeline to the source columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Flags, Floats, Ints
from explain.errors import InputError
from explain.explanation.bound_model import BoundModel
from explain.explanation.rules.probes import by_input, encoded, flips, owned_inputs, source_values
from explain.inputs.columns import LARGEST, Column
from explain.inputs.conditions import PART_VALUES, Condition, Range, positions
from explain.models import Ensemble

_LADDER = np.append(1.1 ** np.arange(-70, 70), 4.0 ** np.arange(5, 40))
"""Distances beyond the known values, in multiples of their range."""
_YEAR = 365 * 86_400.0
_YEARS_AWAY = np.array([1, 2, 4, 16, 64])
_LONGEST_DURATION = 200 * _YEAR
_MOST_WHOLE_NUMBERS = 2000
_PROBES_A_ROUND = 2048


@dataclass(frozen=True)
class _Input:
    """One input of the trees, and the nodes that test it."""

    place: int
    """Among the inputs of its feature."""
    nodes: Ints


@dataclass(frozen=True)
class _Brackets:
    """For one feature, pairs of points between which a node changes sides. `low` and `high` close in."""

    node: Ints
    place: Ints
    low: Floats
    high: Floats
    low_goes_left: Flags


def left_conditions(bound: BoundModel, ensemble: Ensemble, nodes: Ints) -> dict[int, Condition]:
    """For each of these inner nodes, the condition under which a row goes left."""
    trees = ensemble.trees
    alike: dict[tuple[object, ...], int] = {}
    sets = [trees.category_words[row].tobytes() if row >= 0 else b"" for row in trees.category_set[nodes].tolist()]
    fields = [array[nodes].tolist() for array in (trees.column, trees.threshold, trees.missing_left)]
    same_as = {
        node: alike.setdefault(tuple(test), node) for node, *test in zip(nodes.tolist(), *fields, sets, strict=True)
    }
    tested: dict[str, list[_Input]] = {}
    for position, members in by_input(trees, np.array(list(alike.values()), dtype=np.intp)).items():
        name = bound.features[trees.owner[position]]
        place = int(np.searchsorted(owned_inputs(bound, ensemble, name), position))
        tested.setdefault(name, []).append(_Input(place, members))
    categorical = {name: tested[name] for name in tested if bound.columns.describe(name).kind == "category"}
    ordered = {name: tested[name] for name in tested if name not in categorical}
    found = dict(_on_categories(bound, ensemble, categorical)) | _on_numbers(bound, ensemble, ordered)
    found |= _at_infinity(bound, ensemble, ordered, found)
    gaps = encoded(bound, ensemble, {name: _missing_cell(bound, name) for name in tested})
    for name, inputs in gaps.items():
        for entry in tested[name]:
            for node in entry.nodes[kernels.goes_left(trees, entry.nodes, inputs[0, entry.place])].tolist():
                found[node] = replace(found[node], missing=True)
    return {node: found[first] for node, first in same_as.items()}


def _at_infinity(
    bound: BoundModel, ensemble: Ensemble, tested: dict[str, list[_Input]], found: dict[int, Condition]
) -> dict[int, Condition]:
    """An infinity need not go with the largest numbers: a tree may split it off, or a pipeline replace it."""
    ends = {name: points for name in tested if len(points := bound.columns.describe(name).infinite_points)}
    amended: dict[int, Condition] = {}
    for name, inputs in encoded(bound, ensemble, {n: source_values(bound, n, own) for n, own in ends.items()}).items():
        for entry, node in ((own, number) for own in tested[name] for number in own.nodes.tolist()):
            condition = found[node]
            for end, left in zip(
                ends[name], kernels.goes_left(ensemble.trees, node, inputs[:, entry.place]), strict=True
            ):
                others = Condition(name, "number", ((-inf, LARGEST) if end > 0 else (-LARGEST, inf),), missing=True)
                condition = ~(~condition & others) if left else condition & others
            amended[node] = condition
    return amended


def _missing_cell(bound: BoundModel, name: str) -> "pd.Series[Any]":
    cells = bound.columns.reference[name]
    return (
        cells[cells.isna()].iloc[:1]
        if bound.columns.describe(name).n_missing
        else source_values(bound, name, np.array([np.nan]))
    )


def _on_categories(
    bound: BoundModel, ensemble: Ensemble, tested: dict[str, list[_Input]]
) -> Iterator[tuple[int, Condition]]:
    every = {name: values for name in tested if len(values := _possible_categories(bound, ensemble, name))}
    known = encoded(bound, ensemble, every)
    seen = {name: pd.Series(bound.columns.describe(name).values) for name in every if name not in known}
    every, known = every | seen, known | encoded(bound, ensemble, {name: own for name, own in seen.items() if len(own)})
    strangers = encoded(bound, ensemble, {name: _stranger(every[name]) for name in known if every[name].dtype != bool})
    for name, entries in tested.items():
        labels = every[name].to_numpy(dtype=object) if name in known else np.empty(0, dtype=object)
        for entry, node in ((own, number) for own in entries for number in own.nodes.tolist()):
            left = kernels.goes_left(
                ensemble.trees, node, known[name][:, entry.place] if name in known else np.empty(0)
            )
            # Where the model refuses a new category, it may as well go with the longer list.
            unseen = bool(2 * left.sum() > len(left))
            if name in strangers:
                unseen = bool(kernels.goes_left(ensemble.trees, node, strangers[name][:, entry.place])[0])
            yield node, Condition(name, "category", categories=tuple(labels[left != unseen]), unseen=unseen)


def _possible_categories(bound: BoundModel, ensemble: Ensemble, name: str) -> "pd.Series[Any]":
    """Those in the data and those that the model remembers; failing that, those that the type allows."""
    seen, dtype = bound.columns.describe(name).values, bound.data.frame[name].dtype
    more = next((list(entry.categories) for entry in bound.model.schema if entry.name == name), [])
    if not more and isinstance(dtype, pd.CategoricalDtype):
        more = dtype.categories.tolist()
    elif not more and seen.dtype == bool:
        more = [False, True]
    elif not more and bound.columns.describe(name).is_whole:
        more = list(range(32 * ensemble.trees.category_words.shape[1]))
    return pd.Series(list(dict.fromkeys([*seen, *more]))).dropna()


def _stranger(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """A category that is none of these."""
    if pd.api.types.is_numeric_dtype(values.dtype):
        return pd.Series([values.max() + 1_000])
    return pd.Series([max(map(str, values), key=len) + "?"])


def _on_numbers(bound: BoundModel, ensemble: Ensemble, tested: dict[str, list[_Input]]) -> dict[int, Condition]:
    found: dict[int, Condition] = {}
    brackets: dict[str, _Brackets] = {}
    starts: dict[int, tuple[str, bool]] = {}
    for name, (grid, inputs) in _accepted_grids(bound, ensemble, list(tested)).items():
        pieces = []
        for entry in tested[name]:
            if on_part := _on_time_part(bound, ensemble.trees, name, entry, (grid, inputs[:, entry.place])):
                found |= on_part
                continue
            usable = _usable(bound, bound.columns.describe(name), grid, inputs[:, entry.place])
            points, values = grid[usable], inputs[usable, entry.place]
            first, which, where = flips(ensemble.trees, entry.nodes, values)
            starts |= {node: (name, left) for node, left in zip(entry.nodes.tolist(), first.tolist(), strict=True)}
            sides = kernels.goes_left(ensemble.trees, entry.nodes[which], values[where])
            pieces.append(
                (entry.nodes[which], np.full(len(which), entry.place), points[where], points[where + 1], sides)
            )
        if pieces:
            brackets[name] = _Brackets(*map(np.concatenate, zip(*pieces, strict=True)))
    _close_in(bound, ensemble, brackets)
    cuts: dict[int, list[float]] = {node: [] for node in starts}
    for bracket in brackets.values():
        for node, cut in zip(bracket.node.tolist(), bracket.low.tolist(), strict=True):
            cuts[node].append(cut + 0.0)
    for node, (name, left) in starts.items():
        column = bound.columns.describe(name)
        found[node] = Condition(name, column.kind, _alternating(cuts[node], left), time_format=column.time_format)
    return found


def _alternating(cuts: list[float], starts_inside: bool) -> tuple[Range, ...]:
    bounds = [*[-inf] * starts_inside, *cuts, inf]
    return tuple(zip(bounds[::2], bounds[1::2], strict=False))


def _accepted_grids(bound: BoundModel, ensemble: Ensemble, names: list[str]) -> dict[str, tuple[Floats, Floats]]:
    """For each column, the widest grid of points that the pipeline takes, and what it makes of them."""
    found: dict[str, tuple[Floats, Floats]] = {}
    options = {name: _grids(bound, bound.columns.describe(name)) for name in names}
    while grids := {name: next(options[name]) for name in names if name not in found}:
        values = {name: source_values(bound, name, grid) for name, grid in grids.items()}
        found |= {name: (grids[name], inputs) for name, inputs in encoded(bound, ensemble, values).items()}
    return found


def _grids(bound: BoundModel, column: Column) -> Iterator[Floats]:
    """Ever narrower grids, down to the known values, which the model has already taken."""
    known = column.finite_points
    low, high = _dense_zone(bound, column)
    if column.kind == "time":
        # Steps of 7 hours and some minutes meet every hour, weekday and day of the month.
        extra = [low + np.arange(-_YEAR, _YEAR, 25_620), low - _YEAR * _YEARS_AWAY, high + _YEAR * _YEARS_AWAY]
    else:
        is_countable = column.is_whole and high - low <= _MOST_WHOLE_NUMBERS
        dense = np.arange(low, high + 1) if is_countable else np.linspace(low, high, 257)
        # Zero often has a meaning of its own, to sparse matrices and to some libraries.
        extra = [
            dense,
            low - (high - low + 1) * _LADDER,
            high + (high - low + 1) * _LADDER,
            np.array([-1e-30, 0, 1e-30]),
        ]
    grid = np.unique(np.concatenate([known, *extra]))
    if column.kind == "duration":
        grid = grid[(np.abs(grid) <= _LONGEST_DURATION) | np.isin(grid, known)]
    yield grid
    yield grid[(grid > 0) | (grid >= known.min(initial=inf))]
    yield known if len(known) else np.array([np.nan])
    raise InputError(f"The model refuses values of {column.name!r} that the data holds. Correct them.")


def _dense_zone(bound: BoundModel, column: Column) -> Range:
    """Where the training values are likely to have been."""
    known = column.finite_points
    low, high = (float(known[0]), float(known[-1])) if len(known) else (0.0, 0.0)
    if column.is_hour:
        return 0.0, max(23.0, high)
    if bound.train is not None or column.kind == "time":
        return low, high
    margin = max(high - low, 12.0 * column.is_whole)
    return max(low - margin, 0.0) if low >= 0 else low - margin, high + margin


def _usable(bound: BoundModel, column: Column, grid: Floats, values: Floats) -> Flags:
    """Leave out far points where an input keeps turning, like a sine, or is undefined, like a log."""
    low, high = _dense_zone(bound, column)
    usable = ~np.isnan(values) | (grid == 0) | np.isin(grid, column.points) | (len(grid) == 1)
    for beyond, with_edge in ((grid < low, grid <= low), (grid > high, grid >= high)):
        moves = np.sign(np.diff(values[with_edge & np.isfinite(values)]))
        if np.count_nonzero(np.diff(moves[moves != 0])) > 2:
            usable &= ~beyond
    return np.asarray(usable)


def _on_time_part(
    bound: BoundModel, trees: kernels.Trees, name: str, entry: _Input, probe: tuple[Floats, Floats]
) -> dict[int, Condition]:
    """Tests on an input that repeats with the calendar hold on any new date only if stated on that part."""
    column = bound.columns.describe(name)
    if column.kind != "time":
        return {}
    times = source_values(bound, name, probe[0])
    for part, numbers in PART_VALUES.items():
        grouped = pd.Series(probe[1]).groupby(positions(times, "time", part, column.time_format))
        if grouped.ngroups == len(numbers) and grouped.nunique(dropna=False).max() == 1:
            first, which, where = flips(trees, entry.nodes, np.array(grouped.first(), dtype=np.float64))
            cuts = [(where[which == place] + float(numbers[0])).tolist() for place in range(len(first))]
            return {
                node: Condition(name, "time", _alternating(own, left), part=part, time_format=column.time_format)
                for node, own, left in zip(entry.nodes.tolist(), cuts, first.tolist(), strict=True)
            }
    return {}


def _close_in(bound: BoundModel, ensemble: Ensemble, brackets: dict[str, _Brackets]) -> None:
    """Narrow every bracket to two neighbouring floats, with one call to the pipeline a round."""
    trees, is_first = ensemble.trees, True
    while True:
        open_ = {name: np.flatnonzero(np.nextafter(b.low, inf) < b.high) for name, b in brackets.items()}
        probes = {name: _inner_points(trees, brackets[name], at, is_first) for name, at in open_.items() if len(at)}
        if not probes:
            return
        values = {name: source_values(bound, name, points.ravel()) for name, points in probes.items()}
        answers = encoded(bound, ensemble, values)
        brackets = {name: brackets[name] for name in answers}
        for name, inputs in answers.items():
            bracket, at, points = brackets[name], open_[name], probes[name]
            rows = np.arange(points.size).reshape(points.shape)
            left = kernels.goes_left(trees, bracket.node[at, None], inputs[rows, bracket.place[at, None]])
            stays = np.logical_and.accumulate(left == bracket.low_goes_left[at, None], axis=1).sum(axis=1)
            ends = np.column_stack([bracket.low[at], points, bracket.high[at]])
            bracket.low[at], bracket.high[at] = (ends[np.arange(len(at)), stays + side] for side in (0, 1))
        is_first = False


def _inner_points(trees: kernels.Trees, bracket: _Brackets, at: Ints, is_first: bool) -> Floats:
    low, high = bracket.low[at, None], bracket.high[at, None]
    if is_first:
        # Most inputs are the column itself, at most rounded to single precision.
        threshold = np.clip(trees.threshold[bracket.node[at], None], -1e38, 1e38)
        below = threshold.astype(np.float32)
        below = np.where(below > threshold, np.nextafter(below, -inf), below)
        halfway = (below.astype(float) + np.nextafter(below, inf)) / 2
        guesses = [threshold, np.nextafter(threshold, inf), halfway, np.nextafter(halfway, [-inf, inf])]
        return np.asarray(np.clip(np.sort(np.hstack(guesses)), low, high))
    shares = np.linspace(0, 1, int(np.clip(_PROBES_A_ROUND // len(at), 1, 255)) + 2)[1:-1]
    # Counting floats, and not distance, bounds the rounds near zero too. The grid holds zero, so signs agree.
    first, last = (np.abs(end).view(np.int64) for end in (low, high))
    points = (first + ((last - first) * shares).astype(np.int64)).view(np.float64) * np.where(low < 0, -1, 1)
    return np.where((low < 0) & (high > 0), 0.0, points)
