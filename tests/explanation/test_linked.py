"""The truth is the same model behind a function that makes its columns from the raw ones."""

import itertools
import math
import pickle
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_validate
from sklearn.tree import DecisionTreeClassifier

import explain
from explain import Explainer, InputError
from explain.cli import main
from tests.estimated import by_estimate

PLANS = ["basic", "plus", "pro"]
FEATURES = ("income", "hour", "plan")


def prepared(raw):
    angle = 2 * np.pi * raw.hour / 24
    plan = pd.get_dummies(raw.plan.astype(pd.CategoricalDtype(PLANS)), prefix="plan")
    made = {"log_income": np.log(raw.income), "hour_sin": np.sin(angle), "hour_cos": np.cos(angle)}
    return raw[["income"]].assign(**made).join(plan)


def drawn(n, seed):
    random = np.random.default_rng(seed)
    raw = pd.DataFrame(
        {"income": random.lognormal(3, 0.5, n), "hour": random.integers(0, 24, n), "plan": random.choice(PLANS, n)}
    )
    score = 2 * raw.hour.between(16, 19) + 2 * (raw.plan == "pro") + 2 * np.log(raw.income) - 7
    return raw, score + random.logistic(size=n) / 2 > 0


RAW, Y = drawn(600, 0)
X = prepared(RAW)


@pytest.fixture(scope="module")
def model():
    return RandomForestClassifier(8, max_depth=5, random_state=0).fit(X, Y)


@pytest.fixture(scope="module")
def ex(model):
    return Explainer(model, X, Y, groups=False)


def chance(model, raw):
    return model.predict_proba(prepared(raw))[:, 1]


def test_each_set_is_one_feature_everywhere(ex):
    assert ex.features == FEATURES
    assert ex.linked == {"income": ("log_income",), "hour": ("hour_sin", "hour_cos"), "plan": tuple(X.columns[-3:])}
    assert set(ex.permutation_importance().frame().index) == set(ex.trace(0).frame().index) == set(FEATURES)
    assert set(ex.interactions().frame()[["first", "second"]].to_numpy().ravel()) <= set(FEATURES)
    assert len(ex.errors("plan").frame()) == 3


def test_shap_values_are_those_of_the_raw_columns(ex, model):
    background, row = RAW[:20], RAW.iloc[30]
    expected = dict.fromkeys(FEATURES, 0.0)
    for order in itertools.permutations(FEATURES):
        for at, name in enumerate(order):
            before, after = (chance(model, background.assign(**row[list(order[:n])])).mean() for n in (at, at + 1))
            expected[name] += (after - before) / 6
    np.testing.assert_allclose(ex.shap(X[30:31], background=X[:20]).values[0], list(expected.values()), atol=1e-9)


@pytest.mark.parametrize("estimated", [False, True])
def test_profiles_rebuild_the_linked_columns(model, estimated):
    if estimated:
        model = by_estimate(DecisionTreeClassifier(max_depth=4, random_state=0)).fit(X, Y)
    ex = Explainer(model, X, Y)
    for name, grid in (("hour", [3, 17]), ("plan", None), ("income", [0.5, 12.3, 900])):
        found = ex.profile(name, grid=grid).frame()
        expected = [chance(model, RAW.assign(**{name: value})).mean() for value in found["value"]]
        np.testing.assert_allclose(found["prediction"], expected)
    trace = ex.trace(3)
    assert trace.start + trace.contributions.sum() == pytest.approx(chance(model, RAW[3:4])[0])


def test_what_ifs_and_edits_are_possible_rows(ex, model):
    changes = [(row, found) for row in range(6) for found in ex.trace(row).counterfactuals]
    assert {name for _, found in changes for name in found.changes} == set(FEATURES)
    for row, found in changes:
        expected = chance(model, RAW[row : row + 1].assign(**found.changes))[0]
        assert found.prediction == pytest.approx(expected)
        assert ex.trace(row, inputs=found.changes).prediction == pytest.approx(expected)


def test_a_program_that_names_members_still_runs(model):
    ex = Explainer(model, X, Y, by="hour_sin", labels={"plan_pro": "the dear plan"}, groups=False)
    assert ex.trace(0, fixed=["plan_basic", "hour_cos", "plan_pro"]).fixed == ("plan", "hour")
    assert ex.profile().feature == ex.profile(2).feature == "hour"
    assert ex.profile("plan_pro", grid=[1]).frame()["value"].tolist() == ["pro"]
    edited = ex.trace(0, inputs={"plan_pro": True})
    assert edited.prediction == pytest.approx(chance(model, RAW[:1].assign(plan="pro"))[0])
    assert "the dear plan" in edited.text() and not edited.case.broken
    assert ex.trace(inputs=X.iloc[5].to_dict()).prediction == pytest.approx(chance(model, RAW[5:6])[0])


def test_rows_that_break_a_link_get_the_models_own_prediction(ex, model):
    odd = prepared(drawn(40, 1)[0]).assign(plan_pro=True, hour_sin=0.123, log_income=4.0)
    own = model.predict_proba(odd)[:, 1]
    np.testing.assert_allclose(ex.shap(odd).output, own)
    np.testing.assert_allclose(ex.score(odd)["prediction"], own)
    trace = ex.trace(inputs=odd.iloc[0].to_dict())
    assert trace.prediction == pytest.approx(own[0])
    assert {"hour", "income"} <= set(trace.case.broken) and "could not occur" in trace.text()


@pytest.mark.parametrize("single", [False, True])
def test_rules_and_their_sql_run_on_the_users_own_columns(model, single):
    model = DecisionTreeClassifier(max_depth=6, random_state=0).fit(X, Y) if single else model
    rules, new = Explainer(model, X, Y).rules(), prepared(drawn(500, 2)[0])
    assert {condition.feature for rule in rules for condition in rule.conditions} == set(FEATURES)
    database = sqlite3.connect(":memory:")
    database.create_function("ATAN2", 2, math.atan2)
    database.create_function("FLOOR", 1, math.floor)
    new.to_sql("t", database)
    answers = pd.read_sql(rules.to_sql(table="t"), database)["prediction"]
    database.close()
    np.testing.assert_array_equal(answers, rules.predict(new))
    assert (answers == model.predict(new)).mean() >= (1 if single else 0.85)


def test_scores_take_links_from_anything_but_the_batch(ex, model):
    def reasons(scores):
        return set(scores.filter(regex=r"^reason_\d$").stack().dropna())

    assert "plan" not in reasons(explain.score(model, X))
    assert reasons(explain.score(model, X, background=X[:80])) == reasons(ex.score()) == set(FEATURES)
    assert ex.score().columns[0] == "prediction"
    whole = explain.score(model, X, linked=ex.linked, shap=True)
    np.testing.assert_allclose(whole.filter(like="shap_"), ex.shap().values, atol=1e-12)
    pd.testing.assert_frame_equal(explain.score(model, X[7:8], linked=ex.linked, shap=True), whole[7:8])
    copy = pickle.loads(pickle.dumps(ex._bound.model))
    np.testing.assert_allclose(copy.predict(RAW)[:, 0], chance(model, RAW))


@pytest.mark.parametrize(("lang", "words"), [("en", "count as one input"), ("es", "cuentan como un solo dato")])
def test_the_report_says_so(ex, tmp_path, lang, words):
    ex.report(lang=lang, sections=["importance", "cases"]).save(tmp_path / "r.html")
    assert words in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_linked_overrides(model):
    assert Explainer(model, X, linked=False).features == tuple(X)
    assert Explainer(model, X, linked={"tier": list(X)[-3:]}).features == (*list(X)[:4], "tier")
    for given, message in (({"a": ["hour_sine"]}, "hour_sin"), (["a"], "mapping"), ({"a": []}, "no other")):
        with pytest.raises(InputError, match=message):
            Explainer(model, X, linked=given)


def test_folds_share_the_links():
    folds = cross_validate(DecisionTreeClassifier(max_depth=3), X, Y, cv=2, return_estimator=True, return_indices=True)
    assert Explainer.from_cv(folds, X, Y).permutation_importance().frame().index.isin(FEATURES).all()


def test_lags_and_ratios_never_move_alone():
    from explain.explanation.cases import typical_case

    random = np.random.default_rng(0)
    level = pd.Series(np.convolve(random.normal(size=540), np.ones(40), "valid"))
    rows = pd.DataFrame({"lag_1": level.shift(1), "lag_2": level.shift(2), "other": random.normal(size=501)})
    rows = rows.assign(debt=random.uniform(1, 9, 501), pay=random.uniform(1, 9, 501))[2:]
    rows = rows.assign(burden=rows.debt / rows.pay)
    y = level[2:] + 3 * rows.other + rows.burden > 1
    model = HistGradientBoostingClassifier(max_iter=20, max_depth=3).fit(rows, y)
    ex = Explainer(model, rows, y)
    table = ex.permutation_importance().frame()
    sets = {frozenset([name, *others]) for name, others in table["shuffled_with"].items()}
    assert sets == {frozenset(names) for names in (["lag_1", "lag_2"], ["other"], ["debt", "pay", "burden"])}
    mixed = pd.concat(
        [rows.assign(**rows[["lag_1", "lag_2"]].sample(frac=1, random_state=s).set_axis(rows.index)) for s in range(20)]
    )
    rise = log_loss(np.tile(y, 20), model.predict_proba(mixed)) - log_loss(y, model.predict_proba(rows))
    assert table["importance"].iloc[0] == pytest.approx(rise, rel=0.1)
    assert {name for row in range(2, 30, 3) for found in ex.trace(row).counterfactuals for name in found.changes} == {
        "other"
    }
    assert ex.trace(5, inputs={"lag_1": 0.5}).case.broken == ("lag_1", "lag_2")
    case = typical_case(ex._bound).frame.iloc[0]
    assert case.burden == pytest.approx(case.debt / case.pay)
    assert "could not occur" in ex.profile("lag_1")._repr_html_()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--linked", "none"], set(X)),
        (["--linked", "tier=plan_basic,plan_plus,plan_pro"], {*list(X)[:4], "tier"}),
        ([], {*list(X)[:2], "hour", *list(X)[4:]}),
    ],
)
def test_the_command_line_wins_over_the_stored_links(model, tmp_path, monkeypatch, options, expected):
    monkeypatch.chdir(tmp_path)
    Path("m.pkl").write_bytes(pickle.dumps(model))
    X[:50].to_csv("x.csv", index=False)
    Path("r.toml").write_text('linked = { hour = ["hour_sin", "hour_cos"] }')
    arguments = ["score", "m.pkl", "x.csv", "-o", "s.csv", "--trust-pickle", "--shap", "--config", "r.toml", *options]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert {name.removeprefix("shap_") for name in pd.read_csv("s.csv").filter(like="shap_")} == expected
