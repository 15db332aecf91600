"""What a report says of monotonicity."""

from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import main_features
from explain.explanation.monotonicity import Monotonicity, monotonicity
from explain.models.constraints import has_constraints

_MOST_PREDICTIONS = 1e8


def reported_monotonicity(bound: BoundModel) -> tuple[Monotonicity, list[str]] | None:
    """With its features in the order to show: the constrained ones, then by importance.

    None unless constraints are declared, or the options show that the model is up for sign-off.
    """
    problem = bound.problem
    if not (problem.requirements or problem.protected or has_constraints(bound.model)):
        return None
    result = monotonicity(bound, problem.main_outputs(1)[0], _MOST_PREDICTIONS)
    table = result.table
    ranked = [*table.index[table["declared"].notna()], *(name for name in main_features(bound) if name in table.index)]
    return (result, list(dict.fromkeys(ranked))) if ranked else None
