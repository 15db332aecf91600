"""Page one: what a manager needs."""

import math

from explain.arrays import Floats
from explain.checks.conclusions.importance import Drivers
from explain.checks.conclusions.performance import Reach
from explain.checks.conclusions.record import Record
from explain.checks.conclusions.summary import SummaryConclusions
from explain.checks.run import Checks
from explain.evaluation.baselines import Baselines
from explain.evaluation.performance import Performance
from explain.figures.bars import Bar, bar_chart
from explain.inputs.costs import MISTAKES
from explain.report.blocks import Block, Chapter, Exhibit, Fact, Facts, Field, Paragraph, Table, Tiles, notes
from explain.report.report_options import ReportOptions
from explain.report.sections.errors import weakness_sentences
from explain.report.sections.fairness import group_sentences
from explain.report.sections.performance import (
    baseline_figure,
    baseline_sentences,
    decisions_sentence,
    own_loss_tiles,
    rival_name,
)
from explain.report.sections.practice import practice_tile
from explain.report.sections.shared import cross_validation_note, estimate_note, threshold_source
from explain.wording.findings import finding_text, measure
from explain.wording.language import NO_FIGURE
from explain.wording.words import Words

_MOST_SERIOUS = 3
_LINE = 78
"""About how many characters a line of an answer holds."""


def summary_section(w: Words, found: SummaryConclusions, options: ReportOptions) -> Chapter:
    facts = [Fact(w(f"summary.term.{'decides' if w.task.classes else 'predicts'}"), [_decision_rule(w, found)])]
    blocks, objective = purpose_blocks(w, options), w.task.objective
    if found.performance is not None and found.baselines is not None:
        tiles = _tiles(w, found.performance, found.baselines, found.shares_below)
        blocks.append(Tiles([tile for tile in tiles.entries if tile[0] != NO_FIGURE]))
        facts.append(
            Fact(w("summary.term.works"), _how_well(w, found.performance, found.baselines, found.record, found.reach))
        )
    else:
        facts.append(
            Fact(
                w("summary.term.works"),
                [w("summary.no-outcomes" if objective.is_judgeable else f"summary.not-judged.{objective.estimates}")],
            )
        )
    if found.requirements.entries and found.requirements.are_met:
        facts.append(Fact(w("require.term"), [w("require.all-met", len(found.requirements.entries))]))
    if found.drivers is not None:
        facts.append(Fact(w("summary.term.relies"), [_drivers(w, found.drivers)]))
    if found.errors is not None:
        facts.append(Fact(w("summary.term.weakest"), weakness_sentences(w, found.errors)))
    facts += [Fact(w("fairness.term"), group_sentences(w, found.fairness, found.checks))] if found.fairness else []
    facts.append(_trust(w, found.checks))
    blocks += [Facts(facts + note_facts(w, options)), *notes(estimate_note(w, found.record.model))]
    data = {"sentences": [text for fact in facts for text in fact.texts]}
    length = sum(len(text) + _LINE // 2 for text in [*data["sentences"], w.own(options.purpose) or ""])
    room = _LINE * (1 if options.paper.lower() == "a4" else 0.88)
    if length < 18 * room and found.drivers is not None and found.drivers.features:
        blocks += _drivers_exhibit(w, found.drivers)
    style = "roomy" if length < 25 * room else "crowded" if length > 38 * room else ""
    return Chapter("summary", w("section.summary"), blocks, data, style)


def purpose_blocks(w: Words, options: ReportOptions) -> list[Block]:
    return [Paragraph(purpose)] if (purpose := w.own(options.purpose)) else []


def note_facts(w: Words, options: ReportOptions) -> list[Fact]:
    texts = [text for note in options.notes if (text := w.own(note))]
    return [Fact(w("summary.term.notes"), texts)] if texts else []


def _decision_rule(w: Words, found: SummaryConclusions) -> str:
    if w.task.kind == "regression":
        targets = w.join(map(w.outputs.quoted, range(len(w.task.outputs))), most=3)
        rule = w("summary.rule.regression", len(w.problem.columns.features), targets=targets)
        return f"{rule} {_levels(w, found.shares_below)}" if w.task.levels else rule
    if w.problem.threshold is None:
        return w("summary.rule.multiclass", len(w.task.classes))
    action = w.own(w.problem.labels.action)
    threshold = w.exact_percent(w.problem.threshold.value)
    sentences = [w("summary.rule.action" if action else "summary.rule.binary", threshold=threshold, action=action)]
    sentences += [w("summary.rule.guessed")] if w.task.positive_is_guessed else []
    return " ".join([*sentences, threshold_source(w), cost_sentence(w)]).strip()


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


def _of_100(w: Words, share: float) -> str:
    """A decimal keeps "almost all" from reading as "all"."""
    if math.isnan(share):
        return NO_FIGURE
    return w("summary.of-100", number=w.fixed(100 * share, int(0 < min(share, 1 - share) < 0.01)))


def _tiles(w: Words, result: Performance, simple: Baselines, below: Floats | None) -> Tiles:
    metrics = result.metrics
    rival = simple.best_constant
    beside = w(
        f"tile.beside.{measure(w)}", rival=rival_name(w, rival), baseline=baseline_figure(w, simple, rival.figure.value)
    )
    last = baseline_figure(w, simple, simple.model.value), beside
    if simple.practice is not None and simple.practice.verdict != "untested":
        last = practice_tile(w, simple.practice)
    if w.task.own_loss:
        return Tiles([*own_loss_tiles(w, result, simple, below), last])
    if w.task.kind == "regression" and result.by_output is not None:
        # Targets have different units, so a mean error over them would say nothing.
        figures = enumerate(result.by_output[["r2", "mae"]].to_numpy()[:3])
        return Tiles(
            [
                _r2_tile(w, r2, "tile.r2.of", target=w.outputs.name(t), error=w.outputs.level(mae, t))
                for t, (r2, mae) in figures
            ]
        )
    if w.task.kind == "regression":
        return Tiles([(w.outputs.level(metrics["mae"]), w("tile.mae")), _r2_tile(w, metrics["r2"], "tile.r2"), last])
    names = ("sensitivity", "precision") if w.task.kind == "binary" else ("accuracy", "balanced_accuracy")
    return Tiles([*((_of_100(w, metrics[name]), w(f"tile.{name}")) for name in names), last])


def _r2_tile(w: Words, r2: float, key: str, **fields: str) -> tuple[str, str]:
    return (
        (w.fixed(r2, 2), w(f"{key}.negative", **fields)) if r2 < -0.005 else (w.percent(max(r2, 0.0)), w(key, **fields))
    )


def _how_well(w: Words, result: Performance, simple: Baselines, record: Record, reach: Reach | None) -> list[str]:
    sentences = [decisions_sentence(w, result, reach)] if w.task.kind == "binary" else []
    sentences += baseline_sentences(w, simple)
    if w.task.kind == "regression" and result.by_output is not None:
        sentences.append(w("summary.several-targets"))
    given = record.datasets["judged"]
    extra = [w("summary.without-outcome", given.n_without_outcome)] if given.n_without_outcome else []
    extra += [w("summary.without-weight", given.n_without_weight)] if given.n_without_weight else []
    folds = filter(None, [cross_validation_note(w, record)])
    return [" ".join(sentences + extra), *folds, *([w("performance.out-of-bag")] if result.out_of_bag else [])]


def _drivers(w: Words, found: Drivers) -> str:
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


def _drivers_exhibit(w: Words, found: Drivers) -> list[Block]:
    """For a page with room to spare: the main features, by the measure that ranked them."""
    shares = found.shares
    if len(shares) < 2:
        return []
    bars = [Bar(w.columns.name(str(name)), share, w.percent(share)) for name, share in shares.items()]
    axis = w("drivers.axis")
    fields = [
        Field("feature", w("column.feature"), [bar.name for bar in bars]),
        Field("share", axis, shares, w.percent),
    ]
    title = w("drivers.title", len(bars), share=w.percent(min(1.0, shares.sum())))
    note = w("drivers.how.shuffled" if found.is_shuffled else "drivers.how.shap")
    return [Exhibit(title, note, Table("drivers", fields), lambda: bar_chart(w, bars, axis, caution=True, factor=100))]


def _trust(w: Words, findings: Checks) -> Fact:
    serious = [finding for finding in findings if finding.severity == "serious"][:_MOST_SERIOUS]
    texts = [finding_text(w, finding) for finding in serious]
    others = [f.code for f in findings if f.severity != "note" and f not in serious]
    if others:
        topics = w.join(w(f"check.{code}.topic") for code in dict.fromkeys(others))
        texts.append(w("summary.checks.also" if serious else "summary.checks.warnings", topics=topics))
    if not texts:
        texts = [w("summary.checks.partial" if findings.skipped else "summary.checks.clear")]
    return Fact(w("summary.term.trust"), texts, is_serious=bool(serious))
