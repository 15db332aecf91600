import numpy as np
import pandas as pd
import pytest

from explain.inputs.linked import find_linkage


def found(frame, *others, inputs=None):
    return find_linkage(None, [frame, *others], inputs or list(frame))


@pytest.mark.parametrize(
    ("options", "levels"),
    [
        ({}, {"big_red", "blue", "green"}),
        ({"dtype": float, "prefix_sep": "="}, {"big_red", "blue", "green"}),
        ({"dtype": "uint8", "drop_first": True}, {"(other)", "blue", "green"}),
        ({"prefix": "", "prefix_sep": ""}, {"big_red", "blue", "green"}),
    ],
)
def test_dummies_are_read_and_rebuilt(options, levels):
    random = np.random.default_rng(0)
    colour = pd.Categorical(random.choice(["big_red", "blue", "green"], 200), ["big_red", "blue", "grey", "green"])
    frame = pd.get_dummies(pd.DataFrame({"has_dog": random.random(200) < 0.3, "car_colour": colour}), **options)
    linkage = found(frame)
    (name,) = linkage.members
    assert linkage.members[name] == tuple(frame)[1:] and (name == "car_colour" or "prefix" in options)
    table = linkage.with_features(frame)
    assert set(table[name]) == levels
    pd.testing.assert_frame_equal(linkage.with_inputs(table[list(linkage.features)])[list(frame)], frame)


@pytest.mark.parametrize("values", [["a", "b", "c", None], [1, 2, 3, 10], [1.5, 2.5, 4.0, np.nan]])
@pytest.mark.parametrize("keeps_source", [False, True])
def test_missing_and_numeric_levels(values, keeps_source):
    source = pd.Series(values * 30, name="kind")
    flags = pd.get_dummies(source, prefix="kind", dummy_na=source.hasnans, drop_first=keeps_source)
    frame = flags.join(source) if keeps_source else flags
    linkage = found(frame, inputs=list(flags))
    table = linkage.with_features(flags)
    assert table["kind"].astype(object).astype(str).tolist()[:3] == list(map(str, values[:3]))
    assert table["kind"].isna().equals(source.isna())
    pd.testing.assert_frame_equal(linkage.with_inputs(table[["kind"]])[list(flags)], flags)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a", np.log1p),
        ("a", lambda x: 3 - 2 * np.sqrt(x)),
        ("a", lambda x: x**2),
        ("a", lambda x: (x >= 30).astype(int)),
        ("a", lambda x: pd.cut(x, [0, 20, 50, np.inf], labels=["low", "middle", "high"], right=False)),
        ("size_capped", lambda x: x.clip(upper=40)),
    ],
)
def test_functions_are_rebuilt_for_values_never_seen(name, make):
    size = pd.Series(np.random.default_rng(0).uniform(1, 80, 500))
    linkage = found(pd.DataFrame({"size": size, name: make(size)}))
    assert linkage.members == {"size": (name,)}
    new = pd.DataFrame({"size": [7.0, 29.0, 31.0, 55.0, 200.0]})
    assert linkage.with_inputs(new)[name].tolist() == pytest.approx(make(new["size"]).tolist())


def test_flags_for_missing_values_and_a_weekend():
    random = np.random.default_rng(0)
    pay, day = pd.Series(random.normal(size=300)).mask(random.random(300) < 0.1), random.integers(0, 7, 300)
    frame = pd.DataFrame({"pay": pay, "gap": pay.isna(), "age": pay.fillna(0.1234).to_numpy()[::-1]})
    frame = frame.assign(age_missing=frame.age == 0.1234, is_weekend=day > 4)
    frame = frame.assign(dow_sin=np.sin(2 * np.pi * day / 7), dow_cos=np.cos(2 * np.pi * day / 7))
    linkage = found(frame)
    assert linkage.members == {"pay": ("gap",), "age": ("age_missing",), "dow": ("is_weekend", "dow_sin", "dow_cos")}
    rebuilt = linkage.with_inputs(pd.DataFrame({"pay": [np.nan, 99], "age": [0.12341, 0.1234], "dow": [6, 2]}))
    assert rebuilt[["gap", "age_missing", "is_weekend"]].to_numpy().tolist() == [[1, 0, 1], [0, 1, 0]]


def test_a_wave_is_counted_as_the_users_own_column_is():
    month = np.tile(np.arange(1, 13), 5)
    frame = pd.DataFrame({"month_sin": np.sin((month - 1) * np.pi / 6), "month_cos": np.cos((month - 1) * np.pi / 6)})
    linkage = found(frame.assign(month=month), inputs=list(frame))
    assert linkage.with_features(frame)["month"].tolist() == month.tolist()


def test_one_training_row_refutes_a_link():
    frame = pd.get_dummies(pd.Series(list("abc") * 400), prefix="k").assign(x=np.arange(1200.0) % 97)
    frame = frame.assign(x_sq=frame.x**2)
    train = frame.copy()
    train.loc[7, ["k_a", "k_b", "k_c", "x_sq"]] = True, True, True, 1.0
    assert len(found(frame).members) == 2 and not found(frame, train)


def test_a_calendar_keeps_its_own_columns():
    times = pd.date_range("2024", periods=3000, freq="3h")
    frame = pd.DataFrame({"holiday": times.day == 1, "workingday": (times.day_of_week < 5) & (times.day != 1)})
    frame = frame.assign(month=times.month, t=times.day_of_year)[times.year == 2024].sample(frac=1, random_state=0)
    assert not found(frame) and not found(frame[["month", "t"]].rename(columns={"t": "day"}))


def test_rare_levels_and_levels_that_look_like_other_words():
    raw = pd.DataFrame({"state": ["MA", "NY", "TX"] * 100, "term": ["term_12"] * 296 + ["term_36", "term_60"] * 2})
    assert found(pd.get_dummies(raw, drop_first=True)).features == ("state", "term")
