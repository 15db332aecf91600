"""Where does it fail?"""

from dataclasses import dataclass

from explain.evaluation.errors import Errors, errors
from explain.evaluation.slices import Segment, Slices, find_slices
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import affordable_sample, by_column
from explain.inputs.bins import SMALLEST_SHOWN

_MOST_WHOLE_VALUES = 31
_MOST_OTHER_VALUES = 15


@dataclass(frozen=True, eq=False)
class ErrorConclusions:
    """Errors along the report's column, for each target shown, and the weak segments.

    Attributes
    ----------
    contrast
        The error at the weak values and at the others, where these differ markedly.
    headline
        The first segment that differs markedly too, and that says more than the weak values do.
    """

    errors: tuple[Errors, ...]
    slices: Slices
    contrast: tuple[float, float] | None
    headline: Segment | None


def error_conclusions(bound: BoundModel) -> ErrorConclusions:
    is_regression = bound.task.kind == "regression"
    results = tuple(
        shareable_errors(bound, output) for output in (bound.problem.main_outputs() if is_regression else [0])
    )
    slices, table = find_slices(affordable_sample(bound).judged), results[0].table

    def is_marked(there: float, elsewhere: float) -> bool:
        return there >= (1.25 * elsewhere if is_regression else max(1.5 * elsewhere, elsewhere + 0.03))

    weak, contrast = table["weak"], None
    if weak.any() and not weak.all():
        column = "mae" if is_regression else "error_rate"
        there, elsewhere = ((part[column] * part["n"]).sum() / part["n"].sum() for part in (table[weak], table[~weak]))
        contrast = (there, elsewhere) if is_marked(there, elsewhere) else None
    # A segment is confirmed on loss, but page one speaks of errors, so these must differ markedly too.
    said = {results[0].by} if weak.any() else set()
    news = (s for s in slices if {condition.feature for condition in s.conditions} - said and is_marked(*s.errors))
    return ErrorConclusions(results, slices, contrast, next(news, None))


def shareable_errors(bound: BoundModel, output: int = 0, *, of: BoundModel | None = None) -> Errors:
    """`of` is another model on the same rows, whose errors are then grouped just as this one's are."""
    column = by_column(bound)
    most = _MOST_WHOLE_VALUES if bound.columns.describe(column).is_whole else _MOST_OTHER_VALUES
    rows = (of or bound).judged
    return errors(rows, column, output=output or None, smallest=SMALLEST_SHOWN, most=most, like=bound.judged)
