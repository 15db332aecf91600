import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from explain import Explainer
from explain.explanation.monotonicity import monotonicity

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(
    {"income": RANDOM.lognormal(size=400), "debt": RANDOM.normal(size=400), "age": RANDOM.normal(size=400)}
)
RISK = X["debt"] - np.log(X["income"]) + RANDOM.normal(size=400)
BAD = (RISK > 0).astype(int)


def by_brute_force(predict, rows, name, values):
    copies = rows.loc[rows.index.repeat(len(values))].assign(**{name: np.tile(np.sort(values), len(rows))})
    curves = predict(copies).reshape(len(rows), -1)
    rise = (curves - np.minimum.accumulate(curves, axis=1)).max(axis=1)
    return rise, (np.maximum.accumulate(curves, axis=1) - curves).max(axis=1)


@pytest.mark.parametrize(
    ("step", "inverse"),
    [(None, lambda t: t), (StandardScaler(), lambda t: t * X["income"].std(ddof=0) + X["income"].mean())],
)
def test_every_threshold_is_tried_though_the_rows_hold_few_values(step, inverse):
    model = make_pipeline(step, forest := RandomForestRegressor(4, max_depth=5, random_state=0)).fit(X, RISK)
    cuts = np.unique(np.concatenate([t.tree_.threshold[t.tree_.feature == 0] for t in forest.estimators_]))
    values = inverse(np.array([cuts[0] - 0.01, *(cuts[1:] + cuts[:-1]) / 2, cuts[-1] + 1]))
    rows, weight = X[:12], np.arange(1, 13)
    rise, fall = by_brute_force(model.predict, rows, "income", values)
    result = Explainer(model, rows, sample_weight=weight).monotonicity()
    found = result.frame().loc["income"]
    assert result.exact
    assert (found["direction"], found["trend"]) == ("both", "falls")
    assert found["share_reversed"] == pytest.approx(np.average(rise > 1e-9, weights=weight))
    assert found[["largest_reversal", "largest_fall"]].tolist() == pytest.approx([rise.max(), fall.max()])


def test_a_dip_between_two_known_values_is_found_behind_a_logarithm():
    train = pd.DataFrame({"x": [1, 5, 5.001, 5.002, 9, 20.0], "unused": 0.0})
    model = make_pipeline(FunctionTransformer(np.log1p), DecisionTreeRegressor()).fit(train, [0, 2, 1.5, 2, 3, 4])
    table = Explainer(model, train.iloc[[0, -1]].assign(x=[0.5, 20.5])).monotonicity().frame()
    assert table["direction"].tolist() == ["both", "flat"]
    assert table.loc["x", ["share_reversed", "largest_reversal"]].tolist() == pytest.approx([1, 0.5])


def constrained(library):
    if library == "sklearn":
        return HistGradientBoostingClassifier(max_iter=15, monotonic_cst={"income": -1, "debt": 1})
    module = pytest.importorskip(library)
    if library == "xgboost":
        return module.XGBClassifier(n_estimators=15, monotone_constraints={"income": -1, "debt": 1})
    if library == "lightgbm":
        return module.LGBMClassifier(n_estimators=15, monotone_constraints=[-1, 1, 0], verbose=-1)
    return module.CatBoostClassifier(15, monotone_constraints=[-1, 1, 0], verbose=0, allow_writing_files=False)


@pytest.mark.parametrize("library", ["sklearn", "xgboost", "lightgbm", "catboost"])
def test_declared_constraints_stand_beside_what_is_found(library):
    model = constrained(library).fit(X, BAD)
    for positive, expected in ((1, ["falls", "rises"]), (0, ["rises", "falls"])):
        table = Explainer(model, X, positive=positive).monotonicity().frame()
        assert table["declared"][:2].tolist() == table["direction"][:2].tolist() == expected
        assert pd.isna(table.loc["age", "declared"])
        assert table["share_reversed"][:2].tolist() == [0, 0]


def test_constraints_follow_a_pipeline_that_reorders_and_negates():
    rows = X.assign(home=np.tile(["own", "rent"], 200))
    prepare = make_column_transformer(
        (OneHotEncoder(), ["home"]), (FunctionTransformer(np.negative), ["debt"]), (StandardScaler(), ["age", "income"])
    )
    boosting = HistGradientBoostingClassifier(max_iter=15, monotonic_cst=[0, 0, -1, 0, -1])
    ex = Explainer(make_pipeline(prepare, boosting).fit(rows, BAD), rows)
    assert ex.monotonicity().frame()["declared"].dropna().to_dict() == {"income": "falls", "debt": "rises"}
    data = ex.report(sections=["profiles"]).to_dict()
    assert data["profiles"]["tables"]["monotonicity"]["rows"][0]["declared"] == "only falls"
    steps = "ColumnTransformer (OneHotEncoder; FunctionTransformer (negative); StandardScaler)"
    assert data["model"]["steps"] == [steps, "HistGradientBoostingClassifier"]


def test_an_estimate_or_a_sample_is_never_called_exact():
    mixed = make_pipeline(PCA(), DecisionTreeRegressor(max_depth=4)).fit(X, RISK)
    result = Explainer(mixed, X[:50]).monotonicity()
    assert not result.exact
    assert "there may be more reversals" in result._repr_html_()
    sampled = monotonicity(Explainer(DecisionTreeRegressor().fit(X, RISK), X)._bound, 0, 1)
    assert (sampled.exact, sampled.n_rows) == (False, 200)
    assert sampled.plot().axes


def test_the_report_has_it_only_for_a_sign_off():
    model = DecisionTreeRegressor(max_depth=4).fit(X, RISK)
    for options in ({}, {"require": {"r2": "> 0"}}):
        tables = Explainer(model, X, RISK, **options).report(sections=["profiles"]).to_dict()["profiles"]["tables"]
        assert ("monotonicity" in tables) == bool(options)
