import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.conclusions.intervals import retraining
from explain import Costs, Explainer, InputError, compare
from tests.samples import FEATURES, explainer, fitted, splits, visible_text

WITHOUT_PRICE = ["hour", "load"]


@cache
def old_model():
    train = splits()[0]
    return GradientBoostingClassifier(n_estimators=30, random_state=0).fit(train[WITHOUT_PRICE], train["busy"])


def upgrade(rows=None, margin=None, **options):
    rows = splits()[2] if rows is None else rows
    models = {"v1": old_model(), "v2": fitted("boosting")[0]}
    return compare({name: Explainer(model, rows, "busy", **options) for name, model in models.items()}, margin=margin)


def scores(rows):
    return old_model().predict_proba(rows[WITHOUT_PRICE])[:, 1], fitted("boosting")[0].predict_proba(rows[FEATURES])[
        :, 1
    ]


def test_flips_and_their_outcomes_equal_plain_arithmetic():
    rows = splits()[2]
    weight, (old, new) = 1 + rows["price"].to_numpy(), scores(rows)
    changes = upgrade(sample_weight=weight, threshold=0.4).changes()
    marks = {"newly_flagged": (old < 0.4) & (new >= 0.4), "no_longer_flagged": (old >= 0.4) & (new < 0.4)}
    assert [changes.n_newly_flagged, changes.n_no_longer_flagged] == [mark.sum() for mark in marks.values()]
    for kind, mark in marks.items():
        found, rate = changes.frame().loc[kind], np.average(rows["busy"][mark], weights=weight[mark])
        assert found["observed"] == pytest.approx(rate)
        assert found["new_is_right"] == pytest.approx(rate if kind == "newly_flagged" else 1 - rate)
        assert found["share"] == pytest.approx(np.average(mark, weights=weight))
        move = np.average((new - old)[mark], weights=weight[mark])
        assert changes.features[kind].sum() + changes.start_shift == pytest.approx(move)
    before, after = (log_loss(rows["busy"], p, sample_weight=weight) for p in (old, new))
    assert changes.excess.value == pytest.approx(after / before - 1)
    assert (changes.features.index[0], changes.verdict, changes.worse) == ("price", "better", ())
    scaled = upgrade(sample_weight=weight / 1000, threshold=0.4).changes()
    pd.testing.assert_frame_equal(scaled.frame(), changes.frame())
    assert scaled.excess.high == pytest.approx(changes.excess.high)


def test_a_rule_holds_as_printed():
    rows = splits()[2]
    old, new = scores(rows)
    flips = (old < 0.5) & (new >= 0.5)
    rules = upgrade().changes().sets[0].rules
    assert "price" in [condition.feature for condition in rules[0].conditions]
    for rule in rules:
        inside = np.ones(len(rows), dtype=bool)
        for condition in rule.conditions:
            inside &= np.any(
                [(low < rows[condition.feature]) & (rows[condition.feature] <= high) for low, high in condition.ranges],
                axis=0,
            )
        assert (rule.n, rule.share, rule.coverage) == pytest.approx(
            (inside.sum(), flips[inside].mean(), inside[flips].mean())
        )


def test_rows_without_an_outcome_are_counted_and_few_outcomes_are_not_shown():
    rows = splits()[2]
    old, new = scores(rows)
    flips = rows.index[(old < 0.5) & (new >= 0.5)]
    result = upgrade(rows.assign(busy=rows["busy"].mask(rows.index.isin(flips[4:]))))
    assert result.changes().n_newly_flagged == len(flips)
    assert result.changes().frame().loc["newly_flagged"].drop(["n", "share"]).isna().all()
    data = result.report(sections=["performance"]).to_dict()
    assert data["performance"]["sets"]["newly_flagged"]["observed"] is None
    assert "fewer than 5 outcomes" in json.dumps(data) + result.changes().text().replace("\n", " ")


def test_large_moves_and_the_segment_that_got_worse_are_found():
    changes = retraining(0, harm=0.9)
    raised, lowered = changes.sets
    assert (lowered.n, raised.new - raised.old) == (0, pytest.approx(1.5))
    assert [(rule.n, rule.share, rule.coverage) for rule in raised.rules] == [(raised.n, 1, 1)]
    assert raised.new_is_right.high < 0.5
    assert changes.features.index[0] == "region"
    assert "region" in [condition.feature for condition in changes.worse[0].conditions]


def test_a_group_that_neither_model_reads_is_checked():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.integers(2, size=4000), "sex": random.choice(["F", "M", "M"], 4000)})
    y = (rows["sex"] == "M") + random.normal(size=4000)
    old, new = (Explainer(DecisionTreeRegressor().fit(rows[["x"]], [level] * 4000), rows, y) for level in (0.3, 0.7))
    result = compare({"old": old, "new": new})
    assert result.winner == "new"
    assert not result.changes().worse
    (segment,) = result.changes(columns=["sex"]).worse
    women = y[rows["sex"] == "F"]
    assert (segment.n, segment.new) == (len(women), pytest.approx(np.sqrt(np.mean((women - 0.7) ** 2))))
    assert "sex is F" in " ".join(result.changes(columns="sex").text().replace("“", "").split())


def test_not_worse_by_more_than_a_margin_is_a_verdict_of_its_own():
    result = upgrade(margin=0.02)
    assert (result.changes().margin_verdict, result.changes(old="v2").margin_verdict) == ("within", "beyond")
    assert upgrade(margin=-result.changes().excess.value).changes(new="v1").margin_verdict == "unclear"
    assert "v2 is not worse than v1 by more than 2%" in visible_text(result.report(sections=["summary"]).html())
    assert "v2 no es peor que v1" in result.changes().text(lang="es")


def test_equal_decisions_on_few_rows_do_not_prove_a_margin():
    rows, costs = splits()[2][::12], Costs(miss=3, false_alarm=1)
    same = {name: Explainer(old_model(), rows, "busy", costs=costs) for name in "ab"}
    assert compare(same, margin=0.02).changes().margin_verdict == "unclear"


def test_several_classes_are_reclassified():
    train, _, test = splits()
    stump = DecisionTreeClassifier(max_depth=1).fit(train[FEATURES], train["level"])
    changes = compare({"old": Explainer(stump, test, "level"), "new": explainer("multiclass")}).changes()
    old, new = (model.predict(test[FEATURES]) for model in (stump, fitted("multiclass")[0]))
    expected = [(old != new).sum(), *((each == test["level"])[old != new].mean() for each in (old, new))]
    assert list(changes.frame().loc["reclassified", ["n", "old_is_right", "new_is_right"]]) == pytest.approx(expected)
    assert changes.plot().get_size_inches().all() and "Another class" in changes._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: upgrade(margin=2), "such as 0.02"),
        (lambda: upgrade().changes(old="v3"), "no model 'v3'"),
        (lambda: upgrade().changes(columns=["prize"]), "no column 'prize'"),
        (lambda: compare({name: explainer() for name in "abc"}).changes(), "Name old= and new="),
        (lambda: compare({"a": explainer(), "b": explainer(sample_weight="price")}), "different weights"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
