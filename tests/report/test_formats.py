"""Word, Excel, the author's own sections, and figures for slides."""

import io
import pickle
import shutil
import subprocess
import sys
import time
import zipfile
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import get_args
from xml.etree import ElementTree

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from explain import InputError, Section, SetupError, compare
from explain.evaluation.resampling import Estimate
from explain.report.blocks import Block, Exhibit, Field, Table, unpaired
from explain.report.config import read_config
from explain.report.json_data import add_block
from explain.report.office import excel, word
from explain.report.office.cells import columns_of
from explain.report.plain_text import block_text
from explain.wording.language import Language
from tests.samples import explainer, pdf_pages, splits, visible_text

MARKDOWN = """Some *Markdown*, <script>alert(1)</script> and [a link](https://example.com/a) ![chart](missing.png)
[run](javascript:alert(1))

3. third
   - inner

> quoted

| Shop | Note |
|---|---|
| north | `a<b` |
"""
TEXTS = ["=1+1", "+34 600", "@SUM(A1)", "{=A1}", "007", "https://example.com", "<r><t>x</t></r>", "a & b"]
FRAME = pd.DataFrame({"code": TEXTS, "sales": 1234.5 * np.arange(8), "day": pd.date_range("2024-01-01", periods=8)})


def own_section():
    figure = Figure((4, 2))
    figure.subplots().set(title="Visits by week", xlabel="Week")
    return Section({"en": "Context", "es": "Contexto"}, MARKDOWN, FRAME, figure, after="summary")


@cache
def report(kind="model", lang="en"):
    if kind == "comparison":
        source = compare({"a": explainer(), "b": explainer("forest")})
    else:
        source = explainer() if kind == "model" else explainer("multiclass").trace(splits()[2].index[3])
    return source.report(lang=lang, extra=[own_section()])


@cache
def word_file(kind, lang):
    return report(kind, lang).docx()


def blocks_of(made, kind):
    return [block for section in made.sections for block in unpaired(section.blocks) if isinstance(block, kind)]


def words_of(document):
    return " ".join(node.text or "" for node in document.element.xpath("//w:t"))


def cells_of(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    return [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None]


@pytest.mark.parametrize("kind", get_args(Block), ids=lambda kind: kind.kind)
def test_every_format_renders_every_kind_of_block(kind):
    formats = {"text": block_text, "json": add_block, "docx": word.write_block, "xlsx": excel.write_block}
    assert [name for name, render in formats.items() if kind not in render.registry] == []
    assert (files("explain.templates") / "blocks" / f"{kind.kind}.html").is_file()


@pytest.mark.parametrize(("kind", "lang"), [("model", "en"), ("comparison", "es"), ("case", "es")])
def test_word_and_excel_hold_the_whole_report(kind, lang):
    made, document = report(kind, lang), docx.Document(io.BytesIO(word_file(kind, lang)))
    headings = [p.text for p in document.paragraphs if p.style.name == "Heading 1"]
    assert headings == [section.heading for section in made.sections if section.heading]
    native = [
        [tuple(cell.text.rstrip("\n\xa0") for cell in row.cells) for row in table.rows[1:]] for table in document.tables
    ]
    assert all(part.rows in native for s in made.sections for b in s.blocks if b.kind == "table" for part in b.parts)
    described = document.element.xpath("//wp:docPr/@descr")
    as_tables = {f"summary-{key}" for key in ("alternatives", "directions", "drivers", "faults", "weakest")}
    drawn = [figure for name, figure in made.figures.items() if name not in as_tables]
    assert all(text.startswith(figure.title) for text, figure in zip(described, drawn, strict=True))
    assert made.say("not-causal.short") in document.sections[0].footer.paragraphs[0].text
    assert document.sections[0].first_page_footer.paragraphs[0].text == made.say.statement

    first, *sheets = openpyxl.load_workbook(io.BytesIO(made.xlsx())).worksheets
    tables = [getattr(block, "table", block) for block in blocks_of(made, Table | Exhibit)]
    assert first["A3"].value == made.say.statement
    assert [cell.hyperlink.location.count("!A1") for cell in first["A"] if cell.hyperlink] == [1] * len(tables)
    for sheet, table in zip(sheets, tables, strict=True):
        assert sheet["A3"].value == made.say("not-causal.short")
        numbers = [cell for row in sheet.iter_rows(min_row=6, values_only=True) for cell in row]
        numbers = np.array([cell for cell in numbers if isinstance(cell, int | float)])
        for entry, *texts in zip(table.fields, *table.rows, strict=True):
            for value, text in zip(entry.values, texts, strict=True):
                if isinstance(value, float) and any(map(str.isdigit, text)):
                    assert np.isclose(numbers[:, None], [value, 100 * value]).any(), (table.key, entry.key)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_word_processor_puts_the_statement_on_every_page(tmp_path):
    (tmp_path / "report.docx").write_bytes(word_file("case", "es"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--convert-to", "pdf", "report.docx"], cwd=tmp_path, check=True)
    pages = pdf_pages((tmp_path / "report.pdf").read_bytes())
    assert len(pages) > 1
    assert all("La importancia no es causal" in page for page in pages)


def test_in_excel_text_stays_text_and_numbers_and_dates_keep_their_types():
    cells = cells_of(report("case", "es").xlsx())
    assert {cell.data_type for cell in cells} == {"s", "n", "d"}
    assert {*TEXTS, *FRAME["sales"], datetime(2024, 1, 8)} <= {cell.value for cell in cells}


@pytest.mark.parametrize(
    ("lang", "value", "text", "cells"),
    [
        ("en", 0.3456, "34.6%", [(0.3456, "0.0%")]),
        ("es", -0.0123, "−1,2", [(-1.23, "0.0")]),
        ("es", 1200.4, "1.200 kg", [(1200.4, '#,##0" kg"')]),
        ("en", 12.0, "12%", [(12.0, '0"%"')]),
        ("en", Estimate(2, 1, 3), "1.0 to 3.0", [(1, "0.0"), (3, "0.0")]),
        ("en", np.array([0.1, 0.2]), "10% to 20%", [(0.1, "0%"), (0.2, "0%")]),
        ("en", 0.5, "–", [("", "@")]),
    ],
)
def test_a_cell_holds_the_full_number_in_the_units_shown(lang, value, text, cells):
    columns = columns_of(Language(lang), Field("key", "Heading", [value], texts=[text]), [text])
    assert [(cell.value, cell.format) for [cell] in columns.values()] == [(pytest.approx(v), f) for v, f in cells]


def test_the_authors_section_is_in_every_format_and_its_html_stays_text():
    made = report("case", "en")
    html, office = made.html(), [word_file("case", "en"), made.xlsx()]
    texts = [visible_text(html), " ".join(pdf_pages(made.pdf())), str(made.to_dict())]
    texts += [words_of(docx.Document(io.BytesIO(office[0]))), " ".join(str(c.value) for c in cells_of(office[1]))]
    wanted = ["Context", "<script>alert(1)</script>", "(https://example.com/a)", "inner", "quoted", "north", "=1+1"]
    assert [[part for part in wanted if part not in text] for text in texts] == [[]] * 5
    assert "<em>Markdown</em>" in html
    assert 'alt="Visits by week; Week"' in html
    assert not any(part in html for part in ("<script", 'href="http', 'href="java', 'src="missing'))
    for archive in (zipfile.ZipFile(io.BytesIO(content)) for content in office):
        assert any("/media/" in name for name in archive.namelist())
        assert not any(b"External" in archive.read(name) for name in archive.namelist() if name.endswith(".rels"))


def test_sections_go_where_they_are_asked_for_and_may_come_from_the_settings(tmp_path):
    path = tmp_path / "report.toml"
    path.write_text('[[extra]]\nheading = "Last"\ntext = "a"\n[[extra]]\nheading = "Early"\nafter = "errors"\n')
    made = explainer().report(sections=["appendix", "rules"], **read_config(path).report)
    assert [section.key for section in made.sections] == ["extra_2", "rules", "extra_1", "appendix"]


def test_a_wide_table_keeps_every_column_on_paper():
    wide = pd.DataFrame([1_000_000 + np.arange(30)], index=["only"])
    text = " ".join(pdf_pages(explainer().report(sections=[], extra=Section("Wide", wide)).pdf()))
    assert all(f"{number:,}" in text for number in wide.iloc[0])
    assert text.count("only") > 2


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (lambda: Section("A", 3), "holds a int"),
        (lambda: Section("", "text"), "no heading"),
        (lambda: Section("A", pd.Series(range(1001))), "1,001 rows"),
        (lambda: Section("A", after="sumary"), "Did you mean 'summary'"),
        (lambda: {"heading": "A", "txt": "b"}, "Did you mean 'text'"),
        (lambda: "text", "extra holds a str"),
    ],
)
def test_a_section_that_cannot_be_used_is_named(extra, message):
    with pytest.raises(InputError, match=message):
        explainer().report(extra=[extra()])


def test_an_unpickled_report_gives_the_same_bytes_on_another_day(monkeypatch):
    made, first = report("case", "es"), (word_file("case", "es"), report("case", "es").xlsx())
    later = time.time() + 1e6
    monkeypatch.setattr(time, "time", lambda: later)
    copy = pickle.loads(pickle.dumps(made))
    assert (copy.docx(), copy.xlsx()) == first


def test_each_figure_is_saved_with_its_title_and_the_statement(tmp_path):
    made = pickle.loads(pickle.dumps(report("case", "es")))
    for name, figure in made.figures.items():
        svg = figure.save(tmp_path / f"{name}.svg").read_text("utf-8")
        assert ElementTree.fromstring(svg).findtext("{*}title") == figure.title
        # matplotlib notes each text that it draws as outlines.
        assert "<!-- La importancia no es causal" in svg
        assert name.startswith("extra") or f"<!-- {figure.title[:12]}" in svg
        assert figure.save(tmp_path / "again.svg").read_text("utf-8") == svg
    assert Image.open(made.figures["case-waterfall"].save(tmp_path / "slide.png")).width > 1900
    with pytest.raises(InputError, match=r"\.svg, \.png"):
        figure.save(tmp_path / "slide.gif")


def test_without_the_extra_the_error_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.delitem(sys.modules, "explain.report.office.excel")
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    with pytest.raises(SetupError, match="pip install python-docx XlsxWriter"):
        report("case", "es").save(tmp_path / "report.xlsx")
    assert not list(tmp_path.iterdir())
