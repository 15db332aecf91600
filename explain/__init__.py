"""Reports on fitted tree, forest and boosting models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from explain.errors import ExplainError, InputError, ModelError, SetupError

if TYPE_CHECKING:
    from explain.checks.finding import Finding
    from explain.checks.run import Checks
    from explain.evaluation.actual_expected import ActualOverExpected
    from explain.evaluation.baselines import Baselines
    from explain.evaluation.changes import Changes
    from explain.evaluation.comparison import Comparison
    from explain.evaluation.errors import Errors
    from explain.evaluation.fairness import Fairness
    from explain.evaluation.lift import Lift
    from explain.evaluation.over_time import OverTime
    from explain.evaluation.performance import Performance
    from explain.evaluation.requirements import Requirements
    from explain.evaluation.resampling import Estimate
    from explain.evaluation.slices import Segment, Slices
    from explain.explainer import Explainer, compare
    from explain.explanation.counterfactuals import Counterfactual
    from explain.explanation.diagnostics import Diagnostics
    from explain.explanation.folds import Folds
    from explain.explanation.importance import PermutationImportance
    from explain.explanation.interactions import Interactions
    from explain.explanation.monotonicity import Monotonicity
    from explain.explanation.profiles import Profile
    from explain.explanation.rules.ruleset import Rule, Rules
    from explain.explanation.rules.views import TreeView
    from explain.explanation.shap_values import Shap
    from explain.explanation.stability import Stability
    from explain.explanation.trace import Trace
    from explain.inputs.costs import Costs
    from explain.inputs.labels import Label, Labels
    from explain.inputs.tables import ReadOptions
    from explain.report.document import Report
    from explain.report.extra import Section
    from explain.report.report_options import ReportOptions
    from explain.report.slides import ReportFigure
    from explain.scoring import Scored, score

__version__ = "0.2.0"
__all__ = [
    "ActualOverExpected",
    "Baselines",
    "Changes",
    "Checks",
    "Comparison",
    "Costs",
    "Counterfactual",
    "Diagnostics",
    "Errors",
    "Estimate",
    "ExplainError",
    "Explainer",
    "Fairness",
    "Finding",
    "Folds",
    "InputError",
    "Interactions",
    "Label",
    "Labels",
    "Lift",
    "ModelError",
    "Monotonicity",
    "OverTime",
    "Performance",
    "PermutationImportance",
    "Profile",
    "ReadOptions",
    "Report",
    "ReportFigure",
    "ReportOptions",
    "Requirements",
    "Rule",
    "Rules",
    "Scored",
    "Section",
    "Segment",
    "SetupError",
    "Shap",
    "Slices",
    "Stability",
    "Trace",
    "TreeView",
    "compare",
    "score",
]

# Loaded on first use, so that `explain --help` does not wait for pandas and Numba.
_HOMES = {
    "ActualOverExpected": "evaluation.actual_expected",
    "Baselines": "evaluation.baselines",
    "Changes": "evaluation.changes",
    "Checks": "checks.run",
    "Comparison": "evaluation.comparison",
    "Costs": "inputs.costs",
    "Counterfactual": "explanation.counterfactuals",
    "Diagnostics": "explanation.diagnostics",
    "Errors": "evaluation.errors",
    "Estimate": "evaluation.resampling",
    "Explainer": "explainer",
    "Fairness": "evaluation.fairness",
    "Finding": "checks.finding",
    "Folds": "explanation.folds",
    "Interactions": "explanation.interactions",
    "Label": "inputs.labels",
    "Labels": "inputs.labels",
    "Lift": "evaluation.lift",
    "Monotonicity": "explanation.monotonicity",
    "OverTime": "evaluation.over_time",
    "Performance": "evaluation.performance",
    "PermutationImportance": "explanation.importance",
    "Profile": "explanation.profiles",
    "ReadOptions": "inputs.tables",
    "Report": "report.document",
    "ReportFigure": "report.slides",
    "ReportOptions": "report.report_options",
    "Requirements": "evaluation.requirements",
    "Rule": "explanation.rules.ruleset",
    "Rules": "explanation.rules.ruleset",
    "Scored": "scoring",
    "Section": "report.extra",
    "Segment": "evaluation.slices",
    "Shap": "explanation.shap_values",
    "Slices": "evaluation.slices",
    "Stability": "explanation.stability",
    "Trace": "explanation.trace",
    "TreeView": "explanation.rules.views",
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
