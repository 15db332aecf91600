"""Each command gives what the Python interface gives."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from click.testing import CliRunner
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeRegressor

from explain import Costs, Explainer, Report, SetupError
from explain.cli import main

REPORT = "report boosting.skops test.csv --target high"


def saved(name="r.json"):
    return json.loads(Path(name).read_text(encoding="utf-8"))


def said(result):
    """Standard error, apart from the notice of a first run."""
    return [line for line in result.stderr.splitlines() if "compiling" not in line]


@pytest.fixture
def judged(rows):
    return rows[180:].reset_index(drop=True)


def test_report_equals_the_python_one(run, models, rows, judged):
    result = run(f"{REPORT} --train train.csv --costs 3:1 --by HOUR --seed 4 -o r.json -o out/r.html")
    ex = Explainer(
        models["boosting"],
        judged,
        "high",
        train=rows[:180],
        costs=Costs(miss=3, false_alarm=1),
        by="hour",
        random_state=4,
    )
    assert saved() == ex.report().to_dict()
    expected = log_loss(judged["high"], models["boosting"].predict_proba(judged))
    assert saved()["performance"]["metrics"]["log_loss"] == pytest.approx(expected)
    assert result.stdout.strip() == ex.report().text().strip()
    assert said(result) == []
    assert "<html" in Path("out/r.html").read_text(encoding="utf-8")


def test_messy_files_give_the_report_of_the_clean_one(run, judged):
    spanish = judged.assign(
        date=judged["date"].dt.strftime("%d/%m/%Y"),
        hour=judged["hour"].map("{:02}:00".format),
        income=judged["income"].map(lambda amount: f"{amount:,}".translate(str.maketrans(",.", ".,"))),
        región=" " + judged["región"].str.lower(),
        member=judged["member"].map({0: "No", 1: "Sí"}),
        high=judged["high"].map({0: "no", 1: "yes"}),
    ).rename(columns={"hour": "HOUR ", "región": "Región", "high": "High"})
    text = "Ventas por hora\n\n" + spanish.to_csv(sep=";", index=False) + ";;;;;\n"
    Path("es.csv").write_bytes(text.replace("\n", "\r\n").encode("cp1252"))
    spanish.to_excel("text.xlsx", index=False, startrow=2)
    judged.to_excel("typed.xlsx", index=False)
    judged.to_parquet("typed.parquet")
    judged.to_csv("tabs.tsv.gz", sep="\t", index=False, encoding="utf-16")

    run(f"{REPORT} -o clean.json")
    for name in "es.csv", "text.xlsx", "typed.xlsx", "typed.parquet", "tabs.tsv.gz":
        run(f"report boosting.skops {name} --target high -o r.json")
        assert saved() == saved("clean.json"), name


def test_options_on_the_line_win_over_the_config(run):
    Path("report.toml").write_text('target = "high"\ntitle = "From the file"\nlang = "es"\nsections = ["summary"]\n')
    run("report tree.skops test.csv --config report.toml --lang en -o r.json")
    assert (saved()["title"], saved()["lang"]) == ("From the file", "en")
    assert "performance" not in saved()


def test_real_rows_appear_only_on_request(run, judged):
    income = f"{judged['income'][3]:,}"
    assert income not in run(f"{REPORT} -o r.json").stdout + Path("r.json").read_text(encoding="utf-8")
    run(f"{REPORT} --cases 3 -o number.json")
    run(f"{REPORT} --cases date=31/01/2024,hour=17:00 -o values.json")
    for name in "number.json", "values.json":
        assert str(judged["income"][3]) in Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize(("fail_on", "code"), [("warning", 3), ("evaluated-on-training-rows,drift", 3), ("drift", 0)])
def test_fail_on_still_writes_the_report(run, fail_on, code):
    result = run(f"report tree.skops train.csv --target high --train train.csv --fail-on {fail_on} -o r.json", code)
    assert ("evaluated-on-training-rows" in result.stderr) == bool(code)
    assert "performance" in saved()


def test_a_fatal_check_that_cannot_run_is_said(run):
    assert "Give --train" in run(f"{REPORT} --fail-on drift").stderr
    assert "more groups" in run(f"{REPORT} --groups high --fail-on miscalibrated").stderr


def test_without_pango_the_other_outputs_are_written(run, monkeypatch):
    def lacking(_):
        raise SetupError("A PDF needs Pango. Install it.")

    monkeypatch.setattr(Report, "pdf", lacking)
    assert said(run(f"{REPORT} -o r.pdf -o r.json", 4)) == ["Error: A PDF needs Pango. Install it."]
    assert "performance" in saved()
    assert not Path("r.pdf").exists()


def test_trace_reads_typed_values(run, models, judged):
    result = run("trace boosting.skops test.csv --where date=31/01/24 --where hour=17:00 --set región=cádiz -o r.json")
    where = {"date": pd.Timestamp("2024-01-31"), "hour": 17}
    expected = Explainer(models["boosting"], judged).trace(where=where, inputs={"región": "Cádiz"})
    assert result.stdout.strip() == expected.text().strip()
    assert saved() == expected.report().to_dict()


def test_rules_in_every_format(run, models, judged):
    expected = Explainer(models["tree"], judged).rules()
    result = run("rules tree.skops test.csv --format sql -o r.txt -o r.csv --lang es")
    assert result.stdout.strip() == expected.to_sql().strip()
    assert Path("r.txt").read_text(encoding="utf-8").strip() == expected.text(lang="es").strip()
    assert len(pd.read_csv("r.csv")) == len(expected)


def test_compare_names_the_models(run):
    result = run("compare Small=tree.skops boosting.skops test.csv --target high -o r.json")
    for text in result.stdout, Path("r.json").read_text(encoding="utf-8"):
        assert "Small" in text
        assert "boosting" in text


def test_score_uses_the_threshold_of_the_report(run, models, rows, judged):
    options = "--target high --costs 9:1 --validation train.csv --id date --id hour"
    result = run(f"score boosting.skops test.csv {options} -o s.parquet")
    ex = Explainer(models["boosting"], judged, "high", validation=rows[:180], costs=Costs(miss=9, false_alarm=1))
    scores = pd.read_parquet("s.parquet")
    assert scores["flagged"].tolist() == ex.flagged.tolist()
    assert scores["date"].tolist() == judged["date"].dt.strftime("%Y-%m-%d").tolist()
    assert f"{ex.flagged.sum()} flagged at a threshold of {ex.threshold:g}." in result.stdout
    assert said(result) == []


def test_serve_passes_its_options_on(run, monkeypatch):
    calls = []
    monkeypatch.setattr(Explainer, "serve", lambda ex, **options: calls.append((ex.threshold, options)))
    run("serve tree.skops test.csv --threshold 0.2 --port 8050 --no-browser --fixed HOUR --lang es")
    assert calls == [(0.2, {"port": 8050, "lang": "es", "fixed": ["hour"], "open_browser": False})]


def test_a_pickled_model_without_names_and_with_two_targets(run, judged):
    X, y = judged[["hour", "income"]].to_numpy(), judged[["member", "high"]]
    model = DecisionTreeRegressor(max_depth=2).fit(X, y)
    Path("m.pkl").write_bytes(pickle.dumps(model))
    line = "report m.pkl test.csv --target member --target high --groups date --drop región -o r.json"
    assert "--trust-pickle" in run(line, 1).stderr
    run(f"{line} --trust-pickle")
    expected = Explainer(model, X, y).performance().metrics["mae"]
    assert saved()["performance"]["metrics"]["mae"] == pytest.approx(expected)


@pytest.mark.usefixtures("run")
def test_a_pipe_gets_utf8_whatever_the_system_encoding():
    result = CliRunner(charset="cp1252").invoke(main, "trace tree.skops test.csv --row 0 --set región=cádiz")
    assert "Cádiz" in result.stdout_bytes.decode("utf-8")


@pytest.mark.parametrize("one_hot_max_size", [2, 10], ids=["target statistics", "one-hot"])
def test_catboosts_categories_are_found_in_any_letter_case(run, rows, one_hot_max_size):
    sky = np.array(["light rain", " Clear", "SNOW", "Fog"])[np.arange(len(rows)) % 4]
    X, y = rows[["hour"]].assign(sky=sky), rows["hour"] + 10 * (np.arange(len(rows)) % 4)
    options = {"cat_features": ["sky"], "one_hot_max_size": one_hot_max_size, "allow_writing_files": False}
    model = CatBoostRegressor(40, verbose=0, thread_count=1, **options).fit(X, y)
    model.save_model("model.cbm")
    X.assign(sky=np.char.swapcase(sky), y=y).to_csv("messy.csv", index=False)
    run("score model.cbm messy.csv -o scores.csv --reasons 0")
    run("report model.cbm messy.csv --target y -o r.json")
    assert pd.read_csv("scores.csv")["prediction"].to_numpy() == pytest.approx(model.predict(X))
    assert saved()["performance"]["metrics"]["mae"] == pytest.approx(np.abs(model.predict(X) - y).mean())
