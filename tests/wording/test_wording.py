import re
from string import Formatter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from explain import Costs, Explainer, Label, Labels
from explain.checks import verdict
from explain.checks.run import CODES
from explain.evaluation.metrics import METRICS
from explain.wording.catalogue import catalogue, languages
from explain.wording.language import Language
from explain.wording.words import Words
from tests.samples import explainer, visible_text
from tests.wording import keys

ENGLISH = catalogue("en").forms
NOUNS = {"row", "rows", "groups", "Row", "Rows", "Groups", "n"}
SAME_IN_SPANISH = {"value.no", "scale.log-odds.unit"}
# An f-string could give these keys, but the code before it takes another branch.
RULED_OUT = {
    "changes.lead.reclassified",
    "check.requirement-not-met.met",
    "column.mean.multiclass",
    "glance.rival.better",
    "scale.probability",
    "scale.probability.unit",
    "scale.target",
    "scale.target.unit",
    "summary.drivers.few",
}


def fields(forms):
    return {name for form in forms for _, name, _, _ in Formatter().parse(form) if name} - NOUNS


@pytest.mark.parametrize("language", [name for name in languages() if name != "en"])
def test_every_message_is_translated(language):
    other = catalogue(language).forms
    assert set(other) == set(ENGLISH)
    for key, forms in ENGLISH.items():
        assert all(other[key]), key
        assert fields(other[key]) == fields(forms), key
        has_words = re.search("[a-z]{2}", re.sub("{.*?}", "", forms[0]))
        assert not has_words or other[key] != forms or key in SAME_IN_SPANISH, key


def test_the_catalogue_holds_the_keys_in_the_code_and_no_others():
    assert keys.missing(ENGLISH) - RULED_OUT == set()
    assert keys.idle(ENGLISH) == []


def test_every_metric_check_and_verdict_has_its_words():
    notes = {"importance-disagrees", "related-features"}
    own_cases = {"no-better-than-baseline", "requirement-not-met"}
    needed = {f"{part}.{name}" for name in METRICS for part in ("metric", "meaning")}
    needed |= {f"check.{code}.topic" for code in CODES} | {f"step.{code}" for code in set(CODES) - notes - own_cases}
    needed |= {f"verdict.case.{case}" for case in verdict._CASES}
    needed |= {f"step.{case}" for case, (level, _) in verdict._CASES.items() if level != "trial"}
    assert needed - set(ENGLISH) == set()


@pytest.mark.parametrize("key", ["section.errors", "waterfall.title.down", "severity.note", "check.drift.topic"])
def test_a_key_that_is_built_is_missed(key):
    assert key in keys.missing(set(ENGLISH) - {key})


def test_an_idle_key_is_noticed_among_built_ones():
    assert keys.idle([*ENGLISH, "section.epilogue", "waterfall.title.sideways"]) == [
        "section.epilogue",
        "waterfall.title.sideways",
    ]


def test_no_sentence_says_that_a_feature_causes_anything():
    causal = re.compile(r"\b(causes|caused|leads? to higher|results? in|drives?|impacts?|affects?|influences?)\b")
    assert [key for key, forms in ENGLISH.items() if causal.search(" ".join(forms))] == []


@pytest.mark.parametrize("kind", ["boosting", "regression", "multiclass"])
def test_a_spanish_report_holds_no_english_not_even_in_figures(kind):
    html = explainer(kind).report(lang="es", cases="examples").html()
    text = visible_text(html)
    assert re.findall(r"(?i)\b(?:the|and|of|with|is|model|rows?|cases|predicted|observed)\b", text) == []
    assert re.findall(r"\b0\.\d+", re.sub(r"explain .*|\w+=\S+", "", text)) == []


def test_numbers_follow_the_region():
    written = [(say.fixed(12345.678, 1), say.percent(0.345, 1)) for say in map(Language, ("en", "es", "es-MX"))]
    assert written == [("12,345.7", "34.5%"), ("12.345,7", "34,5\xa0%"), ("12,345.7", "34.5\xa0%")]
    assert Language("es")("confusion.misses", 1) + Language("es")("confusion.misses", 2) == "1 omisión2 omisiones"
    assert Language("es").join(["edad", "ingresos"]) == "edad e ingresos"


def test_awkward_numbers_read_well():
    say = Language("en")
    assert [say.fixed(-0.0001, 2), say.exact(0.45000000298, 7), say.exact(2019.0, grouped=False)] == [
        "0.00",
        "0.45",
        "2019",
    ]
    assert [say.percent(share) for share in (0, 1e-7, 0.004, 0.9996, 1)] == ["0%", "<0.01%", "0.4%", "99.96%", "100%"]


@given(st.floats(allow_nan=False, allow_infinity=False, width=32))
def test_a_written_number_reads_back_to_three_digits(value):
    written = Language("en").number(value)
    assert float(written.replace(",", "").replace("−", "-")) == pytest.approx(value, rel=0.006)


def test_readers_see_their_own_names_and_units():
    labels = Labels(
        row="slot",
        action="open a till",
        classes={1: "crowded"},
        columns={"price": Label("ticket price", unit="€"), "load": "bus load"},
    )
    ex = explainer(labels=labels, costs=Costs(miss=3))
    rules = " ".join(ex.rules().frame()["rule"])
    assert re.search(r"hour is \d+:00 to \d+:59", rules)
    assert re.search(r"ticket price is at most [\d.]+\xa0€", rules)
    assert "bus load" in rules
    assert all(words in ex.report(sections=["summary"]).text() for words in ("100 slots", "chance of “crowded”"))


def test_without_costs_a_report_speaks_of_errors():
    text = visible_text(explainer().report().html())
    assert "Errors per 100" in text
    assert not re.search(r"(?i)cost per 100|at a cost of", text)


@pytest.mark.parametrize(
    ("shift", "is_shown", "is_warned"), [(0, False, False), (0.04, True, False), (0.15, True, True)]
)
def test_the_calibration_figure_and_its_check_tell_one_story(shift, is_shown, is_warned):
    X = pd.DataFrame({"side": np.arange(20_000) % 2})
    place = np.arange(20_000) // 2 % 100 / 100
    model = DecisionTreeClassifier().fit(X, place < np.where(X.side, 0.695, 0.295))
    ex = Explainer(model, X, place < np.where(X.side, 0.695 - shift, 0.295 + shift))
    html = ex.report(sections=["performance", "appendix"]).html()
    assert ("off in part of their range" in html) == is_shown
    assert ("too small for a warning" in html) == (is_shown and not is_warned)
    assert ("[miscalibrated]" in html) == is_warned
    assert ("far too high or low" in html) != is_warned


@pytest.mark.parametrize(
    ("low", "high", "value", "expected"),
    [(2016.5, 2017.7, 2017.5812, "2,017.581"), (-93.69, -93.58, -93.61237, "-93.6124"), (0, 90, 17.5812, "17.58")],
)
def test_rounding_keeps_the_digits_in_which_a_column_varies(low, high, value, expected):
    X = pd.DataFrame({"place": np.linspace(low, high, 50)})
    problem = Explainer(DecisionTreeClassifier().fit(X, np.arange(50) > 20), X)._bound.problem
    assert Words(problem, "en").columns.value("place", value, digits=4).replace("\u2212", "-") == expected
