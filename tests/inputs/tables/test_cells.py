"""Single columns: numbers, dates, categories and typed values."""

import math

import numpy as np
import pandas as pd
import pytest

from explain.errors import InputError
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables import ReadOptions, parse_value
from tests.samples import read_table

NUMBER = ColumnSchema("x", "number")
OTHER = ColumnSchema("x")
KEY = ColumnSchema("key", "number")


def category(*values):
    return ColumnSchema("x", "category", values)


@pytest.fixture
def read(tmp_path):
    def column(cells, wanted=None, **options):
        path = tmp_path / "data.csv"
        path.write_text("key;x\n" + "".join(f"1;{cell}\n" for cell in cells), encoding="utf-8")
        return read_table(path, [KEY], extra=[wanted] if wanted else [], options=ReadOptions(**options))["x"]

    return column


def values(series):
    return [None if pd.isna(value) else value for value in series]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.727", "0.5"], [1.727, 0.5]),
        (["1.727", "0,5"], [1727, 0.5]),
        (["1.727", "1.234.567"], [1727, 1234567]),
        (["1,727", "0.5"], [1727, 0.5]),
        (["0.727", "1234.567"], [0.727, 1234.567]),
        (["1\xa0234,5", "1\u202f000", "1'000"], [1234.5, 1000, 1000]),
        (["12,34,567.5"], [1234567.5]),
        (["−3.5", "(3.5)", "3.5-", "+3.5"], [-3.5, -3.5, -3.5, 3.5]),
        (["$1,200.50", "-$3", "4 €"], [1200.5, -3, 4]),
        (["1,5E+03", "2e-2"], [1500, 0.02]),
        (["\uff11\uff12"], [12]),
        (["17:00", "07:00:00", "5 PM", "12:00 a. m.", "9h"], [17, 7, 17, 0, 9]),
        (["yes", "No", "SÍ", "TRUE", "falso"], [1, 0, 1, 1, 0]),
        (["007", "inf", "-Infinity"], [7, math.inf, -math.inf]),
        (["1", "", "NA", "n/a", "#DIV/0!", "-", "?", "NULL"], [1] + [None] * 7),
    ],
)
def test_numbers(read, cells, expected):
    assert values(read(cells, NUMBER)) == expected


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["3", "1.727"], ["'1.727'", "line 3", "1.727 or 1727", "--decimal"]),
        (["1,727"], ["'1,727'", "line 2", "--decimal"]),
        (["0.5", "0,5"], ["'0.5' (line 2)", "'0,5' (line 3)"]),
        (["0.5", "about 3"], ["'about 3'", "line 3", "'x'"]),
        (["45%"], ["percent"]),
        (["17:30"], ["whole hours"]),
        (["10²"], ["not a number"]),
        (["1_000"], ["not a number"]),
        (["1.2.3"], ["not a number"]),
    ],
)
def test_doubtful_numbers_are_refused(read, cells, words):
    with pytest.raises(InputError) as refusal:
        read(cells, NUMBER)
    assert all(word in str(refusal.value) for word in ["data.csv", *words])


def test_the_decimal_option_settles_and_binds(read):
    assert values(read(["1.727"], NUMBER, decimal=".")) == [1.727]
    assert values(read(["1.727"], NUMBER, decimal=",")) == [1727]
    with pytest.raises(InputError, match=r"'0\.5'.*--decimal"):
        read(["0.5"], NUMBER, decimal=",")


def test_doubt_in_an_unused_column_leaves_it_as_text(read):
    assert values(read(["1.727"])) == ["1.727"]
    assert values(read(["01/02/2024"])) == ["01/02/2024"]


@pytest.mark.parametrize(
    "text",
    ["2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.2024", "31-01-24", "31 Jan 2024",
     "31-ene-24", "31 de enero de 2024", "January 31, 2024", "31JAN2024"],
)  # fmt: skip
def test_dates(read, text):
    assert values(read([text, "NA"], OTHER)) == [pd.Timestamp("2024-01-31"), None]


@pytest.mark.parametrize(
    "text", ["2024-01-31T17:05", "31/01/2024 17:05:00", "1/31/2024 5:05 PM", "2024-01-31T17:05:00.000+02:00"]
)
def test_timestamps_keep_their_local_time(read, text):
    assert values(read([text])) == [pd.Timestamp("2024-01-31 17:05")]


def test_date_order_comes_from_the_column_or_the_option(read):
    february = pd.Timestamp("2024-02-01")
    assert read(["01/02/2024", "13/02/2024"], OTHER)[0] == february
    assert read(["02/01/2024"], OTHER, dates="month-first")[0] == february
    with pytest.raises(InputError, match=r"'01/02/2024' \(line 3.*1 February or 2 January.*--dates"):
        read(["01/01/2024", "01/02/2024"], OTHER)


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        (category("NA", "None", "EU"), ["NA", "None", "", "n/a", " eu "], ["NA", "None", None, None, "EU"]),
        (category("EU", np.nan), ["NA", "Asia"], [None, "Asia"]),
        (category("007", "010"), ["007", "7", "10.0", "07"], ["007", "007", "010", "07"]),
        (category("7", "007"), ["7", "007"], ["7", "007"]),
        (category("250.1", "V45"), ["250.10", "250,1"], ["250.10", "250.1"]),
        (category("a", "A"), [" a", "A "], ["a", "A"]),
        (category(" Male", " Female"), [" Male", "female"], [" Male", " Female"]),
        (category("Málaga", "light rain"), ["MA\u0301LAGA", "Light  Rain."], ["Málaga", "light rain"]),
        (category("yes", "no"), ["Sí", "FALSE", "1"], ["yes", "no", "yes"]),
        (category("N", "S", "E"), ["yes", "n"], ["yes", "N"]),
        (category("0", "17"), ["17:00", "0:00"], ["17", "0"]),
        (category(0, 17), ["17:00", "0.0", "3"], [17, 0, 3]),
        (category(False, True), ["sí", "0", ""], [True, False, None]),
        (category("a", 1), ["A", "1"], ["a", 1]),
        (category(), ["NA", "007"], ["NA", "007"]),
    ],
)
def test_categories(read, column, cells, expected):
    found = values(read(cells, column))
    assert found == expected
    assert [isinstance(value, str) for value in found] == [isinstance(value, str) for value in expected]


def test_a_flag_is_never_made_of_another_number(read):
    with pytest.raises(InputError, match=r"'2'.*is not one of 'False', 'True'"):
        read(["1", "2"], category(False, True))


@pytest.mark.parametrize(
    ("cells", "expected", "dtype"),
    [
        (["007", "12"], ["007", "12"], "str"),
        (["12345678901234567891"], ["12345678901234567891"], "str"),
        (["250.10", "V45"], ["250.10", "V45"], "str"),
        (["NA", "EU", "", "#N/A"], ["NA", "EU", None, None], "str"),
        (["12.0", "3"], [12, 3], "int64"),
        (["12", "NA"], [12, None], "Int64"),
        (["TRUE", "false"], [True, False], "bool"),
        (["", ""], [None, None], "float64"),
    ],
)
def test_other_columns_are_typed_without_loss(read, cells, expected, dtype):
    column = read(cells, OTHER)
    assert values(column) == expected
    assert column.dtype == (pd.Series([""]).dtype if dtype == "str" else dtype)


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("17:00", NUMBER, 17),
        (" 12,5 ", NUMBER, 12.5),
        ("1.727", NUMBER, 1.727),
        ("RAIN", category("clear", "rain"), "rain"),
        ("snow", category("clear", "rain"), "snow"),
        ("no", category(True, False), False),
        ("31/01/2024", OTHER, pd.Timestamp("2024-01-31")),
        ("007", OTHER, "007"),
    ],
)
def test_typed_values(text, column, expected):
    value = parse_value(text, column)
    assert value == expected
    assert type(value) is type(expected)


def test_typed_gaps_and_mistakes():
    assert math.isnan(parse_value("", NUMBER))
    assert parse_value("1,727", NUMBER, options=ReadOptions(decimal=",")) == 1.727
    for text, column, message in [
        ("warm", NUMBER, "'x' needs a number, not 'warm'"),
        ("1,727", NUMBER, "1727 or 1.727"),
        ("01/02/2024", OTHER, "year-month-day"),
        ("high", category(0, 1), "Choose from '0', '1'"),
    ]:
        with pytest.raises(InputError, match=message):
            parse_value(text, column)
