"""What a specialist needs to check the rest."""

from collections.abc import Mapping
from datetime import date
from importlib.metadata import version
from typing import Any

from babel.dates import format_date

from explain import __version__
from explain.checks import leakage
from explain.checks.conclusions.record import Record
from explain.checks.run import CODES, Checks
from explain.evaluation.resampling import N_DRAWS
from explain.explanation.diagnostics import Diagnostics
from explain.explanation.sweep import N_REPEATS
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.times import DAY
from explain.report.blocks import Block, Chapter, Fact, Facts, Field, Paragraph, Table
from explain.report.report_options import ReportOptions
from explain.report.sections.diagnostics import diagnostic_blocks, missing_diagnostics
from explain.report.sections.shared import estimate_note
from explain.report.sections.stability import stability_blocks
from explain.wording.findings import finding_text
from explain.wording.language import NO_FIGURE, printable
from explain.wording.settings import reads_code, settings_text
from explain.wording.times import time_text
from explain.wording.words import Words

_MOST_IN_MATRIX = 5


def appendix_section(
    w: Words, record: Record, checks: Checks, training: Diagnostics, left_out: Mapping[str, str], options: ReportOptions
) -> Chapter:
    """`left_out` maps each absent section to the reason."""
    blocks: list[Block] = [Paragraph(w("appendix.checks"), "heading"), *check_blocks(w, checks)]
    if "unequal-by-group" not in {*checks.skipped, *checks.not_asked}:
        blocks.append(Paragraph(w("checks.measured.link", section=w("section.fairness")), "note", link="fairness"))
    blocks += [] if checks.stability is None else stability_blocks(w, checks.stability)
    blocks += [
        Paragraph(w("appendix.model"), "heading"),
        _splits(w, record),
        Facts([*model_facts(w, record), *issue_facts(w, options)], is_small=True),
    ]
    diagnostics = [*diagnostic_blocks(w, training), *missing_diagnostics(w, training)]
    # A second matrix of many classes would fill a page.
    unshown = [b for b in diagnostics if isinstance(b, Table) and b.look == "matrix" and len(b.rows) > _MOST_IN_MATRIX]
    if diagnostics := [block for block in diagnostics if block not in unshown]:
        blocks += [Paragraph(w("appendix.training"), "heading"), *diagnostics]
    blocks += [Paragraph(w("appendix.methods"), "heading"), Facts(_methods(w, record, left_out), is_small=True)]
    blocks += [Paragraph(w("appendix.glossary"), "heading"), Facts(_glossary(w, record), is_small=True)]
    return Chapter(
        "appendix",
        w("section.appendix"),
        blocks,
        {
            "left_out": dict(left_out),
            "date": options.date,
            "version": options.version,
            "approver": w.own(options.approver),
        },
        unshown=unshown,
    )


def check_blocks(w: Words, checks: Checks) -> list[Block]:
    facts = [
        Fact(
            w(f"severity.{found.severity}"),
            [finding_text(w, found) + f" [{found.code}]" * reads_code(w)],
            found.severity == "serious",
        )
        for found in checks
    ]
    raised = {found.code for found in checks}
    passed = [code for code in CODES if code not in raised and code not in checks.skipped]
    passed = [code for code in passed if code not in checks.not_asked]
    if "unequal-by-group" in passed:
        passed.remove("unequal-by-group")
        facts.append(Fact(w("checks.measured"), [w("checks.measured.text")]))
    if passed:
        limits = [w("checks.passed.leaks")] if set(passed) & set(leakage.CODES) else []
        rivals = w("checks.passed.table" if checks.beats_table else "checks.passed.constant")
        topics = w.join(rivals if code == "no-better-than-baseline" else w(f"check.{code}.topic") for code in passed)
        text = " ".join([w("checks.passed.text", topics=topics), *limits])
        facts.append(Fact(w("checks.passed"), [text]))
    for need in dict.fromkeys(checks.skipped.values()):
        topics = _topics(w, [code for code, lacks in checks.skipped.items() if lacks == need])
        facts.append(Fact(w("checks.skipped"), [w(f"checks.skipped.{need}", topics=topics)]))
    return [Facts(facts, is_small=True)]


def model_facts(w: Words, record: Record) -> list[Fact]:
    model = record.model
    description = w(
        "appendix.model.text",
        len(model.features),
        name=printable(model.name),
        features=w.columns.names(model.features, most=15),
    )
    libraries = ", ".join(f"{name} {number}" for name, number in _versions(record).items())
    return [
        Fact(w("appendix.term.model"), [description]),
        *([Fact(w("record.term.steps"), [printable(" → ".join(record.steps))])] if record.steps else []),
        Fact(w("appendix.term.settings"), [settings_text(w, model.settings) or w("appendix.settings.default")]),
        Fact(w("appendix.term.fingerprints"), [w("case.fingerprints", **record.fingerprints)]),
        Fact(w("appendix.term.versions"), [libraries]),
    ]


def issue_facts(w: Words, options: ReportOptions) -> list[Fact]:
    day = format_date(options.date, "long", w.locale) if isinstance(options.date, date) else options.date
    given = {"date": day, "version": options.version, "approver": w.own(options.approver)}
    return [Fact(w(f"record.term.{name}"), [printable(text)]) for name, text in given.items() if text is not None]


def resampling_fact(w: Words, record: Record) -> Fact:
    grouping = w.problem.grouping
    key = "method.intervals.rows" if grouping.kind == "rows" else "method.intervals.groups"
    text = w(
        "method.intervals.blocks" if record.n_blocks else key,
        record.n_groups,
        draws=w.count(N_DRAWS),
        blocks=w.count(record.n_blocks),
        length=w.count(record.n_groups / (record.n_blocks or 1)),
    )
    if grouping.column is not None:
        text += " " + w(f"method.groups.{grouping.kind}", column=w.columns.name(grouping.column))
    return Fact(w("method.term.intervals"), [text])


def common_data(w: Words, record: Record, checks: Checks) -> dict[str, Any]:
    """What the JSON holds whichever sections are kept."""
    problem, model, given = w.problem, record.model, record.datasets["judged"]
    names = ("name", "family", "n_trees", "features", "classes", "settings", "why_estimated")
    findings = [
        {"code": f.code, "severity": f.severity, "features": f.features, "message": finding_text(w, f)} for f in checks
    ]
    return {
        "model": {name: getattr(model, name) for name in names}
        | {"exact": model.has_exact_shap, "n_models": len(model.members), "steps": record.steps},
        "task": {"kind": w.task.kind, "outputs": w.task.outputs},
        "data": {
            "n_rows": given.n,
            "n_without_outcome": given.n_without_outcome,
            "n_without_weight": given.n_without_weight,
            "weighted": problem.is_weighted,
            "sample_weight": problem.weight_column,
            "groups": problem.grouping.column or problem.grouping.kind,
        },
        "threshold": problem.threshold
        and {name: getattr(problem.threshold, name) for name in ("value", "source", "capacity", "n_tied")},
        "costs": problem.costs,
        "checks": findings,
        "fingerprints": record.fingerprints,
        "versions": _versions(record),
    }


def _topics(w: Words, codes: list[str]) -> str:
    return w.join(w(f"check.{code}.topic") for code in codes)


def _versions(record: Record) -> dict[str, str]:
    return {"explain": __version__, **record.model.versions, "numpy": version("numpy"), "pandas": version("pandas")}


def _splits(w: Words, record: Record) -> Table:
    summaries = record.datasets.values()
    fields = [
        Field("split", w("column.split"), [w(f"split.{name}") for name in record.datasets]),
        Field("n", w.nouns["Rows"], [summary.n for summary in summaries], w.count),
        Field("without_outcome", w("column.without-outcome"), [s.n_without_outcome for s in summaries], w.count),
    ]
    if w.task.kind != "multiclass":
        heading = w(f"column.mean.{w.task.kind}", output=w.outputs.quoted())
        fields.append(Field("mean_outcome", heading, [summary.mean_outcome for summary in summaries], w.outputs.level))
    if any(summary.period for summary in summaries):
        fields.append(Field("period", w("record.period"), [_period(w, summary.period) for summary in summaries]))
    return Table("splits", fields)


def _period(w: Words, period: tuple[float, float] | None) -> str:
    timeline = w.problem.timeline
    if period is None or timeline is None:
        return NO_FIGURE
    ends = [time_text(w, day * DAY) if timeline.is_dated else w.exact(day, grouped=False) for day in period]
    return ends[0] if ends[0] == ends[1] else w.span(*ends)


def _methods(w: Words, record: Record, left_out: Mapping[str, str]) -> list[Fact]:
    ensemble = max(record.model.shap_ensembles, key=lambda part: part.max_error, default=None)
    verified = estimate_note(w, record.model) or ""
    if ensemble is not None:
        gap = (
            w("method.gap.small") if ensemble.max_error < 1e-6 else w("method.gap", gap=w.exact(ensemble.max_error, 1))
        )
        count = w.rows(ensemble.rows_verified)
        checked = w("combined.verified" if ensemble.is_combined else "method.verified", count=count)
        verified = f"{checked} {gap} {verified}".strip()
    facts = [Fact(w("method.term.verified"), [verified])]
    if w.problem.has_outcomes:
        facts += [
            resampling_fact(w, record),
            Fact(w("method.term.permutation"), [w("method.permutation", N_REPEATS)]),
            Fact(w("method.term.errors"), [w("method.errors")]),
        ]
    facts += [
        Fact(
            w("method.term.rules"),
            [w("method.rules.tree" if record.is_single_tree else "method.rules")],
        ),
        Fact(w("method.term.privacy"), [w("method.privacy", SMALLEST_SHOWN)]),
    ]
    if left_out:
        texts = [w(f"left-out.{reason}", section=w(f"section.{key}")) for key, reason in left_out.items()]
        facts.append(Fact(w("method.term.left-out"), texts))
    return facts


def _glossary(w: Words, record: Record) -> list[Fact]:
    terms = ["feature", "interval", "shap", "profile"]
    terms += ["threshold", "miss", "false-alarm"] if w.task.kind == "binary" else []
    terms += ["points"] if w.task.classes else []
    terms += ["out-of-bag"] if record.model.family == "forest" else []
    return [Fact(w(f"glossary.{term}"), [w(f"glossary.{term}.text")]) for term in terms]
