import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import confusion_matrix, recall_score

from explain import Costs, Explainer, Labels
from tests.samples import FEATURES, explainer, fitted, pdf_pages, splits, visible_text


def summary(ex):
    return ex.report(sections=["summary"]).to_dict()["summary"]


def hundred(ex):
    return [row["per_100"] for row in summary(ex)["tables"]["hundred"]["rows"]]


def answers(kind):
    (model, target), test = fitted(kind), splits()[2]
    return test[target].to_numpy(), model.predict(test[FEATURES])


def faulty(**options):
    """Judged on days whose evenings have gone quiet, and whose mornings are busy."""
    train, _, test = splits()
    busy = test["busy"].mask(test["hour"].between(16, 20), 0).mask(test["hour"].between(3, 5), 1)
    return Explainer(fitted("boosting")[0], test, busy, train=(train, train["busy"]), **options)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_hundred_cases_are_the_confusion_matrix(is_weighted):
    weight = 1.0 + is_weighted * 5 * (splits()[2]["hour"].to_numpy() > 15)
    ex = explainer(sample_weight=weight if is_weighted else None)
    (cleared, alarms), (missed, caught) = 100 * confusion_matrix(
        *answers("boosting"), sample_weight=weight, normalize="all"
    )
    assert hundred(ex) == pytest.approx([caught, missed, alarms, cleared])
    squares = ex.report(sections=["summary"]).sections[0].blocks[1].left
    assert len(squares.squares) == 100 and ("by weight" in squares.note) == is_weighted


def test_a_rare_class_gets_the_hundred_to_itself():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(8000, 2)), columns=["a", "b"])
    y = (X["a"] + random.normal(0, 0.5, 8000) > 2.5).to_numpy()
    model = HistGradientBoostingClassifier(max_iter=20, max_depth=2).fit(X[:4000], y[:4000])
    (_, alarms), (missed, caught) = confusion_matrix(y[4000:], model.predict(X[4000:]))
    expected = 100 * np.array([caught, missed, alarms]) / (caught + missed)
    assert hundred(Explainer(model, X[4000:], y[4000:])) == pytest.approx(expected)


def test_a_regression_counts_its_errors_within_a_round_tolerance():
    rows = summary(explainer("regression"))["tables"]["hundred"]["rows"]
    size = int(re.search(r"within (\d)", rows[0]["part"])[1])
    errors = np.subtract(*answers("regression")[::-1])
    expected = [100 * np.mean(part) for part in (abs(errors) <= size, errors < -size, errors > size)]
    assert [row["per_100"] for row in rows] == pytest.approx(expected)


def test_quantiles_and_sparse_counts_are_judged_by_what_they_aim_at():
    train, _, test = splits()
    model = HistGradientBoostingRegressor(loss="quantile", quantile=0.9, max_iter=20)
    covered = np.mean(test["sales"] <= model.fit(train[FEATURES], train["sales"]).predict(test[FEATURES]))
    assert hundred(Explainer(model, test, test["sales"]))[0] == pytest.approx(100 * covered)
    model = HistGradientBoostingRegressor(loss="poisson", max_iter=20).fit(train[FEATURES], train["busy"])
    top = test["busy"].to_numpy()[np.argsort(-model.predict(test[FEATURES]))[: len(test) // 5]]
    assert hundred(Explainer(model, test, test["busy"]))[0] == pytest.approx(
        100 * top.sum() / test["busy"].sum(), abs=1
    )


def test_the_weakest_classes_are_named_first_and_directions_are_those_planted():
    rows = summary(explainer("multiclass"))["tables"]["weakest"]["rows"]
    recalls = recall_score(*answers("multiclass"), labels=[row["name"] for row in rows], average=None)
    assert [row["figure"] for row in rows] == pytest.approx(sorted(recalls)) and list(recalls) == sorted(recalls)
    said = {
        row["feature"]: row["direction"] for row in summary(explainer("regression"))["tables"]["directions"]["rows"]
    }
    assert said["load"].startswith("Rises") and said["price"].startswith("Falls")
    assert re.match(r"Highest at (1[6-9]|20):00", said["hour"])


@pytest.mark.parametrize("n_rows", [1, 4, 19])
def test_a_few_rows_get_no_picture_of_their_outcomes(n_rows):
    test = splits()[2].head(n_rows)
    found = summary(Explainer(fitted("multiclass")[0], test, test["level"]))
    assert found["verdict"]["case"] == "too-few"
    assert not {"hundred", "alternatives", "weakest", "faults"} & set(found["tables"])


@pytest.mark.parametrize(("lang", "paper", "repeats"), [("en", "A4", 1), ("es", "Letter", 1), ("es", "Letter", 6)])
def test_it_stays_on_one_page_with_every_option_and_long_names(lang, paper, repeats):
    test = splits()[2]
    labels = Labels(columns={name: f"{name} as the tills record it " * repeats for name in FEATURES})
    ex = faulty(
        labels=labels,
        capacity=0.3,
        costs=Costs(miss=3, false_alarm=1, unit="€"),
        baseline=(test["noise"] > 0).to_numpy(),
        protected="price",
        require={"auc": ">= 0.5"},
        sample_weight=1.0 + test["day"].to_numpy() % 2,
    )
    words = {"title": "Which hours will be busy? " * 2, "purpose": "It plans the shifts. " * 8, "notes": ["A note."]}
    [page] = pdf_pages(ex.report(sections=["summary"], lang=lang, paper=paper, **words).pdf())
    assert "A note." in page


def test_every_format_gives_the_verdict_and_the_fault(tmp_path):
    docx, openpyxl = pytest.importorskip("docx"), pytest.importorskip("openpyxl")
    report = faulty().report(sections=["summary"])
    found = report.to_dict()["summary"]
    word = docx.Document(report.save(tmp_path / "report.docx")).element.body
    book = openpyxl.load_workbook(report.save(tmp_path / "report.xlsx"))
    cells = " ".join(str(cell) for sheet in book for row in sheet.values for cell in row)
    for text in (report.text(), visible_text(report.html()), " ".join(word.itertext()), cells):
        assert found["verdict"]["text"].split(". ")[1].rstrip(".") in " ".join(text.split())
        assert found["verdict"]["steps"][0]["text"] in " ".join(text.split())
    assert "hour is 16:00 to 20:59" in found["tables"]["faults"]["rows"][0]["segment"]
    assert {"summary-hundred", "summary-faults"} <= set(report.figures)


def test_nothing_leaves_a_phones_screen(chromium, tmp_path):
    page = chromium.new_page(viewport={"width": 390, "height": 800})
    page.goto(faulty().report(sections=["summary"], lang="es").save(tmp_path / "report.html").as_uri())
    boxes = page.evaluate("[...document.querySelectorAll('#summary *')].map(e => e.getBoundingClientRect().toJSON())")
    page.close()
    assert len(boxes) > 50 and all(0 <= box["left"] <= box["right"] <= 390 for box in boxes)
