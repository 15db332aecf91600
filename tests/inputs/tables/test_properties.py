"""Random tables, saved in random ways, come back as they were or are refused."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from explain.errors import InputError
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables import ReadOptions, delimited, open_table
from tests.samples import read_table

TOWNS = ("Cádiz", "NA", "None", "007", 'the "old" port', "a,b;c", "two\nlines")
SCHEMA = [
    ColumnSchema("amount", "number"),
    ColumnSchema("hour", "number"),
    ColumnSchema("member", "number"),
    ColumnSchema("año town", "category", TOWNS),
]


def random_table(rng):
    n = rng.integers(1, 40)
    amount = np.round(rng.normal(size=n) * 10.0 ** rng.integers(0, 7), rng.choice([0, 2, 3]))
    amount[rng.random(n) < rng.choice([0, 0.2])] = np.nan
    return pd.DataFrame(
        {
            "id": [f"{number:04}" for number in range(n)],
            "amount": amount,
            "hour": rng.integers(0, 24, n),
            "member": rng.integers(0, 2, n),
            "año town": rng.choice(TOWNS[: rng.integers(1, 8)], n).tolist(),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, n), "D"),
        }
    )


def save_messily(table, path, rng):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    mark, grouping, gap = pick(".", ","), pick("", ","), pick("", "NA", "n/a", "#N/A")
    marks = str.maketrans({".": mark, ",": pick("\xa0", "," if mark == "." else ".")})
    order, dates = pick(("day-first", "%d/%m/%Y"), ("month-first", "%m/%d/%Y"), (None, "%Y-%m-%d"))
    clock, flags = pick("{}", "{}:00", "{}.0".replace(".", mark)), pick("01", ("no", "sí"), ("FALSE", "True"))
    recase = pick(str, str.upper, " {} ".format)
    cells = {
        "id": table["id"],
        "amount": [
            gap if np.isnan(x) else format(x, grouping).removesuffix(".0").translate(marks) for x in table["amount"]
        ],
        "hour": map(clock.format, table["hour"]),
        "member": [flags[flag] for flag in table["member"]],
        "año town": map(recase, table["año town"]),
        "day": table["day"].dt.strftime(dates),
    }
    names = rng.permutation(list(cells)).tolist()
    rows = [list(row) for row in zip(*(cells[name] for name in names), strict=True)]
    for _ in range(pick(0, 0, 2)):
        rows.insert(rng.integers(len(rows) + 1), pick([], [""] * len(names)))
    header = [name if name == "id" else recase(name) for name in names]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=pick(",", ";", "\t", "|"),
        lineterminator=pick("\n", "\r\n"),
        quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    ).writerows([*pick([], [["Sales, by hour"], []]), header, *rows])
    path.write_bytes(text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252")))
    return ReadOptions(decimal=mark, dates=order)


@pytest.mark.parametrize("seed", range(6))
def test_a_messy_file_is_read_rightly_or_names_the_option(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    path, extra = tmp_path / "messy.csv", [ColumnSchema("day")]
    for _ in range(20):
        table = random_table(rng)
        options = save_messily(table, path, rng)
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 10**6)
        told = read_table(path, SCHEMA, extra=extra, options=options)
        assert_frame_equal(told, table, check_like=True, check_dtype=False, check_exact=True)

        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", int(rng.integers(100, 600)))
        try:
            blocks = list(open_table(path, SCHEMA, extra=extra).stream()[1])
        except InputError as refusal:
            assert "--decimal" in str(refusal) or "--dates" in str(refusal)
        else:
            assert_frame_equal(pd.concat(blocks), told, check_exact=True)
            assert all(block.dtypes.equals(told.dtypes) for block in blocks)


def test_floats_come_back_to_the_last_bit(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"amount": rng.normal(size=2000) * 10.0 ** rng.integers(-30, 30, 2000)})
    table.to_csv(tmp_path / "floats.csv", index=False)
    assert_frame_equal(read_table(tmp_path / "floats.csv", SCHEMA[:1]), table, check_exact=True)


def test_a_damaged_file_never_raises_anything_but_a_message(tmp_path):
    rng = np.random.default_rng(0)
    path, outcomes = tmp_path / "damaged.csv", set()
    for _ in range(150):
        save_messily(random_table(rng).head(4), path, rng)
        content = bytearray(path.read_bytes())
        for _ in range(rng.integers(1, 4)):
            content[rng.integers(len(content))] = rng.choice(list(b'",;\n\r\0 .-9e\xff'))
        path.write_bytes(content)
        try:
            outcomes.add(len(read_table(path, SCHEMA)) > 0)
        except InputError as refusal:
            outcomes.add(str(refusal).count("\n") > 0)
    assert outcomes == {True, False}
