"""The verdict and the next steps, in words."""

from typing import Any

from explain.checks.conclusions.summary import SummaryConclusions
from explain.checks.finding import Finding
from explain.checks.verdict import Step, Verdict
from explain.report.blocks import Block, Bullets, Callout, Paragraph, Prose, Span
from explain.report.sections.performance import decisions_sentence, rival_name
from explain.report.sections.summary_sentences import why_unjudged
from explain.wording.conditions import conditions_text
from explain.wording.findings import finding_text
from explain.wording.sign_off import practice_sentence
from explain.wording.words import Words


def verdict_callout(w: Words, found: SummaryConclusions, most: int) -> Callout:
    """`most` findings are given with their evidence, and the others by topic."""
    verdict = found.verdict
    gravest: dict[str, Finding] = {}
    for finding in verdict.findings:
        gravest.setdefault(finding.code, finding)
    in_full = [f for place, f in enumerate(gravest.values()) if not place or f.severity == "serious"]
    in_full = in_full[: min(most, 1) if verdict.level == "stop" else most]
    texts = [*_grounds(w, found), *(finding_evidence(w, finding) for finding in in_full)]
    told = {finding.code for finding in in_full} | ({"no-better-than-baseline"} if "table" in verdict.case else set())
    if topics := [w(f"check.{f.code}.topic") for f in verdict.findings if f.code not in told]:
        texts.append(w("verdict.also" if in_full else "verdict.warned", topics=w.join(dict.fromkeys(topics))))
    untested = w.join(w(f"verdict.untested.{topic}") for topic in verdict.untested)
    limits = w("verdict.limits", topics=untested) if untested else ""
    body = [" ".join(texts)] if texts else []
    return Callout(verdict.level, w(f"verdict.level.{verdict.level}"), _headline(w, found), body, limits)


def step_blocks(w: Words, verdict: Verdict) -> list[Block]:
    items = [[Prose([Span(_step(w, step))])] for step in verdict.steps]
    return [Paragraph(w("glance.next"), "heading"), Bullets(items, 1)]


def verdict_data(w: Words, found: SummaryConclusions) -> dict[str, Any]:
    verdict, callout = found.verdict, verdict_callout(w, found, len(found.verdict.findings))
    return {
        "level": verdict.level,
        "case": verdict.case,
        "text": f"{callout.label}. {callout.headline}.",
        "reasons": " ".join(callout.texts),
        "findings": list(dict.fromkeys(finding.code for finding in verdict.findings)),
        "n_faults": len(verdict.faults),
        "untested": verdict.untested,
        "steps": [{"code": step.code, "text": _step(w, step)} for step in verdict.steps],
    }


def _headline(w: Words, found: SummaryConclusions) -> str:
    verdict = found.verdict
    rival = rival_name(w, found.baselines.best_constant) if found.baselines else ""
    claim = w(f"verdict.case.{verdict.case}", rival=rival)
    if verdict.level == "care" and verdict.faults:
        return w("verdict.with-faults", len(verdict.faults), claim=claim)
    return claim


def _grounds(w: Words, found: SummaryConclusions) -> list[str]:
    """What the verdict rests on, besides the findings."""
    verdict = found.verdict
    if found.performance is None or found.baselines is None:
        # Its first sentence may only repeat the headline.
        return [why_unjudged(w).partition(". ")[2] or why_unjudged(w)]
    if verdict.level == "stop":
        return []
    texts, practice = [], found.baselines.practice
    if found.requirements.entries and found.requirements.are_met:
        texts.append(w("require.all-met", len(found.requirements.entries)))
    if practice is not None and practice.verdict.endswith("better"):
        texts.append(practice_sentence(w, practice))
    if found.reach is not None:
        texts.append(decisions_sentence(w, found.performance, found.reach))
    if "training" in verdict.untested:
        texts.append(w("verdict.no-training"))
    elif not verdict.findings and verdict.level != "unknown":
        texts.append(w("verdict.only-faults" if found.errors and found.errors.is_off else "verdict.nothing-found"))
    return texts


def finding_evidence(w: Words, finding: Finding) -> str:
    """A finding's last sentence is its advice, which the next steps give."""
    evidence, stop, advice = finding_text(w, finding).rpartition(". ")
    return f"{evidence}." if stop else advice


def _step(w: Words, step: Step) -> str:
    features = step.finding.features if step.finding else ()
    where = conditions_text(w, step.fault.conditions) if step.fault else ""
    return w(f"step.{step.code}", len(features) or 1, features=w.columns.names(features, most=2), segment=where)
