"""What the pages on single cases say."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from explain import Explainer
from tests.samples import FEATURES, explainer, fitted, splits, visible_text


def what_ifs(text):
    for changes, percent in re.findall(
        r"With (.*?), the model would (?:not )?flag it \((.*?)%", " ".join(text.split())
    ):
        pairs = re.findall(r"(\w+) at (\S+)", changes.replace("−", "-").replace(",", "").replace(":00", ""))
        yield {name: float(value) for name, value in pairs}, float(percent)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_printed_what_if_flips_the_decision_where_only_late_digits_decide(scale):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": scale * (1234.5 + random.random(400) / 100), "b": random.random(400)})
    y = X["a"].rank() + 40 * X["b"] > 220
    model = HistGradientBoostingClassifier(max_iter=10).fit(X, y)
    ex, n_tried = Explainer(model, X, y), 0
    for row in range(8):
        trace = ex.trace(row)
        for changes, percent in what_ifs(trace.text()):
            own = model.predict_proba(X.iloc[[row]].assign(**changes))[0, 1]
            assert (own >= 0.5) != trace.flagged
            assert percent == pytest.approx(100 * own, abs=0.051)
            n_tried += 1
    assert n_tried >= 8


def test_the_constructed_cases_what_ifs_hold_as_printed_and_are_no_rows_values():
    report = explainer().report(sections=["cases"])
    case = report.to_dict()["cases"]["cases"][0]
    inputs = {name: float(text.replace("−", "-").removesuffix(":00")) for name, text in case["inputs"].items()}
    printed = list(what_ifs(report.text()))
    assert len(printed) >= 2
    for changes, percent in printed:
        own = fitted("boosting")[0].predict_proba(pd.DataFrame([inputs | changes])[FEATURES])[0, 1]
        assert (own >= 0.5) != case["flagged"]
        assert percent == pytest.approx(100 * own, abs=0.051)
        assert changes.get("load") not in set(pd.concat(splits())["load"])


def test_with_many_classes_the_table_has_the_waterfalls_signs():
    X, y = load_wine(return_X_y=True, as_frame=True)
    ex, n_opposed = Explainer(HistGradientBoostingClassifier(max_iter=10).fit(X, y), X, y), 0
    for row in (0, 70, 150):
        trace = ex.trace(row, output=1)
        table = next(b for b in trace.report().sections[0].blocks if getattr(b, "key", "") == "inputs")
        shown = {cells[0]: float(cells[-1].replace("−", "-")) for cells in table.rows}
        assert list(shown.values()) == pytest.approx(list(100 * trace.contributions[list(shown)]), abs=0.051)
        n_opposed += sum(record["raw"] * record["contribution"] < 0 for record in table.records)
    assert n_opposed


def test_every_case_outside_the_training_range_says_so():
    train, _, test = splits()
    far = test.assign(price=np.where(test.index < test.index[3], 99, 5), load=0.0, noise=0.0)
    model = DecisionTreeClassifier(max_depth=2).fit(train[FEATURES], train["busy"])
    ex = Explainer(model, far, "busy", train=(train, train["busy"]))
    html = ex.report(sections=["cases"], cases=list(test.index[:5])).html()
    assert visible_text(html).count("lies outside the known data") == 3


def test_an_edited_case_says_what_was_changed():
    row = splits()[2].iloc[5]
    text = " ".join(explainer().trace(row.name, inputs={"price": 9.75, "hour": row["hour"]}).text().split())
    assert f"An edited copy of row {row.name}" in text
    assert f"changed: price from {row['price']:g} to 9.75." in text
    assert text.count("(edited)") == 1
