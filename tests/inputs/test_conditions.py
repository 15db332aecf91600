import sqlite3
from contextlib import closing
from math import inf

import numpy as np
import pandas as pd
import pytest

from explain.errors import InputError
from explain.explanation.rules import Condition, Reading, sql
from explain.inputs.columns import describe

NUMBERS = pd.DataFrame({"x": [-inf, *np.arange(-6, 6.5, 0.5), inf, np.nan]})
WORDS = pd.DataFrame({"x": ["a", "b", "c'", "d", "new", None]})


def number(*ranges, **options):
    return Condition("x", "number", ranges, **options)


def random_condition(random, kind):
    missing = bool(random.integers(2))
    if kind == "category":
        listed = tuple(word for word in WORDS.x[:4] if random.integers(2))
        return Condition("x", kind, (), listed, bool(random.integers(2)), missing)
    bounds = sorted(random.choice([-inf, *range(-5, 6), inf], 2 * random.integers(4), replace=False).tolist())
    return number(*zip(bounds[::2], bounds[1::2], strict=True), missing=missing)


@pytest.mark.parametrize(("kind", "frame"), [("number", NUMBERS), ("category", WORDS)])
def test_negation_merging_and_sql_select_the_right_rows(kind, frame):
    random = np.random.default_rng(0)
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("t", database)
        for _ in range(150):
            one, other = random_condition(random, kind), random_condition(random, kind)
            assert ((~one).holds(frame) == ~one.holds(frame)).all()
            assert ((one & other).holds(frame) == one.holds(frame) & other.holds(frame)).all()
            selected = database.execute(f'SELECT "index" FROM t WHERE {sql.conjunction([one, other])} ORDER BY 1')
            assert [row for (row,) in selected] == np.flatnonzero((one & other).holds(frame)).tolist()


def test_a_range_is_open_below_and_closed_above():
    frame = pd.DataFrame({"x": [1, 1.5, 2, 2.5, None]})
    assert number((1, 2)).holds(frame).tolist() == [False, True, True, False, False]


@pytest.mark.parametrize(
    ("values", "condition", "expected"),
    [
        (range(24), number((6.5, 19.5)), Reading(ranges=((7, 19),))),
        (range(24), number((-inf, 6.5), missing=True), Reading(ranges=((None, 6),))),
        ([*range(24), None], number((21.5, inf), missing=True), Reading(ranges=((22, None),), missing=True)),
        (range(24), number((-inf, 3.2), (20.7, 27.2), (44, 51)), Reading(ranges=((None, 3), (21, None)))),
        ([10, 11, 12], number((-inf, 10.5)), Reading(ranges=((None, 10),))),
        ([0, 1], number((0.5, inf)), Reading((1,))),
        ([0, 1, 2, 3], number((0.5, inf)), Reading((0,), negated=True)),
        ([0.5, 17.38, 18.32, 30.1], number((-inf, 17.85000038)), Reading(ranges=((None, 18),))),
        ([0.5, 32.31, 32.69, 60], number((32.4, inf)), Reading(ranges=((32.4, None),))),
        ([0.5, 1.5, None], number(missing=True), Reading(missing=True)),
        ([0.5, 1.5, None], number((-inf, inf)), Reading(ranges=((None, None),))),
        ([*"abcd"] * 5, Condition("x", "category", categories=(*"abc",)), Reading(("d",), negated=True)),
        ([*"abc"] * 5 + ["d"], Condition("x", "category", categories=(*"abc",)), Reading((*"abc",))),
        ([*"ab"] * 5, Condition("x", "category", categories=("a",), unseen=True), Reading(("b",))),
    ],
)
def test_readings(values, condition, expected):
    assert condition.reading(describe("x", pd.Series(values))) == expected


@pytest.mark.parametrize("scale", [1e-7, 1, 1e9])
@pytest.mark.parametrize("is_whole", [False, True])
def test_rounded_bounds_select_the_same_known_rows(scale, is_whole):
    random = np.random.default_rng(1)
    values = random.normal(0, 50, 80) * scale
    frame = pd.DataFrame(
        {"x": (values * 1e7).round() if is_whole and scale < 1 else values.round() if is_whole else values}
    )
    column = describe("x", frame.x)
    for _ in range(100):
        condition = number(tuple(np.sort(random.normal(0, frame.x.std(), 2)).tolist()))
        ((low, high),) = condition.reading(column).ranges
        shown = frame.x.between(low, high, inclusive="both" if column.is_whole else "right")
        assert (shown == condition.holds(frame)).all()


def test_a_null_character_is_refused():
    with pytest.raises(InputError, match="null character"):
        sql.literal("a\0b")
