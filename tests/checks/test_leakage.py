"""Leaks are caught, and honest data is left alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier

from benchmarks.conclusions import leaks
from benchmarks.conclusions.leaks import ANY_LEAK, GROUPS, LEAK, explained, simulated
from explain import Explainer


def found(ex, *codes):
    findings = [finding for finding in ex.checks() if finding.code in codes]
    assert all(finding.text() != finding.text(lang="es") for finding in findings)
    return [(finding.variant, finding.severity) for finding in findings]


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.mark.parametrize("claim", leaks.claims(simulated), ids=lambda claim: claim.scenario)
def test_planted_leaks_are_caught(claim):
    assert claim.count(3) == 3


@pytest.mark.parametrize("plant", [leaks.untouched, leaks.strong, leaks.honestly_encoded])
def test_honest_splits_raise_nothing(plant):
    assert not any(map(leaks.said(ANY_LEAK, simulated, plant), range(4)))


@pytest.mark.parametrize(("plant", "variant"), [(leaks.copied, "copies"), (leaks.blended, "blends")])
def test_oversampling_is_a_leak_only_before_the_split(plant, variant, random):
    X, y = simulated(random)
    assert found(explained(*plant(random, X, y)), leaks.ROWS) == [(f"{variant}.training", "serious")]
    train = plant(random, X[:1500], y[:1500])
    model = DecisionTreeClassifier(max_depth=4).fit(*train)
    assert not found(Explainer(model, X[1500:], y[1500:], train=train), *ANY_LEAK)
    assert found(Explainer(model, *plant(random, X[1500:], y[1500:])), leaks.ROWS)[0][0] == f"{variant}.judged"


def test_rows_that_match_by_chance_are_no_copies(random):
    X = pd.DataFrame(random.integers(0, 4, (3000, 5)), columns=list("abcde"))
    assert not found(explained(X, (X.a + X.b + X.c > 6).astype(int)), *ANY_LEAK)


def test_a_fixed_income_gives_customers_away(random):
    X, y = simulated(random, 2400)
    customer = np.repeat(np.arange(400), 6)
    X["income"] = random.lognormal(10, 1, 400)[customer]
    assert found(explained(X, y[customer]), GROUPS) == [("column.training", "serious")]


def test_later_records_of_known_customers_get_a_note(random):
    X, y = leaks.visits(random, *simulated(random))
    rows = X.assign(y=y, month=np.tile(range(1, 7), 400))
    train, test = rows[rows.month <= 4], rows[rows.month > 4]
    model = DecisionTreeClassifier(max_depth=3).fit(train[list("abcd")], train.y)
    assert found(Explainer(model, test, "y", train=train, groups="customer"), GROUPS) == [("later", "note")]


def test_what_could_not_be_tested_is_not_passed(random):
    X, y = simulated(random)
    model, shops = DecisionTreeClassifier(max_depth=3).fit(X[:1500], y[:1500]), np.arange(500) // 5
    assert {Explainer(model, X[1500:], y[1500:]).checks().skipped[code] for code in ANY_LEAK} == {"train"}
    checks = Explainer(model, X[1500:], y[1500:], train=(X[:1500], y[:1500]), groups=shops).checks()
    assert checks.skipped == {GROUPS: "group-column"}
    assert "groups must be a column" in " ".join(checks.text().split())


def test_shared_days_get_a_word_and_the_cycle_none(random):
    X, y = leaks.hourly(random)
    assert found(explained(X, y + 3 * X.temp), *ANY_LEAK) == [("days.training", "warning")]
    forest = RandomForestRegressor(30, max_depth=6, random_state=0).fit(X.drop(columns="day"), y)
    assert [variant for variant, _ in found(Explainer(forest, X, y), GROUPS, LEAK)] == ["days.out-of-bag"]


def test_fields_that_are_cleared_or_set_by_a_claim_are_caught(random):
    X, y = simulated(random)
    is_hit = (y == 1) & (random.random(len(y)) < 0.5)
    assert found(explained(X.assign(c=X.c.mask(is_hit)), y), LEAK) == [("missing", "serious")]
    assert found(explained(X.assign(plan=X.plan.mask(is_hit, 3)), y), LEAK) == [("values", "warning")]
    paid = y * random.lognormal(5, 0.5, len(y))
    assert found(explained(X.assign(c=is_hit * random.uniform(1, 30, len(y))), paid), LEAK) == [("filled", "serious")]


def test_an_encoding_on_another_scale_is_caught(random):
    X, _ = simulated(random, 4000)
    amount = X.a + random.normal(size=4000)
    means = amount.groupby(random.integers(400, size=4000)).transform("mean")
    assert found(explained(X.assign(postcode=np.exp(means) * 100), amount), LEAK) == [("encoded", "serious")]


def test_small_honest_splits_with_many_features_stay_in_range(random):
    def warns():
        X = pd.DataFrame(random.lognormal(size=(400, 30))).add_prefix("x")
        return bool(found(explained(X, X.x0), *leaks.RANGE, *leaks.DRIFT))

    assert not any(warns() for _ in range(5))


def test_newly_missing_values_are_reported_once(random):
    ex = explained(*simulated(random), change=lambda rows: rows.assign(a=rows.a.mask(rows.c > 0.5)))
    assert found(ex, *leaks.RANGE, *leaks.DRIFT) == [("missing", "serious")]


def test_shares_are_weighted(random):
    X, y = simulated(random)
    model, test = DecisionTreeClassifier(max_depth=3).fit(X[:1500], y[:1500]), X[1400:1800]
    weight = np.where(test.index < 1500, 3.0, 1.0)
    checks = Explainer(model, test, y[1400:1800], train=(X[:1500], y[:1500]), sample_weight=weight).checks()
    assert [finding.evidence["share"] for finding in checks if finding.code == leaks.ROWS] == [0.5]


def test_two_features_of_which_one_tells_the_outcome_are_no_identifier(random):
    X = pd.DataFrame({"charge": random.integers(0, 900, 6000) / 10, "other": random.normal(size=6000)})
    y = pd.Series(random.random(6000) < 0.3).astype(int)
    X["fee"] = np.where((y == 1) & (random.random(6000) < 0.9), random.integers(5, 500, 6000), 0)
    model = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X[:4500], y[:4500])
    codes = {finding.code for finding in Explainer(model, X[4500:], y[4500:], train=(X[:4500], y[:4500])).checks()}
    assert "possible-leakage" in codes
    assert "groups-shared-with-training" not in codes
