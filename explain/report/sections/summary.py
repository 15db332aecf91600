"""Page one: what a manager needs."""

import math

from explain.analyses.baselines import baselines
from explain.analyses.checks import Finding, run_checks
from explain.analyses.focus import main_features, proven_features, report_importance, report_shap, spurious_features
from explain.analyses.performance import Performance, performance
from explain.figures.bars import Bar, bar_chart
from explain.inputs.bins import SMALLEST_SHOWN
from explain.report.blocks import Block, Exhibit, Fact, Facts, Field, Paragraph, Section, Table, Tiles, notes
from explain.report.report_options import ReportOptions
from explain.report.sections.errors import weakness_sentences
from explain.report.sections.performance import baseline_figure, baseline_sentences, rival_name
from explain.report.sections.shared import estimate_note, threshold_source
from explain.wording.findings import finding_text, measure
from explain.wording.voice import NO_FIGURE
from explain.wording.words import Words

_MOST_SERIOUS = 3
_LINE = 78
"""About how many characters a line of an answer holds."""


def summary_section(w: Words, options: ReportOptions) -> Section:
    study = w.study
    facts = [Fact(w(f"summary.term.{'decides' if w.task.classes else 'predicts'}"), [decision_rule(w)])]
    blocks = purpose_blocks(w, options)
    if study.has_outcomes:
        blocks.append(Tiles([tile for tile in _tiles(w, performance(study)).entries if tile[0] != NO_FIGURE]))
        facts.append(Fact(w("summary.term.works"), _how_well(w, performance(study))))
    else:
        facts.append(Fact(w("summary.term.works"), [w("summary.no-outcomes")]))
    if len(study.rows) >= SMALLEST_SHOWN:
        facts.append(Fact(w("summary.term.relies"), [_drivers(w)]))
    if study.has_outcomes and len(study.judged) >= SMALLEST_SHOWN:
        facts.append(Fact(w("summary.term.weakest"), weakness_sentences(w)))
    facts.append(_trust(w, list(run_checks(study))))
    blocks += [Facts(facts + note_facts(w, options)), *notes(estimate_note(w))]
    data = {"sentences": [text for fact in facts for text in fact.texts]}
    length = sum(len(text) + _LINE // 2 for text in [*data["sentences"], w.own(options.purpose) or ""])
    room = _LINE * (1 if options.paper.lower() == "a4" else 0.88)
    if length < 18 * room and len(study.rows) >= SMALLEST_SHOWN and main_features(study):
        blocks += _drivers_exhibit(w)
    style = "roomy" if length < 25 * room else "crowded" if length > 38 * room else ""
    return Section("summary", w("section.summary"), blocks, data, style)


def purpose_blocks(w: Words, options: ReportOptions) -> list[Block]:
    return [Paragraph(purpose)] if (purpose := w.own(options.purpose)) else []


def note_facts(w: Words, options: ReportOptions) -> list[Fact]:
    texts = [text for note in options.notes if (text := w.own(note))]
    return [Fact(w("summary.term.notes"), texts)] if texts else []


def decision_rule(w: Words) -> str:
    study = w.study
    if w.task.kind == "regression":
        targets = w.join(map(w.quoted_output, range(len(w.task.outputs))), most=3)
        rule = w("summary.rule.regression", len(study.features), targets=targets)
        return f"{rule} {_levels(w)}" if study.model.levels else rule
    if study.threshold is None:
        return w("summary.rule.multiclass", len(w.task.classes))
    action = w.own(study.labels.action)
    threshold = w.exact_percent(study.threshold.value)
    sentences = [w("summary.rule.action" if action else "summary.rule.binary", threshold=threshold, action=action)]
    sentences += [w("summary.rule.guessed")] if w.task.positive_is_guessed else []
    return " ".join([*sentences, threshold_source(w), cost_sentence(w)]).strip()


def _levels(w: Words) -> str:
    study = w.study
    sentence = w("summary.levels", levels=w.join(map(w.exact_percent, study.model.levels)))
    if not study.has_outcomes:
        return sentence
    below = (study.judged.truth <= study.judged.scores).mean(axis=0)
    return f"{sentence} {w('summary.levels.observed', shares=w.join(map(w.percent, below)))}"


def cost_sentence(w: Words) -> str:
    costs = w.study.costs
    return w("summary.costs", miss=w.exact(costs.miss), false_alarm=w.exact(costs.false_alarm)) if costs else ""


def _of_100(w: Words, share: float) -> str:
    """A decimal keeps "almost all" from reading as "all"."""
    if math.isnan(share):
        return NO_FIGURE
    return w("summary.of-100", number=w.fixed(100 * share, int(0 < min(share, 1 - share) < 0.01)))


def _tiles(w: Words, result: Performance) -> Tiles:
    metrics, simple = result.metrics, baselines(w.study)
    rival = simple.best_constant
    beside = w(
        f"tile.beside.{measure(w)}", rival=rival_name(w, rival), baseline=baseline_figure(w, simple, rival.figure.value)
    )
    last = baseline_figure(w, simple, simple.model.value), beside
    if w.task.kind == "regression" and result.by_output is not None:
        # Targets have different units, so a mean error over them would say nothing.
        figures = enumerate(result.by_output[["r2", "mae"]].to_numpy()[:3])
        return Tiles(
            [
                (w.percent(max(r2, 0.0)), w("tile.r2.of", target=w.output(t), error=w.level(mae, t)))
                for t, (r2, mae) in figures
            ]
        )
    if w.task.kind == "regression":
        return Tiles(
            [(w.level(metrics["mae"]), w("tile.mae")), (w.percent(max(metrics["r2"], 0.0)), w("tile.r2")), last]
        )
    names = ("sensitivity", "precision") if w.task.kind == "binary" else ("accuracy", "balanced_accuracy")
    return Tiles([*((_of_100(w, metrics[name]), w(f"tile.{name}")) for name in names), last])


def _how_well(w: Words, result: Performance) -> list[str]:
    sentences = []
    if w.task.kind == "binary" and result.confusion is not None:
        (_, false_alarms), (misses, caught) = result.confusion.to_numpy()
        counts = {
            "misses": w("confusion.misses", int(misses)),
            "alarms": w("confusion.false-alarms", int(false_alarms)),
        }
        flagged = w.count(caught + false_alarms)
        sentences.append(w("summary.counts", count=w.rows(result.n_rows), flagged=flagged, **counts))
    sentences += baseline_sentences(w, baselines(w.study))
    if w.task.kind == "regression" and result.by_output is not None:
        sentences.append(w("summary.several-targets"))
    left_out = len(w.study.rows) - int(w.study.rows.has_outcome.sum())
    extra = [w("summary.without-outcome", left_out)] if left_out else []
    return [" ".join(sentences + extra), *([w("performance.out-of-bag")] if result.out_of_bag else [])]


def _drivers(w: Words) -> str:
    study, main = w.study, list(main_features(w.study)[:3])
    if not main:
        return w("summary.drivers.none")
    sizes = report_shap(study).frame()["in_units"]
    if study.has_outcomes and study.judged.bootstrap.supports_claims:
        proven, spurious = proven_features(study), spurious_features(study)
        if not proven:
            return w("summary.drivers.unproven", features=w.names(main))
        main = [n for n in main if n in proven or (n not in spurious and sizes[n] >= 0.15 * sizes.sum())]
    if w.task.kind == "regression" and len(w.task.outputs) > 1:
        return w("summary.drivers.plain", features=w.names(main))
    lead = {"first": w.name(main[0]), "move": w.change(sizes[main[0]], signed=False), "unit": w.change_unit()}
    if len(main) > 1 and sizes[main[1:]].max() < 0.15 * sizes[main[0]]:
        return w("summary.drivers.one", features=w.names(main[1:]), **lead)
    is_spread = sizes.nlargest(3).sum() < 0.4 * sizes.sum()
    return w("summary.drivers.many" if is_spread else "summary.drivers", features=w.names(main), **lead)


def _drivers_exhibit(w: Words) -> list[Block]:
    """For a page with room to spare: the main features, by the measure that ranked them."""
    study = w.study
    is_shuffled = study.has_outcomes and bool(proven_features(study))
    sizes = report_shap(study).frame()["in_units"]
    if is_shuffled:
        sizes = report_importance(study).table["importance"].drop(list(spurious_features(study))).clip(lower=0)
    shares = (sizes / sizes.sum()).nlargest(5)
    shares = shares[shares >= 0.005]
    if len(shares) < 2:
        return []
    bars = [Bar(w.name(str(name)), share, w.percent(share)) for name, share in shares.items()]
    axis = w("drivers.axis")
    fields = [
        Field("feature", w("column.feature"), [bar.name for bar in bars]),
        Field("share", axis, shares, w.percent),
    ]
    title = w("drivers.title", len(bars), share=w.percent(min(1.0, shares.sum())))
    note = w("drivers.how.shuffled" if is_shuffled else "drivers.how.shap")
    return [Exhibit(title, note, Table("drivers", fields), lambda: bar_chart(w, bars, axis, caution=True, factor=100))]


def _trust(w: Words, findings: list[Finding]) -> Fact:
    serious = [finding for finding in findings if finding.severity == "serious"][:_MOST_SERIOUS]
    texts = [finding_text(w, finding) for finding in serious]
    others = [f.code for f in findings if f.severity != "note" and f not in serious]
    if others:
        topics = w.join(w(f"check.{code}.topic") for code in dict.fromkeys(others))
        texts.append(w("summary.checks.also" if serious else "summary.checks.warnings", topics=topics))
    if not texts:
        texts = [w("summary.checks.partial" if run_checks(w.study).skipped else "summary.checks.clear")]
    return Fact(w("summary.term.trust"), texts, is_serious=bool(serious))
