"""Word or draw one result. Nothing that draws is imported until a picture or a page is asked for."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from explain.checks.conclusions.comparison import Models
from explain.checks.finding import Finding
from explain.evaluation.result import Result
from explain.inputs.conditions import Condition
from explain.inputs.keywords import ReportKeywords
from explain.output import PathLike
from explain.wording.conditions import conditions_text
from explain.wording.findings import finding_text
from explain.wording.words import Words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from explain.report.document import Report


class ResultDisplay:
    """`models` are those behind a comparison."""

    def __init__(self, result: Result, lang: str, models: Models | None = None) -> None:
        self._result: Any = result
        self._words, self._models = Words(result.problem, lang), models

    def conditions(self, conditions: Iterable[Condition]) -> str:
        return conditions_text(self._words, conditions)

    def text(self) -> str:
        if isinstance(self._result, Finding):
            return finding_text(self._words, self._result)
        from explain.report.single_result import result_text

        return result_text(self._words, self._result)

    def html(self) -> str:
        from explain.report.single_result import result_html

        return result_html(self._words, self._result)

    def plot(self) -> "Figure":
        from explain.report.single_result import result_plot

        return result_plot(self._words, self._result)

    def save(self, path: PathLike) -> Path:
        from explain.report.single_result import save_tree

        return save_tree(self._words, self._result, path)

    def report(self, **options: Unpack[ReportKeywords]) -> "Report":
        from explain.report.assembly import case_report, comparison_report

        if self._models is None:
            return case_report(self._result, lang=self._words.lang, **options)
        return comparison_report(self._result, self._models, lang=self._words.lang, **options)
