"""Filter, sort and page the rows."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from explain.arrays import Flags, Ints
from explain.browser.results import result_columns
from explain.browser.search import RowSearch, cells_of
from explain.explanation.bound_model import BoundModel
from explain.explanation.cases import day_and_hour
from explain.explanation.main_features import by_column, main_features
from explain.inputs.bins import Bins, bin_rows
from explain.inputs.structure import unique_columns
from explain.wording.words import Words

PAGE_SIZE = 50
NEAR = 0.05
"""How close to the threshold, or to the second class, a near case lies."""
_MOST_COLUMNS = 8


@dataclass(frozen=True)
class Query:
    search: str = ""
    show: str = "all"
    by: int | None = None
    """A position among the groups of the `by` column."""
    sort: str = ""
    """A position among the table's columns, or the key of a result."""
    descending: bool = False


class RowTable:
    """Whatever a query needs is worked out once and kept, so that a million rows stay quick."""

    def __init__(self, w: Words, bound: BoundModel) -> None:
        self._w, self._bound = w, bound
        self._frame = bound.data.frame
        self.select = lru_cache(maxsize=8)(self._select)
        self._order = lru_cache(maxsize=8)(self._sorted)
        self.results = result_columns(w, bound)
        self._search = RowSearch(w, bound, self.columns, self.results)

    @cached_property
    def columns(self) -> list[str]:
        """What tells rows apart first, then the main features."""
        bound = self._bound
        names = unique_columns(self._frame)
        others = [name for name in names if name not in bound.features and name not in bound.task.targets]
        leading = [bound.problem.grouping.column, by_column(bound), *others[:2], *main_features(bound), *bound.features]
        return [name for name in dict.fromkeys(leading) if name is not None][:_MOST_COLUMNS]

    def identifier(self, position: int) -> dict[str, Any]:
        """The values by which people know a row: its day and hour, or a code that no other row has."""
        codes = {name: cells_of(self._bound, name).iloc[position] for name in self._codes[:1]}
        return day_and_hour(self._bound, position) or codes

    @cached_property
    def _codes(self) -> list[str]:
        others = {name: cells_of(self._bound, name) for name in self.columns if name not in self._bound.features}
        return [name for name, cells in others.items() if cells.dtype.kind != "f" and cells.is_unique]

    @cached_property
    def by(self) -> Bins:
        name = by_column(self._bound)
        return bin_rows(
            self._bound.columns.describe(name), self._bound.columns.points(self._frame, name), most=60, ranges=10
        )

    @cached_property
    def filters(self) -> dict[str, Flags]:
        bound, rows = self._bound, self._bound.rows
        found: dict[str, Flags] = {}
        if bound.task.kind == "regression":
            if bound.problem.has_outcomes:
                error = np.abs(rows.scores - rows.truth)[:, 0]
                found["large-errors"] = error >= np.nanquantile(error, 0.95)
            return found
        observed, decided = bound.task.observed_class(rows.truth), bound.problem.decide(rows.scores)
        if bound.problem.threshold is None:
            second, first = np.partition(rows.scores, -2, axis=1)[:, -2:].T
            found = {"wrong": rows.has_outcome & (observed != decided), "close": first - second <= 2 * NEAR}
        else:
            found = {
                "flagged": decided == 1,
                "misses": rows.has_outcome & (observed > decided),
                "false-alarms": rows.has_outcome & (observed < decided),
                "near": np.abs(rows.scores[:, 0] - bound.problem.threshold.value) <= NEAR,
            }
        need_outcomes = ("wrong", "misses", "false-alarms")
        return {name: keep for name, keep in found.items() if bound.problem.has_outcomes or name not in need_outcomes}

    def cells(self, name: str, positions: Ints) -> list[str]:
        return [self._w.columns.value(name, value) for value in cells_of(self._bound, name).iloc[positions]]

    def _select(self, query: Query) -> Ints:
        keep = self.filters.get(query.show, np.ones(len(self._frame), dtype=bool)).copy()
        if query.by is not None:
            keep &= self.by.codes == query.by
        if query.search.strip():
            keep &= self._search.matching(query.search)
        order = self._order(query.sort, query.descending)
        return order[keep[order]]

    def _sorted(self, key: str, descending: bool) -> Ints:
        """Missing values come last in either direction."""
        bound = self._bound
        if key in self.results:
            values = self.results[key].order
        elif key.isdecimal() and int(key) < len(self.columns):
            values = bound.columns.points(self._frame, self.columns[int(key)])
        else:
            return np.arange(len(self._frame))
        return np.argsort(-values if descending else values, kind="stable")
