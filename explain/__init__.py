"""Reports on fitted tree, forest and boosting models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from explain.errors import ExplainError, InputError, ModelError, SetupError

if TYPE_CHECKING:
    from explain.evaluation.actual_expected import ActualOverExpected
    from explain.evaluation.changes import Changes
    from explain.evaluation.errors import Errors
    from explain.evaluation.fairness import Fairness
    from explain.evaluation.lift import Lift
    from explain.evaluation.over_time import OverTime
    from explain.evaluation.requirements import Requirements
    from explain.evaluation.slices import Segment, Slices
    from explain.explainer import Explainer, compare
    from explain.explanation.folds import Folds
    from explain.explanation.monotonicity import Monotonicity
    from explain.explanation.stability import Stability
    from explain.inputs.costs import Costs
    from explain.inputs.labels import Label, Labels
    from explain.inputs.tables import ReadOptions
    from explain.report.document import Report
    from explain.report.extra import Section
    from explain.report.report_options import ReportOptions
    from explain.report.slides import ReportFigure
    from explain.scoring import score

__version__ = "0.1.0"
__all__ = [
    "ActualOverExpected",
    "Changes",
    "Costs",
    "Errors",
    "ExplainError",
    "Explainer",
    "Fairness",
    "Folds",
    "InputError",
    "Label",
    "Labels",
    "Lift",
    "ModelError",
    "Monotonicity",
    "OverTime",
    "ReadOptions",
    "Report",
    "ReportFigure",
    "ReportOptions",
    "Requirements",
    "Section",
    "Segment",
    "SetupError",
    "Slices",
    "Stability",
    "compare",
    "score",
]

# Loaded on first use, so that `explain --help` does not wait for pandas and Numba.
_HOMES = {
    "ActualOverExpected": "evaluation.actual_expected",
    "Changes": "evaluation.changes",
    "Costs": "inputs.costs",
    "Errors": "evaluation.errors",
    "Explainer": "explainer",
    "Fairness": "evaluation.fairness",
    "Folds": "explanation.folds",
    "Label": "inputs.labels",
    "Labels": "inputs.labels",
    "Lift": "evaluation.lift",
    "Monotonicity": "explanation.monotonicity",
    "OverTime": "evaluation.over_time",
    "ReadOptions": "inputs.tables",
    "Report": "report.document",
    "ReportFigure": "report.slides",
    "ReportOptions": "report.report_options",
    "Requirements": "evaluation.requirements",
    "Section": "report.extra",
    "Stability": "explanation.stability",
    "Segment": "evaluation.slices",
    "Slices": "evaluation.slices",
    "compare": "explainer",
    "score": "scoring",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'explain' has no attribute {name!r}")
        return getattr(import_module(f"explain.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
