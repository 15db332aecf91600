"""Search, filter, sort and page the rows."""

import shlex
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from explain.arrays import Flags, Ints
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import by_column, main_features
from explain.inputs.bins import Bins, bin_rows
from explain.inputs.structure import lookup, unique_columns
from explain.wording.words import Words

PAGE_SIZE = 50
NEAR = 0.05
"""How close to the threshold, or to the second class, a near case lies."""
RESULT_COLUMNS = ("prediction", "observed")
_MOST_COLUMNS = 8
_MOST_TERMS = 8
_MOST_WORDED_VALUES = 1000


@dataclass(frozen=True)
class Query:
    search: str = ""
    show: str = "all"
    by: int | None = None
    """A position among the groups of the `by` column."""
    sort: str = ""
    """A position among the table's columns, or one of `RESULT_COLUMNS`."""
    descending: bool = False


class RowTable:
    """Whatever a query needs is worked out once and kept, so that a million rows stay quick."""

    def __init__(self, w: Words, bound: BoundModel) -> None:
        self._w, self._bound = w, bound
        self._frame = bound.data.frame
        self.select = lru_cache(maxsize=8)(self._select)
        self._order = lru_cache(maxsize=8)(self._sorted)
        self._matching = lru_cache(maxsize=16)(self._matches)
        self._coded = cache(self._code)

    @cached_property
    def columns(self) -> list[str]:
        """What tells rows apart first, then the main features."""
        bound = self._bound
        names = unique_columns(self._frame)
        others = [name for name in names if name not in bound.features and name not in bound.task.targets]
        leading = [bound.problem.grouping.column, by_column(bound), *others[:2], *main_features(bound), *bound.features]
        return [name for name in dict.fromkeys(leading) if name is not None][:_MOST_COLUMNS]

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
        return [self._w.columns.value(name, value) for value in self._series(name).iloc[positions]]

    def _select(self, query: Query) -> Ints:
        keep = self.filters.get(query.show, np.ones(len(self._frame), dtype=bool)).copy()
        if query.by is not None:
            keep &= self.by.codes == query.by
        for term in _terms(query.search)[:_MOST_TERMS]:
            keep &= self._matching(term)
        order = self._order(query.sort, query.descending)
        return order[keep[order]]

    def _sorted(self, key: str, descending: bool) -> Ints:
        """Missing values come last in either direction."""
        bound = self._bound
        if key == "prediction":
            values = bound.rows.scores.max(axis=1) if bound.task.classes else bound.rows.scores[:, 0]
        elif key == "observed":
            values = bound.data.outcomes[:, 0]
        elif key.isdecimal() and int(key) < len(self.columns):
            values = bound.columns.points(self._frame, self.columns[int(key)])
        else:
            return np.arange(len(self._frame))
        return np.argsort(-values if descending else values, kind="stable")

    def _matches(self, term: str) -> Flags:
        """A term is `column=value`, or a value to look for in every column."""
        name, equals, value = term.partition("=")
        known = {str(spelling).lower(): c for c in self._searchable for spelling in (self._w.columns.name(c), c)}
        if equals and name.lower() in known:
            return self._cell_matches(known[name.lower()], value, whole=True)
        found = self._cell_matches(None, term, whole=False)
        for column in self._searchable:
            found = found | self._cell_matches(column, term, whole=False)
        return found

    @cached_property
    def _searchable(self) -> list[str]:
        return list(dict.fromkeys([*self.columns, *unique_columns(self._frame)]))

    def _series(self, name: str | None) -> "pd.Series[Any]":
        if name is None:
            return self._frame.index.to_flat_index().to_series()
        return self._bound.problem.memo((self._bound, "cells", name), lambda: lookup(self._frame, name))

    def _cell_matches(self, name: str | None, text: str, *, whole: bool) -> Flags:
        """Numbers match by value, and text by part unless `whole`; either also as the table shows it."""
        series = self._series(name)
        found = np.zeros(len(series), dtype=bool)
        if types.is_numeric_dtype(series.dtype) and not types.is_bool_dtype(series.dtype):
            number = pd.to_numeric(text.replace(",", "."), errors="coerce")
            if not pd.isna(number):
                return np.asarray((series == number).to_numpy(dtype=bool, na_value=False))
            if name is None or not (self._w.columns.has_named_values(name) or name in self.columns[:2]):
                return found
        codes, spellings = self._coded(name)
        for spelt in spellings:
            hits = spelt == text.lower() if whole else spelt.str.contains(text.lower(), regex=False)
            found |= np.append(hits.to_numpy(dtype=bool, na_value=False), False)[codes]
        return found

    def _code(self, name: str | None) -> tuple[Ints, list["pd.Series[str]"]]:
        codes, distinct = pd.factorize(self._series(name))
        spellings = [pd.Series(distinct).astype(str)]
        if name is not None and len(distinct) <= _MOST_WORDED_VALUES:
            spellings.append(pd.Series([self._w.columns.value(name, value) for value in distinct], dtype=str))
        return codes, [spelt.str.lower() for spelt in spellings]


def _terms(search: str) -> list[str]:
    """Dataset at spaces, except within double quotes."""
    words = shlex.shlex(search + '"' * (search.count('"') % 2), posix=True)
    words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
    return [word for word in words if word]
