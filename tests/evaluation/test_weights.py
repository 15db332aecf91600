import numpy as np
import pytest
from sklearn import metrics
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.tree import DecisionTreeClassifier

from explain import Costs, Explainer
from tests.samples import FEATURES, fitted, shop, splits, visible_text


def weighted(rows, factor=1):
    """Whole weights, some of them zero, that go with the features."""
    noise = np.random.default_rng(len(rows)).integers(0, 3, len(rows))
    return rows.assign(w=factor * noise * (1 + 2 * (rows["price"] > 6)))


def explained(kind, arrange=lambda rows: rows, factor=1, **options):
    (model, target), (train, validation, test) = fitted(kind), (arrange(weighted(rows, factor)) for rows in splits())
    options |= {"costs": Costs(miss=3)} if kind == "boosting" else {}
    return Explainer(model, test, target, train=train, validation=validation, **options)


def repeated(rows):
    return rows.loc[rows.index.repeat(rows["w"])]


def test_weighted_metrics_equal_scikit_learns():
    test = weighted(splits()[2])
    ex, y, w = explained("boosting", sample_weight="w"), test["busy"], {"sample_weight": test["w"]}
    p = fitted("boosting")[0].predict_proba(test[FEATURES])[:, 1]
    false_positives, hits, _ = metrics.roc_curve(y, p, **w, drop_intermediate=False)
    expected = {
        "log_loss": metrics.log_loss(y, p, **w),
        "auc": metrics.roc_auc_score(y, p, **w),
        "gini": 2 * metrics.roc_auc_score(y, p, **w) - 1,
        "average_precision": metrics.average_precision_score(y, p, **w),
        "ks": np.abs(hits - false_positives).max(),
        "precision": metrics.precision_score(y, p >= ex.threshold, **w),
    }
    result = ex.performance()
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)
    assert result.confusion.to_numpy() == pytest.approx(metrics.confusion_matrix(y, p >= ex.threshold, **w))
    assert result.counts.to_numpy().sum() == result.n_rows == (test["w"] > 0).sum()
    assert result.curve()["sensitivity"].to_numpy() == pytest.approx(hits[1:])
    assert result.curve()["false_positive_rate"].to_numpy() == pytest.approx(false_positives[1:])


@pytest.mark.parametrize("kind", ["boosting", "regression", "multiclass"])
def test_weights_do_what_repeating_rows_does(kind):
    one, other = explained(kind, sample_weight="w"), explained(kind, repeated)
    output = "high" if kind == "multiclass" else None

    def figures(ex):
        stages = ex.diagnostics().stages
        return [
            ex.threshold or 0,
            ex.performance().frame(),
            ex.baselines().best_constant.figure.value,
            ex.shap().frame(),
            ex.interactions().frame()["strength"],
            ex.profile("hour").frame()[["prediction", "observed"]],
            ex.lift(output=output).frame()[["predicted", "observed"]],
            0 if stages is None else stages[["train", "judged"]],
        ]

    for mine, theirs in zip(figures(one), figures(other), strict=True):
        # The intervals allow for how many rows there are.
        mine, theirs = (getattr(each, "value", each) for each in (mine, theirs))
        assert np.asarray(mine, float) == pytest.approx(np.asarray(theirs, float), nan_ok=True)


@pytest.mark.parametrize("kind", ["boosting", "regression"])
def test_weighted_permutation_importance_equals_scikit_learns(kind):
    (model, target), test = fitted(kind), weighted(splits()[2]).query("w > 0")
    scoring = "neg_log_loss" if kind == "boosting" else "neg_mean_squared_error"
    theirs = permutation_importance(
        model, test[FEATURES], test[target], scoring=scoring, n_repeats=30, sample_weight=test["w"], random_state=0
    ).importances_mean
    ours = explained(kind, sample_weight="w").permutation_importance().frame()["importance"][FEATURES]
    assert ours.to_numpy() == pytest.approx(theirs, abs=0.04 * theirs.max())


def test_curves_do_what_repeating_rows_does():
    one, other = (
        ex.report(sections=["performance"]).to_dict()["performance"]["tables"]
        for ex in (explained("boosting", sample_weight="w"), explained("boosting", repeated))
    )
    assert one["cost_by_ratio"]["rows"] == [pytest.approx(row) for row in other["cost_by_ratio"]["rows"]]
    # The privacy floor counts rows, so it drops other thresholds and merges other bands.
    for table, key in (("cost_by_threshold", "threshold"), ("scores_by_outcome", "band")):
        theirs = {row[key]: row for row in other[table]["rows"]}
        shared = [row for row in one[table]["rows"] if row[key] in theirs]
        assert len(shared) > len(theirs) / 2
        assert shared == [pytest.approx(theirs[row[key]]) for row in shared]


@pytest.mark.parametrize("kind", ["boosting", "regression", "multiclass"])
def test_the_scale_of_the_weights_changes_no_word(kind):
    sections = ["summary", "performance", "importance", "profiles", "rules"]
    small, large = (explained(kind, factor=factor, sample_weight="w") for factor in (2.0**-30, 2.0**20))
    text = visible_text(small.report(sections=sections).html())
    assert text == visible_text(large.report(sections=sections).html())
    assert "weighted by w" in text
    assert "have a weight of zero" in text


def test_weighted_shares_are_not_written_as_counts():
    report = explained("boosting", sample_weight="w").report(sections=["summary", "performance"])
    cells = report.to_dict()["performance"]["tables"]["confusion"]["rows"]
    assert sum(row["total"] for row in cells) == pytest.approx(1)
    assert "% caught" in report.html()
    assert "Shares are by weight" in " ".join(report.text().split())


def test_leaves_cover_their_share_of_the_weight_and_count_rows():
    train, _, test = map(weighted, splits())
    model = DecisionTreeClassifier(max_depth=2).fit(train[FEATURES], train["busy"])
    leaves = test[test["w"] > 0].groupby(lambda label: model.apply(test.loc[[label], FEATURES])[0])["w"]
    rules = Explainer(model, test, "busy", sample_weight="w").rules()
    assert sorted(rule.coverage for rule in rules) == pytest.approx(sorted(leaves.sum() / test["w"].sum()))
    assert sorted(rule.n for rule in rules) == sorted(leaves.size())


def test_rows_without_weight_do_not_lift_a_group_over_the_privacy_floor():
    model, test = fitted("regression")[0], splits()[2].copy()
    lone = test.index[test["hour"] == 3][0]
    test["w"], test.loc[lone, "sales"] = (test["hour"] != 3) + 1000 * (test.index == lone), 4321
    tables = Explainer(model, test, "sales", sample_weight="w").report(sections=["profiles"]).to_dict()["profiles"]
    assert "4321.0" not in str(tables)
    assert "observed_0" in str(tables)


def test_out_of_bag_error_is_weighted():
    rows = weighted(shop(20))
    model = RandomForestRegressor(40, oob_score=True, random_state=0).fit(rows[FEATURES], rows["sales"])
    found = Explainer(model, rows, "sales", sample_weight="w").diagnostics().out_of_bag
    expected = metrics.root_mean_squared_error(rows["sales"], model.oob_prediction_, sample_weight=rows["w"])
    assert (found.error, found.curve["error"].iloc[-1]) == pytest.approx((expected, expected))


def test_weights_worked_out_from_a_column_do_not_take_that_column_from_train():
    train, _, test = splits()
    for weight, other in ((1 + 3 * (test["hour"] > 12), None), (test["hour"], train["hour"])):
        ex = Explainer(fitted("regression")[0], test, "sales", train=train, sample_weight=weight)
        guess = np.full(len(test), np.average(train["sales"], weights=other))
        expected = metrics.root_mean_squared_error(test["sales"], guess, sample_weight=weight)
        assert ex.baselines().best_constant.figure.value == pytest.approx(expected)
