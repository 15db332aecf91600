"""Where does it fail?"""

from dataclasses import dataclass, replace
from math import nan

import numpy as np
import pandas as pd

from explain.arrays import Flags, Ints
from explain.checks.conclusions.totals import shown_totals
from explain.evaluation.calibration import calibration
from explain.evaluation.disclosure import Disclosure
from explain.evaluation.errors import Errors, errors, value_cells
from explain.evaluation.over_time import OverTime, over_time, period_cells
from explain.evaluation.predictions import Predictions
from explain.evaluation.slices import Segment, Slices, find_slices, rows_within, timed_frame
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import by_column, split_column
from explain.inputs.bins import SMALLEST_SHOWN
from explain.memo import once

_MOST_WHOLE_VALUES = 31
_MOST_OTHER_VALUES = 15
_FREE_OF_OUTCOMES = ("n", "predicted", "group", "position", "end", "biased", "weak", "hard", "is_tested", "in_fault")
_OF_A_SEGMENTS_OUTCOMES = ("observed", "loss", "rest_loss", "below", "error_rate", "rest_error_rate", "mae", "rest_mae")


@dataclass(frozen=True, eq=False)
class ErrorConclusions:
    """The faults, and the errors along the report's column. A figure that would reveal a few rows' outcomes is NaN.

    Attributes
    ----------
    errors
        For each target shown.
    split
        The first of `errors`, split by the feature that matters. Its `in_fault` marks the cells of confirmed faults.
    overall
        1 or -1 where all rows together are clearly predicted too high or too low.
    disclosure
        The averages of outcomes that the report has shown, up to here.
    """

    errors: tuple[Errors, ...]
    split: Errors | None
    slices: Slices
    over_time: OverTime | None
    overall: int
    disclosure: Disclosure

    @property
    def faults(self) -> tuple[Segment, ...]:
        """The confirmed faults, time included, the one that matters most first."""
        return self.slices.segments

    @property
    def is_off(self) -> bool:
        """Whether any segment, period or value was found to be off."""
        tables = [result.table for result in self.errors]
        return bool(self.faults) or any(table["biased"].any() or table["weak"].any() for table in tables)


@once
def error_conclusions(bound: BoundModel) -> ErrorConclusions:
    rows, by = bound.judged, by_column(bound)
    outputs = bound.problem.main_outputs() if bound.task.kind == "regression" else [0]
    disclosure, segments = shown_totals(bound)[1], []
    for segment in find_slices(rows):
        disclosure, (is_shown,) = disclosure.showing(rows.positions, rows_within(rows, segment) - 1, 1)
        hidden = {name: nan for name in _OF_A_SEGMENTS_OUTCOMES if getattr(segment, name) is not None}
        segments.append(segment if is_shown else replace(segment, **hidden))  # type: ignore[arg-type]

    def guarded(table: pd.DataFrame, codes: Ints) -> pd.DataFrame:
        nonlocal disclosure
        disclosure, is_shown = disclosure.showing(rows.positions, codes, len(table))
        return _hidden(table, is_shown)

    def cells(split: str | None) -> Ints:
        return value_cells(rows, by, split, SMALLEST_SHOWN, _most_values(bound))[1]

    whole = [shareable_errors(bound, output) for output in outputs]
    results = tuple(replace(result, table=guarded(result.table, cells(None))) for result in whole)
    periods = None if timed_frame(rows)[0] is None else over_time(rows)
    if periods is not None:
        periods = replace(periods, table=guarded(periods.table, period_cells(rows)[0]))
    split = _split_errors(bound, by)
    if split is not None:
        split = replace(split, table=guarded(_with_faults(split, rows, cells(split.split)), cells(split.split)))
    overall = {"high": 1, "low": -1}.get(calibration(rows, 0 if bound.task.kind == "regression" else None).verdict, 0)
    slices = replace(find_slices(rows), segments=tuple(segments))
    periods = periods if periods is not None and len(periods.table) > 1 else None
    return ErrorConclusions(results, split, slices, periods, overall, disclosure)


def shown_with_errors(bound: BoundModel) -> Disclosure:
    """What the sections on performance and errors show, whether or not this report has them: another might."""
    if bound.problem.has_outcomes and len(bound.judged) >= SMALLEST_SHOWN:
        return error_conclusions(bound).disclosure
    return Disclosure.of_total(bound.data.has_outcome)


def shareable_errors(
    bound: BoundModel, output: int = 0, *, of: BoundModel | None = None, split: str | None = None
) -> Errors:
    """`of` is another model on the same rows, whose errors are then grouped just as this one's are."""
    rows, most = (of or bound).judged, _most_values(bound)
    return errors(
        rows,
        by_column(bound),
        split=split,
        output=output or None,
        smallest=SMALLEST_SHOWN,
        most=most,
        like=bound.judged,
    )


def _most_values(bound: BoundModel) -> int:
    return _MOST_WHOLE_VALUES if bound.columns.describe(by_column(bound)).is_whole else _MOST_OTHER_VALUES


def _hidden(table: pd.DataFrame, is_shown: Flags) -> pd.DataFrame:
    names = [name for name in table if name not in _FREE_OF_OUTCOMES and not is_shown.all()]
    return table.assign(**{str(name): np.where(is_shown, table[name], nan) for name in names})


def _split_errors(bound: BoundModel, by: str) -> Errors | None:
    """By the other column of a fault; or, for the hour, by the feature that changes its profile most."""
    pairs = ({test.feature for test in segment.conditions} for segment in find_slices(bound.judged))
    split = next(((pair - {by}).pop() for pair in pairs if by in pair and len(pair) == 2), None)
    if split is None and by in bound.features and bound.columns.describe(by).is_hour:
        split = split_column(bound, by)
    if split is None or split not in (*bound.judged.frame.columns, *bound.judged.frame.index.names):
        return None
    result = shareable_errors(bound, split=split)
    is_readable = result.table["group"].nunique(dropna=False) > 1 and result.table["n"].median() >= 2 * SMALLEST_SHOWN
    return result if is_readable else None


def _with_faults(result: Errors, rows: Predictions, codes: Ints) -> pd.DataFrame:
    in_fault = np.zeros(len(result.table), dtype=bool)
    shown = None if rows.task.kind == "multiclass" else 0
    for segment in find_slices(rows):
        if segment.output == shown and result.by in {test.feature for test in segment.conditions}:
            in_fault |= np.bincount(codes, rows_within(rows, segment)) > 0.5 * result.table["n"].to_numpy()
    return result.table.assign(in_fault=in_fault)
