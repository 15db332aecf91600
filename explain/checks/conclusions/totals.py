"""The first averages of outcomes in a report: overall, by protected group, by band, and actual over expected."""

from dataclasses import replace

from explain.checks.sign_off import shown_with_groups
from explain.evaluation.actual_expected import ActualOverExpected, actual_over_expected, can_be_divided, ratio_groups
from explain.evaluation.calibration import band_codes
from explain.evaluation.disclosure import Disclosure
from explain.evaluation.metrics import is_about_totals
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import main_features
from explain.memo import once

_MOST_RATIO_COLUMNS = 5
_FEWEST_FOR_RATIOS = 300


def ratio_columns(bound: BoundModel) -> tuple[str, ...]:
    """The main features, for actual over expected."""
    names = [name for name in main_features(bound) if not bound.columns.describe(name).is_free_text]
    return tuple(names[:_MOST_RATIO_COLUMNS])


@once
def shown_totals(bound: BoundModel) -> tuple[ActualOverExpected | None, Disclosure]:
    """Actual over expected, where it suits, without the groups that would reveal a few rows; and all shown so far."""
    rows, disclosure = bound.judged, shown_with_groups(bound)
    for output in bound.problem.main_outputs() if bound.task.kind == "regression" else [None]:
        codes = band_codes(rows, rows.compared(output)[1])
        disclosure = disclosure.showing(rows.positions, codes, int(codes.max()) + 1)[0]
    if not (is_about_totals(rows.problem) and can_be_divided(rows) and len(rows) >= _FEWEST_FOR_RATIOS):
        return None, disclosure
    ratios, by_column = actual_over_expected(rows, ratio_columns(bound)), {}
    for name, table in ratios.by_column.items():
        disclosure, is_shown = disclosure.showing(rows.positions, ratio_groups(rows, name).codes, len(table))
        by_column[name] = table[is_shown]
    return replace(ratios, by_column=by_column), disclosure
