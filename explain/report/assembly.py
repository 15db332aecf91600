"""Put sections together into the three kinds of report."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from tqdm import tqdm

from explain.checks.conclusions.cases import rules_and_tree, traced_cases
from explain.checks.conclusions.comparison import Models, compared_errors, compared_profiles
from explain.checks.conclusions.errors import error_conclusions
from explain.checks.conclusions.importance import importance_conclusions
from explain.checks.conclusions.performance import performance_conclusions
from explain.checks.conclusions.profiles import profile_conclusions
from explain.checks.conclusions.record import record
from explain.checks.conclusions.sign_off import reported_monotonicity
from explain.checks.conclusions.summary import summary_conclusions
from explain.checks.run import run_checks
from explain.checks.sign_off import fairness_by_output, model_requirements
from explain.evaluation.comparison import Comparison
from explain.explanation.bound_model import BoundModel
from explain.explanation.diagnostics import diagnose
from explain.explanation.folds import reported_folds
from explain.explanation.main_features import report_importance
from explain.explanation.trace import Trace
from explain.inputs.bins import SMALLEST_SHOWN
from explain.report.blocks import Chapter, Facts, Paragraph, notes
from explain.report.document import Report
from explain.report.plain_text import plain_text
from explain.report.report_options import SECTIONS, ReportOptions
from explain.report.sections import comparison as compared
from explain.report.sections.appendix import appendix_section, common_data, issue_facts
from explain.report.sections.case import case_blocks, case_data, case_name, cases_section
from explain.report.sections.changes import changes_section
from explain.report.sections.errors import errors_section
from explain.report.sections.extra import with_extra
from explain.report.sections.fairness import fairness_section
from explain.report.sections.folds import with_folds
from explain.report.sections.importance import importance_section
from explain.report.sections.performance import performance_section
from explain.report.sections.profiles import profiles_section
from explain.report.sections.requirements import with_monotonicity, with_requirements
from explain.report.sections.rules import rules_section
from explain.report.sections.shared import model_line, rows_line
from explain.report.sections.summary import purpose_blocks, summary_section
from explain.wording.words import Words

_CASE_LINES = 75
"""Past this many lines of text, a case needs smaller type to stay on two pages."""

T = TypeVar("T")
Builders = dict[str, Callable[[], Chapter | None]]


def model_report(bound: BoundModel, **given: Any) -> Report:
    options = ReportOptions.of(given)
    w, logo = Words(bound.problem, options.lang, discreet=True), options.logo_address()
    left_out = {key: reason for key in options.sections if (reason := _why_absent(bound, key, options))}
    title = w.own(options.title) or (
        w("title.model.of", subject=w.outputs.subject) if w.outputs.subject else w("title.model")
    )
    subtitle = f"{model_line(w, bound.model)} · {rows_line(w, record(bound))}"
    builders: Builders = {
        "summary": lambda: summary_section(w, summary_conclusions(bound), options, (title, subtitle)),
        "performance": lambda: with_requirements(
            w, performance_section(w, performance_conclusions(bound)), model_requirements(bound)
        ),
        "importance": lambda: importance_section(w, importance_conclusions(bound)),
        "profiles": lambda: with_monotonicity(
            w, profiles_section(w, profile_conclusions(bound)), reported_monotonicity(bound)
        ),
        "errors": lambda: errors_section(w, error_conclusions(bound)),
        "fairness": lambda: fairness_section(w, fairness_by_output(bound)),
        "rules": lambda: rules_section(w, *rules_and_tree(bound)),
        "cases": lambda: cases_section(w, traced_cases(bound, options.cases or (), options.fixed, options.direction)),
        "appendix": lambda: appendix_section(w, record(bound), run_checks(bound), diagnose(bound), left_out, options),
    }
    if not bound.problem.protected:
        del builders["fairness"]
        left_out.pop("fairness", None)
    sections = _built(w, builders, options, left_out)
    if bound.folds:
        sections = [with_folds(w, section, reported_folds(bound), record(bound)) for section in sections]
    return _report(w, options, (title, subtitle), sections, common_data(w, record(bound), run_checks(bound)), logo)


def comparison_report(result: Comparison, models: Models, **given: Any) -> Report:
    options = ReportOptions.of(given)
    w, logo = Words(result.problem, options.lang, discreet=True), options.logo_address()

    def each(analysis: Callable[[BoundModel], T]) -> dict[str, T]:
        return {name: analysis(bound) for name, bound in models.items()}

    first = record(next(iter(models.values())))
    changes = result.changes() if len(models) == 2 and first.n_judged >= SMALLEST_SHOWN else None
    builders: Builders = {
        "summary": lambda: compared.verdict_section(w, result, each(run_checks), options, changes),
        "performance": lambda: (
            changes_section(Words(changes.problem, w.lang, discreet=True), changes) if changes else None
        ),
        "importance": lambda: compared.importance_section(w, each(report_importance)),
        "profiles": lambda: compared.profiles_section(w, compared_profiles(models)),
        "errors": lambda: compared.errors_section(w, compared_errors(models)),
        "appendix": lambda: compared.appendix_section(w, result, each(record), options),
    }
    too_few = first.n_judged < SMALLEST_SHOWN
    sections = _built(w, builders, options, dict.fromkeys(("importance", "profiles", "errors") * too_few, "few-rows"))
    title = w.own(options.title) or w("title.comparison")
    line = w("compare.models", len(models))
    if len(counts := {len(bound.folds) for bound in models.values()}) == 1 and 0 not in counts:
        line = w("folds.line", max(counts), model=line)
    subtitle = f"{line} · {rows_line(w, first)}"
    return _report(w, options, (title, subtitle), sections, {}, logo)


def case_report(result: Trace, **given: Any) -> Report:
    options = ReportOptions.of(given)
    w = Words(result.problem, options.lang)
    blocks = [*purpose_blocks(w, options), *case_blocks(w, result), *notes(*map(w.own, options.notes))]
    if issue := issue_facts(w, options):
        blocks.append(Facts(issue, is_small=True))
    is_long = len(plain_text(blocks).splitlines()) > _CASE_LINES
    section = Chapter("case", "", blocks, case_data(w, result), "crowded" if is_long else "")
    title = w.own(options.title) or case_name(w, result.case)
    subtitle = f"{w('title.case')} · {model_line(w, result.shap.model)}"
    return _report(w, options, (title, subtitle), [section], {}, options.logo_address())


def _report(
    w: Words,
    options: ReportOptions,
    titles: tuple[str, str],
    ours: list[Chapter],
    data: Mapping[str, Any],
    logo: str | None,
) -> Report:
    """The report keeps the author's sections as blocks, and lets go of the frames and figures."""
    chapters = with_extra(w, ours, options.extra)
    present = {"", *(chapter.key for chapter in chapters)}
    chapters = [
        replace(chapter, blocks=[b for b in chapter.blocks if not isinstance(b, Paragraph) or b.link in present])
        for chapter in chapters
    ]
    return Report(*titles, chapters, replace(options, extra=()), w, data, logo, w.own(options.author))


def _why_absent(bound: BoundModel, key: str, options: ReportOptions) -> str | None:
    needs_outcomes = key in ("performance", "errors")
    if needs_outcomes and not bound.problem.has_outcomes:
        return "no-outcomes" if bound.task.objective.is_judgeable else "not-judgeable"
    if key in ("summary", "performance", "appendix") or (key == "cases" and options.cases):
        return None
    return "few-rows" if len(bound.judged if needs_outcomes else bound.rows) < SMALLEST_SHOWN else None


def _built(w: Words, builders: Builders, options: ReportOptions, left_out: dict[str, str]) -> list[Chapter]:
    """A section with nothing to show joins `left_out`, which the appendix, built last, then lists."""
    keys = [key for key in SECTIONS if key in builders and key in options.sections and key not in left_out]
    sections = []
    steps = tqdm(keys, disable=not options.progress, leave=False, bar_format="{desc} {bar:20} {n}/{total} {elapsed}")
    with steps:
        for key in steps:
            steps.set_description_str(w(f"section.{key}"))
            if section := builders[key]():
                sections.append(section)
            else:
                left_out[key] = "nothing"
    return sections
