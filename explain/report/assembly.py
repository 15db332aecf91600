"""Put sections together into the three kinds of report."""

from collections.abc import Callable, Mapping
from typing import Any

from tqdm import tqdm

from explain.analyses.comparison import Comparison
from explain.analyses.study import Study
from explain.analyses.trace import Trace
from explain.inputs.bins import SMALLEST_SHOWN
from explain.report.blas import one_blas_thread
from explain.report.blocks import Section, notes
from explain.report.document import Report
from explain.report.plain_text import plain_text
from explain.report.report_options import SECTIONS, ReportOptions
from explain.report.sections import comparison as compared
from explain.report.sections.appendix import appendix_section, study_data
from explain.report.sections.case import case_blocks, case_data, case_name, cases_section
from explain.report.sections.errors import errors_section
from explain.report.sections.importance import importance_section
from explain.report.sections.performance import performance_section
from explain.report.sections.profiles import profiles_section
from explain.report.sections.rules import rules_section
from explain.report.sections.shared import model_line, rows_line
from explain.report.sections.summary import purpose_blocks, summary_section
from explain.wording.words import Words

_CASE_LINES = 75
"""Past this many lines of text, a case needs smaller type to stay on two pages."""

Builders = Mapping[str, Callable[[], Section | None]]


def model_report(study: Study, **given: Any) -> Report:
    options = ReportOptions.of(given)
    w, logo = Words(study, options.lang, discreet=True), options.logo_address()
    left_out = {key: reason for key in options.sections if (reason := _why_absent(study, key, options))}
    builders: Builders = {
        "summary": lambda: summary_section(w, options),
        "performance": lambda: performance_section(w),
        "importance": lambda: importance_section(w),
        "profiles": lambda: profiles_section(w),
        "errors": lambda: errors_section(w),
        "rules": lambda: rules_section(w),
        "cases": lambda: cases_section(w, options),
        "appendix": lambda: appendix_section(w, left_out),
    }
    sections = _built(w, builders, options, left_out)
    title = w.own(options.title) or (w("title.model.of", subject=w.subject) if w.subject else w("title.model"))
    subtitle = f"{model_line(w)} · {rows_line(w)}"
    return Report(title, subtitle, sections, options, w, study_data(w), logo, w.own(options.author))


def comparison_report(result: Comparison, **given: Any) -> Report:
    options = ReportOptions.of(given)
    w, logo = Words(result.study, options.lang, discreet=True), options.logo_address()
    builders: Builders = {
        "summary": lambda: compared.verdict_section(w, result, options),
        "importance": lambda: compared.importance_section(w, result),
        "profiles": lambda: compared.profiles_section(w, result),
        "errors": lambda: compared.errors_section(w, result),
        "appendix": lambda: compared.appendix_section(w, result),
    }
    too_few = len(result.study.judged) < SMALLEST_SHOWN
    sections = _built(w, builders, options, dict.fromkeys(("importance", "profiles", "errors") * too_few, "few-rows"))
    title = w.own(options.title) or w("title.comparison")
    subtitle = f"{w('compare.models', len(result.studies))} · {rows_line(w)}"
    return Report(title, subtitle, sections, options, w, {}, logo, w.own(options.author))


def case_report(result: Trace, **given: Any) -> Report:
    options = ReportOptions.of(given)
    w = Words(result.study, options.lang)
    blocks = [*purpose_blocks(w, options), *case_blocks(w, result), *notes(*map(w.own, options.notes))]
    is_long = len(plain_text(blocks).splitlines()) > _CASE_LINES
    section = Section("case", "", blocks, case_data(w, result), "crowded" if is_long else "")
    title = w.own(options.title) or case_name(w, result.case)
    subtitle = f"{w('title.case')} · {model_line(w)}"
    return Report(title, subtitle, [section], options, w, {}, options.logo_address(), w.own(options.author))


def _why_absent(study: Study, key: str, options: ReportOptions) -> str | None:
    needs_outcomes = key in ("performance", "errors")
    if needs_outcomes and not study.has_outcomes:
        return "no-outcomes"
    if key in ("summary", "performance", "appendix") or (key == "cases" and options.cases):
        return None
    return "few-rows" if len(study.judged if needs_outcomes else study.rows) < SMALLEST_SHOWN else None


def _built(w: Words, builders: Builders, options: ReportOptions, left_out: dict[str, str]) -> list[Section]:
    """A section with nothing to show joins `left_out`, which the appendix, built last, then lists."""
    keys = [key for key in SECTIONS if key in builders and key in options.sections and key not in left_out]
    sections = []
    steps = tqdm(keys, disable=not options.progress, leave=False, bar_format="{desc} {bar:20} {n}/{total} {elapsed}")
    with one_blas_thread(), steps:
        for key in steps:
            steps.set_description_str(w(f"section.{key}"))
            if section := builders[key]():
                sections.append(section)
            else:
                left_out[key] = "nothing"
    return sections
