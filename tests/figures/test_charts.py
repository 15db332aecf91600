"""How charts are laid out, and the names in them."""

import io
import re
import warnings
from functools import cache
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import font_manager
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain import Explainer
from explain.figures import fonts
from explain.figures.chart import Chart
from explain.figures.column_axis import ColumnAxis
from explain.figures.drawing import _placed, plain_svg
from explain.figures.plotting import _drawn_figure
from explain.figures.style import FULL, MISS, MODEL, NARROW, RAISES, chart_style, text_width
from explain.figures.svg import chart_drawing
from explain.figures.text import shortened_names, wrapped
from explain.figures.tree import tree_chart, tree_graph
from explain.wording.language import Language
from explain.wording.words import Words
from tests.samples import explainer, pdf_pages

ARABIC, HEBREW = "\u0628\u064a\u062a", "\u05d2\u05d9\u05dc"
LABELS = {
    "level": ["one", "two", "three"],
    "two lines": [f"rather-long label-{n}" for n in range(5)],
    "slanted": [f"unbreakable-{n}" for n in range(9)],
}


def chart_with(labels):
    chart = Chart(Language("en"), 400, 220, caution=True)
    panel, x = chart.panel(40, 20, 380, 140), np.arange(len(labels), dtype=float)
    ColumnAxis(x, x, labels, is_ordered=False, must_label_all=True).draw(panel, "Across")
    panel.y_scale([-3, 12])
    panel.line(x, x - 2, MODEL)
    panel.boxes(x - 0.3, x + 0.3, 0, x + 1, np.where(x > 1, MISS, RAISES))
    panel.vertical_line(1, "$5 <b>")
    return chart


def named(*names):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, len(names))), columns=names)
    return Explainer(DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, X.sum(axis=1)), X)


@cache
def with_categories():
    """Category n adds 10 n. The last has three rows."""
    towns = [f"northern_district_{name}_of_the_old_town" for name in ("elm", "oak", "ash")] + ["SECRET"]
    codes = np.r_[np.arange(297) % 3, 3, 3, 3]
    X = pd.DataFrame({"town": pd.Categorical.from_codes(codes, towns), "x": np.arange(300.0) % 7})
    model = HistGradientBoostingRegressor(categorical_features=[0], min_samples_leaf=1, max_iter=30)
    X = X.assign(town=pd.Categorical(codes))
    labels = {"columns": {"town": {"values": dict(enumerate(towns))}}}
    return Explainer(model.fit(X, 10 * codes), X, 10.0 * codes + X["x"] / 10, labels=labels)


@given(st.lists(st.lists(st.sampled_from(["customer_", "mean", "max", "W" * 30, "…", "1"])).map("".join)), st.data())
def test_shortened_names_fit_and_differ_where_the_names_do(names, data):
    width = data.draw(st.integers(55, 200))
    short = shortened_names(names, width)
    assert len(set(short)) == len(set(names)) == len(set(zip(names, short, strict=True)))
    assert all(text_width(name) <= width + 15 for name in short)


def test_shortened_names_keep_the_word_that_differs():
    pairs = [(kind, days) for kind in ("mean", "max") for days in (7, 9)]
    names = [f"amount_of_card_payments_abroad_{kind}_over_all_accounts_last_{days}d" for kind, days in pairs]
    for (kind, days), name in zip(pairs, shortened_names(names, 120), strict=True):
        assert kind in name
        assert name.endswith(f"{days}d")


@given(st.text("ab_ W雨", max_size=90), st.integers(30, 200))
def test_wrapping_loses_no_letter(text, width):
    lines = wrapped(text, width)
    assert "".join("".join(lines).split()) == "".join(text.split())
    assert max(map(text_width, lines)) <= width + 8


def test_long_categories_differ_along_an_axis():
    labels = [f"northern_district_{n}_of_the_old_town" for n in range(12)]
    assert len(set(chart_with(labels).panels[0].x.labels)) == 12


def test_the_beeswarm_names_categories_in_the_order_of_their_effects_but_no_rare_one():
    texts = sorted(with_categories().shap().plot().texts, key=lambda text: text.get_position()[0])
    found = [(word, text.get_color()) for text in texts for word in re.findall("elm|oak|ash|SECRET", text.get_text())]
    assert [word for word, _ in found] == ["elm", "oak", "ash"]
    assert len({colour for _, colour in found}) == 3


def test_a_pdf_sets_right_to_left_names_as_whole_words():
    """A reader gets the name back only if it was laid out from the right."""
    (page, *_) = pdf_pages(named(ARABIC, HEBREW).report(sections=["importance"]).pdf())
    assert ARABIC[::-1] not in page
    assert HEBREW[::-1] not in page
    assert HEBREW in page


def test_a_plot_joins_arabic_and_sets_it_from_the_right():
    labels = {
        label.get_text().strip("\u200e") for label in named(ARABIC, HEBREW).shap().plot().axes[0].get_yticklabels()
    }
    final_to_initial = "\ufe96\ufef4\ufe91"
    assert labels == ({ARABIC, HEBREW} if matplotlib.__version_info__ >= (3, 11) else {final_to_initial, HEBREW[::-1]})


def test_a_figure_after_a_right_to_left_name_stays_on_its_right():
    from bidi.algorithm import get_display

    assert get_display(fonts.in_reading_order(f"{HEBREW}: 12"), base_dir="L").endswith(": 12")


@pytest.mark.parametrize("output", ["plot", "pdf", "tree"])
def test_a_name_that_no_font_draws_is_reported(monkeypatch, tmp_path, output):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    ex = named("雨天")
    make = {
        "plot": ex.shap().plot,
        "pdf": ex.report(sections=["importance"]).pdf,
        "tree": lambda: ex.tree().save(tmp_path / "tree.png"),
    }
    with pytest.warns(UserWarning, match="No installed font can draw .*雨天.*fonts-noto-cjk"):
        make[output]()


def test_a_plot_takes_the_systems_font_for_what_ours_lacks(monkeypatch):
    monkeypatch.setattr(
        font_manager, "findSystemFonts", lambda: [f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf"]
    )
    result = named(HEBREW).shap()
    with warnings.catch_warnings(action="error", category=UserWarning):
        figure = result.plot()
        figure._repr_png_()
    assert figure.axes[0].get_yticklabels()[0].get_fontfamily() == ["Inter", "DejaVu Sans"]


@pytest.mark.parametrize("width", [FULL, NARROW])
@pytest.mark.parametrize("depth", [1, 3, 4])
def test_a_tree_fills_the_width_at_full_size_with_a_colour_for_each_decision(depth, width):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 2)), columns=["first_" * 6, "second"])
    y = np.digitize(X.sum(axis=1), [-0.6, 0.6])
    view = Explainer(DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X, y), X).tree()
    graph = tree_graph(Words(view.problem, "en"), view)
    ends = {(node.decision, graph.boxes[n].fill) for n, node in enumerate(view.nodes) if not node.question}
    assert len(ends) == len(dict(ends)) == len(set(dict(ends).values())) > 1
    with chart_style(width):
        drawing = chart_drawing(tree_chart(graph))
    sizes = [float(text.get("font-size")[:-2]) for text in ElementTree.fromstring(drawing.svg).iterfind(".//{*}text")]
    assert drawing.width == width
    assert width == NARROW or drawing.height < 640
    assert min(sizes) >= 7


def test_an_infinite_value_stands_apart_from_the_line():
    axis = ColumnAxis.of_grid(Words(named("a").shap().problem, "en"), "a", np.array([0, 1, 2, 3, np.inf]))
    assert 3 < axis.x[-1] == axis.marks[-1] < 4
    np.testing.assert_array_equal(axis.joined(np.ones(5)), [1, 1, 1, 1, np.nan])


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_a_page_and_a_plot_put_marks_and_texts_in_the_same_places(labels):
    with chart_style():
        page, source = ElementTree.fromstring(chart_drawing(chart_with(labels)).svg), io.StringIO()
        _drawn_figure(chart_with(labels)).savefig(source, format="svg")
    plot = ElementTree.fromstring(plain_svg(source.getvalue()))
    ours, theirs = ([_placed(text) for text in root.iterfind(".//{*}text")] for root in (page, plot))
    assert [text.text for text in ours] == [text.text for text in theirs]
    for our, their in zip(ours, theirs, strict=True):
        assert our.angle == their.angle
        assert our.y == pytest.approx(their.y, abs=2.5)
        if "text-anchor" in their.style:
            assert (our.x, our.style["text-anchor"]) == (pytest.approx(their.x, abs=2), their.style["text-anchor"])
    for colour in (MISS, RAISES, MODEL):
        ours, theirs = (
            [path.get("d") for path in root.iterfind(".//{*}path") if colour in path.attrib.values()]
            for root in (page, plot)
        )
        assert ours == theirs != []


def test_slanted_labels_stay_within_the_chart():
    (panel,) = chart_with([f"W{n:014}" for n in range(40)]).panels
    for mark, label in zip(panel.x.marks, panel.x.labels, strict=True):
        assert 25 < text_width(label) * np.cos(np.radians(35)) <= panel.x_of(mark)


def test_what_has_no_place_is_left_out():
    with chart_style():
        chart = chart_with(LABELS["level"])
        (panel,) = chart.panels
        panel.line([0, 1, 2], [1, np.nan, 2], MODEL, marker="o")
        panel.segments([[(0, 1), (1, np.nan)]], MODEL)
        panel.end_labels([(np.nan, "unknown", MODEL)])
        assert not re.search(r"\bnan\b|unknown", chart_drawing(chart).svg)


def test_the_users_matplotlib_settings_do_not_reach_a_page():
    def picture():
        with chart_style():
            return chart_drawing(chart_with(LABELS["level"])).svg

    usual = picture()
    with matplotlib.rc_context({"path.sketch": (1, 100, 2), "lines.linewidth": 9, "font.size": 30}):
        assert picture() == usual


def test_a_plot_has_real_axes_that_users_can_change():
    profile = explainer().profile("price")
    (axes,) = profile.plot().axes
    assert axes.get_xlabel() == "price"
    assert all(label.get_text().endswith("%") for label in axes.get_yticklabels())
    line = axes.lines[0]
    np.testing.assert_allclose(line.get_ydata(), profile.frame()["prediction"])
    assert line.get_transform() == axes.transData
