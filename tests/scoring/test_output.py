"""Files are whole or absent, and safe to open."""

import csv
import errno
import os
import signal

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from explain import InputError, score
from explain.inputs.tables import delimited
from explain.scoring import destination, scorer


@pytest.fixture
def rows(rides, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1500)
    monkeypatch.setattr(scorer, "BLOCK_VALUES", 30 * 110)
    rides.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def test_a_streamed_file_equals_the_frame(boosting, rides, rows, tmp_path):
    expected = score(boosting, rides, shap=True)
    summary = score(boosting, rows, shap=True, output=tmp_path / "out.parquet")
    assert_frame_equal(pd.read_parquet(summary.path), expected)
    assert (summary.n_rows, summary.n_flagged, summary.threshold) == (300, expected["flagged"].sum(), 0.5)

    score(boosting, rows, shap=True, output=tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype={"code": str}).replace("'=snow", "=snow")
    assert_frame_equal(written, expected)


def test_progress_goes_to_standard_error_and_only_on_request(boosting, rows, capsys):
    score(boosting, rows)
    assert "Scoring" not in capsys.readouterr().err
    score(boosting, rows, progress=True)
    printed = capsys.readouterr()
    assert "Checking" in printed.err
    assert "Scoring" in printed.err
    assert printed.out == ""


def test_a_named_index_is_written(boosting, rides, tmp_path):
    score(boosting, rides.set_index("code"), output=tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["code"].equals(rides["code"])


def test_no_cell_is_a_formula(boosting, rides, tmp_path):
    texts = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", " =x", "\t=x", "-3.5", 'a"b\r=c', "عربى 中文 🚲"]
    frame = rides[: len(texts)].assign(**{"=id": texts})
    score(boosting, frame, ids="=id", output=tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        first = [row[0] for row in csv.reader(file)]
    assert first == ["'=id", *(f"'{text}" for text in texts[:6]), *texts[6:]]


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("mishap", "raised"),
    [
        (fill_the_disk, InputError),
        (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt),
        (lambda: signal.raise_signal(signal.SIGTERM), SystemExit),
    ],
)
def test_a_mishap_midway_leaves_the_old_file(boosting, rows, tmp_path, monkeypatch, mishap, raised):
    def as_csv(frame, *, header):
        return "first block\n" if header else mishap()

    output = tmp_path / "out.csv"
    output.write_text("yesterday")
    monkeypatch.setattr(destination, "as_csv", as_csv)
    # A shell starts background jobs with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(raised):
            score(boosting, rows, output=output)
    finally:
        signal.signal(signal.SIGINT, before)
    assert output.read_text() == "yesterday"
    assert sorted(tmp_path.iterdir()) == [output, rows]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_late_bad_cell_leaves_nothing(boosting, rows, tmp_path):
    rows.write_text(rows.read_text() + "9999,warm,3,rain,1\n")
    with pytest.raises(InputError, match=r"'warm' \(line 302"):
        score(boosting, rows, output=tmp_path / "out.parquet")
    assert list(tmp_path.iterdir()) == [rows]


def test_an_input_is_never_replaced(boosting, rows, tmp_path):
    (tmp_path / "soft.csv").symlink_to(rows)
    os.link(rows, tmp_path / "hard.csv")
    for name in "rows.csv", "soft.csv", "hard.csv", "absent/../rows.csv":
        with pytest.raises(InputError, match="would replace the input"):
            score(boosting, rows, output=tmp_path / name)
    with pytest.raises(InputError, match="input folder"):
        score(boosting, tmp_path, output=tmp_path / "out.parquet")
    with pytest.raises(InputError, match="not a folder"):
        score(boosting, rows, output=rows / "out.csv")
