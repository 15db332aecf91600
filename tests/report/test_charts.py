"""A page's picture of a chart, against what matplotlib's own axes make of the same chart."""

import io
import re
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from explain.figures.chart import Chart
from explain.figures.drawing import plain_svg
from explain.figures.plotting import chart_figure
from explain.figures.ruler import Ruler
from explain.figures.style import MISS, MODEL, RAISES, styled, text_width
from explain.figures.svg import chart_drawing
from explain.wording.voice import Voice
from tests.samples import explainer

LABELS = {
    "level": ["one", "two", "three"],
    "two lines": [f"rather-long label-{n}" for n in range(5)],
    "slanted": [f"unbreakable-{n}" for n in range(9)],
}


def chart_with(labels):
    chart = Chart(Voice("en"), 400, 220, caution=True)
    panel, x = chart.panel(40, 20, 380, 140), np.arange(len(labels), dtype=float)
    Ruler(x, x, labels, is_ordered=False, must_label_all=True).draw(panel, "Across")
    panel.y_scale([-3, 12])
    panel.line(x, x - 2, MODEL)
    panel.boxes(x - 0.3, x + 0.3, 0, x + 1, np.where(x > 1, MISS, RAISES))
    panel.upright(1, "$5 <b>")
    return chart


def both_pictures(labels):
    with styled():
        source = io.StringIO()
        chart_figure(chart_with(labels), "").savefig(source, format="svg")
        pictures = chart_drawing(chart_with(labels)).svg, plain_svg(source.getvalue())
    return [ElementTree.fromstring(picture) for picture in pictures]


def numbers(text):
    return [float(number) for number in re.findall(r"-?[\d.]+", text)]


def corners(picture, colour):
    paths = [path for path in picture.iterfind(".//{*}path") if colour in (path.get("fill"), path.get("stroke"))]
    return np.reshape([number for path in paths for number in numbers(path.get("d"))], (-1, 2))


@pytest.mark.parametrize("kind", LABELS)
def test_a_page_and_a_figure_put_marks_and_text_in_the_same_places(kind):
    page, figure = both_pictures(LABELS[kind])
    margin = corners(figure, MODEL)[0] - corners(page, MODEL)[0]
    for colour in MODEL, MISS, RAISES:
        assert len(corners(page, colour))
        np.testing.assert_allclose(corners(page, colour) + margin, corners(figure, colour), atol=0.03)
    ours, theirs = (sorted(picture.iterfind(".//{*}text"), key=lambda text: text.text) for picture in (page, figure))
    assert [text.text for text in ours] == [text.text for text in theirs]
    assert ("rather-long" in [text.text for text in ours]) == (kind == "two lines")
    assert any("rotate(-35" in text.get("transform", "") for text in ours) == (kind == "slanted")
    for text, expected in zip(ours, theirs, strict=True):
        x, y = margin + np.array([float(text.get("x")), float(text.get("y"))])
        assert text.get("fill") == expected.get("fill")
        if expected.get("x") is None:  # matplotlib places each of several lines by its left end
            assert y == pytest.approx(numbers(expected.get("transform"))[1], abs=0.05)
        else:
            assert (x, y) == pytest.approx((float(expected.get("x")), float(expected.get("y"))), abs=0.05)
            assert text.get("text-anchor") == expected.get("text-anchor")


def test_slanted_labels_stay_within_the_chart():
    (panel,) = chart_with([f"W{n:014}" for n in range(40)]).panels
    for mark, label in zip(panel.x.marks, panel.x.labels, strict=True):
        assert 25 < text_width(label) * np.cos(np.radians(35)) <= panel.x_of(mark)


def test_what_has_no_place_is_left_out():
    with styled():
        chart = chart_with(LABELS["level"])
        (panel,) = chart.panels
        panel.line([0, 1, 2], [1, np.nan, 2], MODEL, marker="o")
        panel.segments([[(0, 1), (1, np.nan)]], MODEL)
        panel.end_labels([(np.nan, "unknown", MODEL)])
        assert not re.search(r"\bnan\b|unknown", chart_drawing(chart).svg)


def test_the_users_matplotlib_settings_do_not_reach_a_page():
    def picture():
        with styled():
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


def test_a_report_does_not_load_matplotlibs_axes():
    script = "import sys, explain.report.display; sys.exit('matplotlib.axes' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
