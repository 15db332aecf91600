"""A reader who knows every row's inputs solves the report's tables for single outcomes."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

from explain import Explainer
from explain.checks.conclusions.errors import error_conclusions
from explain.checks.conclusions.performance import curve_conclusions
from explain.checks.conclusions.totals import shown_totals
from explain.evaluation import disclosure
from explain.evaluation.disclosure import Disclosure
from explain.evaluation.score_blocks import in_score_blocks


def staff(seed, n=150):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"age": random.uniform(20, 65, n).round(1), "grade": random.integers(0, 3, n)})
    rows["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, n), unit="D")
    return rows.assign(salary=900 * rows["age"] + 8000 * rows["grade"] + random.normal(0, 3000, n))


def observed_means(data):
    if isinstance(data, dict):
        found = [value for key, value in data.items() if key.startswith(("observed", "mean_outcome"))]
        yield from (value for value in found if isinstance(value, float))
    for part in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from observed_means(part)


def solved_rows(model, rows):
    """Match each published mean to a run of rows in some order, and see whose outcome the matches pin down."""
    data = (
        Explainer(model, rows, "salary", by="age")
        .report(sections=["performance", "profiles", "errors", "rules"])
        .to_dict()
    )
    rows = rows.dropna().assign(predicted=lambda known: model.predict(known[["age", "grade"]])).reset_index(drop=True)
    means, sets = np.array(list(observed_means(data))), []
    grades = [chosen for size in (1, 2, 3) for chosen in combinations(range(3), size)]
    for order, chosen in [("date", range(3)), ("predicted", range(3)), *(("age", chosen) for chosen in grades)]:
        part = rows[rows["grade"].isin(chosen)].sort_values(order)
        totals, (start, stop) = np.append(0, part["salary"].cumsum()), np.triu_indices(len(part) + 1, 1)
        is_shown = np.isclose(((totals[stop] - totals[start]) / (stop - start))[:, None], means, rtol=1e-11).any(axis=1)
        sets += [rows.index.isin(part.index[a:b]) for a, b in zip(start[is_shown], stop[is_shown], strict=True)]
    assert len(sets) > 10
    matrix = np.array(sets, dtype=float)
    return int((np.diag(np.linalg.pinv(matrix, 1e-9) @ matrix) > 1 - 1e-6).sum())


def cases():
    for seed, model in enumerate(
        [DecisionTreeRegressor(min_samples_leaf=12), HistGradientBoostingRegressor(max_iter=10)] * 2
    ):
        train, rows = staff(10 + seed), staff(seed)
        rows.loc[rows.sample(frac=0.2, random_state=0).index, "salary"] = np.nan
        yield model.fit(train[["age", "grade"]], train["salary"]), rows


def test_no_outcome_can_be_solved_for():
    assert [solved_rows(*case) for case in cases()] == [0] * 4


def test_the_attack_works_without_the_guard(monkeypatch):
    monkeypatch.setattr(disclosure, "_MOST_LEVERAGE", 2)
    assert any(solved_rows(*case) for case in cases())


@pytest.mark.parametrize("seed", range(5))
def test_no_combination_of_shown_cells_involves_fewer_than_five_rows(seed):
    random, everyone = np.random.default_rng(seed), np.arange(200)
    shown, sets = Disclosure.of_total(np.ones(200, dtype=bool)), [np.ones(200)]
    for _ in range(4):
        cells = np.searchsorted(np.sort(random.choice(200, 7)), everyone)
        shown, is_shown = shown.showing(everyone, cells, 8)
        sets += [cells == cell for cell in np.flatnonzero(is_shown)]
    matrix = np.array(sets, dtype=float)
    assert 8 < len(sets) < 33
    assert np.diag(np.linalg.pinv(matrix, 1e-9) @ matrix).max() < 1 / 4


def test_actual_over_expected_by_feature_cannot_be_subtracted_from_the_errors_by_feature():
    def solved(seed):
        train, rows = staff(20 + seed, 320), staff(seed, 320)
        model = HistGradientBoostingRegressor(loss="gamma", max_iter=10).fit(train[["age", "grade"]], train["salary"])
        ex = Explainer(model, rows, "salary", by="age")
        ratios, shown = shown_totals(ex._bound)[0].by_column["age"], error_conclusions(ex._bound).errors[0].table
        keys = [*ratios.index, *shown.index[shown["observed"].notna()]]
        matrix = np.array([np.ones(len(rows)), *(rows["age"].between(k.left, k.right, "left") for k in keys)], float)
        assert len(keys) > 8
        return np.diag(np.linalg.pinv(matrix, 1e-9) @ matrix).max()

    assert max(map(solved, range(4))) < 1 / 4


@pytest.mark.parametrize("seed", range(3))
def test_tables_by_score_cannot_tell_two_neighbouring_rows_apart(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"x": random.normal(size=613)})
    y = (random.random(613) < 1 / (1 + np.exp(-X["x"]))).astype(int).to_numpy()
    model = HistGradientBoostingClassifier(max_iter=60, min_samples_leaf=2).fit(X + 0.01, y[::-1] | (X["x"] > 1))
    scores = model.predict_proba(X)[:, 1]

    def tables(outcomes):
        found = curve_conclusions(Explainer(model, X, outcomes)._bound.judged)
        parts = found.threshold.by_threshold, found.threshold.scores, found.ranking.curve
        means = found.ranking.lift.table["observed"], found.calibrations[0].bands["observed"]
        return np.concatenate([np.ravel(part) for part in (*parts, *means)])

    pooled = in_score_blocks(Explainer(model, X, y)._bound.judged).scores[:, 0]
    assert np.unique(pooled, return_counts=True)[1].min() >= 5
    assert np.array_equal(pooled >= 0.5, scores >= 0.5)
    moved = pd.Series(y).groupby(pooled).transform(lambda block: np.roll(block, 1)).to_numpy()
    assert (moved != y).sum() > 50
    np.testing.assert_allclose(tables(moved), tables(y), atol=1e-9)
