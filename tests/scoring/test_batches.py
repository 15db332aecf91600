"""A row's result depends on the model and the background alone, and a batch that lacks a column is stopped."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from xgboost import XGBClassifier

from explain import Costs, Explainer, InputError, ModelError, score
from explain.inputs.tables import delimited
from explain.scoring import job, scorer
from tests.estimated import by_estimate

random = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "income": random.normal(size=900).round(3),
        "rare": np.where(random.random(900) < 0.05, random.normal(3, size=900).round(3), np.nan),
        "idle": 1.0,
        "city": pd.Categorical(random.choice(["Ayr", "Bath", "Cork", "Derry"], 900)),
    }
)
y = (X["income"] + 2 * (X["city"] == "Bath") + 3 * (X["rare"] > 2.5) + random.normal(0, 0.3, 900) > 1).astype(int)
NUMBERS = ["income", "rare", "idle"]


def forest():
    return RandomForestClassifier(8, max_depth=4, random_state=0)


def piped(estimator):
    encoder = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(make_column_transformer((encoder, ["city"]), (SimpleImputer(), NUMBERS)), estimator)


def catboost(**options):
    return CatBoostClassifier(20, depth=3, cat_features=["city"], verbose=0, allow_writing_files=False, **options)


MODELS = {
    "pipeline": lambda: piped(forest()),
    "calibrated": lambda: CalibratedClassifierCV(piped(forest()), cv=2),
    "estimated": lambda: by_estimate(piped(forest())),
    "histogram": lambda: HistGradientBoostingClassifier(max_iter=10, categorical_features="from_dtype"),
    "lightgbm": lambda: LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1),
    "xgboost": lambda: XGBClassifier(n_estimators=10, enable_categorical=True, n_jobs=1),
    "catboost": lambda: catboost(thread_count=1),
    "catboost-one-hot": lambda: catboost(thread_count=1, one_hot_max_size=9),
}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return MODELS[request.param]().fit(X, y)


@pytest.fixture(scope="module")
def exact():
    return MODELS["pipeline"]().fit(X, y)


@pytest.fixture(scope="module")
def estimated():
    return MODELS["estimated"]().fit(X, y)


@pytest.fixture
def forms(tmp_path, monkeypatch):
    """The same rows as a frame, two files and a Dask DataFrame, all cut into small blocks."""
    monkeypatch.setattr(job, "FIRST_ROWS", 40)
    monkeypatch.setattr(scorer, "BLOCK_VALUES", 30 * 45)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1000)

    def of(rows):
        rows.to_csv(tmp_path / "rows.csv", index=False)
        rows.to_parquet(tmp_path / "rows.parquet", index=False, row_group_size=50)
        return rows, tmp_path / "rows.csv", tmp_path / "rows.parquet", dd.from_pandas(rows, npartitions=3)

    return of


def assert_same(found, expected):
    found = found.compute(scheduler="synchronous") if hasattr(found, "compute") else found
    found, expected = (
        own.reset_index(drop=True).astype(object).where(own.notna().to_numpy(), None) for own in (found, expected)
    )
    assert_frame_equal(found, expected, check_dtype=False, atol=1e-12)


def test_a_row_scores_the_same_in_any_company(model):
    options = {"background": X[800:820], "shap": True}
    whole = score(model, X[:40], **options)
    assert whole["reason_1"].notna().all()
    assert_same(score(model, X[:40][::-1], **options)[::-1], whole)
    assert_same(score(model, X[7:8], **options), whole[7:8])
    values = Explainer(model, X).shap(X[:40], background=X[800:820]).values
    assert_allclose(whole.filter(like="shap_"), values, atol=1e-12)


def test_every_form_of_data_and_background_agrees(estimated, forms, tmp_path):
    X[800:820].to_csv(tmp_path / "usual.csv", index=False)
    expected = score(estimated, X[:100], background=X[800:820])
    for data in forms(X[:100]):
        assert_same(score(estimated, data, background=tmp_path / "usual.csv"), expected)
    with pytest.raises(InputError, match="would replace the input"):
        score(estimated, X, background=tmp_path / "usual.csv", output=tmp_path / "usual.csv")


def test_a_background_is_asked_for_only_where_it_is_needed(estimated):
    with pytest.raises(InputError, match="background="):
        score(estimated, X)
    with pytest.raises(InputError, match=r"background.*'income'"):
        score(estimated, X, background=X.drop(columns="income"))
    with pytest.raises(InputError, match="background has no rows"):
        score(estimated, X, background=X[:0])
    assert_allclose(score(estimated, X, reasons=0)["prediction"], estimated.predict_proba(X)[:, 1])
    ex = Explainer(estimated, X[:60])
    assert_same(ex.score(X[5:6]), ex.score()[5:6])
    assert_same(ex.score(X[:5], background=X[70:90]), score(estimated, X[:5], background=X[70:90]))


def test_an_array_is_a_background_for_a_model_without_names():
    rows = X[["income", "idle"]]
    model = by_estimate(forest()).fit(rows.to_numpy(), y)
    usual = rows[800:].to_numpy()
    named = score(model, rows[:9].assign(key="k"), ids="key", background=usual)
    assert_allclose(named["reason_1_effect"], score(model, rows[:9].to_numpy(), background=usual)["reason_1_effect"])
    assert set(named["reason_1"]) == {"income"}


def test_the_threshold_does_not_depend_on_the_batch(exact, tmp_path):
    options = {"validation": (X[:300], y[:300]), "costs": Costs(miss=9, false_alarm=1), "output": tmp_path / "s.csv"}
    chosen = {score(exact, rows, **options).threshold for rows in (X[:300], X[:200], X[500:])}
    assert len(chosen) == 1
    assert chosen != {0.1}


@pytest.mark.parametrize("step", [lambda rows: rows - rows.mean(), lambda rows: rows.fillna(rows.max())])
def test_a_step_that_mixes_rows_is_refused(step, forms):
    rows = X[["income"]].sort_values("income", ignore_index=True)
    model = make_pipeline(FunctionTransformer(step), forest()).fit(rows, rows["income"] > 0)
    rows = pd.concat([rows[:50], rows.sample(150, random_state=0)], ignore_index=True)
    rows.loc[100::2] = np.nan
    rows.loc[134] = -3.0
    with pytest.raises(ModelError, match="other rows"):
        score(model, forms(rows)[0], reasons=0)


def test_an_empty_column_stops_the_job(model):
    rows = X.assign(income=np.nan)
    with pytest.raises(InputError, match=r"'income' has no value in any of the 900 rows.*--allow-unknown"):
        score(model, rows, reasons=0)
    allowed = score(model, rows, reasons=0, allow_unknown="income")
    assert_allclose(allowed["prediction"], model.predict_proba(rows)[:, 1])
    assert len(score(model, rows[:10], reasons=0)) == 10


def test_unseen_categories_stop_the_job(model):
    if isinstance(model, XGBClassifier) and not hasattr(model.get_booster(), "get_categories"):
        pytest.skip("this XGBoost keeps no categories")
    rows = X.assign(city=X["city"].cat.rename_categories(str.upper))
    with pytest.raises(InputError, match=r"'city'.*never saw"):
        score(model, rows, reasons=0)


def test_one_new_category_stops_catboost():
    with pytest.raises(InputError, match=r"'city'.*never saw"):
        score(MODELS["catboost"]().fit(X, y), X.assign(city="Ely"), reasons=0)


def test_honest_batches_go_on(model):
    # Without trees to read, only a background can show that a column is usually empty.
    usual = X[:100] if Explainer(model, X[:50]).shap(X[:1]).exact is False else None
    for rows in X.assign(rare=np.nan), X.assign(idle=np.nan), *(part for _, part in X.groupby("city", observed=True)):
        assert len(score(model, rows, reasons=0, background=usual)) == len(rows)


@pytest.mark.parametrize(("name", "unknown"), [("income", np.nan), ("city", "Ely")])
def test_the_whole_batch_is_judged(exact, forms, tmp_path, name, unknown):
    rows = X[:200].astype({"city": object}).assign(**{name: unknown})
    for data in forms(rows):
        with pytest.raises(InputError, match=f"'{name}'.* 200 rows"):
            score(exact, data)
    rows.loc[199, name] = X.loc[199, name]
    for data in forms(rows):
        assert len(score(exact, data, reasons=0)) == 200


def test_gaps_in_reasons_stay_gaps_in_files(tmp_path, forms):
    rows = X[["income", "idle"]][:100]
    model = forest().fit(rows, y[:100])
    for name, read in ("s.csv", pd.read_csv), ("s.parquet", pd.read_parquet):
        score(model, rows, output=tmp_path / name)
        assert read(tmp_path / name)[["reason_2", "reason_2_value"]].isna().all(axis=None)
    assert "nan" not in (tmp_path / "s.csv").read_text().lower().replace("none", "nan")


def test_one_row_cannot_show_what_a_custom_step_does_with_text():
    step = FunctionTransformer(lambda rows: np.where(rows["city"] == "Bath", rows["idle"], rows["income"])[:, None])
    model = make_pipeline(step, forest()).fit(X, y)
    with pytest.raises(InputError, match="background="):
        score(model, X[X["city"] == "Ayr"][:1])
    assert_same(score(model, X[:1], background=X[800:]), score(model, X[:9], background=X[800:])[:1])


def test_new_dates_are_no_fault():
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=20).strftime("%Y-%m-%d").repeat(40)})
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), forest()).fit(days[:400], y[:400])
    assert len(score(model, days[400:])) == 400


def test_a_custom_objective_is_scored_as_declared():
    def logistic(outcome, margin):
        chance = 1 / (1 + np.exp(-margin))
        return chance - outcome, chance * (1 - chance)

    booster = LGBMClassifier(objective=logistic, n_estimators=5, verbose=-1, n_jobs=1).fit(X[NUMBERS], y).booster_
    expected = 1 / (1 + np.exp(-booster.predict(X[NUMBERS])))
    assert_allclose(score(booster, X[NUMBERS], objective="binary")["prediction"], expected)


def test_columns_with_two_levels():
    rows = X[["income", "rare"]].set_axis(pd.MultiIndex.from_tuples([("pay", "sum"), ("pay", "max")]), axis=1)
    model = XGBClassifier(n_estimators=3, n_jobs=1).fit(rows, y)
    for background in None, rows[:20]:
        assert_allclose(score(model, rows, background=background)["prediction"], model.predict_proba(rows)[:, 1])


def test_a_step_gets_a_files_cells_as_it_did_in_training(tmp_path):
    rows = pd.DataFrame({"price": [f"${number}" for number in range(60)]})
    step = FunctionTransformer(lambda frame: frame["price"].str.lstrip("$").astype(float).to_frame())
    model = make_pipeline(step, forest()).fit(rows, np.arange(60) > 30)
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    assert_same(score(model, path, background=path), score(model, rows, background=rows))
