"""What holds for an explainer as a whole."""

import gc
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pytest
import xgboost

import explain
from explain import Explainer, ModelError, compare
from tests.samples import FEATURES, explainer, fitted, splits


@pytest.mark.parametrize("kind", ["forest", "regression", "multiclass"])
def test_a_deleted_explainer_frees_its_rows_without_a_collection(kind):
    ex = explainer(kind)
    gc.disable()
    try:
        ex.report(cases="examples").json()
        ex.rules().text(), ex.interactions().frame(), compare({"a": ex, "b": ex}).report()
        held = [weakref.ref(part) for part in (ex.shap(), ex._bound.data.frame, ex._bound.model)]
        del ex
        assert [part() is None for part in held] == [True] * 3
    finally:
        gc.enable()


@pytest.mark.parametrize("lang", ["en", "es"])
def test_a_pickled_report_is_the_same_report_and_holds_no_model(lang):
    report = explainer("forest").report(lang=lang)
    stored = pickle.dumps(report)
    copy = pickle.loads(stored)
    assert (copy.html(), copy.json(), copy.text()) == (report.html(), report.json(), report.text())
    assert b"sklearn" not in stored and b"DataFrame" not in stored


@pytest.mark.parametrize(("objective", "word"), [("rank:ndcg", "rank"), ("survival:cox", "hazard")])
def test_a_score_that_estimates_no_outcome_is_explained_and_not_judged(objective, word):
    rows = splits()[0]
    data = xgboost.DMatrix(rows[FEATURES], rows["busy"] + 1, qid=rows["day"] if word == "rank" else None)
    model = xgboost.train({"objective": objective, "max_depth": 2}, data, 5)
    ex = Explainer(model, rows, "busy", train=rows)
    for judge in (ex.performance, ex.errors, ex.permutation_importance, ex.baselines):
        with pytest.raises(ModelError, match=word):
            judge()
    assert np.allclose(ex.shap().output, model.predict(data, output_margin=True), atol=1e-5)
    content = ex.report().to_dict()
    assert "performance" not in content and "This report cannot say" in " ".join(content["summary"]["sentences"])


def test_tables_and_findings_need_no_drawing_library():
    script = (
        "import sys; from sklearn.datasets import load_iris; from sklearn.tree import DecisionTreeClassifier as Tree\n"
        "from explain import Explainer\n"
        "X, y = load_iris(return_X_y=True); ex = Explainer(Tree().fit(X, y), X, y)\n"
        "ex.rules().frame(), ex.checks().frame(), ex.slices().frame(), ex.tree().frame()\n"
        "print([name for name in ('matplotlib', 'jinja2') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_every_public_name_can_be_imported():
    assert [name for name in explain.__all__ if getattr(explain, name).__name__ != name] == []


def test_values_in_units_have_the_shape_of_the_values():
    shapes = [Explainer(fitted(kind)[0], splits()[2][:9]).shap().in_units.shape for kind in ("boosting", "multiclass")]
    assert shapes == [(9, 4), (9, 4, 3)]
