"""Find the same customers, patients or days in two sets of rows."""

from collections.abc import Iterator, KeysView, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.evaluation.association import clear_correlation
from explain.evaluation.copies import nearest, number_table, varied_numbers
from explain.evaluation.problem import Problem
from explain.inputs.dataset import Dataset
from explain.inputs.names import is_named_like_a_period, is_named_like_an_identifier
from explain.inputs.overlap import row_hashes
from explain.inputs.sampling import spread_sample
from explain.inputs.structure import as_times, lookup, unique_columns

_FEWEST_KEYS = 32
_MOST_ROWS_A_KEY = 60
_MOST_COLUMNS = 40
_LEAST_SHARE = 0.25
_ROWS_TRIED = 300
_NEIGHBOURS = 40


@dataclass(frozen=True)
class Sharing:
    """`share` of the rows have a fellow among the others: by the values of `columns`, or else by nearness.

    Attributes
    ----------
    likeness
        How much less a row's outcome differs from its fellow's than from a similar stranger's, from 0 to 1.
        It is 0 unless that is beyond chance.
    correlates
        Whether a group's mean outcome in one set clearly tells its mean in the other.
    """

    columns: tuple[str, ...]
    share: float
    likeness: float
    correlates: bool = False


def by_key(rows: Dataset, others: Dataset, mine: Ints, theirs: Ints, columns: tuple[str, ...] = ()) -> Sharing:
    """Keys are codes from 0, or -1 for none. A row's stranger has the next key, which for a number is most like it."""
    shared = np.isin(mine, theirs) & (mine >= 0)
    share = float(np.average(shared, weights=rows.weight))
    own, known = (
        pd.Series(part.outcomes[:, 0]).groupby(keys).first().dropna().drop(-1, errors="ignore")
        for part, keys in ((rows, mine), (others, theirs))
    )
    both = own.index.intersection(known.index)
    if len(both) < 4:
        return Sharing(columns, share, 0.0)
    places, outcomes = known.index.get_indexer(both), np.asarray(known, float)
    strangers = outcomes[np.where(places + 1 < len(known), places + 1, places - 1)]
    means = (pd.Series(p.outcomes[:, 0]).groupby(keys).mean()[both] for p, keys in ((rows, mine), (others, theirs)))
    correlates = clear_correlation(*(np.asarray(part, float) for part in means)) > 0
    return Sharing(columns, share, _likeness(np.asarray(own[both], float), outcomes[places], strangers), correlates)


def key_codes(rows: Dataset, others: Dataset, columns: Sequence[str], *, daily: bool = False) -> tuple[Ints, Ints]:
    """Codes that both sets share, in the order of the values where those are numbers."""
    codes = np.zeros(len(rows) + len(others), dtype=np.int64)
    for name in columns:
        cells = pd.concat([lookup(part.frame, name) for part in (rows, others)], ignore_index=True)
        if daily and (times := as_times(cells)) is not None:
            cells = times.dt.normalize()
        is_number = cells.dtype.kind in "iuf"
        own = pd.factorize(cells if is_number else row_hashes(cells.to_frame("key"), ["key"]), sort=is_number)[0]
        codes = np.where((codes < 0) | cells.isna(), -1, codes * (own.max() + 1) + own)
    return codes[: len(rows)], codes[len(rows) :]


def column_names(rows: Dataset) -> KeysView[str]:
    """In order, with the index's named levels."""
    return dict.fromkeys([*unique_columns(rows.frame), *map(str, filter(None, rows.frame.index.names))]).keys()


def by_identifier(problem: Problem, rows: Dataset, others: Dataset) -> Sharing | None:
    """By a column that is named like an identifier and repeats, or by values whose rows share their outcome."""
    found = []
    for columns, mine, theirs in _candidate_keys(problem, rows, others):
        sharing = by_key(rows, others, mine, theirs, columns)
        if len(columns) == 2 and sharing.likeness:
            # The next key differs in the second column. If that one tells the outcome, strangers differ by it alone.
            turned = by_key(rows, others, *key_codes(rows, others, columns[::-1]), columns)
            sharing = min(sharing, turned, key=lambda each: each.likeness)
        repeats = pd.Series(theirs[theirs >= 0]).duplicated().mean() >= 0.25
        is_named = len(columns) == 1 and is_named_like_an_identifier(columns[0])
        is_feature = columns[0] in problem.columns.features
        is_identifier = is_named and repeats and not is_feature
        # Equal measurements also mark things of one kind, such as houses on equal lots, which a model may rightly use.
        is_alike = sharing.likeness >= (0.55 if is_feature else 0.4)
        if (is_identifier and sharing.share >= 0.05) or (is_alike and sharing.share >= _LEAST_SHARE):
            found.append((is_named, -len(columns), sharing.likeness, sharing))
    return max(found, key=lambda entry: entry[:3])[3] if found else None


def by_nearness(problem: Problem, rows: Dataset, others: Dataset) -> Sharing | None:
    """By near-copies: neighbours that are less than half as far as the next, and that share the row's outcome."""
    names = varied_numbers(problem, fewest=_FEWEST_KEYS)
    rows, others = (part.take(np.flatnonzero(part.has_outcome)) for part in (rows, others))
    if len(names) < 2 or len(others) < 2 * _NEIGHBOURS or not len(rows):
        return None
    rows = rows.take(spread_sample(len(rows), _ROWS_TRIED, problem.seed))
    mine, theirs = (number_table(problem, part, names) for part in (rows, others))
    near, distances = nearest(mine, theirs, theirs.std(axis=0), _NEIGHBOURS)
    is_gap = distances[:, 1:] > 2 * distances[:, :-1]
    has_copy = is_gap.any(axis=1)
    share = float(np.average(has_copy, weights=rows.weight))
    if share < _LEAST_SHARE:
        return None
    beyond = near[np.arange(len(near)), _NEIGHBOURS - 1 - is_gap[:, ::-1].argmax(axis=1)]
    fellows, strangers = (others.outcomes[chosen[has_copy], 0] for chosen in (near[:, 0], beyond))
    likeness = _likeness(rows.outcomes[has_copy, 0], fellows, strangers)
    return Sharing((), share, likeness) if likeness >= 0.5 else None


def come_later(rows: Dataset, others: Dataset) -> bool:
    """Whether their times, or a column such as the year, show the rows to follow all the others."""
    times = [] if rows.time is None or others.time is None else [(pd.Series(rows.time), pd.Series(others.time))]
    for name in filter(is_named_like_a_period, _common_columns(rows, others)):
        mine, theirs = lookup(rows.frame, name), lookup(others.frame, name)
        if {mine.dtype.kind, theirs.dtype.kind} <= set("iuf"):
            times.append((mine.dropna(), theirs.dropna()))
    return any(len(a) and len(b) and a.min() >= b.max() and a.max() > b.min() for a, b in times)


def _common_columns(rows: Dataset, others: Dataset) -> list[str]:
    theirs = column_names(others)
    return [name for name in column_names(rows) if name in theirs]


def _candidate_keys(problem: Problem, rows: Dataset, others: Dataset) -> Iterator[tuple[tuple[str, ...], Ints, Ints]]:
    """Columns, and pairs of features, that part the rows into many small groups.

    A category that the model reads is no candidate: the model is meant for the values that it knows.
    """
    features, numbers = problem.columns.features, varied_numbers(problem, fewest=_FEWEST_KEYS)
    unused = [name for name in _common_columns(rows, others) if name not in (*features, *problem.task.targets)]
    unused.sort(key=lambda name: not is_named_like_an_identifier(name))
    repeating = []
    for name in [*unused[:_MOST_COLUMNS], *numbers]:
        if is_named_like_a_period(name) or lookup(rows.frame, name).dtype.kind == "M":
            continue
        mine, theirs = key_codes(rows, others, [name])
        if (n_keys := len(pd.unique(theirs))) < _FEWEST_KEYS or np.isin(mine, theirs).mean() < 0.05:
            continue
        repeating += [name] * (name in numbers)
        if len(theirs) <= _MOST_ROWS_A_KEY * n_keys or (name in unused and is_named_like_an_identifier(name)):
            yield (name,), mine, theirs
    for pair in combinations(repeating[:4], 2):
        yield pair, *key_codes(rows, others, pair)


def _likeness(own: Floats, fellows: Floats, strangers: Floats) -> float:
    # Ranks tame heavy tails, and leave two classes as they are.
    own, fellows, strangers = np.asarray(pd.Series(np.r_[own, fellows, strangers]).rank(), float).reshape(3, -1)
    near, far = np.square(own - fellows), np.square(own - strangers)
    is_clear = (far - near).sum() > 3.5 * np.sqrt(np.square(far - near).sum())
    # Where strangers agree as well, the outcome simply follows the values.
    return float(1 - near.mean() / far.mean()) if is_clear and far.mean() > 0.5 * own.var() else 0.0
