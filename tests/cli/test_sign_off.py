import json
from pathlib import Path

import pandas as pd

REPORT = "report boosting.skops test.csv --target high"


def test_a_requirement_that_is_not_met_fails_the_run(run):
    run(f"{REPORT} --require 'auc>=0.5' --fail-on requirement-not-met")
    assert "not met" in run(f"{REPORT} --require 'auc>=0.5' --require 'auc < 50%' --fail-on serious", 3).stdout
    run("report boosting.skops test.csv --require 'auc>=0.5' --fail-on requirement-not-met", 3)
    assert "Give --require" in run(f"{REPORT} --fail-on requirement-not-met").stderr
    assert "in quotes" in run(f"{REPORT} --require auc", 2).stderr


def test_the_options_come_from_the_file_or_the_command_line(run):
    Path("report.toml").write_text(
        'protected = ["región"]\nrequire = { auc = ">= 0.5" }\nbaseline = "member"\ndirection = "decision"\n'
        'date = 2025-03-01\nversion = "2"\napprover = "Risk"\n',
        encoding="utf-8",
    )
    run(f"{REPORT} --config report.toml -o a.json")
    typed = "--protected región --require 'auc>=0.5' --baseline member --direction decision"
    run(f"{REPORT} {typed} --date 2025-03-01 --report-version 2 --approver Risk -o b.json")
    first, second = (json.loads(Path(name).read_text("utf-8")) for name in ("a.json", "b.json"))
    for key in ("summary", "performance", "fairness", "cases", "appendix"):
        assert first[key] == second[key]
    assert first["appendix"]["approver"] == "Risk"
    run("score boosting.skops test.csv --config report.toml -o scores.csv")
    scores = pd.read_csv("scores.csv").dropna(subset="reason_2")
    assert ((scores["reason_2_effect"] > 0) == scores["flagged"]).all()
    assert "Main reasons" in run("trace boosting.skops test.csv --row 3 --direction up").stdout
