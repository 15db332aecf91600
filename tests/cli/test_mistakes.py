"""A mistake gets one line, the right exit code, and no file."""

import subprocess
import sys
from pathlib import Path

import pytest

from explain.cli import main

FILES = "tree.skops test.csv"


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        (f"reprot {FILES}", 2, "Did you mean 'report'?"),
        (f"report {FILES} --treshold 0.3", 2, "--threshold"),
        (f"report {FILES} --threshold 30", 2, "0<=x<=1"),
        (f"report {FILES} --costs 3", 2, "such as 3:1"),
        (f"report {FILES} --fail-on overfitt", 2, "Did you mean 'overfit'?"),
        (f"report {FILES} --cases first", 2, "row number"),
        (f"trace {FILES}", 2, "--row or --where"),
        (f"trace {FILES} --where hour", 2, "COLUMN=VALUE"),
        (f"compare {FILES}", 2, "at least two"),
        (f"compare tree.skops {FILES}", 2, "Two models would be called 'tree'"),
        (f"score {FILES}", 2, "--output"),
        (f"report {FILES} --target hihg", 1, "Did you mean 'high'?"),
        (f"report {FILES} --by huor", 1, "Did you mean 'hour'?"),
        (f"report {FILES} --drop dat", 1, "Did you mean 'date'?"),
        (f"report {FILES} --target date", 1, "(line 2, column 'date') is not one of '0', '1'"),
        (f"report {FILES} --costs 0:1", 1, "above zero"),
        (f"report {FILES} --positive 2", 1, "not a class"),
        (f"report {FILES} --lang fr", 1, "fr"),
        (f"report {FILES} --decimal comma", 1, "--decimal"),
        (f"report {FILES} --config typo.toml", 1, "Did you mean 'title'?"),
        ("report tree.skops tset.csv", 1, "Did you mean 'test.csv'?"),
        ("report test.csv tree.skops", 1, "test.csv"),
        ("report absent.skops absent.csv -o r.pptx", 1, "r.pptx"),
        (f"report {FILES} --train link.json -o train.csv", 1, "would replace the input"),
        (f"report {FILES} --train train.csv -o link.json", 1, "would replace the input"),
        (f"rules {FILES} -o test.csv", 1, "would replace the input"),
        (f"trace {FILES} --where hour=17", 1, "30 rows match"),
        (f"trace {FILES} --where huor=17", 1, "Did you mean 'hour'?"),
        (f"trace {FILES} --row 0 --set income=much", 1, "'income' needs a number"),
        (f"score {FILES} --id dat -o s.csv", 1, "Did you mean 'date'?"),
    ],
)
def test_mistakes(run, line, code, words):
    Path("typo.toml").write_text('titel = "x"')
    Path("link.json").symlink_to("train.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(line, code)
    assert words in result.stderr
    assert result.stderr.count("\n") == 1
    assert result.stdout == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_ctrl_c(run, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("explain.cli.job.open_table", interrupted)
    assert "Stopped" in run(f"report {FILES}", 130).stderr


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_help_has_examples_and_loads_no_heavy_library():
    result = python(
        "import contextlib, sys; from explain.cli import main\n"
        "for command in [[], *([name] for name in main.commands)]:\n"
        "    with contextlib.suppress(SystemExit): main([*command, '--help'])\n"
        "sys.exit('numpy' in sys.modules)"
    )
    assert result.returncode == 0
    assert result.stdout.count("Examples:") == 1 + len(main.commands)


def test_even_a_fault_of_ours_is_one_line(monkeypatch):
    monkeypatch.delenv("EXPLAIN_TRACEBACK", raising=False)
    result = python("from explain.cli import main; main.command('broken')(lambda: 1 / 0); main(['broken'])")
    assert result.returncode == 70
    assert result.stderr.count("\n") == 1
    assert "ZeroDivisionError" in result.stderr
