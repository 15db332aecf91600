"""Columns that belong together, though none can be rebuilt from one other: lags, totals and ratios."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.inputs.linked.rows import Rows, as_floats, is_named_like_a_lag, lag_stem

_FEWEST_VALUES = 6
_FEWEST_ROWS = 20
_LONGEST_LAG, _STRETCH = 200, 10
_MOST_COLUMNS = 600
_RELATED = 0.2


@dataclass(frozen=True)
class Tie:
    """With "sum" the last is the sum of the others; with "product", `factor` times their product."""

    names: tuple[str, ...]
    kind: Literal["lags", "sum", "product", "given"]
    factor: float = 1.0

    @property
    def is_equation(self) -> bool:
        return self.kind in ("sum", "product")

    def solved(self, row: pd.DataFrame, name: str) -> float:
        """What one of an equation's columns must be, given the other two."""
        one, other = (as_floats(row[own])[0] for own in self.names if own != name)
        with np.errstate(all="ignore"):
            if name == self.names[-1]:
                value = one + other if self.kind == "sum" else self.factor * one * other
            else:
                value = other - one if self.kind == "sum" else other / one / self.factor
        return float(f"{value:.12g}")


def find_ties(rows: Rows) -> list[Tie]:
    varied = [name for name in rows.numbers if rows.n_values[rows.place[name]] >= _FEWEST_VALUES]
    if len(varied) < 2 or rows.sample.shape[1] < _FEWEST_ROWS:
        return []
    lags = [Tie(names, "lags") for names in merged([*_named_lags(rows), *_shifted(rows, varied)], rows.names)]
    return [*lags, *(_of_two(rows, varied) if len(varied) <= _MOST_COLUMNS else ())]


def merged(sets: Iterable[Iterable[str]], order: Iterable[str]) -> list[tuple[str, ...]]:
    """Sets that share a name, as one."""
    apart: list[set[str]] = []
    for names in map(set, sets):
        apart = [*(own for own in apart if not own & names), names.union(*(own for own in apart if own & names))]
    place = {name: at for at, name in enumerate(order)}
    return sorted(tuple(sorted(names, key=place.__getitem__)) for names in apart if len(names) > 1)


def _named_lags(rows: Rows) -> Iterator[tuple[str, str]]:
    """Named like lags of one thing, and clearly correlated. This holds in shuffled rows too."""
    stems = {lag_stem(name): list[str]() for name in rows.numbers if is_named_like_a_lag(name)}
    for name in rows.numbers if stems else ():
        if (stem := lag_stem(name)) in stems and (stem or is_named_like_a_lag(name)):
            stems[stem].append(name)
    for names in stems.values():
        values = rows.sample[[rows.place[name] for name in names]]
        values = values[:, np.isfinite(values).all(axis=0)]
        if len(names) > 1 and values.shape[1] >= _FEWEST_ROWS:
            with np.errstate(all="ignore"):
                is_related = np.abs(np.corrcoef(values)) >= max(_RELATED, 4 / np.sqrt(values.shape[1]))
            yield from ((names[one], names[other]) for one, other in np.argwhere(np.triu(is_related, 1)))


def _shifted(rows: Rows, names: list[str]) -> Iterator[tuple[str, str]]:
    """One column is another, some rows later. Its last stretch is looked up among all the earlier ones."""
    head = rows.frames[0].iloc[: _LONGEST_LAG + _STRETCH][names].to_numpy(float, na_value=np.nan)
    if len(head) < _FEWEST_ROWS:
        return
    head = np.where(np.isinf(head), np.nan, head)
    with np.errstate(all="ignore"):
        marks = sum(np.sqrt(2.0 + at) * head[at : len(head) - _STRETCH + at + 1] for at in range(_STRETCH))
    last, earlier = np.asarray(marks)[-1], np.asarray(marks)[:-1]
    # A stretch that hardly changes, or that a cycle repeats, would be found anywhere.
    is_telling = ((np.diff(head[-_STRETCH:], axis=0) != 0).sum(axis=0) > 3) & ~(earlier == last).any(axis=0)
    wanted = np.append(np.sort(last[is_telling & np.isfinite(last)]), np.nan)
    for row, source in np.argwhere(wanted[np.searchsorted(wanted[:-1], earlier)] == earlier):
        lag = len(earlier) - row
        for member in np.flatnonzero(last == earlier[row, source]):
            now, before = head[lag:, member], head[:-lag, source]
            is_counter = len(np.unique(np.diff(before))) < 3
            if len(now) >= _FEWEST_ROWS and np.mean(now == before) >= 0.7 and not is_counter:
                yield names[source], names[member]


def _of_two(rows: Rows, names: list[str]) -> Iterator[Tie]:
    """Sums and products, and so differences and ratios. One weighted total of each column screens all triples."""
    sample = rows.sample[[rows.place[name] for name in names]]
    is_usable = np.isfinite(sample) & (sample != 0)
    plain = np.argsort(-is_usable.sum(axis=0), kind="stable")[:16]
    weights = np.random.default_rng(0).normal(size=len(plain))
    first, second = np.triu_indices(len(names), 1)
    for kind in ("sum", "product"):
        with np.errstate(all="ignore"):
            values = sample[:, plain] if kind == "sum" else np.log(np.abs(sample[:, plain]))
            totals = values @ (weights - weights.mean())
            slack = 1e-6 * (np.abs(values).max(axis=1) if kind == "sum" else np.ones(len(names)))
            order, sums = np.argsort(totals), totals[first] + totals[second]
            nearest = order[np.searchsorted((totals[order][1:] + totals[order][:-1]) / 2, sums)]
            is_close = (np.abs(totals[nearest] - sums) < slack[nearest]) & (nearest != first) & (nearest != second)
        for triple in np.column_stack([first[is_close], second[is_close], nearest[is_close]])[: 4 * _MOST_COLUMNS]:
            trio = tuple(names[at] for at in triple)
            if _factor(kind, *sample[triple]) and (factor := _factor(kind, *map(rows.floats, trio))):
                yield Tie(trio, kind, factor)


def _factor(kind: str, one: Floats, other: Floats, whole: Floats) -> float | None:
    """What `whole` is of the others' sum or product, if that is the same in every row where all are known."""
    with np.errstate(all="ignore"):
        made = one + other if kind == "sum" else one * other
        known = np.isfinite(made) & np.isfinite(whole) & (one != 0) & (other != 0)
        if known.sum() < _FEWEST_ROWS:
            return None
        factor = 1.0 if kind == "sum" else float(f"{np.median(whole[known] / made[known]):.7g}")
        size = np.abs(one) + np.abs(other) if kind == "sum" else np.abs(whole)
        return factor if (np.abs(factor * made - whole) <= 1e-5 * size)[known].all() else None
