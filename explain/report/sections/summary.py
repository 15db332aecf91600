"""Page one: a verdict and pictures."""

from functools import partial

from explain.checks.conclusions.summary import SummaryConclusions
from explain.figures.text import shortened_names
from explain.report.blocks import Block, Chapter, Exhibit, Fact, Pair, Paragraph, notes
from explain.report.report_options import ReportOptions
from explain.report.sections import summary_pictures as pictures
from explain.report.sections.errors import overall_sentences, weakness_sentences
from explain.report.sections.fairness import group_sentences
from explain.report.sections.faults import fault_sentence
from explain.report.sections.shared import estimate_note
from explain.report.sections.summary_fit import fitting_style
from explain.report.sections.summary_sentences import (
    decision_rule,
    drivers_sentence,
    how_judged,
    rows_left_out,
    summary_sentences,
    threshold_grounds,
)
from explain.report.sections.verdict import step_blocks, verdict_callout, verdict_data
from explain.wording.brief import BriefWords
from explain.wording.words import Words

_MOST_LISTED = 3
_LONGEST_NAME = 170
"""In points."""


def summary_section(w: Words, found: SummaryConclusions, options: ReportOptions, titles: tuple[str, str]) -> Chapter:
    """The type is as large as the page allows. Where even the smallest is too large, lists get shorter."""
    byline = " · ".join(filter(None, [titles[1], w.own(options.author)]))
    brief = BriefWords(w, partial(shortened_names, width=_LONGEST_NAME))
    for most in range(_MOST_LISTED, -1, -1):
        blocks = _blocks(brief, found, options, most)
        if style := fitting_style(blocks, options, titles[0], byline):
            break
    data = {"sentences": summary_sentences(w, found) + _notes(w, options), "verdict": verdict_data(w, found)}
    has_shares = found.drivers is not None and len(found.drivers.shares) > 1
    unshown = [pictures.driver_strips(w, found.drivers)] if found.drivers and has_shares else []
    return Chapter("summary", w("section.summary"), blocks, data, f"page-one {style or 'size-80'}", unshown=unshown)


def purpose_blocks(w: Words, options: ReportOptions) -> list[Block]:
    return [Paragraph(purpose)] if (purpose := w.own(options.purpose)) else []


def note_facts(w: Words, options: ReportOptions) -> list[Fact]:
    return [Fact(w("summary.term.notes"), texts)] if (texts := _notes(w, options)) else []


def _notes(w: Words, options: ReportOptions) -> list[str]:
    return [text for note in options.notes if (text := w.own(note))]


def _blocks(w: Words, found: SummaryConclusions, options: ReportOptions, most: int) -> list[Block]:
    """`most` is how many faults or classes are listed. At 0, sentences take the place of the lower pictures."""
    blocks = [*purpose_blocks(w, options), verdict_callout(w, found, (0, 1, 1, 2)[most]), *_results(w, found)]
    blocks += _reliance(w, found, most) + _weaknesses(w, found, most)
    if found.fairness:
        blocks += _answer(w("section.fairness"), *group_sentences(w, found.fairness, found.checks))
    blocks += step_blocks(w, found.verdict) + notes(*_small_print(w, found)) + notes(*_notes(w, options))
    return blocks + [Paragraph(w("glance.all-findings"), "note", link="appendix")] * bool(found.verdict.findings)


def _answer(question: str, *sentences: str) -> list[Block]:
    return [Paragraph(question, "heading"), Paragraph(" ".join(sentences))]


def _results(w: Words, found: SummaryConclusions) -> list[Block]:
    halves: list[Exhibit] = [pictures.hundred_squares(w, found.hundred)] if found.hundred else []
    if found.baselines is not None and found.hundred is not None:
        halves.append(pictures.rival_strips(w, found.baselines))
    elif found.drivers is not None and len(found.drivers.shares) > 1:
        halves.append(pictures.driver_strips(w, found.drivers))
    return [Pair(*halves)] if len(halves) == 2 else [*halves]


def _reliance(w: Words, found: SummaryConclusions, most: int) -> list[Block]:
    if found.drivers is None:
        return []
    if not found.directions or not most:
        return _answer(w("section.importance"), drivers_sentence(w, found.drivers))
    pattern = found.drivers.pattern
    note = w(f"glance.drivers.{pattern}") if pattern in ("unproven", "many") else ""
    return [pictures.feature_trends(w, found.directions, note)]


def _weaknesses(w: Words, found: SummaryConclusions, most: int) -> list[Block]:
    errors = found.errors
    # To say that no fault was found would reassure where the whole result is in doubt.
    if errors is None or (found.verdict.level == "stop" and not errors.is_off and not found.weakest):
        return []
    overall = overall_sentences(w, errors)
    if found.weakest and most:
        worst = [fault_sentence(w, fault) for fault in errors.faults[:1]] + _more_faults(w, len(errors.faults) - 1)
        worst = worst or (weakness_sentences(w, errors) if errors.is_off else [])
        return [pictures.weakest_strips(w, found.weakest[: max(2, most)]), *[Paragraph(" ".join(worst))] * bool(worst)]
    if not errors.faults:
        return _answer(w("glance.wrong"), *weakness_sentences(w, errors))
    if not most:
        return _answer(w("glance.wrong"), fault_sentence(w, errors.faults[0]), *_more_faults(w, len(errors.faults) - 1))
    note = [*overall, w("glance.faults.how"), *_more_faults(w, len(errors.faults) - most)]
    return [pictures.fault_strips(w, errors.faults[:most], " ".join(note))]


def _more_faults(w: Words, count: int) -> list[str]:
    return [w("glance.faults.more", count)] if count > 0 else []


def _small_print(w: Words, found: SummaryConclusions) -> list[str | None]:
    """How decisions are made and how the rows were judged, where that is not plain from the pictures."""
    has_several = w.task.kind == "regression" and len(w.task.targets) > 1
    texts = [decision_rule(w, found)] if w.task.levels and not w.task.own_loss else []
    if w.task.kind == "binary":
        is_shown = found.hundred is not None and not w.problem.labels.action
        texts = threshold_grounds(w) if is_shown else [decision_rule(w, found)]
    if found.performance is not None:
        texts += [w("glance.several-targets")] * has_several
        texts += rows_left_out(w, found.record) + how_judged(w, found.performance, found.record)
    return [*texts, estimate_note(w, found.record.model)]
