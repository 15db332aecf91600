"""Several models, side by side."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from explain.checks.conclusions.comparison import leading_features
from explain.checks.conclusions.record import Record
from explain.checks.run import Checks
from explain.checks.verdict import comparison_level
from explain.evaluation.changes import Changes
from explain.evaluation.comparison import Comparison
from explain.evaluation.errors import Errors
from explain.evaluation.metrics import listed_metrics, main_metric
from explain.evaluation.result import Result
from explain.explanation.importance import PermutationImportance
from explain.explanation.profiles import Profile
from explain.figures.bars import Bar, bar_columns, difference_chart
from explain.figures.by_feature import Curves, compared_errors_chart, profile_chart
from explain.report.blocks import Block, Callout, Chapter, Exhibit, Fact, Facts, Field, Paragraph, Table, notes
from explain.report.report_options import ReportOptions
from explain.report.sections.appendix import issue_facts, model_facts, resampling_fact
from explain.report.sections.changes import change_facts
from explain.report.sections.importance import importance_bars, loss_axis
from explain.report.sections.profiles import curves_of, curves_table, level_heading
from explain.report.sections.shared import MOST_FEATURES, not_shown, sample_note, threshold_source
from explain.report.sections.summary import note_facts, purpose_blocks
from explain.report.sections.summary_sentences import cost_sentence
from explain.report.sections.verdict import finding_evidence
from explain.wording.language import decimals_for, printable
from explain.wording.words import Words


def _words_for(w: Words, result: Result) -> Words:
    return Words(result.problem, w.lang, discreet=w.discreet)


def verdict_section(
    w: Words, result: Comparison, checks: Mapping[str, Checks], options: ReportOptions, changes: Changes | None = None
) -> Chapter:
    gaps, metrics = _gaps(w, result), _metrics(w, result)
    gaps = replace(gaps, title=w("compare.axis", metric=w.metrics.name(result.metric)))
    in_short = [] if changes is None else [Facts(change_facts(_words_for(w, changes), changes))]
    serious: dict[str, list[str]] = {}
    for name, findings in checks.items():
        for finding in findings:
            if finding.severity == "serious":
                serious.setdefault(finding_evidence(_words_for(w, finding), finding), []).append(printable(name))
    texts = [w("compare.finding", models=w.join(names), finding=text) for text, names in serious.items()][:3]
    level = comparison_level(result, checks)
    headline = w("verdict.case.leak") if level == "stop" and not result.flattered else _verdict(w, result)
    box = Callout(level, w(f"verdict.compared.{level}"), headline, texts, w("verdict.compared.limits"))
    blocks = [*purpose_blocks(w, options), box, gaps, *in_short, metrics]
    if any(rows.source == "out-of-bag" for rows in result.predictions.values()):
        blocks += notes(w("performance.out-of-bag"))
    data = {
        "winner": result.winner,
        "metric": result.metric,
        "verdict": _verdict(w, result),
        "level": level,
        "metrics": result.frame().to_dict("index"),
        "differences": result.differences().to_dict("records"),
    }
    return Chapter("summary", w("section.verdict"), [*blocks, Facts(note_facts(w, options))], data)


def verdict_blocks(w: Words, result: Comparison) -> list[Block]:
    return [_gaps(w, result), _metrics(w, result)]


def _gaps(w: Words, result: Comparison) -> Exhibit:
    pairs, metric = result.against_leader(), result.metric
    like = result.frame()[metric][result.ranking[0]]
    names = [w("compare.pair", first=printable(pair.first), second=printable(pair.second)) for pair in pairs]
    gaps = [w.metrics.value(metric, pair.estimate.value, like=like, signed=True) for pair in pairs]
    intervals = [w.metrics.interval(metric, pair.estimate, like=like, signed=True) for pair in pairs]
    bars = [
        Bar(name, pair.estimate.value, f"{gap} ({interval})", pair.estimate.low, pair.estimate.high)
        for name, pair, gap, interval in zip(names, pairs, gaps, intervals, strict=True)
    ]
    fields = [
        Field("pair", w("column.pair"), names),
        Field("difference", w("column.difference"), [pair.estimate.value for pair in pairs], texts=gaps),
        Field("interval", w("column.interval"), [pair.estimate for pair in pairs], texts=intervals),
    ]
    draw = partial(difference_chart, w, bars, w("compare.axis", metric=w.metrics.name(metric)))
    return Exhibit(_verdict(w, result), w("compare.how"), Table("differences", fields), draw)


def importance_section(w: Words, results: Mapping[str, PermutationImportance]) -> Chapter:
    tables = {printable(name): result.table for name, result in results.items()}
    largest: dict[str, float] = {}
    for table in tables.values():
        largest |= {str(f): max(value, largest.get(str(f), -np.inf)) for f, value in table["importance"].items()}
    features = sorted(largest, key=lambda feature: -largest[feature])[:MOST_FEATURES]
    names, show = (list(map(w.columns.name, features)), partial(w.fixed, decimals=decimals_for(*largest.values())))
    aligned = {name: table.reindex(features) for name, table in tables.items()}
    columns = [(name, importance_bars(names, table, show)) for name, table in aligned.items()]
    fields = [Field("feature", w("column.feature"), names)]
    fields += [Field(f"model_{i}", name, table["importance"], show) for i, (name, table) in enumerate(aligned.items())]
    agreement, leaders = leading_features(results)
    title = w(f"compare.importance.{agreement}", features=w.columns.names(leaders))
    exhibit = Exhibit(
        title, w("compare.importance.how"), Table("permutation", fields), partial(bar_columns, w, columns, loss_axis(w))
    )
    hidden = notes(
        not_shown(w, "features", len(features), len(largest)), sample_note(w, next(iter(results.values())).bound.sample)
    )
    return Chapter("importance", w("section.importance.compared"), [exhibit, *hidden], {"not_causal": w.statement})


def profiles_section(w: Words, profiles: Mapping[str, Profile]) -> Chapter | None:
    if not profiles:
        return None
    first = next(iter(profiles.values()))
    feature, output = first.feature, w.problem.main_outputs(1)[0]
    lines = [result.predictions[0, :, output] for result in profiles.values()]
    alone = curves_of(w, first, output)
    observed = np.vstack([alone.observed, np.full((len(lines) - 1, len(first.grid)), np.nan)])
    curves = Curves(
        feature,
        first.grid,
        list(map(printable, profiles)),
        np.array(lines),
        observed,
        alone.counts,
        output,
        shares_rows=True,
    )
    gaps = np.ptp(curves.predicted, axis=0)
    at = w.columns.point(feature, first.grid[gaps.argmax()])
    size = w.outputs.in_change_unit(w.outputs.change(gaps.max(), output, signed=False), output)
    title = w(
        "compare.profile.title" if gaps.max() > 0 else "compare.profile.same",
        feature=w.columns.name(feature),
        at=at,
        size=size,
    )
    if gaps.max() > 0:
        place = int(gaps.argmax())
        label = w("compare.profile.label", at=at, size=size)
        curves = replace(curves, labels=[(int(curves.predicted[:, place].argmax()), place, label)])
    note = f"{w('profile.how', feature=w.columns.name(feature))} {w('profile.how.observed')}"
    exhibit = Exhibit(
        title, note, curves_table(w, "profiles", curves), partial(profile_chart, w, curves, level_heading(w, output))
    )
    return Chapter(
        "profiles", w("section.profiles.compared"), [exhibit, *notes(w("profile.caution"))], {"feature": feature}
    )


def errors_section(w: Words, results: Mapping[str, Errors]) -> Chapter:
    by = next(iter(results.values())).by
    column = {"regression": "rmse", "binary": "cost_per_100", "multiclass": "error_rate"}[w.task.kind]
    column = "loss" if w.task.own_loss else column
    factor = 100 if column == "error_rate" else 1
    lines = {printable(name): factor * result.table[column] for name, result in results.items()}
    heading = w.metrics.name(main_metric(w.task))
    keys = list(next(iter(lines.values())).index)
    show = partial(w.fixed, decimals=decimals_for(*(line.max() for line in lines.values())))
    fields = [Field("value", w.columns.titled(by), [w.columns.value(by, key, unit=False) for key in keys])]
    fields += [Field(f"model_{i}", name, line, show) for i, (name, line) in enumerate(lines.items())]
    gaps = np.ptp([line.to_numpy() for line in lines.values()], axis=0)
    key = "compare.errors.title" if gaps.max() > 0 else "compare.errors.same"
    title = w(key, feature=w.columns.name(by), at=w.columns.value(by, keys[gaps.argmax()]))
    exhibit = Exhibit(
        title, w("compare.errors.how"), Table("errors", fields), partial(compared_errors_chart, w, by, lines, heading)
    )
    return Chapter("errors", w("section.errors.compared"), [exhibit], {"by": by})


def appendix_section(w: Words, result: Comparison, records: Mapping[str, Record], options: ReportOptions) -> Chapter:
    shared = replace(next(iter(records.values())), n_blocks=result.predictions[result.ranking[0]].bootstrap.n_blocks)
    blocks: list[Block] = [
        Facts(
            [
                resampling_fact(w, shared),
                Fact(w("method.term.pairing"), [w("method.pairing")]),
                *issue_facts(w, options),
            ],
            is_small=True,
        )
    ]
    for name, record in records.items():
        words = Words(result.predictions[name].problem, w.lang, discreet=w.discreet)
        source = [Fact(w("glossary.threshold"), [threshold_source(words)])] if words.problem.threshold else []
        blocks += [Paragraph(printable(name), "heading"), Facts(source + model_facts(words, record), is_small=True)]
    return Chapter("appendix", w("section.appendix"), blocks)


def _verdict(w: Words, result: Comparison) -> str:
    leader, pairs = printable(result.ranking[0]), result.against_leader()
    if result.flattered:
        return w("compare.verdict.flattered", len(result.flattered), models=w.join(map(printable, result.flattered)))
    if not result.is_tested:
        return w("compare.verdict.unknown")
    if result.winner is not None:
        is_slight = any(result.verdict(result.winner, pair.first) == "slightly-better" for pair in pairs)
        return w(f"compare.verdict.{'slight' if is_slight else 'winner'}", len(pairs), winner=leader)
    level = [leader, *(printable(pair.first) for pair in pairs if pair.better is None)]
    behind = [printable(pair.first) for pair in pairs if pair.better is not None]
    if behind:
        return w("compare.verdict.tie-and-behind", len(behind), level=w.join(level), behind=w.join(behind))
    are_alike = all(result.verdict(pair.first, pair.second) == "alike" for pair in pairs)
    return w(f"compare.verdict.{'alike' if are_alike else 'tie'}", level=w.join(level))


def _metrics(w: Words, result: Comparison) -> Table:
    table = result.frame().loc[list(result.ranking)]
    shown = {"threshold", result.metric, *listed_metrics(w.problem)}
    metrics = sorted((str(name) for name in table.columns if name in shown), key=lambda name: name != result.metric)
    names = [w("threshold.axis") if name == "threshold" else w.metrics.name(name) for name in metrics]
    fields = [Field("metric", w("column.measure"), names)]
    for position, (model, row) in enumerate(table.iterrows()):
        texts = [
            w.exact_percent(row[m]) if m == "threshold" else w.metrics.value(m, row[m], like=table[m].min())
            for m in metrics
        ]
        fields.append(Field(f"model_{position}", printable(model), row[metrics], texts=texts))
    note = " ".join([w("compare.metrics.how", metric=w.metrics.name(result.metric)), cost_sentence(w)]).strip()
    return Table("metrics", fields, w("compare.metrics.title"), note)
