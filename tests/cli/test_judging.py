import json
from pathlib import Path

import pandas as pd
import pytest

from explain import Costs, Explainer

TYPED = "--sample-weight INCOME --capacity 25% --costs Income:500 --cost-unit € --metric f1"
WRITTEN = """sample_weight = "income"
capacity = 0.25
costs = { miss = "income", false_alarm = 500, unit = "€" }
metrics = ["f1"]
"""


@pytest.mark.parametrize("options", [TYPED, "--config report.toml"])
def test_weights_capacity_costs_and_metrics_reach_the_report(run, models, rows, options):
    Path("report.toml").write_text(f'sections = ["performance"]\n{WRITTEN * (options != TYPED)}', encoding="utf-8")
    run(f"report boosting.skops test.csv --target high --config report.toml {options} -o r.json")
    costs = Costs(miss="income", false_alarm=500)
    ex = Explainer(
        models["boosting"], rows[180:], "high", sample_weight="income", capacity=0.25, costs=costs, metrics="f1"
    )
    saved = json.loads(Path("r.json").read_text(encoding="utf-8"))
    assert saved["performance"]["metrics"] == pytest.approx(dict(ex.performance().metrics))
    assert saved["costs"] == {"miss": "income", "false_alarm": 500, "unit": "€"}


def test_scoring_says_which_rows_tied_at_the_capacity(run):
    said = " ".join(run("score tree.skops test.csv --capacity 100 -o s.csv").stdout.split())
    scores = pd.read_csv("s.csv")
    limit = scores["prediction"].nlargest(100).iloc[-1]
    assert (scores["flagged"] == (scores["prediction"] > limit)).all()
    assert f"The next {(scores['prediction'] == limit).sum()} rows share one score" in said
