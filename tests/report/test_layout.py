import io
import re
from dataclasses import replace
from functools import cache

import docx
import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain import Explainer, Labels
from explain.figures.bars import Bar, bar_chart
from explain.figures.style import chart_style
from explain.report.blocks import Chapter, Paragraph, unpaired
from explain.report.plain_text import plain_text
from explain.wording.language import Language
from tests.samples import explainer, visible_text

pytestmark = pytest.mark.xdist_group("layout")


def table_of(report, key):
    return next(b for section in report.sections for b in section.blocks if b.kind == "table" and b.key == key)


@cache
def wide_tree():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 30)), columns=[f"measure_{n}" for n in range(30)])
    X.loc[::7, "measure_0"] = np.nan
    y = X.fillna(3).sum(axis=1).rename("bill")
    model = DecisionTreeRegressor(max_leaf_nodes=16, random_state=0).fit(X, y)
    return Explainer(model, X, y, labels=Labels(columns={"bill": {"unit": "$"}}))


def test_the_grid_hides_no_condition_of_thirty_features():
    report = wide_tree().report(sections=["rules"])
    grid = table_of(report, "rules")
    assert grid.parts == [grid]
    assert "And also" in [entry.heading for entry in grid.fields]
    for row, rule in zip(grid.rows, wide_tree().rules(), strict=True):
        named = " ".join(f"{entry.heading} {cell}" for entry, cell in zip(grid.fields, row, strict=True) if cell)
        assert sorted(re.findall(r"measure_\d+", named)) == sorted(c.feature for c in rule.conditions)
    assert {"number", "when", "then", "coverage"} <= set(report.to_dict()["rules"]["tables"]["rules"]["rows"][0])
    assert max(map(len, plain_text([grid]).splitlines())) <= 110


def test_a_bar_covers_the_hours_that_its_rule_names():
    X = pd.DataFrame({"hour": np.tile(np.arange(24), 20)})
    y = X["hour"].between(6, 11)
    report = Explainer(DecisionTreeClassifier().fit(X, y), X, y).report(sections=["rules"])
    hours = table_of(report, "rules").fields[1]
    assert dict(zip(hours.values, hours.bars, strict=True))["6:00 to 11:59"] == [(0.25, 0.5)]


def test_a_summary_tree_gives_its_agreement_on_alerts_apart():
    tree = explainer().summary_tree(max_depth=0)
    assert {tree.agreement_flagged, tree.agreement_unflagged} == {0, 1}
    assert "of the model’s alerts and" in explainer().report(sections=["rules"]).sections[0].blocks[-1].title


@pytest.mark.parametrize("n_classes", [6, 30])
def test_every_class_is_named_weakest_first(n_classes):
    rng = np.random.default_rng(0)
    codes = rng.integers(n_classes, size=1500)
    X = pd.DataFrame({"size": codes + rng.normal(size=1500) * codes / n_classes})
    y = pd.Series([f"a department with a long name, number {code}" for code in codes])
    model = RandomForestClassifier(3, max_depth=6, random_state=0).fit(X, y)
    report = Explainer(model, X, y).report(sections=["performance"])
    listed = [row[0] for row in table_of(report, "by_output").rows]
    found = (model.predict(X) == y).groupby(y).mean()
    assert sorted(listed) == sorted(found.index)
    assert found[listed].is_monotonic_increasing
    assert "confusion" in report.to_dict()["performance"]["tables"]
    if n_classes == 6:
        assert [entry.heading for entry in table_of(report, "confusion").fields[1:]] == listed


@pytest.mark.parametrize("study", [explainer, lambda: explainer("forest"), wide_tree])
def test_every_number_in_a_title_is_written_in_its_figure(study):
    def numbers(text):
        return set(re.findall(r"(?<![\w.])\d+(?:[.,:]\d+)*", text))

    # The rules' titles give an agreement with the model, which no drawing of a tree can show.
    sections = ["performance", "importance", "profiles", "cases", "appendix"]
    blocks = unpaired(b for section in study().report(sections=sections).sections for b in section.blocks)
    exhibits = [block for block in blocks if block.kind == "exhibit"]
    assert len(exhibits) > 6
    for exhibit in exhibits:
        with chart_style():
            chart = exhibit.make()
        texts = [note.text for note in chart.annotations]
        texts += [text for panel in chart.panels for text in (*panel.x.labels, *panel.y.labels)]
        assert numbers(re.sub("“.*?”", "", exhibit.title)) <= numbers(" ".join(texts)), exhibit.title


def test_money_is_written_one_way():
    text = visible_text(wide_tree().report().html())
    assert re.search(r"\$\d", text)
    assert not re.findall(r"[a-z] [\d.,]+\s\$(?!\d)", text)


def test_a_spanish_appendix_holds_no_code():
    text = plain_text(wide_tree().report(lang="es", sections=["appendix"]).sections[0].blocks)
    assert "máximo de hojas: 16" in text
    assert not re.search(r"\w=\w|\[[a-z-]+\]", text)


def test_a_reference_is_a_link_in_every_format():
    report = explainer().report(sections=["rules"])
    report = replace(
        report, sections=[Chapter("first", "", [Paragraph("See the rules", link="rules")]), *report.sections]
    )
    assert '<a class="reference" href="#rules">' in report.html()
    assert [note.get_object()["/Dest"] for note in PdfReader(io.BytesIO(report.pdf())).pages[0]["/Annots"]] == ["rules"]
    word = docx.Document(io.BytesIO(report.docx())).element
    assert word.xpath("//w:hyperlink/@w:anchor") == word.xpath("//w:bookmarkStart/@w:name") == ["rules"]


@pytest.mark.parametrize("width", [390, 1280])
def test_no_figure_or_table_is_cut_on_a_screen(chromium, width):
    page = chromium.new_page(viewport={"width": width, "height": 800})
    page.set_content(wide_tree().report(lang="es").html())
    cut = """[...document.querySelectorAll(".table td, .drawing svg")]
        .filter(e => e.getBoundingClientRect().right > innerWidth).map(e => e.textContent)"""
    assert page.evaluate(cut) == []
    page.close()


@pytest.mark.parametrize("factor", [0.86, 1.4])
def test_a_stretched_chart_keeps_its_margins_and_its_texts_on_their_marks(factor):
    bars = [Bar(name, value, str(value)) for name, value in (("a", 3), ("b", 1))]
    with chart_style():
        chart = bar_chart(Language("en"), bars, "size")
    (panel,), before = chart.panels, chart.height - chart.elastic_height
    plotted = panel.bottom - panel.top
    chart.stretch(factor)
    assert panel.bottom - panel.top == pytest.approx(factor * plotted)
    assert chart.height - chart.elastic_height == pytest.approx(before)
    assert [note.y for note in chart.annotations] == pytest.approx([panel.y_of(0), panel.y_of(1)])


def test_figures_fill_their_pages():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    model = RandomForestClassifier(20, random_state=0).fit(X[::2], y[::2])
    report = Explainer(model, X[1::2], y[1::2]).report(sections=["performance", "importance", "profiles"])

    def share_filled(page):
        heights = []
        page.extract_text(visitor_text=lambda text, cm, tm, *_: text.strip() and heights.append(tm[5] * cm[3] + cm[5]))
        return 1 - (min(height for height in heights if height > 56) - 56) / 735

    pages = PdfReader(io.BytesIO(report.pdf())).pages
    assert len(pages) > 3
    assert min(map(share_filled, pages[1:-1])) > 0.8
