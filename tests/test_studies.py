"""The example studies give the figures that are known for their data."""

import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import make_classification

from explain import compare
from tests.samples import pdf_pages

sys.path.insert(0, str(Path(__file__).parents[1] / "reports"))

import banknote
import bikeshare
import retention

pytestmark = pytest.mark.xdist_group("studies")


@pytest.fixture(scope="module")
def days():
    return bikeshare.split(bikeshare.load())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return bikeshare.main(out), out


def test_the_regression_tree(days):
    train, _, test = days
    ex = bikeshare.explain_regression_tree(train, test)
    view, table = ex.tree(max_depth=None), ex.diagnostics().pruning
    root, early, late = (view.nodes[position] for position in (0, view.nodes[0].yes, view.nodes[0].no))
    assert [len(rows) for rows in days] == [5162, 1735, 1748]
    assert (len(view.nodes), len(ex.rules()), len(table)) == (93, 47, 39)
    assert view.text().startswith("Is hour 0:00 to 6:59?")
    assert [(node.n, float(f"{node.prediction[0]:.4g}")) for node in (root, early, late)] == [
        (5162, 134.9),
        (1459, 23.84),
        (3703, 178.6),
    ]
    assert [round(ex.performance().metrics[name], 3) for name in ("rmse", "mae")] == [82.404, 55.299]
    assert table.head(10)[["cp", "splits", "relative_error"]].round(3).T.to_numpy().tolist() == [
        [0.286, 0.232, 0.055, 0.033, 0.027, 0.016, 0.011, 0.010, 0.008, 0.007],
        [0, 1, 2, 4, 7, 8, 9, 10, 11, 12],
        [1, 0.714, 0.481, 0.370, 0.271, 0.244, 0.228, 0.217, 0.207, 0.199],
    ]


@pytest.mark.parametrize(
    ("name", "log_loss", "cost", "agreement"),
    [("Tree", 0.479, 41, 1.0), ("Forest", 0.288, 20, 0.91), ("Boosting", 0.279, 18.6, 0.93)],
)
def test_the_classifiers(study, name, log_loss, cost, agreement):
    ex = study[0][name]
    assert ex.performance().metrics["log_loss"] == pytest.approx(log_loss, abs=0.005)
    assert ex.performance().metrics["cost_per_100"] == pytest.approx(cost, rel=0.05)
    assert ex.rules().fidelity >= agreement


def test_what_a_good_report_notices(study):
    explainers, out = study
    boosting = explainers["Boosting"]
    pages = pdf_pages((out / "bikeshare.pdf").read_bytes())
    assert "never saw November and December" in pages[0]
    assert boosting.permutation_importance().frame()["importance"]["month"] == 0
    assert "The two methods disagree on month" in " ".join(pages)
    assert re.search(r"Look-up table: hour and day type\b.*\b23\.4\b", pages[0])
    assert compare(explainers).winner is None
    assert (
        "No clear winner between Boosting and Forest" in pdf_pages((out / "bikeshare-comparison.pdf").read_bytes())[0]
    )
    assert {"humidity", "weather"} in map(set, boosting.permutation_importance().together()["features"])
    assert 10 <= len(pages) <= 14


def test_day_298_at_five(study):
    trace = study[0]["Boosting"].trace(where={"day": 298, "hour": 17})
    assert trace.prediction == pytest.approx(0.985, abs=0.005)
    assert 0.31 <= trace.threshold <= 0.37
    assert (trace.flagged, trace.observed) == (True, 1)
    assert "priorizar" in pdf_pages((study[1] / "bikeshare-es.pdf").read_bytes())[0]


def test_the_banknote_script_judges_its_forests_out_of_bag(tmp_path):
    """On made-up notes, since the real ones are a download."""
    X, y = make_classification(200, 4, n_redundant=0, random_state=0)
    pd.DataFrame(X, columns=banknote.FEATURES).assign(**{"class": y}).to_csv(tmp_path / "notes.csv")
    banknote.main(tmp_path / "notes.csv", tmp_path)
    assert "does not replace a test on later data" in pdf_pages((tmp_path / "banknote.pdf").read_bytes())[0]


def test_the_retention_study_finds_what_was_simulated(tmp_path):
    old, new, comparison = retention.main(tmp_path)
    changes = comparison.changes()
    # Rows that tie at the limit are left out.
    assert all(retention.CALLS - 20 <= ex.flagged.sum() <= retention.CALLS for ex in (old, new))
    assert changes.n_newly_flagged == (new.flagged & ~old.flagged).sum() > 100
    assert changes.n_no_longer_flagged == (old.flagged & ~new.flagged).sum()
    assert (changes.margin_verdict, changes.features["size"].idxmax()) == ("within", "complaints")
    assert (old.requirements().are_met, new.requirements().are_met) == (False, True)
    assert {name: list(inputs) for name, inputs in new.fairness().proxies.items()} == {
        "sex": [],
        "age_band": ["data_used"],
    }
    for name in ("retention.pdf", "retention-retraining.pdf"):
        assert "simulated" in pdf_pages((tmp_path / name).read_bytes())[0]
