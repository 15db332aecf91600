"""Reports on fitted tree, forest and boosting models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from explain.errors import ExplainError, InputError, ModelError, SetupError

if TYPE_CHECKING:
    from explain.evaluation.actual_expected import ActualOverExpected
    from explain.evaluation.changes import Changes
    from explain.evaluation.lift import Lift
    from explain.explainer import Explainer, compare
    from explain.explanation.folds import Folds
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
    "ExplainError",
    "Explainer",
    "Folds",
    "InputError",
    "Label",
    "Labels",
    "Lift",
    "ModelError",
    "ReadOptions",
    "Report",
    "ReportFigure",
    "ReportOptions",
    "Section",
    "SetupError",
    "Stability",
    "compare",
    "score",
]

# Loaded on first use, so that `explain --help` does not wait for pandas and Numba.
_HOMES = {
    "Changes": "evaluation.changes",
    "ActualOverExpected": "evaluation.actual_expected",
    "Costs": "inputs.costs",
    "Explainer": "explainer",
    "Folds": "explanation.folds",
    "Label": "inputs.labels",
    "Labels": "inputs.labels",
    "Lift": "evaluation.lift",
    "ReadOptions": "inputs.tables",
    "Report": "report.document",
    "ReportFigure": "report.slides",
    "ReportOptions": "report.report_options",
    "Section": "report.extra",
    "Stability": "explanation.stability",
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
