"""A report is safe to hand on, and users' text stays text."""

import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain import Explainer, Labels
from tests.samples import pdf_pages

HOSTILE = [
    "<script>a</script>",
    "\"q\" 'r' &amp;",
    "{{7*7}} {0} {x}",
    "$a_b$ 5%",
    r"C:\New \N\l",
    "=1+1",
    "雨天 🙂",
    "مطر",
    'id="a" url(#b)',
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.drawn, self._last = set(), [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._last = tag

    def handle_data(self, data):
        (self.drawn if self._last == "text" else self.texts).append(data)


def encoded(model, columns):
    return make_pipeline(
        make_column_transformer((OneHotEncoder(handle_unknown="ignore"), columns), remainder="passthrough"), model
    )


def hostile_explainer(column, category):
    random = np.random.default_rng(0)
    X = pd.DataFrame({column: random.choice([category, "plain", "usual"], 600), "x": random.normal(size=600)})
    y = np.where((X[column] == category) ^ (random.random(600) < 0.1), category, "plain")
    model = encoded(DecisionTreeClassifier(max_depth=2), [column]).fit(X[:300], y[:300])
    return Explainer(model, X[300:], y[300:], positive=category, labels=Labels(action=column))


@pytest.mark.parametrize("text", HOSTILE)
def test_text_passes_unharmed_through_html_matplotlib_and_graphviz(text, tmp_path):
    ex = hostile_explainer(text, text)
    report = ex.report(title=text, author=text, sections=["summary", "importance", "profiles", "rules"])
    page = Page(report.html())
    assert "script" not in page.tags
    assert page.texts.count(text) >= 3
    assert page.drawn.count(text) >= 3
    assert json.loads(report.json())["model"]["features"][0] == text
    drawing = ElementTree.parse(ex.tree().save(tmp_path / "tree.svg"))
    assert text in " ".join(element.text or "" for element in drawing.iterfind(".//{*}text"))


def test_hostile_text_reaches_the_pdf_and_controls_do_not_reach_a_terminal():
    ex = hostile_explainer("<b>a</b>\x00\x1b[2J", "$x^$ {y}")
    report = ex.report(title="</style><i>", sections=["summary", "importance", "rules"])
    text = " ".join(pdf_pages(report.pdf()))
    assert all(part in text for part in ("</style><i>", "<b>a</b>", "$x^$ {y}"))
    assert "\x1b" not in report.text() + ex.tree().text() + ex.rules().text()


def patients():
    random = np.random.default_rng(1)
    rows = pd.DataFrame(
        {
            "name": [f"SECRET-name-{n}" for n in range(600)],
            "ward": random.choice(["north", "south"], 600).astype(object),
            "income": random.integers(10**6, 10**7, 600) + 0.5,
            "age": random.integers(20, 90, 600),
        },
        index=[f"SECRET-id-{n}" for n in range(600)],
    )
    rows["bill"] = rows["income"] / 3 + 1e6 * (rows["ward"] == "north")
    rows.loc[rows.index[[7, 400]], ["ward", "bill"]] = "SECRET-ward", 77_777_777.0
    return rows


@pytest.mark.parametrize("by", [None, "ward", "name"])
@pytest.mark.parametrize("model", [DecisionTreeRegressor(), RandomForestRegressor(10)], ids=["tree", "forest"])
def test_a_report_holds_no_row_no_unused_column_and_no_path(model, by, tmp_path):
    rows = patients()
    inputs = ["ward", "income", "age"]
    model = encoded(model.set_params(random_state=0), ["ward"]).fit(rows[inputs][:300], rows["bill"][:300])
    report = Explainer(model, rows[300:], "bill", train=rows[:300], by=by).report(templates=tmp_path)
    for content in (report.html(), report.json()):
        text = re.sub(r"base64,[^\"]+", "", content).replace(",", "")
        assert "SECRET" not in text
        assert str(tmp_path) not in text
        assert "77777777" not in text
        assert not set(re.findall(r"\d{7}\.5\b", text)) & set(rows["income"].astype(str))
    assert min(row["n"] for row in report.to_dict()["errors"]["values"]) >= 5
    assert report.to_dict()["cases"]["cases"][0]["kind"] == "typical"


def test_giving_the_rows_twice_does_not_make_a_rare_category_common():
    rows = patients()
    rows.loc[rows.index[:2], "ward"] = "SECRET-ward"
    model = encoded(RandomForestRegressor(10, random_state=0), ["ward"]).fit(rows[["ward", "age"]], rows["bill"])
    assert "SECRET" not in Explainer(model, rows, "bill", train=rows).report().json()


def test_a_profile_stops_short_of_the_last_few_rows():
    X = pd.DataFrame({"size": np.r_[1.0, np.random.default_rng(0).uniform(20, 90, 79)]})
    y = np.r_[98_765.0, X["size"][1:]]
    model = DecisionTreeRegressor(max_depth=3).fit(X, y)
    assert "98765" not in Explainer(model, X, y).report(sections=["profiles"]).json()


def test_real_rows_appear_on_request():
    rows = patients()
    model = DecisionTreeRegressor(max_depth=3).fit(rows[["income"]], rows["bill"])
    cases = Explainer(model, rows, "bill").report(cases=["SECRET-id-3", "examples"], sections=["cases"]).to_dict()
    assert [case["kind"] for case in cases["cases"]["cases"]] == ["row", "usual", "bad"]
    assert cases["cases"]["cases"][0]["inputs"] == {"income": rows["income"].iloc[3]}
