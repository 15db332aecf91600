"""What a specialist needs to check the rest."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from explain import __version__
from explain.analyses.checks import CODES, Checks, run_checks
from explain.analyses.diagnostics import diagnose
from explain.analyses.fingerprint import fingerprints
from explain.analyses.resampling import N_DRAWS
from explain.analyses.rules import is_single_tree
from explain.analyses.study import Split
from explain.analyses.sweep import N_REPEATS
from explain.inputs.bins import SMALLEST_SHOWN
from explain.report.blocks import Block, Fact, Facts, Field, Paragraph, Section, Table
from explain.report.sections.diagnostics import diagnostic_blocks, missing_diagnostics
from explain.report.sections.shared import estimate_note, setting_text
from explain.wording.findings import finding_text
from explain.wording.voice import printable
from explain.wording.words import Words

_MOST_SETTINGS = 20


def appendix_section(w: Words, left_out: Mapping[str, str]) -> Section:
    """`left_out` maps each absent section to the reason."""
    study = w.study
    blocks: list[Block] = [Paragraph(w("appendix.checks"), "heading"), *check_blocks(w, run_checks(study))]
    blocks += [Paragraph(w("appendix.model"), "heading"), _splits(w), Facts(model_facts(w), is_small=True)]
    if diagnostics := [*diagnostic_blocks(w, diagnose(study)), *missing_diagnostics(w, diagnose(study))]:
        blocks += [Paragraph(w("appendix.training"), "heading"), *diagnostics]
    blocks += [Paragraph(w("appendix.methods"), "heading"), Facts(_methods(w, left_out), is_small=True)]
    blocks += [Paragraph(w("appendix.glossary"), "heading"), Facts(_glossary(w), is_small=True)]
    return Section("appendix", w("section.appendix"), blocks, {"left_out": dict(left_out)})


def check_blocks(w: Words, checks: Checks) -> list[Block]:
    facts = [
        Fact(w(f"severity.{found.severity}"), [f"{finding_text(w, found)} [{found.code}]"], found.severity == "serious")
        for found in checks
    ]
    raised = {found.code for found in checks}
    passed = [code for code in CODES if code not in raised and code not in checks.skipped]
    if passed:
        facts.append(Fact(w("checks.passed"), [w("checks.passed.text", topics=_topics(w, passed))]))
    for need in dict.fromkeys(checks.skipped.values()):
        topics = _topics(w, [code for code, lacks in checks.skipped.items() if lacks == need])
        facts.append(Fact(w("checks.skipped"), [w(f"checks.skipped.{need}", topics=topics)]))
    return [Facts(facts, is_small=True)]


def model_facts(w: Words) -> list[Fact]:
    model = w.study.model
    settings = [f"{printable(name)}={setting_text(value)}" for name, value in model.settings.items()][:_MOST_SETTINGS]
    description = w(
        "appendix.model.text",
        len(model.features),
        name=printable(model.name),
        features=w.names(model.features, most=15),
    )
    libraries = ", ".join(f"{name} {number}" for name, number in _versions(w).items())
    return [
        Fact(w("appendix.term.model"), [description]),
        Fact(w("appendix.term.settings"), [", ".join(settings) or w("appendix.settings.default")]),
        Fact(w("appendix.term.fingerprints"), [w("case.fingerprints", **fingerprints(w.study))]),
        Fact(w("appendix.term.versions"), [libraries]),
    ]


def resampling_fact(w: Words) -> Fact:
    grouping, bootstrap = w.study.grouping, w.study.judged.bootstrap
    key = "method.intervals.rows" if grouping.kind == "rows" else "method.intervals.groups"
    text = w(key, bootstrap.n_groups, draws=w.count(N_DRAWS))
    if grouping.column is not None:
        text += " " + w(f"method.groups.{grouping.kind}", column=w.name(grouping.column))
    return Fact(w("method.term.intervals"), [text])


def study_data(w: Words) -> dict[str, Any]:
    """What the JSON holds whichever sections are kept."""
    study, model = w.study, w.study.model
    names = ("name", "family", "n_trees", "features", "classes", "settings", "why_estimated")
    findings = [
        {"code": f.code, "severity": f.severity, "features": f.features, "message": finding_text(w, f)}
        for f in run_checks(study)
    ]
    return {
        "model": {name: getattr(model, name) for name in names} | {"exact": model.ensemble is not None},
        "task": {"kind": w.task.kind, "outputs": w.task.outputs},
        "data": {
            "n_rows": len(study.rows),
            "n_without_outcome": int((~study.rows.has_outcome).sum()),
            "groups": study.grouping.column or study.grouping.kind,
        },
        "threshold": study.threshold,
        "costs": study.costs,
        "checks": findings,
        "fingerprints": fingerprints(study),
        "versions": _versions(w),
    }


def _topics(w: Words, codes: list[str]) -> str:
    return w.join(w(f"check.{code}.topic") for code in codes)


def _versions(w: Words) -> dict[str, str]:
    return {"explain": __version__, **w.study.model.versions, "numpy": version("numpy"), "pandas": version("pandas")}


def _splits(w: Words) -> Table:
    study = w.study
    given = {"train": study.train, "validation": study.validation, "judged": study.data}
    splits = {name: split for name, split in given.items() if split is not None}
    fields = [
        Field("split", w("column.split"), [w(f"split.{name}") for name in splits]),
        Field("n", w.nouns["Rows"], [len(split.frame) for split in splits.values()], w.count),
        Field(
            "without_outcome",
            w("column.without-outcome"),
            [np.isnan(s.outcomes[:, 0]).sum() for s in splits.values()],
            w.count,
        ),
    ]
    if w.task.kind != "multiclass":
        heading = w(f"column.mean.{w.task.kind}", output=w.quoted_output())
        fields.append(Field("mean_outcome", heading, [_mean_outcome(w, split) for split in splits.values()], w.level))
    return Table("splits", fields)


def _mean_outcome(w: Words, split: Split) -> float:
    truth = w.task.truth(split.outcomes)[:, 0]
    return float(np.nanmean(truth)) if np.count_nonzero(~np.isnan(truth)) >= SMALLEST_SHOWN else np.nan


def _methods(w: Words, left_out: Mapping[str, str]) -> list[Fact]:
    study, ensemble = w.study, w.study.model.ensemble
    verified = estimate_note(w) or ""
    if ensemble is not None:
        gap = (
            w("method.gap.small") if ensemble.max_error < 1e-6 else w("method.gap", gap=w.exact(ensemble.max_error, 1))
        )
        verified = f"{w('method.verified', count=w.rows(ensemble.rows_verified))} {gap}"
    facts = [Fact(w("method.term.verified"), [verified])]
    if study.has_outcomes:
        facts += [
            resampling_fact(w),
            Fact(w("method.term.permutation"), [w("method.permutation", N_REPEATS)]),
            Fact(w("method.term.errors"), [w("method.errors")]),
        ]
    facts += [
        Fact(
            w("method.term.rules"),
            [w("method.rules.tree" if is_single_tree(study) else "method.rules")],
        ),
        Fact(w("method.term.privacy"), [w("method.privacy", SMALLEST_SHOWN)]),
    ]
    if left_out:
        texts = [w(f"left-out.{reason}", section=w(f"section.{key}")) for key, reason in left_out.items()]
        facts.append(Fact(w("method.term.left-out"), texts))
    return facts


def _glossary(w: Words) -> list[Fact]:
    terms = ["feature", "interval", "shap", "profile"]
    terms += ["threshold", "miss", "false-alarm"] if w.task.kind == "binary" else []
    terms += ["points"] if w.task.classes else []
    terms += ["out-of-bag"] if w.study.model.family == "forest" else []
    return [Fact(w(f"glossary.{term}"), [w(f"glossary.{term}.text")]) for term in terms]
