"""Find the rows that hold a value, typed as the list shows it or as the data holds it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from explain.arrays import Flags, Ints
from explain.browser.results import ResultColumn
from explain.browser.typed import plain, read_number, read_time
from explain.explanation.bound_model import BoundModel
from explain.inputs.structure import lookup, unique_columns
from explain.inputs.times import DAY
from explain.wording.words import Words

_MOST_TERMS = 8
_MOST_WORDED_VALUES = 1000
_SHOWN_DIGITS = 7


def cells_of(bound: BoundModel, name: str) -> "pd.Series[Any]":
    return bound.problem.memo((bound, "cells", name), lambda: lookup(bound.data.frame, name))


class RowSearch:
    def __init__(self, w: Words, bound: BoundModel, listed: Sequence[str], results: Mapping[str, ResultColumn]) -> None:
        self._w, self._bound, self._listed, self._results = w, bound, listed, list(results.values())
        self._columns = list(dict.fromkeys([*listed, *unique_columns(bound.data.frame)]))
        self._term = lru_cache(maxsize=16)(self._term_matches)
        self._coded = cache(self._code)

    def matching(self, search: str) -> Flags:
        """The whole text is one term if any row has it so, since shown values may hold spaces."""
        whole, terms = self._term(plain(search)), _terms(search)[:_MOST_TERMS]
        if whole.any():
            return whole
        return np.asarray(np.logical_and.reduce([~whole, *(self._term(plain(term)) for term in terms)]))

    def _term_matches(self, term: str) -> Flags:
        """A term is `column=value`, or a value to look for in every column."""
        name, equals, value = map(str.strip, term.partition("="))
        columns = {plain(spelt): c for c in self._columns for spelt in (self._w.columns.name(c), c)}
        results = {plain(result.heading).partition(" (")[0]: result for result in self._results}
        if equals and name in columns:
            return self._in_column(columns[name], value, whole=True)
        if equals and name in results:
            return self._in_result(results[name], value)
        found = self._by_spelling(None, term, whole=types.is_numeric_dtype(self._bound.data.frame.index.dtype))
        for column in self._columns:
            found |= self._in_column(column, term, whole=False)
        for result in self._results:
            found |= self._in_result(result, term)
        return found

    def _in_column(self, name: str, text: str, *, whole: bool) -> Flags:
        """Numbers and times match by value, and text by part unless `whole`."""
        w, cells = self._w, cells_of(self._bound, name)
        if text == plain(w("value.missing")) and cells.hasnans:
            return cells.isna().to_numpy()
        column = w.problem.columns.describe(name) if name in self._listed else None
        if types.is_numeric_dtype(cells.dtype) and not types.is_bool_dtype(cells.dtype):
            with suppress(ValueError):
                return _as_shown(cells, read_number(w, column, text))
            if not w.columns.has_named_values(name):
                return np.zeros(len(cells), dtype=bool)
        if column is not None and column.kind == "time" and re.search(r"\d{4}", text) and len(text) > 7:
            with suppress(ValueError):
                after = column.to_points(cells) - column.to_points(pd.Series([read_time(w, text)]))[0]
                return np.asarray((after >= 0) & (after < (DAY, 60, 1)[min(text.count(":"), 2)]))
        return self._by_spelling(name, text, whole=whole)

    def _in_result(self, result: ResultColumn, text: str) -> Flags:
        """A whole cell, or its number or its class alone."""
        figure, _, name = text.partition(" · ")
        found = np.zeros(len(result.order), dtype=bool)
        if result.classes is not None:
            found = np.isin(result.classes, [k for k, own in result.names.items() if plain(own) == (name or text)])
        if result.numbers is None or not (digits := re.search(r"\d[\d.,]*", figure)):
            return found
        written = np.zeros_like(found)
        with suppress(ValueError):
            sizes = np.abs(result.numbers) * self._w.outputs.change_factor
            # Only the rows whose number could round to this one are worded.
            decimals = len(digits[0].partition(self._w.decimal_mark)[2])
            near = np.flatnonzero(np.abs(sizes - read_number(self._w, None, digits[0])) <= 10.0**-decimals)
            distinct, same = np.unique(result.numbers[near], return_inverse=True)
            written[near] = np.array([_tight(result.write(n)) == _tight(figure) for n in distinct], dtype=bool)[same]
        return np.asarray(found & written if name else found | written)

    def _by_spelling(self, name: str | None, text: str, *, whole: bool) -> Flags:
        codes, spellings = self._coded(name)
        # 8:00 is no part of 18:00, nor 1 March of 11 March. A bare run of digits may be part of a code.
        before, after = (not text.isalnum() and end.isdigit() for end in (text[:1], text[-1:]))
        pattern = re.compile(r"(?<![\d:])" * before + re.escape(text) + r"(?!\d)" * after)
        found = np.zeros(len(codes), dtype=bool)
        for spelt in spellings:
            hits = np.array(spelt == text if whole else spelt.str.contains(text, regex=False), dtype=bool)
            if not whole and (before or after):
                hits[hits] = [bool(pattern.search(each)) for each in spelt[hits]]
            found |= np.append(hits, False)[codes]
        return found

    def _code(self, name: str | None) -> tuple[Ints, list["pd.Series[str]"]]:
        """For a column, or for the rows' labels: each row's place among the distinct values, and their spellings."""
        index = self._bound.data.frame.index
        codes, distinct = pd.factorize(index.to_flat_index() if name is None else cells_of(self._bound, name))
        spellings = [pd.Series(distinct).astype(str).str.lower()]
        if name is not None and len(distinct) <= _MOST_WORDED_VALUES:
            spellings.append(pd.Series([plain(self._w.columns.value(name, value)) for value in distinct], dtype=str))
        return codes, spellings


def _as_shown(cells: "pd.Series[Any]", number: float) -> Flags:
    """Whole numbers are shown in full, and others rounded."""
    values = cells.to_numpy(dtype=float, na_value=np.nan)
    with np.errstate(all="ignore"):
        reach = 0.5 * 10 ** (np.floor(np.log10(abs(number))) + 1 - _SHOWN_DIGITS)
        return np.asarray(
            (values == number) | ((np.abs(values - number) <= reach) & (values % 1 > 0) & (reach < np.inf))
        )


def _tight(text: str) -> str:
    return plain(text).replace(" ", "")


def _terms(search: str) -> list[str]:
    """Split at spaces, except within double quotes."""
    words = shlex.shlex(search + '"' * (search.count('"') % 2), posix=True)
    words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
    return [word for word in words if word.strip()]
