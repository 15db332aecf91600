"""Whole files: formats, headers, ragged rows and blocks."""

import datetime
import gzip
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from explain.errors import InputError
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables import ReadOptions, delimited, open_table
from tests.samples import read_table

SCHEMA = [ColumnSchema("a", "number"), ColumnSchema("b", "number")]
CLEAN = pd.DataFrame({"a": [1.5, 2.25], "b": [3, 4], "town": ["Cádiz", "León"]})


@pytest.fixture
def write(tmp_path):
    def file(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return file


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 400)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("name", ["d.csv.gz", "d.csv.bz2", "d.csv.xz", "d.zip", "d.xlsx", "d.parquet"])
def test_formats_are_told_by_content(tmp_path, name):
    path = tmp_path / name
    save = {".xlsx": CLEAN.to_excel, ".parquet": CLEAN.to_parquet}.get(path.suffix, CLEAN.to_csv)
    save(path, index=False)
    assert_frame_equal(read_table(path, SCHEMA), CLEAN)
    assert_frame_equal(read_table(path.rename(tmp_path / "export.dat"), SCHEMA), CLEAN)


@pytest.mark.parametrize("name", ["d.csv.gz", "d.csv.bz2", "d.csv.xz", "d.zip", "d.xlsx", "d.parquet"])
def test_a_truncated_file_is_named_as_such(tmp_path, name):
    path = tmp_path / name
    save = {".xlsx": CLEAN.to_excel, ".parquet": CLEAN.to_parquet}.get(path.suffix, CLEAN.to_csv)
    save(path, index=False)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"):
        read_table(path, SCHEMA)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        pytest.param("a,b" + ",c" * 50_000, "the limit is 50,000", id="too wide"),
        ("a,b\n1,2\n3\n4,5\n", "line 3.*1 cell but the header has 2"),
        ("a,b,c\n0.5,0.5,x\n0.5,0.5\n", "line 3.*2 cells"),
        ('a,b,c\n0.5,0.5,"x,y"\n0.5,0.5\n', "line 3.*2 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2.*3 cells"),
        ('a,b,c\n1,2,"two\nlines"\n\n3,x,y\n', r"'x' \(line 5"),
        ('a,b,c\n1,2,"open\n3,4,x\n5,6,y\n', "line 2.*quotation mark"),
        ('a,b,c\n1,2,"open\n3,4,"x"\n5,6,y\n', "line 2.*quotation mark"),
        ("a,b\nkg,m\n1,2\n", r"'kg' \(line 2"),
        ("a,b,c\n-,-,\n0.5,2,x\n", "line 2 holds only dashes"),
        ("id,a,b\nx,1,2\ny,1,2\nTotal,2,4\n", r"line 4.*totals"),
        ("a,b,a\n1,2,3\n", "Columns 1 and 3 are both named 'a'"),
        ("a,bb\n1,2\n", "lacks the column.*'b'. Did you mean 'bb'"),
        (bytes(range(256)) * 4, "not a table"),
    ],
)
def test_faults_are_named(write, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_table(write(content), SCHEMA)
    assert "\n" not in str(refusal.value)


def test_wrong_paths_and_options(write, tmp_path):
    write("a,b\n1,2\n")
    with pytest.raises(InputError, match=r"Did you mean 'data\.csv'"):
        read_table(tmp_path / "dta.csv", SCHEMA)
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.writestr("x.csv", "a,b\n1,2\n")
        archive.writestr("y.csv", "a,b\n1,2\n")
    with pytest.raises(InputError, match="holds 2 files"):
        read_table(tmp_path / "two.zip", SCHEMA)
    for option in {"decimal": ";"}, {"dates": "dmy"}, {"separator": "ab"}, {"encoding": "klingon"}:
        with pytest.raises(InputError, match=f"--{next(iter(option))}"):
            ReadOptions(**option)


def test_names_take_the_models_spelling(write):
    schema = [ColumnSchema(name, "number") for name in ("wind_speed", "x", "X")]
    path = write(",Wind Speed ,X,x,note,note,\n0,1,2,3,p,q,\n")
    frame = read_table(path, schema, optional=[ColumnSchema("absent")])
    assert frame.iloc[0].to_dict() == {"Unnamed: 0": 0, "wind_speed": 1, "X": 2, "x": 3, "note": "p", "note.1": "q"}


def test_a_model_without_names(write):
    frame = read_table(write("Export\n\nf;g\n0,5;yes\n1.500;no\n"), [])
    assert frame.to_dict("list") == {"f": [0.5, 1500], "g": [True, False]}
    with pytest.raises(InputError, match="--decimal"):
        read_table(write("f;g\n1.500;2\n"), [])
    with pytest.raises(InputError, match="row of column names"):
        read_table(write("0.5,2\n1.5,3\n"), [])


def test_only_used_columns_vouch_for_a_decimal_mark(write):
    assert read_table(write("a;b\n1.727;0,5\n"), SCHEMA)["a"][0] == 1727
    assert read_table(write("a;b\n1.727;0.5\n"), SCHEMA)["a"][0] == 1.727
    with pytest.raises(InputError, match="--decimal"):
        read_table(write("a;b;version\n1.727;5;1.2\n"), SCHEMA)


def test_day_counts_are_dates_only_where_the_name_says_so(write):
    frame = read_table(write("a,b,order date,pay,date code\n1,2,40544.7083333333,40544,7\n"), SCHEMA)
    assert frame.iloc[0].tolist() == [1, 2, pd.Timestamp("2011-01-01 17:00"), 40544, 7]


def test_a_quoted_gap_in_a_single_column_is_a_row(write):
    assert len(read_table(write('a\n1\n""\n\n2\n'), SCHEMA[:1])) == 3


def test_encodings(write):
    late = "a,b,town\n" + "1,2,x\n" * 30_000 + "1,2,Cádiz\n"
    assert read_table(write(gzip.compress(late.encode("cp1252"))), SCHEMA)["town"].iloc[-1] == "Cádiz"
    russian = write("a,b,town\n1,2,Омск\n".encode("cp1251"))
    assert read_table(russian, SCHEMA, options=ReadOptions(encoding="cp1251"))["town"][0] == "Омск"
    with pytest.raises(InputError, match="--encoding"):
        read_table(russian, SCHEMA, options=ReadOptions(encoding="utf-8"))


@pytest.mark.usefixtures("small_blocks")
class TestBlocks:
    def test_a_late_cell_settles_the_early_ones(self, write):
        path = write("a;b;id\n" + "1.727;1;7\n" * 300 + "0,5;;007\n")
        first = next(open_table(path, SCHEMA).stream()[1])
        assert len(first) < 300
        assert first.iloc[0].tolist() == [1727, 1, "7"]
        assert first["b"].dtype == np.float64

    @pytest.mark.parametrize(("early", "late"), [("0.5", "0,5"), ("0,5", "0.5"), ("3", "1.000")])
    def test_a_late_doubt_comes_before_any_block(self, write, early, late):
        path = write("a;b\n" + f"{early};1\n" * 300 + f"{late};1\n")
        with pytest.raises(InputError, match=rf"'{late}' \(line 302"):
            open_table(path, SCHEMA).stream()

    def test_a_late_word_makes_a_column_of_dates_text(self, write):
        path = write("a,b,due\n" + "1,1,2024-01-31 17:05:00\n" * 100 + "1,1,soon\n")
        assert set(read_table(path, SCHEMA)["due"]) == {"2024-01-31 17:05:00", "soon"}

    def test_a_cell_may_span_blocks(self, write):
        note = "line\n" * 200
        frame = pd.concat(open_table(write(f'a,b,note\n1,2,"{note}end"\n3,4,x\n'), SCHEMA).stream()[1])
        assert frame["note"].tolist() == [f"{note}end", "x"]

    def test_copied_columns_are_as_written(self, write):
        path = write("n,code,day,skip,a,b\n" + "1,1.50,01/02/2024,x,1,2\n" * 50)
        frame = open_table(path, SCHEMA).copying(["N", "code", "day"]).read()
        assert frame.iloc[-1].tolist() == [1, "1.50", "01/02/2024", 1, 2]


def test_the_sheet_with_the_models_columns_is_read(tmp_path):
    rows = [["Title"], [], [None, "A", "b", "day"], [None, 1.727, datetime.time(17), datetime.date(2024, 2, 1)]]
    rows += [[], [None, "0,5", "NA", "13/02/2024"]]
    frame = read_table(workbook(tmp_path / "d.xlsx", Notes=[["read me"]], Data=rows), SCHEMA)
    days = pd.to_datetime(["2024-02-01", "2024-02-13"])
    assert_frame_equal(frame, pd.DataFrame({"a": [1.727, 0.5], "b": [17, np.nan], "day": days}))


def test_two_fitting_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "d.xlsx", Train=[["a", "b"], [1, 2]], Test=[["a", "b"], [3, 4], [5, "x"]])
    with pytest.raises(InputError, match=r"'Train', 'Test'\. Name one with --sheet"):
        read_table(path, SCHEMA)
    with pytest.raises(InputError, match="Did you mean 'Train'"):
        read_table(path, SCHEMA, options=ReadOptions(sheet="trian"))
    with pytest.raises(InputError, match="sheet 'Test', row 3"):
        read_table(path, SCHEMA, options=ReadOptions(sheet="Test"))
    assert read_table(path, SCHEMA, options=ReadOptions(sheet="train"))["a"].tolist() == [1]


def test_a_parquet_folder_is_read_in_natural_order(tmp_path):
    for number in range(12):
        folder = tmp_path / f"shop={number // 6:03}"
        folder.mkdir(exist_ok=True)
        ids = pd.array([None if number == 3 else 2**60 + number], dtype="Int64")
        pd.DataFrame({"a": [number], "b": [True], "id": ids}).to_parquet(folder / f"part.{number}.parquet")
    (tmp_path / "_SUCCESS").touch()
    frame = read_table(tmp_path, SCHEMA)
    assert frame["a"].tolist() == list(range(12))
    assert frame["shop"].tolist() == ["000"] * 6 + ["001"] * 6
    assert frame["id"][11] == 2**60 + 11
    assert frame["b"].dtype == np.int64

    pd.DataFrame({"a": [1], "id": [1]}).to_parquet(tmp_path / "shop=001" / "part.99.parquet")
    with pytest.raises(InputError, match=r"part\.99\.parquet differs.*'b'"):
        read_table(tmp_path, SCHEMA)


@pytest.mark.parametrize(
    ("log", "kind"),
    [("_delta_log/0.json", "Delta"), (".hoodie/hoodie.properties", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")],
)
@pytest.mark.parametrize("given", ["", "table", "table/year=2024"])
def test_a_table_whose_log_says_which_files_count_is_refused(tmp_path, log, kind, given):
    for name in log, "year=2024/part.parquet":
        (tmp_path / "table" / name).parent.mkdir(parents=True)
        CLEAN.to_parquet(tmp_path / "table" / name)
    with pytest.raises(InputError, match=f"{kind} table.*plain Parquet"):
        read_table(tmp_path / given, SCHEMA)


def with_formula_values(path, stored):
    """Give the workbook's formulas, in turn, the values that a program would have stored."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    values = iter(stored)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, re.sub(rb"</f><v\s*(/>|></v>)", lambda _: b"</f><v>%d</v>" % next(values), content))
    return path


def test_formulas_count_only_once_they_are_worked_out(tmp_path):
    def sheet():
        return workbook(tmp_path / "d.xlsx", Notes=[["=1+1"]], Data=[["a", "b"], [1, "=2*A2"], [0, "=2*A3"]])

    assert read_table(with_formula_values(sheet(), [2, 2, 0]), SCHEMA)["b"].tolist() == [2, 0]
    assert read_table(sheet(), SCHEMA[:1])["b"].tolist() == ["=2*A2", "=2*A3"]
    for make in sheet, lambda: with_formula_values(sheet(), [0, 0, 0]):
        with pytest.raises(InputError, match="formula in sheet 'Data', row 2, column 'b' has no stored value"):
            read_table(make(), SCHEMA)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("town", ["Ø", "½ µg", pytest.param("ñ€a" * 20_000, id="long")])
def test_the_promised_encodings_need_no_option(write, encoding, town):
    assert read_table(write(f"a,b,town\n1,2,{town}\n".encode(encoding)), SCHEMA)["town"][0] == town


@pytest.mark.parametrize(("encoding", "letter"), [("utf-8", "é"), ("utf-8", "€"), ("utf-8", "😀"), ("cp1252", "é")])
@pytest.mark.parametrize("before", [1, 2, 3])
@pytest.mark.parametrize("chunks", [1, 2])
def test_the_only_accent_may_lie_across_the_end_of_a_chunk(write, encoding, letter, before, chunks):
    start = "a,b,town\n1,2,".ljust(chunks * 2**16 - before, "x")
    table = read_table(write(f"{start}{letter}\n3,4,y\n".encode(encoding)), SCHEMA)
    assert table["town"][0].lstrip("x") == letter


@pytest.mark.parametrize("late", ["007", "1.50", "TRUE", " k1 ", "n/a"])
def test_a_column_of_keys_keeps_what_its_later_blocks_hold(tmp_path, monkeypatch, late):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 400)
    keys = [f"k{n}" for n in range(300)] + [late] * 300
    (tmp_path / "rows.csv").write_text("key,x\n" + "".join(f"{key},1.25\n" for key in keys))
    read = read_table(tmp_path / "rows.csv", [ColumnSchema("x", "number")])["key"]
    assert read.fillna("n/a").tolist() == [key.strip() for key in keys]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("odd", ["\n", '7,7,"' + "line\n" * 300 + 'end"\n'], ids=["empty row", "long quoted cell"])
def test_blocks_keep_their_order_around_an_irregular_one(write, odd):
    rows = [f"{n},{n},t{n}\n" for n in range(600)]
    table = read_table(write("a,b,town\n" + "".join(rows[:200]) + odd + "".join(rows[200:])), SCHEMA)
    assert table["a"].tolist() == [*range(200), *[7] * (odd != "\n"), *range(200, 600)]
