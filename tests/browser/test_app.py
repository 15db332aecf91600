import http.client
import re
import socket
import threading
from html import unescape
from urllib.parse import urlsplit

import numpy as np
import pytest

from explain import Costs, Explainer, InputError
from explain.browser import start_server
from explain.browser.app import create_app
from tests.samples import FEATURES, explainer, fitted, pdf_pages, splits

pytestmark = pytest.mark.xdist_group("browser")


def own(rows):
    return fitted("boosting")[0].predict_proba(rows[FEATURES])[:, 1]


@pytest.fixture(scope="module")
def address():
    server, address = start_server(explainer(costs=Costs(miss=3))._bound)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield address
    server.shutdown()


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
    enter("dear")
    assert page.get_by_label("price").get_attribute("aria-invalid") == "true"
    assert "Type a number" in page.locator(".entry", has=page.get_by_label("price")).text_content()
    page.get_by_label("price").fill("")
    enter("9.5")
    assert page.locator("#edited .tile strong").first.text_content() == f"{own(row.assign(price=9.5))[0]:.1%}"
    before, after = (page.locator(f"#{side} svg:visible").bounding_box() for side in ("original", "edited"))
    assert before["x"] + before["width"] <= after["x"]

    tab_to(page.get_by_role("link", name="Download the PDF"))
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert f"{own(row)[0]:.1%}" in pdf_pages(download.value.path().read_bytes())[0]
    assert all(url.startswith(("data:", address.partition("?")[0])) for url in requests)
    page.close()


def test_a_click_anywhere_on_a_row_opens_it_on_a_phone(chromium, address):
    page = chromium.new_page(viewport={"width": 375, "height": 700})
    page.goto(address)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.locator("tbody tr").nth(2).click(position={"x": 200, "y": 8})
    assert "/case/2?" in page.url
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


@pytest.mark.parametrize("typed", ["", "inf", "1,234", "<i>"])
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
