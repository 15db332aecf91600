"""Whichever parser reads a text file, whole or by blocks, the result is that of the csv module."""

import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from explain.errors import InputError
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables import delimited, engines, open_table
from explain.inputs.tables.delimited import DelimitedFile
from explain.inputs.tables.quick_parser import QuickParser

SCHEMA = [
    ColumnSchema("amount", "number"),
    ColumnSchema("count", "number"),
    ColumnSchema("town", "category", ("north", "007", "7", "True")),
]
ODD_CELLS = [
    *("", " ", "NA", "?", "0x1F", "007", "-0", "+5", " 5", "1e3", "1.234", "inf", "True", "--5", "9" * 20, "1_0"),
    *('"1,5"', '"a\nb"', '"open', '5"', "a,b", "\n", "\r", "\0", "2024-02-30", "2024-01-01T10:00Z", "é"),
]


def random_text(rng):
    columns = {
        "amount": (rng.normal(size=260) * 100).astype(str),
        "count": rng.integers(-9, 999, 260).astype(str),
        "town": rng.choice(["north", "007", "7", "True"], 260),
        "flag": rng.choice(["0", "1"], 260),
        "key": [f"C{number}" for number in range(260)],
        "day": pd.date_range("2024", periods=260, freq=str(rng.choice(["D", "h"]))).astype(str),
    }
    names = rng.permutation(list(columns)).tolist()
    rows = [names, *map(list, zip(*(columns[name] for name in names), strict=True))]
    for _ in range(rng.integers(3)):
        rows[rng.choice([1, 240, 260])][rng.integers(6)] = ODD_CELLS[rng.integers(len(ODD_CELLS))]
    if rng.random() < 0.2:
        rows[rng.choice([250, 260])] = [[""] * 6, rows[250][:5], []][rng.integers(3)]
    ending = str(rng.choice(["\n", "\r\n"]))
    title = rng.choice(["", "\ufeff", "Sales\n\n", "Sales\r"])
    return title + ending.join(map(",".join, rows)) + ending * int(rng.integers(3))


def outcome(read):
    try:
        return read()
    except InputError:
        return None


@pytest.mark.parametrize("parser", ["pandas", "pyarrow"])
@pytest.mark.parametrize("seed", range(2))
def test_every_parser_agrees_with_the_csv_module(tmp_path, monkeypatch, parser, seed):
    rng, path, n_read = np.random.default_rng(seed), tmp_path / "rows.csv", 0
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 7000)
    if parser == "pyarrow":
        monkeypatch.setattr(engines, "PANDAS_IS_QUICK", False)
    else:
        monkeypatch.setattr(engines, "by_arrow", lambda *_: None)
    for _ in range(30):
        path.write_bytes(random_text(rng).encode())
        with monkeypatch.context() as slowly:
            slowly.setattr(QuickParser, "parse", lambda *_: None)
            expected = outcome(lambda: open_table(path, SCHEMA).read())
        n_read += expected is not None
        for read in (lambda: open_table(path, SCHEMA).read(), lambda: pd.concat(open_table(path, SCHEMA).stream()[1])):
            if expected is None:
                assert outcome(read) is None
            else:
                assert_frame_equal(read(), expected, check_exact=True)
    assert 10 < n_read < 30


def test_a_regular_file_is_read_at_once_and_keeps_its_codes(tmp_path, monkeypatch):
    """It is large enough to be cut among threads, and most pieces hold only towns that look like numbers."""
    towns = ["north"] * 300 + ["007", "7"] * 250_000
    table = pd.DataFrame({"amount": np.arange(len(towns)) / 7, "count": 3, "town": towns})
    table.to_csv(tmp_path / "rows.csv", index=False)
    monkeypatch.delattr(DelimitedFile, "blocks")
    assert_frame_equal(open_table(tmp_path / "rows.csv", SCHEMA).read(), table, check_exact=True)


def test_pyarrow_is_not_needed(tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "PANDAS_IS_QUICK", False)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    (tmp_path / "rows.csv").write_text("amount\n0.30000000000000004\n")
    assert open_table(tmp_path / "rows.csv", SCHEMA[:1]).read()["amount"].tolist() == [0.1 + 0.2]


def test_a_stray_carriage_return_shifts_no_cell(tmp_path):
    (tmp_path / "rows.csv").write_bytes(b"amount,count,town\n1.5,2,north\n\r,7,7\n")
    assert open_table(tmp_path / "rows.csv", SCHEMA).read()["town"].tolist() == ["north", "7"]


def test_a_line_past_the_limit_is_refused_far_below_the_header(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 7000)
    (tmp_path / "rows.csv").write_text("amount,note\n" + "1.5,x\n" * 400 + f"2.5,{'y' * 11_000_000}\n")
    with pytest.raises(InputError, match="longer than 10,000,000 characters"):
        open_table(tmp_path / "rows.csv", SCHEMA[:1]).read()
