"""Find rows that were made from other rows: the copies and blends that oversampling leaves."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.problem import Problem
from explain.inputs.dataset import Dataset
from explain.inputs.overlap import HASH_BASE, row_hashes
from explain.inputs.sampling import spread_sample

_FEWEST_ROWS = 6
_FEWEST_DISTINCT = 50
_LEAST_SHARE = 0.2
_MOST_CLASSES = 10
_MOST_COLUMNS = 16
_ROWS_TRIED = 100
_NEIGHBOURS = 15
_ROWS_AT_ONCE = 16
_LEAST_SURPRISE = np.log(500)
"""Each row is tried with hundreds of pairs of neighbours, so a fit must be far rarer than one in that many."""


def copied_rows(problem: Problem, rows: Dataset, others: Dataset) -> Flags:
    """Which of `rows` repeat one of `others`, outcome included, where the columns' own variety cannot explain it."""
    features, found = problem.columns.features, np.zeros(len(rows), dtype=bool)
    mine, theirs = (row_hashes(part.frame, features, np.float32) for part in (rows, others))
    alike = pd.Series(mine).isin(theirs).to_numpy() & rows.has_outcome
    if alike.sum() < _FEWEST_ROWS or len(pd.unique(theirs)) < _FEWEST_DISTINCT:
        return found
    whole, their_whole = mine + _outcome_hashes(rows), theirs + _outcome_hashes(others)
    same = pd.Series(whole).isin(their_whole).to_numpy() & alike
    is_first, classes = ~pd.Series(whole).duplicated().to_numpy(), problem.task.strata(rows.outcomes)
    shares = pd.Series(same[is_first & rows.has_outcome]).groupby(classes[is_first & rows.has_outcome]).mean()
    # Different cases that look alike do not all end alike.
    endings = pd.Series(np.r_[whole, their_whole]).groupby(np.r_[mine, theirs]).nunique()
    always_agree = (endings[pd.unique(mine[alike])] > 1).mean() <= 0.02
    for code, share in shares.items():
        matched = np.flatnonzero(same & is_first & (classes == code))
        if len(matched) < _FEWEST_ROWS or share < _LEAST_SHARE:
            continue
        if always_agree or share > 2 * shares.min():
            some = rows.frame.iloc[matched[spread_sample(len(matched), 5 * _ROWS_TRIED, problem.seed)]]
            if share > 2 * _chance_match(some, features, theirs):
                found |= same & (classes == code)
    return found


def blended_class(problem: Problem, rows: Dataset, others: Dataset) -> tuple[int, float] | None:
    """A class whose rows lie on straight lines through two of `others`, as SMOTE's do, and the share that do.

    Related or coarse columns line up too, but in every class, so one class must stand out.
    """
    names = varied_numbers(problem, fewest=8)
    if problem.task.kind == "regression" or len(names) < 2:
        return None
    mine, theirs = (number_table(problem, part, names) for part in (rows, others))
    steps = np.array([_rounding_step(problem.columns.describe(name).finite_points) for name in names])
    shares = {}
    for code in pd.Series(rows.outcomes[:, 0]).value_counts().index[:_MOST_CLASSES]:
        own, known = mine[rows.outcomes[:, 0] == code], theirs[others.outcomes[:, 0] == code]
        if min(len(own), len(known)) >= 2 * _NEIGHBOURS:
            own = own[spread_sample(len(own), _ROWS_TRIED, problem.seed)]
            near = [nearest(own, known, scale, _NEIGHBOURS)[0] for scale in (theirs.std(axis=0), np.ones(len(names)))]
            shares[int(code)] = float(_lines_up((known[np.hstack(near)] - own[:, None]) / steps).mean())
    most = max(shares, key=shares.__getitem__, default=None)
    if most is None or shares[most] < _LEAST_SHARE + 2 * min(shares.values()):
        return None
    return most, shares[most]


def varied_numbers(problem: Problem, *, fewest: int) -> list[str]:
    """The numeric features with the most distinct values."""
    columns = [problem.columns.describe(name) for name in problem.columns.features]
    sizes = {column.name: len(column.finite_points) for column in columns if column.kind == "number"}
    return sorted((name for name in sizes if sizes[name] >= fewest), key=lambda name: -sizes[name])[:_MOST_COLUMNS]


def number_table(problem: Problem, rows: Dataset, names: list[str]) -> Floats:
    """Missing and infinite values stand at the median, and huge ones are held to what can be squared."""
    table = np.column_stack([problem.columns.points(rows.frame, name) for name in names])
    medians = np.concatenate([problem.columns.describe(name).quantiles(np.array([0.5])) for name in names])
    return np.asarray(np.where(np.isfinite(table), table, medians).clip(-1e100, 1e100))


def nearest(rows: Floats, others: Floats, scale: Floats, count: int) -> tuple[Ints, Floats]:
    """The positions and distances of each row's `count` nearest others, nearest first."""
    scale = np.where(scale > 0, scale, 1)
    others, places, gaps = others / scale, [], []
    for some in np.array_split(rows / scale, 1 + len(rows) // _ROWS_AT_ONCE):
        distances = cdist(some, others)
        near = np.argpartition(distances, count - 1, axis=1)[:, :count]
        places.append(np.take_along_axis(near, np.take_along_axis(distances, near, axis=1).argsort(axis=1), axis=1))
        gaps.append(np.take_along_axis(distances, places[-1], axis=1))
    return np.vstack(places), np.vstack(gaps)


def _rounding_step(values: Floats) -> float:
    """How finely the values were kept. Blends of whole numbers are cut back to whole."""
    largest = float(np.abs(values).clip(max=1e30).max())
    if (values == values.round()).all():
        return max(1.0, 1e-12 * largest)
    floor = largest * (2e-7 if (values.clip(-1e30, 1e30).astype(np.float32) == values).mean() > 0.9 else 1e-12)
    return max(floor, next((10.0**-n for n in range(1, 9) if (values == values.round(n)).all()), 1e-100))


def _outcome_hashes(rows: Dataset) -> Ints:
    return row_hashes(pd.DataFrame({"outcome": rows.outcomes[:, 0]}), ["outcome"], np.float32)


def _chance_match(matched: pd.DataFrame, features: tuple[str, ...], theirs: Ints) -> float:
    """How often a cross of two matched rows is found too, as it is where rows match by chance.

    A cross takes one column, or all up to one, from the other row. The best of these counts, since most break a
    set of dummies or a derived column.
    """
    # `row_hashes` is a weighted sum over the columns, so a cross changes it by the sum of the changed terms.
    factors = np.cumprod(np.r_[1, np.full(len(features) - 1, HASH_BASE)].astype(np.uint64))[::-1]
    terms = np.column_stack([row_hashes(matched, [name], np.float32) for name in features]) * factors
    own, known, crosses, is_new = terms.sum(axis=1, keepdims=True), pd.Index(pd.unique(theirs)), [], []
    for step in (1, 2, 3):
        changes = np.roll(terms, step * len(terms) // 4, axis=0) - terms
        crosses.append(own + np.hstack([changes, changes.cumsum(axis=1)]))
        is_new.append((crosses[-1] != own) & (crosses[-1] != own + changes.sum(axis=1, keepdims=True)))
    tried = np.vstack(is_new)
    found = (known.get_indexer(pd.Index(np.ravel(crosses))) >= 0).reshape(tried.shape) & tried
    usable = tried.mean(axis=0) >= 0.1
    return float((found.sum(axis=0)[usable] / tried.sum(axis=0)[usable]).max()) if usable.any() else 1.0


def _lines_up(offsets: Floats) -> Flags:
    """Whether a row is in line with two of its neighbours, given as (rows, neighbours, columns) in rounding steps."""
    products = offsets @ offsets.transpose(0, 2, 1)
    lengths = np.einsum("rnn->rn", products)
    multiple = products / np.maximum(lengths[:, None, :], 1e-300)
    fits = (np.abs(offsets[:, :, None] - multiple[..., None] * offsets[:, None]) <= 2).all(axis=3)
    is_other = (np.abs(offsets[:, :, None] - offsets[:, None]) > 4).any(axis=3)
    # One column fixes the place on the line. Each of the others could have missed it.
    surprises = np.log(np.maximum(np.abs(offsets) / 2, 1))
    is_telling = surprises.sum(axis=2) - surprises.max(axis=2) >= _LEAST_SURPRISE
    return np.asarray((fits & is_other & (np.abs(multiple) <= 1) & is_telling[:, :, None]).any(axis=(1, 2)))
