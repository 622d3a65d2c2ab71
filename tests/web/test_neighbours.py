"""Chromium, with other servers on other ports of the same loopback address."""

import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urljoin, urlsplit

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.fixture
def neighbour():
    """A server that keeps the headers of each request. At /sign-in it asks for a password, as worldcode does."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(dict(self.headers))
            self.send_response(401 if self.path == "/sign-in" else 200)
            self.send_header("www-authenticate", 'Basic realm="worldcode"')
            self.send_header("content-type", "text/html")
            self.end_headers()
            self.wfile.write(b"<h1>Next door</h1>")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.received = f"http://127.0.0.1:{server.server_port}/", received
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def follow_a_link(page, url):
    page.evaluate(
        "url => document.body.append(Object.assign(document.createElement('a'), {href: url, text: 'Go'}))", url
    )
    page.get_by_role("link", name="Go", exact=True).dispatch_event("click")
    page.wait_for_url(url)


def shows_history(page, tick=5):
    expect(page.locator("main")).to_contain_text(f"after tick {tick}")


def test_what_a_neighbour_receives_opens_nothing(bank, serve, page, neighbour):
    address = serve(bank.repository.location)
    own, token = urlsplit(address), address.partition("token=")[2]
    page.goto(address)
    shows_history(page)
    follow_a_link(page, neighbour.url)
    page.goto(urljoin(neighbour.url, "/history"))
    page.evaluate("void fetch('/sign-in').catch(() => {})")
    page.evaluate("fetch('/pulse').then(() => {})")
    assert page.evaluate("[document.cookie, localStorage.length, sessionStorage.length, name]") == ["", 0, 0, ""]
    assert page.context.cookies() == [] and len(neighbour.received) >= 3

    forged = {"host": own.netloc, "origin": f"http://{own.netloc}", "sec-fetch-site": "same-origin"}
    for received in list(neighbour.received):
        headers = {name.lower(): value for name, value in received.items()}
        assert token not in str(headers) and not {"cookie", "authorization"} & set(headers)
        for method, path, body in (("GET", "/history", None), ("POST", "/history/run", "{}")):
            with closing(HTTPConnection(own.hostname, own.port)) as connection:
                connection.request(method, path, body, headers | forged)
                assert connection.getresponse().status == 401

    # Nor can its page have the browser do the work, with the password that the browser holds.
    ask = "([url, how]) => fetch(url, {credentials: 'include', ...how}).then(answer => answer.text(), () => '')"
    assert page.evaluate(ask, [urljoin(address, "/history"), {}]) == ""
    with page.expect_event("requestfailed"):
        page.evaluate(ask, [urljoin(address, "/history/run"), {"method": "POST", "mode": "no-cors", "body": "{}"}])
    assert bank.tick == 5
    follow_a_link(page, urljoin(address, "/history?at=3"))
    shows_history(page, 3)


def test_reloads_new_tabs_a_second_server_and_a_new_launch_all_work(bank, serve, page):
    first, second = serve(bank.repository.location), serve(bank.repository.location, "--read-only")
    page.goto(first.replace("/?", "/history?at=2&") + "#main")
    assert page.url == urljoin(first, "/history?at=2#main")
    tab = page.context.new_page()
    assert tab.goto(urljoin(second, "/history")).status == 401
    tab.goto(second)
    expect(tab.locator("header.top")).to_contain_text("read-only")
    assert page.reload().status == 200
    shows_history(page, 2)
    tab.goto(urljoin(first, "/history?at=4"))
    shows_history(tab, 4)
    tab.go_back()
    expect(tab.locator("header.top")).to_contain_text("read-only")

    serve.stop()
    page.goto(serve(bank.repository.location, "--port", str(urlsplit(first).port)))
    shows_history(page)
