"""A column that is an exact function of another: a logarithm, a square, a band, a flag for missing values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.inputs.columns import shortest_between
from explain.inputs.linked.rows import Rows, as_floats, is_named_like_a_lag, log_arrangements, tokens
from explain.inputs.names import is_named_like_a_day

_SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "line": np.positive,
    "square": np.square,
    "cube": lambda x: x**3,
    "size": np.abs,
    "root": lambda x: np.sqrt(np.maximum(x, 0)),
    "log": lambda x: np.log(np.maximum(x, 1e-300)),
    "log1p": lambda x: np.log(np.maximum(1 + x, 1e-300)),
    "inverse": lambda x: 1 / np.where(x == 0, 1e-300, x),
    "exp": lambda x: np.exp(np.minimum(x, 80)),
}
_PERIODS: tuple[float, ...] = (24, 12, 8, 6, 7, 31, 52, 60, 168, 360, 365, 365.25, 366, 1440, 86_400, 2 * np.pi)
_LARGEST_SINGLE = 1e37
_FEWEST_VALUES, _MOST_VALUES, _MOST_BANDS = 6, 31, 12
# Chance gives such agreement with a probability of about exp(-evidence). Unnamed pairs are far more numerous.
_EVIDENCE_WITH_NAME, _EVIDENCE_WITHOUT = 5.0, 20.0
_WEEKDAY_WORDS = {"weekday", "dow", "dayofweek", "wday", "day", "dia"}


@dataclass(frozen=True, eq=False)
class Curve:
    """A constant plus multiples of one of `_SHAPES`, or of a sine and a cosine with this period."""

    shape: str | float
    weights: Floats

    def __call__(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(np.clip(_terms(self.shape, x) @ self.weights, -_LARGEST_SINGLE, _LARGEST_SINGLE))


@dataclass(frozen=True, eq=False)
class Function:
    """`member` at each known value of `source`. Known values are looked up, since a tree may mind the last digit."""

    source: str
    member: str
    known: pd.Index
    """In order, with a missing value last."""
    values: "pd.Series[Any]"
    counts: Ints
    curve: Curve | None = None

    @classmethod
    def of(cls, source: "pd.Series[Any]", member: "pd.Series[Any]") -> "Function":
        """From the first row with each value."""
        codes, known = _coded(source)
        _, first, counts = np.unique(codes, return_index=True, return_counts=True)
        return cls(str(source.name), str(member.name), known, member.iloc[first].reset_index(drop=True), counts)

    def rebuilt(self, source: "pd.Series[Any]") -> Any:
        """A value never seen follows the curve if there is one, and otherwise its neighbours."""
        is_number = self.known.dtype.kind == "f"
        given = as_floats(source) if is_number else source.astype(object).where(source.notna(), np.nan).to_numpy()
        # A new index each time, since threads cannot share the building of its hash table.
        at = pd.Index(self.known.to_numpy(), dtype=self.known.dtype).get_indexer(
            pd.Index(given, dtype=self.known.dtype)
        )
        if not (is_new := at < 0).any():
            return self.values.array.take(at)
        if is_number and (self.curve or self._is_continuous):
            values, (x, y) = as_floats(self.values)[at], self._finite()
            values[is_new] = self.curve(given[is_new]) if self.curve else np.interp(given[is_new], x, y)
            return values
        codes = pd.factorize(self.values, use_na_sentinel=False)[0]
        at[is_new] = np.argmax(codes == np.bincount(codes).argmax())
        if is_number and self.odd_one() is None:
            is_new &= ~np.isnan(given)
            at[is_new] = self._band(codes, given[is_new])
        return self.values.array.take(at)

    def holds(self, row: pd.DataFrame) -> bool:
        """False only where the known values or the curve show otherwise."""
        given, due = row[self.member], pd.Series(self.rebuilt(row[self.source]))
        if self.curve is None and row[self.source].iloc[0] not in self.known.tolist():
            return True
        if self.values.dtype.kind in "biuf":
            return bool(np.allclose(as_floats(given), as_floats(due), rtol=2e-3, atol=2e-3, equal_nan=True))
        return bool(given.dropna().tolist() == due.dropna().tolist())

    def with_curve(self, tolerance: float) -> "Function":
        """With the best curve that misses no known value by more than this share of their range."""
        if self.known.dtype.kind != "f" or self.values.dtype.kind not in "iuf" or self.values.nunique() < 4:
            return self
        x, y = self._finite()
        if len(x) < _FEWEST_VALUES or max(np.abs(x).max(), np.abs(y).max()) > _LARGEST_SINGLE:
            return self
        some = slice(None, None, 1 + len(x) // 200)
        shapes: list[str | float] = [*_SHAPES, *_PERIODS]
        curves = [_fitted(shape, x[some], y[some]) for shape in shapes]
        best = min(curves, key=lambda curve: max(np.abs(curve(x[some]) - y[some]).max(), 1e-12 * np.ptp(y)))
        return replace(self, curve=best) if np.abs(best(x) - y).max() <= tolerance * np.ptp(y) else self

    @property
    def _is_continuous(self) -> bool:
        return self.values.dtype.kind == "f" and len(np.unique(self._finite()[1])) > _MOST_BANDS

    def _finite(self) -> tuple[Floats, Floats]:
        x, y = self.known.to_numpy(), as_floats(self.values)
        return x[np.isfinite(x) & np.isfinite(y)], y[np.isfinite(x) & np.isfinite(y)]

    def odd_one(self) -> int | None:
        """The one value that the member singles out, as a flag for missing or filled-in values does."""
        codes = pd.factorize(self.values, use_na_sentinel=False)[0]
        sizes = np.bincount(codes)
        return int(np.argmax(codes == sizes.argmin())) if len(sizes) == 2 and sizes.min() == 1 < sizes.max() else None

    def _band(self, codes: Ints, given: Floats) -> Ints:
        """The position of a known value in the same band. A band is taken to end at the roundest number."""
        x = np.nan_to_num(self.known.dropna().to_numpy())
        starts = np.flatnonzero(np.diff(codes[: len(x)])) + 1
        cuts = [shortest_between(float(np.nextafter(x[at - 1], -np.inf)), float(x[at])) for at in starts]
        return np.asarray(np.append(0, starts)[np.searchsorted(cuts, given, "right")])


def find_functions(rows: Rows, made: set[str]) -> list[Function]:
    """At most one source for each column, and no circles. A column of the user's goes before one in `made`."""
    named = set(_named_pairs(rows.names))

    def rank(pair: tuple[int, int]) -> tuple[object, ...]:
        source = rows.names[pair[0]]
        return pair not in named, -rows.n_values[pair[0]], source in made, pair

    found: dict[str, Function] = {}
    for pair in sorted({*named, *_screened_pairs(rows)}, key=rank):
        source, member = (rows.names[at] for at in pair)
        root = source
        while root in found:
            root = found[root].source
        if member in found or root == member or is_named_like_a_lag(member):
            continue
        if _determines(*rows.sample[list(pair)]) and (function := _confirmed(rows, source, member, pair in named)):
            found[member] = function
    return list(found.values())


def exact_function(source: "pd.Series[Any]", member: "pd.Series[Any]") -> Function | None:
    return Function.of(source, member) if _determines(_coded(source)[0], _coded(member)[0]) else None


def _confirmed(rows: Rows, source: str, member: str, is_named: bool) -> Function | None:
    cells = rows.column(source)
    function = exact_function(cells, rows.column(member))
    if function is None or function.values.nunique(dropna=False) < 2:
        return None
    function = function.with_curve(2e-3 if is_named and len(function.known) > _MOST_BANDS else 1e-5)
    needed = _EVIDENCE_WITH_NAME if is_named else _EVIDENCE_WITHOUT
    if function.curve:
        return function
    if not is_named and len(function.known) > _MOST_BANDS and _is_key(rows, source):
        return None
    return function if _evidence(function, _coded(cells)[0], is_named) >= needed else None


def _is_key(rows: Rows, name: str) -> bool:
    """Whether a column names days or subjects, and so fixes whatever belongs to them, in bands or not."""
    if is_named_like_a_day(name) or tokens(name)[-1:] == ("id",):
        return True
    sample = np.nan_to_num(rows.sample, nan=np.inf)
    sample = sample[:, np.argsort(sample[rows.place[name]])]
    changes = sample[:, 1:] != sample[:, :-1]
    repeats = ~changes[rows.place[name]]
    is_fixed = ~changes[:, repeats].any(axis=1)
    is_irregular = changes.sum(axis=1) > 2 * rows.n_values + 2
    return bool(repeats.mean() > 0.25 and (is_fixed & is_irregular).any())


def _evidence(function: Function, source: Ints, is_named: bool) -> float:
    """Minus the logarithm of the chance of such agreement between unrelated columns.

    An identifier or a date determines every other column, so a source with many values must give a simple shape.
    """
    codes, n_values = _coded(function.values)[0], len(function.known)
    is_number, n_levels = function.known.dtype.kind == "f", codes.max() + 1
    if not is_named:
        # Neighbouring rows repeat one another, and two columns that change once in a period agree by accident.
        source = source[np.append(True, np.diff(source) != 0)]
        if n_values < _FEWEST_VALUES or np.count_nonzero(np.diff(codes[source])) < n_levels + 3:
            return 0.0
    counts = np.bincount(source)
    totals, found = np.bincount(codes, counts), [0.0]
    changes = np.count_nonzero(np.diff(codes))
    is_simple = changes <= n_levels < n_values if is_number else n_levels == 2 and n_values <= _MOST_BANDS
    is_recoded = n_levels == n_values <= _MOST_BANDS
    if n_values <= _MOST_VALUES and (is_named or is_simple or is_recoded):
        found.append(float((counts - 1) @ -np.log(totals[codes] / len(source))))
    odd = function.odd_one()
    if odd is not None and (pd.isna(function.known[odd]) or (is_number and (is_named or function.known[odd] == 0))):
        found.append(log_arrangements(*totals))
    if is_number and (is_named or n_levels <= _MOST_BANDS):
        steps = np.diff(codes[: len(function.known.dropna())])
        is_monotone = (steps >= 0).all() or (steps <= 0).all()
        freedom = np.log(2) if is_monotone else changes * np.log(n_values * n_levels)
        found += [log_arrangements(*np.bincount(codes)) - freedom] if is_monotone or changes <= _MOST_BANDS else []
    return max(found)


def _named_pairs(names: list[str]) -> Iterator[tuple[int, int]]:
    """Positions of a source, and of a column whose name holds the source's."""
    words = list(map(tokens, names))
    place = {own: at for at, own in enumerate(words)}
    for member, own in enumerate(words):
        parts = {own[start:stop] for stop in range(len(own) + 1) for start in range(max(0, stop - 6), stop)}
        yield from ((place[part], member) for part in parts - {own} if part in place and not "".join(part).isdigit())
        if "weekend" in own:
            yield from ((at, member) for at, other in enumerate(words) if not _WEEKDAY_WORDS.isdisjoint(other))


def _screened_pairs(rows: Rows) -> Iterator[tuple[int, int]]:
    """Pairs that a few rows do not rule out. No step compares all pairs on all of the sample."""
    sample, n_values, n_numbers = np.nan_to_num(rows.sample, nan=np.inf), rows.n_values, len(rows.numbers)
    varied = np.flatnonzero(n_values[:n_numbers] >= _FEWEST_VALUES)
    # A monotone function, of the source or of its size, keeps the order of the rows.
    head, in_order = rows.sample[varied, :64], dict[bytes, list[int]]()
    orders = [np.argsort(form, axis=1, kind="stable") for form in (head, -head, np.abs(head))]
    for at, order in zip(varied.tolist(), orders[0], strict=True):
        in_order.setdefault(order.tobytes(), []).append(at)
    for form in orders:
        for at, order in zip(varied.tolist(), form, strict=True):
            yield from ((at, member) for member in in_order.get(order.tobytes(), ())[:_MOST_VALUES] if member != at)
    by_row, changing = np.ascontiguousarray(sample.T), np.flatnonzero(n_values > 1)
    for at in np.flatnonzero((n_values >= _FEWEST_VALUES) & (n_values <= _MOST_VALUES)).tolist():
        order = np.argsort(sample[at], kind="stable")
        twins = np.flatnonzero(sample[at, order[1:]] == sample[at, order[:-1]])
        members = changing[(by_row[order[twins[:16]]] == by_row[order[twins[:16] + 1]]).all(axis=0)[changing]]
        agree = (sample[members][:, order[twins]] == sample[members][:, order[twins + 1]]).all(axis=1)
        yield from ((at, member) for member in members[agree].tolist() if member != at)
    many = np.flatnonzero(n_values[:n_numbers] > _MOST_VALUES)
    by_row = np.ascontiguousarray(by_row[:, many])
    for at in np.flatnonzero((n_values > 1) & (n_values <= _MOST_BANDS)).tolist() if len(many) else ():
        # The rows of one band span a range of the source that holds no other row.
        is_top = sample[at] == sample[at].max()
        inside, outside = by_row[np.flatnonzero(is_top)[:24]], by_row[np.flatnonzero(~is_top)[:48]]
        is_apart = ((outside < inside.min(axis=0)) | (outside > inside.max(axis=0))).all(axis=0)
        if min(is_top.sum(), (~is_top).sum()) >= 4:
            yield from ((source, at) for source in many[is_apart].tolist() if _is_banded(sample[source], sample[at]))


def _is_banded(source: Floats, member: Floats) -> bool:
    in_order = member[np.argsort(source)]
    return bool(np.count_nonzero(in_order[1:] != in_order[:-1]) <= len(np.unique(member)))


def _determines(source: Any, member: Any) -> bool:
    codes, others = (pd.factorize(values, use_na_sentinel=False)[0] for values in (source, member))
    last = np.empty(codes.max() + 1, dtype=others.dtype)
    last[codes] = others
    return bool((last[codes] == others).all())


def _coded(cells: "pd.Series[Any]") -> tuple[Ints, pd.Index]:
    """Each cell's place among the distinct values; numbers in order, and a missing value last."""
    is_number = cells.dtype.kind in "biuf"
    codes, found = pd.factorize(as_floats(cells), sort=True) if is_number else pd.factorize(cells)
    known = np.asarray(found, dtype=float if is_number else object)
    known = np.append(known, np.nan) if (codes < 0).any() else known
    return codes % len(known), pd.Index(known, dtype=known.dtype)


def _terms(shape: str | float, x: Floats) -> Floats:
    if isinstance(shape, str):
        return np.column_stack([np.ones(len(x)), _SHAPES[shape](x)])
    return np.column_stack([np.ones(len(x)), np.sin(2 * np.pi * x / shape), np.cos(2 * np.pi * x / shape)])


def _fitted(shape: str | float, x: Floats, y: Floats) -> Curve:
    terms = _terms(shape, x)
    size = np.abs(terms).max(axis=0) + 1e-300
    return Curve(shape, np.linalg.lstsq(terms / size, y, rcond=None)[0] / size)
