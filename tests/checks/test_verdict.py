from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from explain import Explainer, compare
from explain.checks.finding import Finding
from explain.checks.verdict import Evidence, verdict
from explain.wording.catalogue import catalogue
from tests.samples import FEATURES, explainer, splits

BASELINE = "no-better-than-baseline"


@cache
def clean():
    return explainer()


def decided(*findings, table="better", constant="better", **more):
    """The verdict on planted findings, each (code, variant, severity)."""
    checks, simple = clean().checks(), clean().baselines()
    rivals = [replace(entry, verdict=table if entry.kind == "table" else constant) for entry in simple.baselines]
    planted = tuple(Finding(checks.problem, *finding, (), {}) for finding in findings)
    return verdict(Evidence(replace(checks, findings=planted), replace(simple, baselines=tuple(rivals)), **more))


def reported(ex):
    return ex.report(sections=["summary"]).to_dict()["summary"]["verdict"]


FINDINGS_BY_CASE = [
    ("flattered", "stop", ("evaluated-on-training-rows", "overlap", "serious")),
    ("leak", "stop", ("possible-leakage", "alone", "serious")),
    ("requirement-missed", "stop", ("requirement-not-met", "not-met", "serious")),
    ("too-few", "unknown", ("few-cases", "rows", "serious")),
    ("behind-practice", "stop", (BASELINE, "practice", "serious")),
    ("useless", "stop", (BASELINE, "constant", "serious")),
    ("behind-table", "stop", (BASELINE, "table-ahead", "serious")),
    ("costly-decisions", "stop", (BASELINE, "threshold", "serious")),
    ("requirement-open", "unknown", ("requirement-not-met", "uncertain", "serious")),
    ("weak-decisions", "care", (BASELINE, "threshold", "warning")),
    ("unproven", "unknown", (BASELINE, "unclear", "warning")),
    ("like-practice", "unknown", (BASELINE, "practice", "warning")),
    ("beats-simple", "care", ("outside-training-range", "range", "serious")),
    ("beats-simple", "care", ("possible-leakage", "values", "warning")),
    ("beats-simple", "trial", ("related-features", "close", "note")),
]


@pytest.mark.parametrize("place", range(len(FINDINGS_BY_CASE)))
def test_the_gravest_finding_decides_whatever_else_was_found(place):
    case, level, finding = FINDINGS_BY_CASE[place]
    milder = [entry[2] for entry in FINDINGS_BY_CASE[place + 1 :]]
    for result in (decided(finding), decided(*milder, finding)):
        assert (result.case, result.level) == (case, level)
        assert 1 <= len(result.steps) <= 3
        assert level not in ("stop", "unknown") or "trial" not in [step.code for step in result.steps]
        for lang in ("en", "es"):
            assert {f"verdict.case.{case}", *(f"step.{s.code}" for s in result.steps)} <= set(catalogue(lang).forms)


@pytest.mark.parametrize(
    ("given", "case", "level"),
    [
        ({"constant": "untested"}, "too-few", "unknown"),
        ({"constant": "unclear"}, "unproven", "unknown"),
        ({"table": "unclear"}, "like-table", "trial"),
        ({"table": "worse"}, "table-ahead", "care"),
        ({"table": "slightly-better"}, "edges-simple", "trial"),
        ({"is_off": True}, "beats-simple", "care"),
        ({"untested": ("training",)}, "beats-simple", "care"),
    ],
)
def test_it_claims_no_more_than_was_shown(given, case, level):
    result = decided(**given)
    assert (result.case, result.level) == (case, level)


@pytest.mark.parametrize("lang", ["en", "es"])
def test_each_warning_has_a_step_and_ends_in_advice_that_can_be_left_off(lang):
    forms = catalogue(lang).forms
    codes = {key.split(".")[1] for key in forms if key.startswith("check.")}
    decide_or_note = {BASELINE, "requirement-not-met", "related-features", "importance-disagrees"}
    assert {f"step.{code}" for code in codes - decide_or_note} <= set(forms)
    for key, texts in forms.items():
        if key.startswith("check.") and not key.endswith(".topic"):
            assert all(". " in text or "} " in text for text in texts), key


def trained(columns, target="busy", *, on=0):
    train, _, test = (part.assign(echo=part["busy"] + 0.01 * part["noise"]) for part in splits())
    rows = (train, test)[on]
    model = HistGradientBoostingClassifier(max_iter=15, max_depth=3).fit(rows[columns], rows[target])
    return Explainer(model, test, test[target], train=(rows, rows[target]))


def test_real_models_get_the_verdict_that_was_planted():
    assert reported(trained(["noise"]))["case"] == "useless"
    assert reported(trained(FEATURES, on=1))["case"] == "flattered"
    leaking = reported(trained([*FEATURES, "echo"]))
    assert (leaking["level"], leaking["case"]) == ("stop", "leak") and "echo" in leaking["steps"][0]["text"]
    assert reported(explainer(require={"auc": ">= 0.99"}))["case"] == "requirement-missed"
    assert reported(explainer(baseline=splits()[2]["busy"].to_numpy()))["case"] == "behind-practice"
    assert reported(explainer(baseline=np.zeros(1200, dtype=int)))["case"] == "beats-practice"


def test_a_good_model_is_not_cleared_for_what_was_not_tested():
    good, alone = reported(clean()), reported(explainer(train=None))
    assert good["level"] == "trial" and {"practice", "groups"} <= set(good["untested"])
    assert alone["level"] == "care" and alone["steps"][0]["code"] == "give-training"


def test_a_leaking_winner_is_no_ground_for_a_choice():
    def level(rival):
        report = compare({"plain": trained(FEATURES), "rival": rival}).report(sections=["summary"])
        assert report.sections[0].blocks[0].kind == "callout"
        return report.to_dict()["summary"]["level"]

    assert level(trained([*FEATURES, "echo"])) == "stop"
    assert level(trained(["noise"])) == "trial"
    assert level(trained(FEATURES)) == "unknown"
