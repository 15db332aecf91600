"""What would change the decision?"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain.arrays import Flags, Floats, Ints
from explain.explanation.bound_model import BoundModel
from explain.explanation.rules.candidate_values import CandidateValues, candidate_values
from explain.explanation.rules.probes import source_values, with_columns
from explain.inputs.arguments import whole_number
from explain.kernels.counterfactuals import option_grids

# Bounds on the work: for sums of trees, and for models that have to be asked.
_MOST_GRID_CELLS = 600_000
_MOST_WALKS = 25_000
_MOST_ROWS_ASKED = 6_000
_MOST_CELLS_ASKED = 2_000_000
_PAIRED_FEATURES = 10, 30
_MOST_TIES = 1_000


@dataclass(frozen=True)
class Counterfactual:
    """New values for one or two inputs, with which the model decides otherwise.

    Attributes
    ----------
    changes
        The new values, by input.
    prediction
        The model's own probability for the positive class, or for the newly chosen one.
    decision
        1 or 0 for flagged or not; with several classes, the position of the newly chosen one.
    distance
        Summed over the changes: the share of known rows moved past; 0.5 for a category or a missing value.
    """

    changes: dict[str, object]
    prediction: float
    decision: int
    distance: float


@dataclass(frozen=True)
class Counterfactuals:
    """The smallest change for each input or pair of inputs: single ones first, and then by distance.

    Of equally near changes, that of the model's earlier input comes first; within the same inputs, the one to
    the lower value, or to the commoner category, is kept.

    If `complete`, the search left nothing out: no smaller one exists, and none at all if none was found.
    """

    found: tuple[Counterfactual, ...]
    complete: bool

    def __len__(self) -> int:
        return len(self.found)

    def __iter__(self) -> Iterator[Counterfactual]:
        return iter(self.found)

    def __getitem__(self, position: int) -> Counterfactual:
        return self.found[position]


class _Candidate(NamedTuple):
    """The first four fields, in this order, rank the candidates."""

    n_changes: int
    distance: float
    features: tuple[int, ...]
    places: tuple[int, ...]
    is_sure: bool
    """False where the trees' sum is within rounding of a tie, which only the model itself can settle."""
    options: tuple[int, ...]


def find_counterfactuals(
    bound: BoundModel, frame_row: pd.DataFrame, *, fixed: Iterable[object] = (), most: int = 5
) -> Counterfactuals:
    """The smallest changes to one or two inputs of a one-row table that alter the model's decision.

    New values are ones that occur in the data. Two changes are offered only where neither suffices alone.
    The features in `fixed` are left as they are, and so are lags, totals and ratios, which cannot change alone.
    """
    most = whole_number("most", most)
    frozen = set(bound.columns.feature_names(fixed)).union(*bound.model.linkage.tied)
    if not bound.task.classes:
        return Counterfactuals((), True)
    options = candidate_values(bound.whole)
    free = [place for place, name in enumerate(bound.features) if name not in frozen]
    search = _Search(bound, options, frame_row)
    candidates = search.candidates(free, most)
    found = search.confirmed(candidates, most)
    is_complete = search.is_exhaustive and all(options.covers[place] for place in free)
    return Counterfactuals(found, is_complete and not bound.model.fills_gaps_in(frame_row))


class _Search:
    """The search for one row. `is_exhaustive` turns false once anything is skipped."""

    def __init__(self, bound: BoundModel, options: CandidateValues, row: pd.DataFrame) -> None:
        read = dict.fromkeys([*bound.features, *bound.model.linkage.inputs])
        self._bound, self._options, self._row = bound, options, row[[name for name in read if name in row.columns]]
        self._ensemble = ensemble = bound.model.stepwise
        self._tolerance = 0.0 if ensemble is None else 4 * ensemble.max_error + 1e-9
        self._values, self._steps = options.nearest(row)
        self._places = options.places[self._values]
        self._sizes = np.diff(options.starts)
        self._alone = np.full(options.starts[-1], -np.inf)
        self.is_exhaustive = True

    def candidates(self, free: list[int], most: int) -> list[_Candidate]:
        chosen = np.repeat(np.isin(np.arange(len(self._sizes)), free), self._sizes)
        if not chosen.any():
            return []
        if self._ensemble is None:
            chosen = self._thinned(chosen, self._budget, paired=False)
        singles = [(feature,) for feature in np.flatnonzero(self._counts(chosen)).tolist()]
        self._alone[chosen] = margins = self._margins(chosen, singles)
        found = list(self._crossings(chosen, singles, margins))
        if sum(candidate.is_sure for candidate in found) >= most:
            return found
        chosen = self._thinned(self._promising(chosen & (self._alone <= self._tolerance)), self._budget, paired=True)
        pairs = list(combinations(np.flatnonzero(self._counts(chosen)).tolist(), 2))
        return found + list(self._crossings(chosen, pairs, self._margins(chosen, pairs))) if pairs else found

    def confirmed(self, candidates: list[_Candidate], most: int) -> tuple[Counterfactual, ...]:
        """Put the smallest candidates to the model itself, all in one call."""
        candidates = sorted(candidates)
        sure = [place for place, candidate in enumerate(candidates) if candidate.is_sure]
        candidates = candidates[: sure[most - 1] + 1] if len(sure) >= most else candidates
        self.is_exhaustive &= len(candidates) <= _MOST_TIES
        candidates = candidates[:_MOST_TIES] + [late for late in candidates[_MOST_TIES:] if late.is_sure]
        if not candidates:
            return ()
        halves = [(option,) for candidate in candidates for option in candidate.options]
        choices = list(dict.fromkeys([*(candidate.options for candidate in candidates), *halves]))
        scores = dict(zip(choices, self._own_scores(choices), strict=True))
        decided = {choice: int(self._bound.problem.decide(score)) for choice, score in scores.items()}
        found: dict[tuple[int, ...], Counterfactual] = {}
        for n_changes, distance, features, _, is_sure, choice in candidates:
            needs_both = n_changes == 1 or all(decided[(option,)] == self._decision for option in choice)
            if decided[choice] == self._decision or not needs_both:
                self.is_exhaustive &= not is_sure
            elif features not in found and len(found) < most:
                score = scores[choice][decided[choice] if self._bound.problem.threshold is None else 0]
                found[features] = Counterfactual(self._changes(choice), float(score), decided[choice], distance)
        return tuple(found.values())

    @cached_property
    def _inputs(self) -> Floats:
        return np.empty((1, 0)) if self._ensemble is None else np.array(self._ensemble.encode(self._row))

    @cached_property
    def _decision(self) -> int:
        bound, ensemble = self._bound, self._ensemble
        if ensemble is not None:
            scores = bound.tree_scores(ensemble, self._inputs)
            decision = int(bound.problem.decide(scores)[0])
            if self._past_the_line(scores, decision)[0] < -self._tolerance:
                return decision
        return int(bound.problem.decide(bound.scores(self._row))[0])

    @property
    def _budget(self) -> int:
        if self._ensemble is None:
            return min(_MOST_ROWS_ASKED, _MOST_CELLS_ASKED // len(self._sizes))
        return _MOST_GRID_CELLS // len(self._ensemble.trees.base)

    def _counts(self, chosen: Flags) -> Ints:
        return np.diff(np.append(0, np.cumsum(chosen))[self._options.starts])

    def _of(self, feature: int, chosen: Flags) -> Ints:
        start, stop = self._options.starts[feature : feature + 2]
        return np.asarray(start + np.flatnonzero(chosen[start:stop]))

    def _promising(self, chosen: Flags) -> Flags:
        """Where there are too many pairs, keep the features that come nearest to sufficing alone."""
        n_trees = np.inf if self._ensemble is None else len(self._ensemble.trees.output)
        room = int(np.clip(np.sqrt(2 * _MOST_WALKS / n_trees), *_PAIRED_FEATURES))
        present = np.flatnonzero(self._counts(chosen))
        if len(present) <= room:
            return chosen
        self.is_exhaustive = False
        reach = np.maximum.reduceat(np.where(chosen, self._alone, -np.inf), self._options.starts[present])
        kept = present[np.argsort(-reach, kind="stable")[:room]]
        return chosen & np.repeat(np.isin(np.arange(len(self._sizes)), kept), self._sizes)

    def _thinned(self, chosen: Flags, budget: int, *, paired: bool) -> Flags:
        """Cap each feature's options so that the grids fit, keeping near ones densely and far ones thinly."""
        counts = self._counts(chosen)

        def cells(cap: int) -> int:
            capped = np.minimum(counts, cap)
            return int((capped.sum() ** 2 - capped @ capped) // 2 if paired else capped.sum())

        cap = max(3, bisect_right(range(counts.max() + 1), budget, key=cells) - 1)
        chosen = chosen.copy()
        for feature in np.flatnonzero(counts > cap).tolist():
            self.is_exhaustive = False
            own = self._of(feature, chosen)
            nearest = own[np.lexsort((self._places[own], self._steps[own]))]
            chosen[own] = False
            chosen[nearest[(np.linspace(0, 1, cap - 2, endpoint=False) ** 1.5 * len(own)).astype(np.intp)]] = True
            chosen[own[[0, -1]]] = True
        return chosen

    def _margins(self, chosen: Flags, sets: Sequence[tuple[int, ...]]) -> Floats:
        """How far past the line of the row's decision each cell of each set's grid lies."""
        ensemble, options = self._ensemble, self._options
        if ensemble is None or options.sides is None:
            choices = [choice for own in sets for choice in product(*(self._of(f, chosen).tolist() for f in own))]
            scores = self._own_scores(choices)
            sizes = np.abs(self._past_the_line(scores, self._decision)) + 1e-300
            return np.where(self._bound.problem.decide(scores) == self._decision, -sizes, sizes)
        before = np.append(0, np.cumsum(chosen))
        pairs = np.array([(*own, -1)[:2] for own in sets], dtype=np.intp)
        spans = before[options.starts[pairs[..., None] + np.arange(2)]]
        spans[pairs < 0] = 0, 1
        raw = option_grids(ensemble.trees, options.sides, self._inputs[0], before, pairs, spans)
        return self._past_the_line(self._bound.task.scores(ensemble.link(raw)), self._decision)

    def _past_the_line(self, scores: Floats, decision: int) -> Floats:
        if self._bound.problem.threshold is None:
            return np.asarray(np.delete(scores, decision, axis=1).max(axis=1) - scores[:, decision])
        line = self._bound.problem.threshold.value
        return line - scores[:, 0] if decision else scores[:, 0] - line

    def _crossings(self, chosen: Flags, sets: Sequence[tuple[int, ...]], margins: Floats) -> Iterator[_Candidate]:
        """For each set of features, the best cell that is surely past the line, and better ones that may be."""
        counts = self._counts(chosen).tolist()
        offsets = np.cumsum([0, *(prod(counts[feature] for feature in own) for own in sets)])
        is_past = margins >= -self._tolerance
        for place in np.flatnonzero(np.logical_or.reduceat(is_past, offsets[:-1])).tolist():
            axes, grid = ([self._of(feature, chosen) for feature in sets[place]], slice(*offsets[place : place + 2]))
            is_sure = margins[grid] > self._tolerance
            if len(axes) == 2:
                is_sure &= np.logical_and.outer(*(self._alone[own] < -self._tolerance for own in axes)).ravel()
            distances = self._distances(sets[place], axes)
            cells = np.flatnonzero(is_past[grid] & (distances <= distances.min(where=is_sure, initial=np.inf)))
            at = np.unravel_index(cells, [len(own) for own in axes])
            choices = np.column_stack([own[positions] for own, positions in zip(axes, at, strict=True)])
            order = np.lexsort((*self._places[choices].T[::-1], distances[cells]))
            n_unsure = int(np.append(is_sure[cells[order]], True).argmax())
            self.is_exhaustive &= n_unsure <= _MOST_TIES
            for kept in [*order[:n_unsure][:_MOST_TIES], *order[n_unsure : n_unsure + 1]]:
                cell, choice = cells[kept], choices[kept]
                rank = len(axes), float(distances[cell]), sets[place], tuple(self._places[choice].tolist())
                yield _Candidate(*rank, bool(is_sure[cell]), tuple(choice.tolist()))

    def _distances(self, features: tuple[int, ...], axes: list[Ints]) -> Floats:
        """For each cell, one division of whole numbers, so that equal distances come out as the same float."""
        lengths = self._options.lengths[list(features)].tolist()
        parts = [self._steps[own] * (prod(lengths) // length) for own, length in zip(axes, lengths, strict=True)]
        return np.asarray(reduce(np.add.outer, parts).ravel() / prod(lengths))

    def _changes(self, choice: tuple[int, ...]) -> dict[str, object]:
        values = self._values[list(choice)]
        changes: dict[str, object] = {}
        for feature, point in zip(self._options.feature_of(values), self._options.points[values], strict=True):
            column = self._options.columns[feature]
            changes[column.name] = column.values[np.flatnonzero(column.points == point)[:1]].tolist()[0]
        return changes

    def _own_scores(self, choices: list[tuple[int, ...]]) -> Floats:
        rows = np.repeat(np.arange(len(choices)), [len(choice) for choice in choices])
        values = self._values[[option for choice in choices for option in choice]]
        features = self._options.feature_of(values)
        columns: dict[str, pd.Series[Any]] = {}
        for feature in np.unique(features).tolist():
            name, is_own = self._bound.features[feature], features == feature
            new = source_values(self._bound, name, self._options.points[values[is_own]])
            picks = np.zeros(len(choices), dtype=np.intp)
            picks[rows[is_own]] = 1 + np.arange(len(new))
            old = self._row[name]
            if old.dtype != new.dtype:
                old, new = old.astype(object), new.astype(object)
            columns[name] = pd.concat([old, new]).iloc[picks].infer_objects()
        row = self._bound.model.linkage.without_members(self._row, columns)
        return self._bound.scores(with_columns(row, columns, len(choices)))
