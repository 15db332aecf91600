import http.server
import io
import json
import multiprocessing
import os
import re
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from html import unescape

import pytest
from matplotlib.figure import Figure
from pypdf import PdfReader
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_info, threadpool_limits

from explain import Costs, Explainer, InputError, SetupError
from explain.figures.style import chart_style
from explain.report.blocks import Chapter, Field, Table
from explain.report.config import read_config
from tests.samples import explainer, fitted, pdf_pages, splits, visible_text

pytestmark = pytest.mark.xdist_group("document")
POINTS = ("uses to predict", "changed that factor", "hide each other", "many possible split points")


@cache
def study():
    return explainer(costs=Costs(miss=3, false_alarm=1))


@cache
def report():
    return study().report()


def test_the_pdf_is_tagged_and_states_on_every_page_that_importance_is_not_causal():
    content = report().pdf()
    pages, pdf = pdf_pages(content), PdfReader(io.BytesIO(content))
    assert 8 <= len(pages) <= 14
    assert all(point in pages[0] for point in POINTS)
    assert all("Importance is not causal" in page for page in pages)
    assert "Contents" in pages[1]
    assert "/StructTreeRoot" in pdf.trailer["/Root"]
    assert "Where does it fail?" in [entry.title for entry in pdf.outline[1] if not isinstance(entry, list)]
    fonts = {font.get_object()["/BaseFont"] for page in pdf.pages for font in page["/Resources"]["/Font"].values()}
    assert all("Inter" in font for font in fonts)


@pytest.mark.parametrize("n_columns", [3, 9, 14])
def test_a_table_on_paper_keeps_its_words_and_rows_whole(n_columns):
    words = ["WOMAN", "Überschuß", "Total", "maximum"]
    fields = [Field(f"c{n}", words[n % 4], [n * 1111, 0], str) for n in range(n_columns)]
    made = replace(report(), sections=[Chapter("table", "", [Table("table", fields)])])
    lines = PdfReader(io.BytesIO(made.pdf())).pages[0].extract_text().splitlines()
    rows = [line.split() for line in lines if line.startswith("0 ") and line.strip("0 ")]
    # Fourteen such columns are wider than the paper, so the table continues below, after its first column.
    assert len(rows) == (2 if n_columns == 14 else 1)
    assert [cell for row in rows for cell in row[1:]] == [str(n * 1111) for n in range(1, n_columns)]
    assert " ".join(lines).split().count("Überschuß") == (n_columns + 2) // 4


def test_every_importance_figure_carries_the_statement():
    section = re.search(r'<section id="importance".*?</section>', report().html(), re.S)[0]
    figures = re.findall(r"<svg.*?</svg>", section, re.S)
    assert len(figures) == 2 * 3  # for wide screens, and for phones
    assert all("Importance is not causal" in figure for figure in figures)


def test_the_json_holds_the_figures_and_the_statement():
    data = json.loads(report().json())
    assert data["performance"]["metrics"] == dict(study().performance().metrics)
    assert data["threshold"] == {"value": 0.25, "source": "costs", "capacity": None, "n_tied": 0}
    assert all(point in data["not_causal"] for point in POINTS)
    assert [row["misses"] for row in data["errors"]["values"]] == list(study().errors().frame()["misses"])


def test_the_same_inputs_give_the_same_report():
    again = explainer(costs=Costs(miss=3, false_alarm=1), n_jobs=1).report()
    assert again.html() == report().html()
    assert again.json() == report().json()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_worker_forked_while_another_thread_draws_can_draw_too():
    result, is_drawing = explainer().performance(), threading.Event()

    def draw_slowly():
        with chart_style():
            is_drawing.set()
            time.sleep(0.2)

    threading.Thread(target=draw_slowly).start()
    is_drawing.wait()
    worker = multiprocessing.get_context("fork").Process(target=result.plot, daemon=True)
    worker.start()
    worker.join(30)
    assert worker.exitcode == 0


def test_threads_and_forked_workers_write_the_same_report():
    def written(_=None):
        return explainer("forest").report(sections=["summary", "importance", "profiles"]).html()

    alone, filters = written(), list(warnings.filters)
    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(3) as pool:
        assert list(pool.map(written, range(3))) == [alone] * 3
        assert {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"} <= {2}
    assert warnings.filters == filters
    worker = multiprocessing.get_context("fork").Process(target=lambda: os._exit(written() != alone))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        worker.start()
    worker.join(120)
    assert worker.exitcode == 0


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_fits_makes_no_request_and_shows_its_numbers(chromium, tmp_path, width):
    path = report().save(tmp_path / "report.html")
    page, requests = chromium.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert path.stat().st_size < 1_500_000
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("document.fonts.ready.then(() => [...document.fonts].every(f => f.status == 'loaded'))")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))
    page.get_by_role("link", name="Where does it fail?").click()
    page.locator("#errors summary").first.click()
    assert page.locator("#errors details td", has_text="17:00").first.is_visible()
    assert "hour: 17:00" in page.locator("#errors .tip title").nth(17).text_content()
    page.close()


_TEXTS_OF_FIGURES = """() => [...document.querySelectorAll('.exhibit')].map(exhibit => {
    const shown = [...exhibit.querySelectorAll('svg')].filter(svg => svg.getBoundingClientRect().width);
    const frame = shown[0].getBoundingClientRect(), scale = frame.width / shown[0].viewBox.baseVal.width;
    const texts = [...shown[0].querySelectorAll('text')];
    const cut = texts.filter(text => {
        const box = text.getBoundingClientRect();
        return box.width && (box.left < frame.left - 1 || box.right > frame.right + 1
            || box.top < frame.top - 2 || box.bottom > frame.bottom + 2);
    });
    return {
        shown: shown.length, right: frame.right, cut: cut.map(text => text.textContent),
        smallest: scale * Math.min(...texts.map(text => parseFloat(text.getAttribute('font-size')))),
    };
})"""


@pytest.mark.parametrize(("kind", "lang"), [("boosting", "es"), ("regression", "en"), ("multiclass", "es")])
def test_every_figure_is_whole_and_legible_on_a_phone_and_a_desk(chromium, tmp_path, kind, lang):
    page = chromium.new_page()
    page.goto(explainer(kind).report(lang=lang).save(tmp_path / "report.html").as_uri())
    for width in 390, 1280:
        page.set_viewport_size({"width": width, "height": 800})
        figures = page.evaluate(_TEXTS_OF_FIGURES)
        assert len(figures) > 8
        assert [text for figure in figures for text in figure["cut"]] == []
        assert all(f["shown"] == 1 and f["right"] <= width and f["smallest"] >= 9.5 for f in figures)
    page.close()


def test_no_override_removes_the_statement(tmp_path):
    (tmp_path / "shell.html").write_text("gone")
    (tmp_path / "locked.css").write_text("")
    (tmp_path / "section.html").write_text("<p>Ours: {{ section.heading }}</p>")
    (tmp_path / "custom.css").write_text("aside { display: none !important } @page { @bottom-left { content: none } }")
    for sections in (["summary", "rules"], ["rules"], []):
        made = study().report(templates=tmp_path, sections=sections)
        page = pdf_pages(made.pdf())[0]
        assert all(point in text for point in POINTS for text in (made.html(), page))
        assert "not what would happen if a factor were changed" in page
        assert made.html().count("Ours: ") == len(sections)


def test_a_broken_override_is_named(tmp_path):
    (tmp_path / "header.html").write_text("{{ report.titel }}")
    with pytest.raises(InputError, match="titel"):
        study().report(templates=tmp_path, sections=[]).html()


def test_the_authors_voice_comes_from_a_config_file(tmp_path):
    Figure((1, 0.4)).savefig(tmp_path / "logo.png")
    (tmp_path / "report.toml").write_text(
        """
        title = { en = "Busy hours", es = "Horas punta" }
        purpose = "Plans the shifts."
        author = "Planning"
        notes = ["First note."]
        logo = "logo.png"
        accent = "#aa3300"
        paper = "Letter"
        sections = ["summary"]
        lang = "es"
        costs = { miss = 5, false_alarm = 2 }
        [labels]
        action = "abrir caja"
        classes = { 1 = "mucha gente" }
        columns.price = { name = "precio", unit = "€" }
        """,
        encoding="utf-8",
    )
    config = read_config(tmp_path / "report.toml")
    made = explainer(**config.explainer).report(**config.report)
    content = made.pdf()
    (text,), page = pdf_pages(content), PdfReader(io.BytesIO(content)).pages[0]
    for words in ("Horas punta", "Plans the shifts.", "Planning", "First note.", "abrir caja", "mucha gente", "precio"):
        assert words in text
    assert (page.mediabox.width, page.mediabox.height, len(page.images)) == (612, 792, 1)
    assert "#aa3300" in made.html()


@pytest.mark.parametrize(
    ("text", "message"),
    [('titel = "A"', "Did you mean 'title'"), ("costs = { mis = 1 }", "Did you mean 'miss'"), ("title =", "line 1")],
)
def test_a_bad_config_names_the_file_and_the_fault(tmp_path, text, message):
    (tmp_path / "report.toml").write_text(text + "\n")
    with pytest.raises(InputError, match=f"report.toml.*{message}"):
        read_config(tmp_path / "report.toml")


def test_a_pdf_opens_no_address_and_no_file(tmp_path):
    asked = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    Figure((1, 1)).savefig(tmp_path / "private.png")
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        sources = f"http://127.0.0.1:{server.server_port}/a.png", (tmp_path / "private.png").as_uri()
        (tmp_path / "header.html").write_text("".join(f'<img alt="a" src="{source}">' for source in sources))
        content = study().report(templates=tmp_path, sections=[]).pdf()
        server.shutdown()
    assert not asked
    assert not PdfReader(io.BytesIO(content)).pages[0].images


def test_without_graphviz_only_a_tree_file_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    html = unescape(study().report(sections=["rules"]).html())
    assert "<svg" in html
    with pytest.raises(SetupError, match="apt install graphviz"):
        study().tree().save(tmp_path / "tree.svg")
    assert not list(tmp_path.iterdir())


def test_without_pango_the_old_file_stays_and_the_install_line_is_given(monkeypatch, tmp_path):
    real_import = __import__

    def without_pango(name, *args, **options):
        if name == "weasyprint":
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real_import(name, *args, **options)

    monkeypatch.setattr("builtins.__import__", without_pango)
    (tmp_path / "report.pdf").write_text("old")
    with pytest.raises(SetupError, match="apt install libpango"):
        report().save(tmp_path / "report.pdf")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_without_outcomes_the_report_says_what_is_absent():
    data = Explainer(fitted("boosting")[0], splits()[2]).report().to_dict()
    assert data["appendix"]["left_out"] == {"performance": "no-outcomes", "errors": "no-outcomes"}
    assert {"importance", "profiles", "rules", "cases"} <= set(data)


@pytest.mark.parametrize("kind", ["forest", "regression", "multiclass"])
def test_every_result_gives_a_frame_a_figure_and_a_notebook_view(kind):
    ex = explainer(kind)
    asked = "performance baselines shap interactions permutation_importance profile errors slices rules tree"
    results = [getattr(ex, name)() for name in [*asked.split(), "summary_tree", "checks", "diagnostics"]]
    for result in [*results, ex.trace(splits()[2].index[0]), ex.profile("price", split="hour")]:
        assert result.frame().ndim == 2
        assert isinstance(result.plot(), Figure)
        assert len("".join(visible_text(result._repr_html_()).split())) > 30


def test_checks_that_find_nothing_plot_as_a_sentence():
    checks = explainer("forest").checks()
    assert not len(checks)
    assert not checks.plot().axes
    assert "Passed" in checks.plot().get_suptitle()


@pytest.mark.parametrize(
    ("ending", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph")]
)
def test_a_tree_saves_in_four_formats(tmp_path, ending, start):
    assert explainer("forest").tree(1).save(tmp_path / f"tree.{ending}").read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("model", "is_one_tree"),
    [
        (RandomForestClassifier(1, random_state=0), True),
        (OneVsRestClassifier(DecisionTreeClassifier(max_depth=2, random_state=0)), False),
    ],
)
def test_the_appendix_calls_rules_exact_only_for_one_tree(model, is_one_tree):
    X, y = load_iris(return_X_y=True, as_frame=True)
    page = Explainer(model.fit(X, y), X, y).report(sections=["appendix"]).html()
    assert ("Together they are exactly the model" in page) == is_one_tree


def test_a_summary_tree_says_that_it_counts_only_some_of_the_given_rows():
    ex = explainer(train=None)
    assert ex.summary_tree().nodes[0].n < len(splits()[2])
    assert "others were set aside to check it" in visible_text(ex.report(sections=["rules"]).html())
    assert "set aside" not in visible_text(explainer().report(sections=["rules"]).html())
