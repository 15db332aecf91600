"""Does the model treat groups alike? This measures, and clears nothing."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field

import numpy as np
import pandas as pd

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.disclosure import Disclosure
from explain.evaluation.group_gaps import Gap, gap_between
from explain.evaluation.group_means import UNKNOWN, GroupMeans, group_means, group_rates
from explain.evaluation.predictions import Predictions
from explain.evaluation.proxies import proxies
from explain.evaluation.resampling import Estimate
from explain.evaluation.result import Result
from explain.inputs.bins import SMALLEST_SHOWN, Bins, Rest, bin_rows, in_own_units
from explain.memo import once

RISK = 0.05
"""The chance, over all columns, measures and pairs of groups together, of a clear gap where there is none."""
_FEWEST_TESTED = 20
_POINTS_THAT_MATTER = 0.05
_SPREAD_THAT_MATTERS = 0.2
_MOST_CATEGORIES = 50
_MOST_VALUES = 12
_RANGES = 5
_ERROR_RATES = ("sensitivity", "false_positive_rate", "precision")


@dataclass(frozen=True, eq=False)
class ProtectedColumn:
    """One protected column's groups, in the order of `keys`.

    Attributes
    ----------
    pooled
        The values, common enough to be named, that were pooled with rare ones to make a group that can be shown.
    is_hidden
        The groups with figures that would give away single rows' outcomes.
    proxies
        The inputs that stand in for the column, each with its strength from 0 to 1.
    """

    name: str
    keys: tuple[object, ...]
    pooled: tuple[object, ...]
    n: Ints
    is_hidden: Flags
    figures: Mapping[str, tuple[Estimate, ...]]
    gaps: Mapping[str, Gap]
    is_input: bool
    proxies: Mapping[str, float]

    @property
    def unequal(self) -> dict[str, tuple[int, int]]:
        """For each measure with a clear gap that matters, the positions of the higher group and the lower."""
        return {measure: gap.unequal for measure, gap in self.gaps.items() if gap.unequal}

    @property
    def is_tested(self) -> bool:
        return any(gap.is_tested for gap in self.gaps.values())


@dataclass(frozen=True, eq=False)
class Fairness(Result):
    """Selection rates, error rates and calibration within each protected group. It is no legal or ethical clearance.

    The figures are for the rows with an outcome. Without any, only the selection rate or the mean prediction is given.

    Attributes
    ----------
    columns
        Each protected column's groups, gaps and stand-ins.
    output
        The position of the class or target that is measured. One of several classes is taken against the rest.
    disclosure
        The sets of rows whose outcomes these figures tell, against which a report checks its later tables.
    """

    columns: tuple[ProtectedColumn, ...] = field(repr=False)
    output: int
    disclosure: Disclosure = field(repr=False)

    @property
    def proxies(self) -> dict[str, dict[str, float]]:
        """For each protected column, the inputs that stand in for it, with strengths from 0 to 1."""
        return {column.name: dict(column.proxies) for column in self.columns}

    def frame(self) -> pd.DataFrame:
        """By (column, value): `n`, and each measure with `_low` and `_high`, its 95% interval.

        `bias` is `predicted` minus `observed`. A rate that would give away single outcomes is NaN.
        """
        tables, index = [], []
        for column in self.columns:
            table: dict[str, Floats | Ints] = {"n": column.n}
            for name, figures in column.figures.items():
                table |= zip((name, f"{name}_low", f"{name}_high"), np.array([*map(astuple, figures)]).T, strict=True)
            tables.append(pd.DataFrame(table))
            index += [(column.name, in_own_units(self.problem.columns.describe(column.name), k)) for k in column.keys]
        return pd.concat(tables).set_axis(pd.MultiIndex.from_tuples(index, names=["column", "value"]))

    def gaps(self) -> pd.DataFrame:
        """By (column, measure): the highest group minus the lowest, the lowest over the highest, and `unequal`.

        The intervals hold for all gaps together. `unequal` marks a gap that is clear, and large enough to matter.
        """
        rows = [
            (column.name, measure, *astuple(gap.difference), *astuple(gap.ratio), bool(gap.unequal))
            for column in self.columns
            for measure, gap in column.gaps.items()
        ]
        figures = [f"{name}{end}" for name in ("difference", "ratio") for end in ("", "_low", "_high")]
        return pd.DataFrame(rows, columns=["column", "measure", *figures, "unequal"]).set_index(["column", "measure"])


@once
def fairness(rows: Predictions, output: int) -> Fairness:
    """`rows` are the judged ones, or any where there are no outcomes."""
    problem, columns = rows.problem, []
    chosen = rows.decided == (1 if rows.task.kind == "binary" else output) if rows.task.classes else None
    has_outcome = np.zeros(len(problem.grouping.codes), dtype=bool)
    has_outcome[rows.positions] = True
    shown = Disclosure.of_total(has_outcome)
    if chosen is not None:
        shown = shown.showing(rows.positions, chosen.astype(np.intp), 2)[0]
    for name in problem.protected:
        bins, pooled = _groups(rows, name)
        shown, hidden = _guarded(shown, rows, bins.codes, chosen)
        figures, gaps = _measured(rows, bins.codes, output, chosen, hidden)
        n, stand_ins = np.bincount(bins.codes), proxies(rows, name, bins.codes)
        is_hidden = np.any([hidden[measure] for measure in figures], axis=0)
        is_input = problem.columns.linkage.owner(name) in problem.columns.features
        columns.append(ProtectedColumn(name, bins.keys, pooled, n, is_hidden, figures, gaps, is_input, stand_ins))
    return Fairness(problem, tuple(columns), output, shown)


def _guarded(
    shown: Disclosure, rows: Predictions, codes: Ints, chosen: Flags | None
) -> tuple[Disclosure, dict[str, Flags]]:
    """For each measure, the groups whose figure would give a few rows' outcomes away.

    A person's decision is known, so error rates tell the outcomes of a group's flagged and unflagged rows apart.
    """
    n = np.bincount(codes)
    shown, is_safe = shown.showing(rows.positions, codes, len(n))
    hidden = dict.fromkeys(("selection_rate", "predicted"), n < SMALLEST_SHOWN)
    hidden |= dict.fromkeys(("observed", "bias", "mae"), ~is_safe)
    if chosen is not None:
        cells = 2 * codes + chosen
        shown, are_safe = shown.showing(rows.positions, cells, 2 * len(n))
        are_safe |= np.bincount(cells, minlength=2 * len(n)) == 0
        hidden |= dict.fromkeys(_ERROR_RATES, ~(is_safe & are_safe[::2] & are_safe[1::2]))
    return shown, hidden


def _measured(
    rows: Predictions, codes: Ints, output: int, chosen: Flags | None, hidden: Mapping[str, Flags]
) -> tuple[dict[str, tuple[Estimate, ...]], dict[str, Gap]]:
    means, matters = _amounts(rows, codes, output) if chosen is None else _rates(rows, codes, output, chosen)
    figures = {
        name: tuple(UNKNOWN if out else figure for figure, out in zip(at_risk(0.05), hidden[name], strict=True))
        for name, at_risk in means.items()
    }
    tested = (np.bincount(codes) >= _FEWEST_TESTED) & rows.bootstrap.supports_claims
    risk = RISK / (len(rows.problem.protected) * len(rows.problem.main_outputs()) * len(matters))
    gaps = {
        name: gap_between(figures[name], means[name], tested, risk=risk, matters=size, has_ratio=name != "bias")
        for name, size in matters.items()
    }
    return figures, gaps


def _rates(
    rows: Predictions, codes: Ints, output: int, chosen: Flags
) -> tuple[dict[str, GroupMeans], dict[str, float]]:
    """The measures, and for those that are compared, the gap that matters."""
    truth, scores = rows.truth[:, output], rows.scores[:, output]
    means = {"selection_rate": group_rates(rows, codes, chosen)}
    if rows.problem.has_outcomes:
        means["sensitivity"] = group_rates(rows, codes, chosen, truth == 1)
        means["false_positive_rate"] = group_rates(rows, codes, chosen, truth == 0)
        means["precision"] = group_rates(rows, codes, truth == 1, chosen)
    matters = dict.fromkeys(means, _POINTS_THAT_MATTER)
    if rows.problem.has_outcomes and rows.task.objective.estimates != "class":
        means |= {"predicted": group_means(rows, codes, scores), "observed": group_rates(rows, codes, truth == 1)}
        means["bias"] = group_means(rows, codes, scores - truth, events=(1, 1))
        matters["bias"] = min(_POINTS_THAT_MATTER, _SPREAD_THAT_MATTERS * float(np.average(truth, weights=rows.weight)))
    return means, matters


def _amounts(rows: Predictions, codes: Ints, output: int) -> tuple[dict[str, GroupMeans], dict[str, float]]:
    """As `_rates`, for regression."""
    truth, scores = rows.truth[:, output], rows.scores[:, output]
    values, compared = {"predicted": scores}, ["predicted"]
    if rows.problem.has_outcomes:
        values |= {"observed": truth, "mae": np.abs(scores - truth), "bias": scores - truth}
        # Only a predicted mean is meant to equal the outcome on average.
        compared += ["mae", "bias"] if rows.task.objective.estimates == "mean" else ["mae"]
    scale = values.get("observed", scores)
    spread = float(np.average(np.abs(scale - np.average(scale, weights=rows.weight)), weights=rows.weight))
    means = {name: group_means(rows, codes, each) for name, each in values.items()}
    return means, dict.fromkeys(compared, _SPREAD_THAT_MATTERS * spread)


def _groups(rows: Predictions, name: str) -> tuple[Bins, tuple[object, ...]]:
    column, points = rows.problem.columns.describe(name), rows.points(name)
    most = _MOST_CATEGORIES if column.kind == "category" else _MOST_VALUES
    bins = bin_rows(column, points, most=most, ranges=_RANGES, smallest=SMALLEST_SHOWN)
    in_pool = np.array([key is Rest.OTHER for key in bins.keys])[bins.codes]
    values, counts = np.unique(points[in_pool], return_counts=True)
    return bins, () if column.is_free_text else tuple(column.from_points(values[counts >= SMALLEST_SHOWN]))
