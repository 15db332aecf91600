import json
from pathlib import Path

COMPARE = "compare Old=tree.skops New=boosting.skops test.csv --target high -o r.json"


def test_the_margin_comes_from_the_option_or_else_the_file(run):
    Path("report.toml").write_text("margin = 0.05\n")
    for options, margin in (("--config report.toml", 0.05), ("--config report.toml --margin 0.02", 0.02)):
        assert "What changes?" in run(f"{COMPARE} {options}").stdout
        assert json.loads(Path("r.json").read_text(encoding="utf-8"))["performance"]["margin"] == margin
