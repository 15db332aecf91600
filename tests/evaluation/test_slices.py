from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain.evaluation.slices import find_slices
from explain.inputs.conditions import all_hold
from tests.explanation.rules.cases import bound_model

FEATURES = ["hour", "month", "temp", "wind"]
N_DAYS = 72


@cache
def hours():
    random = np.random.default_rng(0)
    day = np.repeat(np.arange(N_DAYS), 24)
    return pd.DataFrame(
        {
            "day": day,
            "hour": np.tile(np.arange(24), N_DAYS),
            "month": day // 12,
            "temp": (random.normal(15, 6, N_DAYS)[day] + random.normal(0, 1, len(day))).round(1),
            "wind": np.where(random.random(len(day)) < 0.1, np.nan, random.integers(0, 40, len(day))),
            "shop": random.choice([*"abcdefgh"], len(day)),
        }
    )


def flat_model(y, frame=None, **options):
    """A model that predicts the same for every row, so that the outcomes alone decide the losses."""
    frame = hours() if frame is None else frame
    model = (DecisionTreeClassifier if y.dtype == bool else DecisionTreeRegressor)(min_samples_split=10**6)
    return bound_model(model.fit(frame[FEATURES], y), frame, y, **options)


def by_day(values):
    return values[hours().day]


NOISES = {
    "skewed": lambda random, n: random.lognormal(0, 1.2, n),
    "rare class": lambda random, n: random.random(n) < 0.015,
    "noisy days": lambda random, n: random.normal(0, by_day(random.lognormal(0, 0.6, N_DAYS))),
    "eventful days": lambda random, n: random.random(n) < by_day(random.beta(0.4, 4, N_DAYS)),
}


@pytest.mark.parametrize("noise", NOISES)
def test_noise_is_seldom_accused(noise):
    random, frame = np.random.default_rng(1), hours()
    bound = flat_model(NOISES[noise](random, len(frame)))
    draws = [replace(bound.data, outcomes=NOISES[noise](random, len(frame))[:, None].astype(float)) for _ in range(100)]
    results = [
        find_slices(replace(bound, data=data, problem=replace(bound.problem, seed=seed)).judged)
        for seed, data in enumerate(draws)
    ]
    assert all(result.n_tested for result in results)
    assert sum(len(result) > 0 for result in results) <= 2


def test_a_planted_pair_is_found_once_with_its_figures():
    frame = hours()
    planted = (frame.hour.between(16, 19) & frame.shop.isin([*"abcd"])).to_numpy()
    y = np.random.default_rng(2).normal(0, np.where(planted, 3, 1))
    bound = flat_model(y, by="shop")
    (segment,) = find_slices(bound.judged)
    inside, errors = all_hold(segment.conditions, frame), y - y.mean()
    assert {own.feature for own in segment.conditions} == {"hour", "shop"}
    assert (inside & planted).sum() / (inside | planted).sum() > 0.7
    assert (segment.n, segment.share) == (inside.sum(), pytest.approx(inside.mean()))
    assert [segment.loss, segment.rest_loss] == pytest.approx(
        [(errors[side] ** 2).mean() for side in (inside, ~inside)]
    )
    assert [segment.mae, segment.observed] == pytest.approx([np.abs(errors[inside]).mean(), y[inside].mean()])
    assert 0 < segment.excess.low < 8 < segment.excess.high


def test_missing_values_can_be_the_weak_segment():
    is_missing = hours().wind.isna().to_numpy()
    y = np.random.default_rng(3).random(len(is_missing)) < np.where(is_missing, 0.6, 0.08)
    (segment,) = find_slices(flat_model(y).judged)
    inside = all_hold(segment.conditions, hours())
    assert (inside & is_missing).sum() / (inside | is_missing).sum() > 0.8
    assert [segment.error_rate, segment.rest_error_rate] == pytest.approx([y[inside].mean(), y[~inside].mean()])


def test_weights_undo_the_oversampling_of_a_rare_class():
    frame = pd.concat([hours()] * 30, ignore_index=True)
    is_late = (frame.hour >= 18).to_numpy()
    y = np.random.default_rng(4).random(len(frame)) < np.where(is_late, 0.02, 0.001)
    segment = find_slices(flat_model(y, frame).sampled(4000).judged).segments[0]
    inside = all_hold(segment.conditions, frame)
    assert segment.error_rate == pytest.approx(y[inside].mean(), rel=0.2)


def test_too_few_groups_are_not_searched():
    result = find_slices(flat_model(1.0 * (hours().hour > 20).to_numpy(), groups="month").judged)
    assert (result.searched, result.segments, result.n_tested) == (False, (), 0)


def test_a_flawless_model_has_no_weak_segment():
    result = find_slices(flat_model(np.full(len(hours()), 0.1)).judged)
    assert (result.searched, result.segments) == (True, ())


def test_a_few_false_certainties_are_not_a_segment():
    random, frame = np.random.default_rng(0), hours()
    is_early = (frame.hour < 2).to_numpy()
    taught, y = (random.random(len(frame)) < 0.45 for _ in range(2))
    model = DecisionTreeClassifier(max_depth=1).fit(frame[FEATURES], taught & ~is_early)
    # Early on, the model is sure of "no" and wrong a quarter of the time: no worse than its coin elsewhere.
    result = find_slices(bound_model(model, frame, np.where(is_early, random.random(len(y)) < 0.25, y)).judged)
    assert result.n_tested
    assert not result.segments


def test_the_table_names_each_segment():
    y = np.random.default_rng(5).normal(0, np.where(hours().hour > 19, 3, 1))
    result = find_slices(flat_model(y).judged)
    table = result.frame()
    assert "hour" in table.segment[0]
    assert table.excess_low.tolist() == [segment.excess.low for segment in result]
