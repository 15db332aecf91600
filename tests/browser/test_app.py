import http.client
import re
import socket
import threading
from contextlib import contextmanager
from functools import cache
from html import unescape
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from explain import Costs, Explainer, InputError
from explain.browser import start_server
from explain.browser.app import create_app
from explain.wording.language import Language
from tests.samples import FEATURES, explainer, fitted, pdf_pages, splits, visible_text

pytestmark = pytest.mark.xdist_group("browser")


def own(rows):
    return fitted("boosting")[0].predict_proba(rows[FEATURES])[:, 1]


@contextmanager
def served(ex, **options):
    server, address = start_server(ex._bound, **options)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield address
    server.shutdown()


@pytest.fixture(scope="module")
def address():
    with served(explainer(costs=Costs(miss=3))) as address:
        yield address


@cache
def loans():
    """Large amounts with a unit, dates, and very long category names."""
    random, n = np.random.default_rng(0), 1200
    jobs = [f"{kind} employment in the public sector of a very small municipality" for kind in ("Fixed", "Casual")]
    X = pd.DataFrame({"income": random.lognormal(8, 1, n), "job": random.choice(jobs, n)})
    y = (np.log(X["income"]) + (X["job"] == jobs[0]) + random.normal(0, 0.5, n) > 8.5).astype(int)
    encode = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    model = make_pipeline(encode, GradientBoostingClassifier(n_estimators=20, random_state=0)).fit(X, y)
    rows = X.assign(opened=pd.date_range("2021-01-01", periods=n))
    return model, X, Explainer(model, rows, y, labels={"income": {"unit": "€"}})


def pages_of(ex, **options):
    client = create_app(ex._bound, token="t", **options).test_client()
    return lambda path="/", **query: client.get(path, query_string={"token": "t", **query})


def listed(response):
    return [int(position) for position in re.findall(r'href="/case/(\d+)', response.text)]


def test_find_open_edit_and_download_a_case_by_keyboard(chromium, address):
    row = splits()[2].query("day == 170 and hour == 17")
    page, requests = chromium.new_page(), []
    page.on("request", lambda request: requests.append(request.url))

    def tab_to(target):
        for _ in range(60):
            page.keyboard.press("Tab")
            if target.evaluate("element => element == document.activeElement"):
                return
        pytest.fail("The keyboard cannot reach it.")

    def enter(text=""):
        page.keyboard.type(text)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    page.goto(address)
    tab_to(page.get_by_label("Search"))
    enter("day=170 17:00")
    tab_to(page.locator("tbody a"))
    enter()
    assert page.locator("#original .tile strong").first.text_content() == f"{own(row)[0]:.1%}"

    tab_to(page.get_by_label("price"))
    enter("yes")
    assert page.get_by_label("price").get_attribute("aria-invalid") == "true"
    assert "Type a number" in page.locator(".entry", has=page.get_by_label("price")).text_content()
    page.get_by_label("price").fill("")
    enter("9.5")
    assert page.locator("#edited .tile strong").first.text_content() == f"{own(row.assign(price=9.5))[0]:.1%}"
    before, after = (page.locator(f"#{side} svg:visible").bounding_box() for side in ("original", "edited"))
    assert before["x"] + before["width"] <= after["x"]

    tab_to(page.get_by_role("link", name="Download the edited case"))
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    text = pdf_pages(download.value.path().read_bytes())[0]
    assert download.value.suggested_filename == f"case-{row.index[0]}-edited.pdf"
    assert f"An edited copy of day 170, hour 17:00 (row {row.index[0]})" in text
    assert f"price from {row['price'].iloc[0]:g} to 9.5" in text
    assert f"{own(row.assign(price=9.5))[0]:.1%}" in text
    assert all(url.startswith(("data:", address.partition("?")[0])) for url in requests)
    page.close()


def test_a_click_anywhere_on_a_row_opens_it_on_a_phone(chromium, address):
    page = chromium.new_page(viewport={"width": 375, "height": 700})
    page.goto(address)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.locator("tbody tr").nth(2).click(position={"x": 200, "y": 8})
    page.wait_for_url(lambda url: "/case/2?" in url, timeout=5000)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.close()


def test_only_this_computer_with_the_token_is_answered(address):
    parts = urlsplit(address)

    def status(path, host=parts.netloc, method="GET"):
        connection = http.client.HTTPConnection(parts.hostname, parts.port)
        connection.request(method, path, headers={"Host": host})
        return connection.getresponse().status

    assert parts.hostname == "127.0.0.1"
    assert status(f"/?{parts.query}") == status(f"/?{parts.query}", f"localhost:{parts.port}") == 200
    assert {status(path) for path in ("/", "/?token=", "/?token=%C3%A9", "/case/0", "/case/0.pdf", "/none")} == {403}
    assert {status(f"/?{parts.query}", host) for host in ("shop.example", "127.0.0.1.example:80")} == {403}
    assert {status(f"{path}?{parts.query}") for path in ("/static/app.py", "/case/../x", "/case/99999")} == {404}
    assert status(f"/?{parts.query}", method="POST") == 405


def test_each_run_has_its_own_token_and_a_taken_port_is_named(address):
    bound = explainer()._bound
    server, other = start_server(bound)
    server.server_close()
    assert urlsplit(other).query != urlsplit(address).query
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="is taken"):
        start_server(bound, port=taken.getsockname()[1])


def test_filters_search_order_and_pages_select_the_right_rows():
    test, get = splits()[2], pages_of(explainer(threshold=0.3))
    p, y = own(test), test["busy"].to_numpy()

    def first(keep):
        return list(np.flatnonzero(keep)[:50])

    assert listed(get(show="misses")) == first((y == 1) & (p < 0.3))
    assert listed(get(show="false-alarms", by=17)) == first((y == 0) & (p >= 0.3) & (test["hour"] == 17))
    assert listed(get(show="near")) == first(np.abs(p - 0.3) <= 0.05)
    assert listed(get(q='HIG "day=171"')) == first((test["level"] == "high") & (test["day"] == 171))
    assert listed(get(sort="prediction", order="down", page=2)) == list(np.argsort(-p, kind="stable")[50:100])
    assert listed(get(page="x", by="y", sort="99", show="z", q='"')) == list(range(50))
    assert listed(get(page=10**9))[-1] == len(test) - 1
    assert "Nothing matches" in get(q="<b>zzz").text
    assert "<b>zzz" not in get(q="<b>zzz").text


@pytest.mark.parametrize("typed", ["", "inf", "1,2,3", "<i>", "sí", "8:00"])
def test_a_value_that_cannot_be_used_gets_a_message_beside_its_field(typed):
    response = pages_of(explainer(), lang="es")("/case/3", **{"input-2": typed, "input-0": "5"})
    assert response.status_code == 200
    assert re.findall(r'class="problem" id="([\w-]+)"', response.text) == ["input-2-problem"]
    assert "<i>" not in response.text


@pytest.mark.parametrize("kind", ["regression", "multiclass"])
def test_other_tasks_can_be_browsed_and_edited_without_outcomes(kind):
    test = splits()[2]
    ex = Explainer(fitted(kind)[0], test, labels={"hour": {"values": {0: "midnight"}}})
    get = pages_of(ex)
    assert listed(get(q="midnight")) == list(range(0, 1200, 24))
    assert "hour: 18:00" in unescape(get("/case/0", **{"input-0": "18"}).text)


def shown_prediction(response):
    return re.search(r'id="edited".*?<strong>(.*?)</strong>', response.text, re.S)[1]


def test_the_largest_errors_come_first():
    test, get = splits()[2], pages_of(explainer("regression"))
    error = fitted("regression")[0].predict(test[FEATURES]) - test["sales"].to_numpy()
    assert "sort=error&amp;order=down" in get().text
    response = get(sort="error", order="down")
    assert listed(response) == list(np.argsort(-np.abs(error))[:50])
    shown = re.findall(r'data-heading="Error[^>]*>([^<]*)', response.text)
    assert [float(text.replace("−", "-")) for text in shown] == pytest.approx(error[listed(response)], abs=0.051)


def test_a_wrongly_classified_row_says_why_not_its_true_class_and_any_class_can_be_chosen():
    test, model, get = splits()[2], fitted("multiclass")[0], pages_of(explainer("multiclass"))
    is_wrong = (model.predict(test[FEATURES]) != test["level"]).to_numpy()
    row = is_wrong.argmax()
    own = dict(zip(model.classes_, model.predict_proba(test[FEATURES])[row], strict=True))
    true = test["level"].iloc[row]
    text = " ".join(visible_text(get(f"/case/{row}").text).split())
    assert f"Why not “{true}”? The true class is “{true}”. The model gave it {own[true]:.1%}" in text
    assert f"Prediction {own[true]:.1%}" in text
    assert "Why not" not in get(f"/case/{is_wrong.argmin()}").text
    for place, name in enumerate(model.classes_):
        assert f"<strong>{own[name]:.1%}</strong> probability of “{name}”" in get(f"/case/{row}", output=place).text


@pytest.mark.parametrize(
    ("key", "typed", "kind"),
    [("0", "99", "problem"), ("0", "−3", "problem"), ("0", "7.5", "problem"), ("2", "500", "warning")],
)
def test_an_impossible_value_is_refused_and_an_unfamiliar_one_is_marked(key, typed, kind):
    text = pages_of(explainer())("/case/3", **{f"input-{key}": typed}).text
    assert re.findall(r'<p class="\w+" id="([\w-]+)"', text) == [f"input-{key}-{kind}"]


@pytest.mark.parametrize(
    ("lang", "typed", "meant"),
    [("es", "115,375", 115.375), ("es", "1.200", 1200), ("es", "9.5", 9.5), ("en", "12,000 €", 12_000)],
)
def test_numbers_are_read_as_the_language_writes_them(lang, typed, meant):
    model, X, ex = loans()
    response = pages_of(ex, lang=lang)("/case/0", **{"input-0": typed})
    expected = model.predict_proba(X[:1].assign(income=meant))[0, 1]
    assert shown_prediction(response).replace(",", ".").replace("\xa0", "") == f"{expected:.1%}"
    assert f" {Language(lang).exact(meant)}\xa0€." in response.text


def test_a_what_if_typed_in_as_printed_gives_what_is_printed():
    get, n_tried = pages_of(loans()[2], lang="es"), 0
    for row in range(4):
        for value, percent in re.findall(
            r"Con «income» en (\S+\xa0€), el modelo.*?\((.*?)\)", get(f"/case/{row}").text
        ):
            assert shown_prediction(get(f"/case/{row}", **{"input-0": value})) == percent
            n_tried += 1
    assert n_tried >= 3


@pytest.mark.parametrize("lang", ["en", "es"])
@pytest.mark.parametrize("make", [lambda: loans()[2], lambda: explainer("regression")], ids=["loans", "sales"])
def test_every_cell_is_found_by_its_text(make, lang):
    get = pages_of(make(), lang=lang)
    for row in (0, 7):
        cells = re.findall(r"<td[^>]*>([^<]+)</td>", get().text.split("<tr>")[2 + row])
        assert len(cells) >= 5
        assert [cell for cell in cells if row not in listed(get(q=unescape(cell)))] == []


def test_a_search_finds_no_more_than_was_asked_for():
    assert listed(pages_of(explainer())(q="8:00")) == list(range(8, 1200, 24))
    assert listed(pages_of(loans()[2], lang="es")(q="1 ene 2021")) == [0]


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_lies_off_the_screen_and_pages_can_be_turned(chromium, width):
    page = chromium.new_page(viewport={"width": width, "height": 800})

    def off_screen(selector):
        is_cut = f"e => e.getBoundingClientRect().right > {width} || e.scrollWidth > e.clientWidth + 1"
        return page.eval_on_selector_all(selector, f"all => all.filter({is_cut}).map(e => e.outerHTML.slice(0, 80))")

    with served(loans()[2], lang="es") as address:
        page.goto(address)
        page.get_by_role("link", name="Última").last.click()
        page.get_by_role("link", name="Anterior").last.click()
        assert "23 de 24" in page.get_by_role("status").text_content()
        assert off_screen("html, td, th, label, button") == []
        page.locator("tbody a").first.click()
        assert off_screen("html, .entry, .button") == []
        chosen = page.get_by_label("job", exact=True).locator("option:checked").text_content()
        assert page.locator(".entry .note").text_content() == chosen
    page.close()
