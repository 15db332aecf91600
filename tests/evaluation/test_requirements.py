import datetime

import pytest
from sklearn.metrics import roc_auc_score

from explain import Explainer, InputError, compare
from tests.samples import FEATURES, explainer, fitted, splits, visible_text


def test_each_is_judged_by_its_interval():
    test = splits()[2]
    auc = roc_auc_score(test["busy"], fitted("boosting")[0].predict_proba(test[FEATURES])[:, 1])
    limits = [">= 0.6", f">= {auc - 0.001}", f"> {auc + 0.001}", ">= 0.99", "< 0.99", "<= 60%"]
    table = explainer(require={"auc": limits, "rmse": "< 1"}).requirements().frame()
    assert table["status"].tolist() == ["met", "uncertain", "uncertain", "not-met", "met", "not-met", "not-judged"]
    assert table["value"].iloc[0] == pytest.approx(auc)


@pytest.mark.parametrize("kind", ["boosting", "regression", "multiclass"])
def test_any_metric_may_be_required(kind):
    metrics = explainer(kind).performance().metrics
    ex = explainer(kind, require=dict.fromkeys(metrics, "> -1000"))
    assert ex.requirements().are_met
    assert "requirement-not-met" not in [finding.code for finding in ex.checks()]
    assert f"Each of the {len(metrics)} requirements" in ex.report(sections=["summary"]).text()


def test_what_cannot_be_judged_reaches_page_one():
    model, test, require = fitted("boosting")[0], splits()[2], {"auc": ">= 0.5"}
    for ex, words in (
        (Explainer(model, test, require=require), "could not be judged"),
        (Explainer(model, test[test["busy"] == 0], "busy", require=require), "could not be judged"),
        (Explainer(model, test[:120], "busy", groups="day", require=require), "too uncertain"),
    ):
        assert (ex.checks()[0].code, ex.checks()[0].severity) == ("requirement-not-met", "serious")
        assert words in " ".join(ex.report(sections=["summary"]).text().split())


def test_the_table_opens_the_section_in_both_languages():
    ex = explainer(require={"sensitivity": ">= 99%"})
    report = ex.report(sections=["performance"], lang="es")
    assert report.sections[0].blocks[0].rows[0][1::3] == ("al menos 99\N{NO-BREAK SPACE}%", "Incumplido")
    assert report.to_dict()["performance"]["requirements"][0]["status"] == "not-met"
    assert "Not met" in ex.requirements()._repr_html_()
    assert ex.requirements().plot() is not None


@pytest.mark.parametrize(
    ("require", "message"),
    [
        ({"acu": ">= 0.8"}, "no metric 'acu'"),
        ({"auc": 0.8}, "is not a limit"),
        ({"auc": []}, "is not a limit"),
        ({"auc": ">= nan"}, "is not a limit"),
        ({"sensitivity": ">= 80"}, "80%"),
        ("auc >= 0.8", "each metric its limit"),
    ],
)
def test_unusable_requirements_are_refused(require, message):
    with pytest.raises(InputError, match=message):
        explainer(require=require)


def test_the_appendix_gives_the_period_and_only_the_details_that_were_given():
    ex = explainer()
    plain = visible_text(ex.report(sections=["appendix"]).html())
    assert "160 to 209" in plain
    assert "Report date" not in plain
    signed = ex.report(sections=["appendix"], date=datetime.date(2025, 3, 1), version="1.2", approver="Risk <b>")
    assert all(words in visible_text(signed.html()) for words in ("March 1, 2025", "1.2", "Risk <b>"))
    assert signed.to_dict()["appendix"]["date"] == "2025-03-01"


def test_a_comparison_and_a_case_name_their_approver_too():
    ex = explainer()
    details = {"date": "1 March", "version": "7.3b", "approver": "Model risk"}
    for report in (
        compare({"a": ex, "b": ex}).report(sections=["appendix"], **details),
        ex.trace(3850).report(**details),
    ):
        assert all(text in report.html() for text in details.values())
