"""The summary in whole sentences: all of them for the JSON, and some for page one's small print."""

from explain.arrays import Floats
from explain.checks.conclusions.importance import Drivers
from explain.checks.conclusions.performance import Reach
from explain.checks.conclusions.record import Record
from explain.checks.conclusions.summary import SummaryConclusions
from explain.checks.run import Checks
from explain.evaluation.baselines import Baselines
from explain.evaluation.performance import Performance
from explain.inputs.costs import MISTAKES
from explain.report.sections.errors import weakness_sentences
from explain.report.sections.fairness import group_sentences
from explain.report.sections.performance import (
    baseline_sentences,
    decisions_sentence,
)
from explain.report.sections.shared import cross_validation_note, threshold_source
from explain.wording.findings import finding_text
from explain.wording.words import Words

_MOST_SERIOUS = 3


def summary_sentences(w: Words, found: SummaryConclusions) -> list[str]:
    sentences = [decision_rule(w, found)]
    if found.performance is not None and found.baselines is not None:
        sentences += _how_well(w, found.performance, found.baselines, found.record, found.reach)
    else:
        sentences.append(why_unjudged(w))
    if found.requirements.entries and found.requirements.are_met:
        sentences.append(w("require.all-met", len(found.requirements.entries)))
    sentences += [drivers_sentence(w, found.drivers)] if found.drivers else []
    sentences += weakness_sentences(w, found.errors) if found.errors else []
    sentences += group_sentences(w, found.fairness, found.checks) if found.fairness else []
    return sentences + _trust(w, found.checks)


def why_unjudged(w: Words) -> str:
    objective = w.task.objective
    return w("summary.no-outcomes" if objective.is_judgeable else f"summary.not-judged.{objective.estimates}")


def decision_rule(w: Words, found: SummaryConclusions) -> str:
    if w.task.kind == "regression":
        targets = w.join(map(w.outputs.quoted, range(len(w.task.outputs))), most=3)
        rule = w("summary.rule.regression", len(w.problem.columns.features), targets=targets)
        return f"{rule} {_levels(w, found.shares_below)}" if w.task.levels else rule
    if w.problem.threshold is None:
        return w("summary.rule.multiclass", len(w.task.classes))
    action = w.own(w.problem.labels.action)
    threshold = w.exact_percent(w.problem.threshold.value)
    rule = w("summary.rule.action" if action else "summary.rule.binary", threshold=threshold, action=action)
    return " ".join([rule, *threshold_grounds(w)])


def threshold_grounds(w: Words) -> list[str]:
    guess = w("summary.rule.guessed") if w.task.positive_is_guessed else ""
    return list(filter(None, [guess, threshold_source(w), cost_sentence(w)]))


def _levels(w: Words, below: Floats | None) -> str:
    sentence = w(
        "summary.levels.quantile" if w.task.own_loss else "summary.levels",
        levels=w.join(map(w.exact_percent, w.task.levels)),
    )
    return (
        sentence
        if below is None
        else f"{sentence} {w('summary.levels.observed', shares=w.join(map(w.percent, below)))}"
    )


def cost_sentence(w: Words) -> str:
    return w("summary.costs", **{name: w.metrics.cost(name) for name in MISTAKES}) if w.problem.costs else ""


def _how_well(w: Words, result: Performance, simple: Baselines, record: Record, reach: Reach | None) -> list[str]:
    sentences = [decisions_sentence(w, result, reach)] if w.task.kind == "binary" else []
    sentences += baseline_sentences(w, simple)
    if w.task.kind == "regression" and result.by_output is not None:
        sentences.append(w("summary.several-targets"))
    return [" ".join(sentences + rows_left_out(w, record)), *how_judged(w, result, record)]


def rows_left_out(w: Words, record: Record) -> list[str]:
    given = record.datasets["judged"]
    counts = {"summary.without-outcome": given.n_without_outcome, "summary.without-weight": given.n_without_weight}
    return [w(key, count) for key, count in counts.items() if count]


def how_judged(w: Words, result: Performance, record: Record) -> list[str]:
    return [*filter(None, [cross_validation_note(w, record)]), *[w("performance.out-of-bag")] * result.out_of_bag]


def drivers_sentence(w: Words, found: Drivers) -> str:
    names = w.columns.names(found.features)
    if found.pattern in ("none", "unproven"):
        return w(f"summary.drivers.{found.pattern}", features=names)
    if w.task.kind == "regression" and len(w.task.outputs) > 1:
        return w("summary.drivers.plain", features=names)
    first, *others = found.features
    lead = {
        "first": w.columns.name(first),
        "move": w.outputs.change(found.move, signed=False),
        "unit": w.outputs.change_unit(),
    }
    if found.pattern == "one":
        return w("summary.drivers.one", features=w.columns.names(others), **lead)
    return w("summary.drivers.many" if found.pattern == "many" else "summary.drivers", features=names, **lead)


def _trust(w: Words, findings: Checks) -> list[str]:
    serious = [finding for finding in findings if finding.severity == "serious"][:_MOST_SERIOUS]
    texts = [finding_text(w, finding) for finding in serious]
    others = [f.code for f in findings if f.severity != "note" and f not in serious]
    if others:
        topics = w.join(w(f"check.{code}.topic") for code in dict.fromkeys(others))
        texts.append(w("summary.checks.also" if serious else "summary.checks.warnings", topics=topics))
    if not texts:
        texts = [w("summary.checks.partial" if findings.skipped else "summary.checks.clear")]
    return texts
