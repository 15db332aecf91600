from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from benchmarks.conclusions import faults
from explain import Explainer, InputError
from explain.evaluation.errors import errors
from explain.evaluation.slices import find_slices
from explain.inputs.conditions import all_hold
from explain.inputs.objective import Objective

N_DAYS = 72


def hours(days=N_DAYS):
    random = np.random.default_rng(0)
    day, hour = np.divmod(np.arange(24 * days), 24)
    wind = np.where(random.random(len(day)) < 0.1, np.nan, random.integers(0, 40, len(day)))
    return pd.DataFrame({"day": day, "hour": hour, "wind": wind, "shop": random.choice([*"abcdefgh"], len(day))})


def predicting_zero(frame, shift=0.0, *, noise=1.0, **options):
    model = DecisionTreeRegressor().fit(frame[["hour", "wind"]], np.zeros(len(frame)))
    return Explainer(model, frame, np.random.default_rng(2).normal(shift, noise, len(frame)), **options)


def words(result):
    return " ".join(result.text().split())


@pytest.mark.parametrize(
    ("table", "outcome"),
    [
        ("hourly", "two classes"),
        ("hourly", "errors that last for days"),
        ("plain", "claims, mostly zero"),
        ("plain", "a quantile"),
    ],
)
def test_a_flawless_model_is_seldom_accused(table, outcome):
    assert sum(faults.is_accused(table, outcome, seed) for seed in range(20)) <= 2


@pytest.mark.parametrize("outcome", ["two classes", "four classes", "a quantile", "counts"])
def test_a_fault_on_a_tenth_is_found(outcome):
    assert sum(faults.is_found("plain", outcome, seed) for seed in range(6)) >= 5


def test_a_planted_pair_is_found_once_with_its_figures():
    frame = hours()
    planted = (frame.hour.between(16, 19) & frame.shop.isin([*"abcd"])).to_numpy()
    weight = np.random.default_rng(1).uniform(1e3, 3e3, len(frame))
    (segment,) = predicting_zero(frame, 2.0 * planted, by="shop", sample_weight=weight).slices()
    y = np.random.default_rng(2).normal(2.0 * planted)
    assert list(all_hold(segment.conditions, frame)) == list(planted)
    assert (segment.n, segment.predicted, segment.sign) == (planted.sum(), 0, -1)
    assert segment.share == pytest.approx(np.average(planted, weights=weight))
    assert segment.observed == pytest.approx(np.average(y[planted], weights=weight[planted]))


def test_missing_values_can_be_the_segment():
    frame = hours()
    (segment,) = predicting_zero(frame, frame.wind.isna()).slices()
    assert list(all_hold(segment.conditions, frame)) == list(frame.wind.isna())


def test_hard_rows_are_no_segment_and_the_text_says_what_could_be_missed():
    frame = hours()
    result = predicting_zero(frame, noise=np.where(frame.hour > 19, 3, 1)).slices()
    assert (result.searched, result.segments) == (True, ())
    assert 0.4 < result.detectable < 1
    assert "could have been missed" in words(result)


def test_a_model_that_is_off_everywhere_has_only_the_segments_that_differ():
    frame = hours()
    assert not predicting_zero(frame, 1.0).slices()
    (segment,) = predicting_zero(frame, 1.0 + (frame.hour < 4)).slices()
    assert list(all_hold(segment.conditions, frame)) == list(frame.hour < 4)


def test_too_few_groups_are_not_searched():
    frame = hours(6)
    result = predicting_zero(frame, frame.hour > 20, groups="day").slices()
    assert (result.searched, result.segments) == (False, ())
    assert words(result).startswith("Not tested")


def test_a_score_that_is_no_mean_is_not_accused():
    rows = faults.predictions("plain", "counts", 0, 2 * faults.a_tenth("plain", 0))
    problem = replace(rows.problem, task=replace(rows.task, objective=Objective("huber", "typical")))
    assert find_slices(rows).segments
    assert not find_slices(replace(rows, problem=problem)).searched
    assert not errors(replace(rows, problem=problem), "a").table["biased"].any()


@pytest.mark.parametrize("given", ["counter", "dates", "values", "index"])
def test_the_last_days_are_named_however_time_is_given(given):
    frame = hours()
    late, dates = (frame.day >= 63).to_numpy(), pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.day, unit="D")
    frame, options = {
        "counter": (frame, {}),
        "dates": (frame.assign(day=dates.astype(str)), {}),
        "values": (frame.drop(columns="day"), {"time": dates.to_numpy()}),
        "index": (frame.drop(columns="day").set_axis(pd.DatetimeIndex(dates.to_numpy())), {}),
    }[given]
    ex = predicting_zero(frame, -0.7 * late, **options)
    (segment,) = ex.slices()
    table = ex.over_time().frame()
    assert (segment.is_period, segment.n, segment.sign) == (True, late.sum(), 1)
    assert list(table["n"]) == [168] * 10 + [48]
    assert list(table["biased"]) == [0] * 9 + [1, 1]
    assert table.index[1] == (7 if given == "counter" else pd.Timestamp("2024-01-08"))
    assert "Over time, the model predicts too much" in ex.report(sections=["errors"]).html()


def test_periods_follow_the_calendar_and_one_bad_month_is_named():
    frame = hours(100)
    months = pd.date_range("2023-01-01", periods=12, freq="MS")[np.arange(len(frame)) % 12]
    ex = predicting_zero(frame.drop(columns="day").assign(date=months), 1.0 * (months.month == 5))
    table = ex.over_time().frame()
    assert list(table["end"]) == list(pd.date_range("2023-02-01", periods=12, freq="MS"))
    assert list(table.index[table["biased"] != 0]) == [pd.Timestamp("2023-05-01")]
    assert np.allclose(
        table["observed"], pd.Series(np.random.default_rng(2).normal(1.0 * (months.month == 5))).groupby(months).mean()
    )


def test_without_a_time_there_are_no_periods():
    with pytest.raises(InputError, match="time="):
        predicting_zero(hours(), time=False).over_time()
