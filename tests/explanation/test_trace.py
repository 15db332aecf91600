import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from explain import Costs, Explainer, InputError
from explain.report.sections.waterfall import rounded_to_add_up
from tests.samples import FEATURES, explainer, fitted, pdf_pages, splits

WHERE = {"day": 170, "hour": 17}
LABEL = 170 * 24 + 17
KINDS = ["boosting", "forest", "regression", "multiclass"]


def own(kind, rows):
    model = fitted(kind)[0]
    if kind == "regression":
        return model.predict(rows[FEATURES])
    probabilities = model.predict_proba(rows[FEATURES])
    return probabilities.max(axis=1) if kind == "multiclass" else probabilities[:, 1]


@pytest.mark.parametrize("kind", KINDS)
def test_contributions_lead_from_the_start_to_the_models_own_prediction(kind):
    ex, row = explainer(kind), splits()[2].loc[[LABEL]]
    for trace in (ex.trace(LABEL), ex.trace(where=WHERE), ex.trace(inputs=row.iloc[0].to_dict()), ex.trace(inputs=row)):
        assert trace.prediction == pytest.approx(own(kind, row)[0], abs=1e-12)
        assert trace.start + trace.contributions.sum() == pytest.approx(trace.prediction, abs=1e-9)
    assert ex.trace(LABEL).observed == row[fitted(kind)[1]].iloc[0]
    assert ex.trace(inputs=row).observed is None


@pytest.mark.parametrize("kind", KINDS)
def test_the_waterfall_adds_up_as_printed(kind):
    ex = explainer(kind)
    for label in splits()[2].index[::150]:
        table = ex.trace(label).report().sections[0].blocks[1].table
        *steps, end = (float(text.replace("−", "-").rstrip("%")) for _, text in table.rows)
        assert sum(steps) == pytest.approx(end, abs=1e-9)


@given(st.floats(-100, 100), st.lists(st.floats(-50, 50), min_size=1, max_size=9), st.integers(0, 3))
def test_rounding_moves_no_step_by_more_than_its_last_digit(start, changes, decimals):
    end = start + sum(changes)
    printed = rounded_to_add_up(start, np.array(changes), end, decimals)
    assert round(start, decimals) + printed.sum() == pytest.approx(round(end, decimals), abs=1e-9)
    assert np.abs(printed - changes).max() <= 1.000001 * 10.0**-decimals


def test_the_way_through_forests_and_boosting_is_the_models_own():
    row = splits()[2].loc[[LABEL], FEATURES]
    votes = [tree.predict_proba(row.to_numpy())[0, 1] for tree in fitted("forest")[0].estimators_]
    stages = [p[0, 1] for p in fitted("boosting")[0].staged_predict_proba(row)]
    assert explainer("forest").trace(LABEL).votes == pytest.approx(votes)
    assert explainer("boosting").trace(LABEL).stages == pytest.approx(stages)


def test_counterfactuals_flip_the_real_model_and_leave_fixed_inputs_alone():
    ex, test = explainer(threshold=0.3), splits()[2]
    traces = [ex.trace(label, fixed=["hour"]) for label in test.index[::60]]
    assert sum(len(trace.counterfactuals) for trace in traces) > len(traces)
    for label, trace in zip(test.index[::60], traces, strict=True):
        for found in trace.counterfactuals:
            p = own("boosting", test.loc[[label]].assign(**found.changes))[0]
            assert (p >= 0.3) != trace.flagged
            assert found.prediction == pytest.approx(p)
            assert "hour" not in found.changes


def test_a_miss_carries_its_cost():
    ex, test = explainer(costs=Costs(miss=3, false_alarm=1)), splits()[2]
    trace = ex.trace(test.index[(test["busy"] == 1) & ~ex.flagged][0])
    assert (trace.flagged, trace.observed, trace.cost, trace.threshold) == (False, 1, 3, 0.25)
    assert "a miss, at a cost of 3" in trace.text()


def test_inputs_are_placed_in_the_training_data():
    table = explainer().trace(LABEL, inputs={"price": 14.0}).frame()
    assert list(table.index[table["is_outside"]]) == ["price"]
    load = splits()[2]["load"][LABEL]
    assert table["share_below"]["load"] == pytest.approx((splits()[0]["load"] < load).mean())


def test_similar_rows_leave_out_the_row_itself():
    X = pd.DataFrame({"x": np.arange(400.0)})
    y = np.where(np.arange(400) == 50, 1, X["x"] >= 200)
    similar = Explainer(DecisionTreeClassifier(max_depth=1).fit(X, y), X, y).trace(50).similar
    assert (similar.n, similar.observed[0]) == (25, 0)


def test_a_pipelines_case_shows_source_values_and_what_became_of_them():
    rows = splits()[0].assign(site=["north", "east"] * 1440)
    steps = make_column_transformer((OneHotEncoder(), ["site"]), (StandardScaler(), ["price"]))
    model = make_pipeline(steps, DecisionTreeClassifier(max_depth=5)).fit(rows[["site", "price"]], rows["busy"])
    trace = Explainer(model, rows, "busy").trace(3)
    assert trace.prepared().to_numpy() == pytest.approx(steps.transform(rows.loc[[3]]))
    assert "site_east = 1" in " ".join(trace.text().split())
    assert "Is price" in trace.text()


@pytest.mark.parametrize("lang", ["en", "es"])
@pytest.mark.parametrize("kind", ["forest", "regression"])
def test_a_case_saves_in_every_format(kind, lang, tmp_path):
    trace = explainer(kind).trace(where=WHERE)
    report = trace.report(lang=lang)
    statement = {"en": "Importance is not causal.", "es": "La importancia no es causal."}[lang]
    pages = pdf_pages(report.save(tmp_path / "case.pdf").read_bytes())
    data = json.loads(report.save(tmp_path / "case.json").read_text())
    assert len(pages) <= 2
    assert all(statement in text for text in (pages[0], report.html(), data["not_causal"], trace.text(lang=lang)))
    assert data["case"]["prediction"] == trace.prediction


def test_long_names_and_a_deep_tree_still_fit_two_pages():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X = X.rename(columns="Customer reported {} at the most recent scheduled visit".format)
    model = make_pipeline(StandardScaler(), DecisionTreeClassifier(random_state=0)).fit(X, y)
    pages = pdf_pages(Explainer(model, X, y, costs=Costs(miss=5)).trace(19).report(lang="es", paper="Letter").pdf())
    assert len(pages) == 2
    assert "se entrenó con este caso" in pages[0]


def test_fingerprints_change_with_the_model_or_the_data_and_nothing_else():
    test, model = splits()[2], fitted("boosting")[0]

    def prints(model, rows):
        return dict(Explainer(model, rows, "busy").trace(LABEL).fingerprints)

    usual = prints(model, test)
    assert prints(model, test[test.columns[::-1]].astype({"hour": float})) == usual
    assert prints(model, test.assign(price=test["price"] + (test.index == LABEL)))["data"] != usual["data"]
    assert prints(fitted("forest")[0], test)["model"] != usual["model"]


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ({"where": {"day": 170}}, "24 rows match day=170. Narrow it down with another column, such as hour=0"),
        ({"where": {"day": 999, "hour": 3}}, "No row has day=999. The nearest day is 209"),
        ({"where": {"level": "hihg"}}, "Did you mean 'high'"),
        ({"where": {"huor": 3}}, "Did you mean 'hour'"),
        ({"row": 5}, "No row has the index label 5"),
        ({"inputs": {"hour": 3}}, "no value for 'load', 'price', 'noise'"),
        ({"row": LABEL, "inputs": {"price": "dear"}}, "'price' is 'dear'. Give a number"),
        ({"row": LABEL, "fixed": ["prise"]}, "Did you mean 'price'"),
        ({}, "No row was picked"),
    ],
)
def test_a_bad_selector_says_how_to_mend_it(selector, message):
    with pytest.raises(InputError, match=message):
        explainer().trace(**selector)
