"""Token, Host, Origin and read-only mode, on every route that the site has."""

import re
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from support.harness import ROOT
from worldcode import UsageError
from worldcode.web import server
from worldcode.web.guard import LARGEST_BODY


def routes(client):
    known = [(method.upper(), path) for path, methods in client.routes.items() for method in methods]
    assert {("GET", "/history"), ("GET", "/skills"), ("POST", "/attempt/rule"), ("POST", "/review/dismiss")} <= set(
        known
    )
    return known


def statuses(client, methods=("GET", "POST"), every=True, **options):
    """Each kind of refusal is tried on every route, and its variants on one route of each method."""
    known = routes(client) if every else [("GET", "/history"), ("POST", "/attempt/rule")]
    tried = [(method, path) for method, path in known if method in methods]
    return {
        client.request(method, path, json={}, follow_redirects=False, **options).status_code for method, path in tried
    }


def test_every_route_needs_the_token(bank, visit):
    client = visit(bank.repository.location)
    assert statuses(client) <= {200, 303, 400}
    client.auth = None
    assert statuses(client) == {401}
    assert statuses(client, ["POST"], params={"token": "the-token"}) == {401}
    for wrong in ("", "the-toke", "the-token2", "%C3%A9"):
        shown = {"params": {"token": wrong}, "auth": ("worldcode", wrong)}
        assert statuses(client, every=wrong == "the-toke", **shown) == {401}
    for header in ("Basic", "Basic the-token", "Basic /w==", b"Basic \xe9", "Bearer the-token"):
        assert statuses(client, every=False, headers={"authorization": header}) == {401}
    assert statuses(client, every=False, headers={"cookie": "worldcode-8000=the-token"}) == {401}
    assert "worldcode serve" in client.get("/history").text
    assert client.get("/static/styles/theme.css").status_code == 200
    assert client.get("/static/%2e%2e/guard.py").status_code == 404


def test_the_token_in_an_address_only_signs_in_and_no_cookie_is_set(bank, visit):
    client = visit(bank.repository.location)
    answers = [client.get("/sign-in"), client.get("/history")]
    client.auth = None
    answers += [client.get(path) for path in ("/history?at=2&token=the-token", "/sign-in", "/history")]
    assert [answer.status_code for answer in answers] == [204, 200, 200, 401, 401]
    assert ["www-authenticate" in answer.headers for answer in answers] == [False, False, False, True, False]
    assert "sign-in.js" in answers[2].text and "after tick" not in answers[2].text
    assert not any("set-cookie" in answer.headers or "the-token" in answer.text for answer in answers)


def test_every_route_checks_host_and_origin(bank, visit):
    client = visit(bank.repository.location)
    for host in ("elsewhere.invalid:8000", "127.0.0.1:8001", "127.0.0.1", "localhost:8000.elsewhere.invalid", ""):
        assert statuses(
            client, every=host == "elsewhere.invalid:8000", headers={"host": host, "origin": f"http://{host}"}
        ) == {403}
    for origin in ("http://elsewhere.invalid", "http://127.0.0.1:8001", "https://127.0.0.1:8000", "null"):
        assert statuses(client, every=origin == "null", headers={"origin": origin}) == {403}
    assert 403 not in statuses(
        client, every=False, headers={"host": "localhost:8000", "origin": "http://localhost:8000"}
    )
    del client.headers["origin"]
    assert statuses(client, ["POST"]) == {403}
    assert statuses(client, headers={"sec-fetch-site": "same-site", "sec-fetch-dest": "image"}) == {403}
    assert 403 not in statuses(
        client, ["GET"], False, headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    )


@pytest.mark.slow
def test_read_only_refuses_every_write_and_no_page_writes(marked_up, visit):
    client = visit(marked_up.path, read_only=True)
    assert {method for method, _ in routes(client)} == {"GET", "POST"}
    assert statuses(client, ["POST"]) == {403}
    for path, params, _ in marked_up.pages + marked_up.fragments:
        text = client.get(path, params=params).text
        assert not re.search(r'>(Approve|Reject|Run|Fork|Dismiss|Give the ruling)<|<button class="primary" >', text), (
            path
        )
    assert client.site.repository._store.db.query("SELECT total_changes()") == [(0,)]


def test_every_answer_has_the_content_policy(bank, visit):
    client = visit(bank.repository.location)
    answers = [client.request(method, path) for method, path in [*routes(client), ("GET", "/nowhere")]]
    for answer in [*answers, client.get("/", headers={"host": "elsewhere.invalid"})]:
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert answer.headers["cache-control"] == "no-store"


def test_a_body_past_the_limit_is_refused(bank, visit):
    client = visit(bank.repository.location)
    for body in (b" " * (LARGEST_BODY + 1), iter([b"{}"])):
        answer = client.post("/source/propose", content=body)
        assert answer.status_code == 413 and "5,000,000 bytes" in answer.text


@pytest.mark.parametrize(
    ("files", "forbidden"),
    [
        ("templates/**/*.html", r"\| *safe|autoescape|<script(?![^>]* src=)|<style| style=| on\w+=|https?://"),
        ("static/scripts/*.js", r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|eval\(|https?://"),
    ],
)
def test_nothing_is_inline_remote_or_unescaped(files, forbidden):
    matches = {
        path.name: re.findall(forbidden, path.read_text("utf-8")) for path in (ROOT / "worldcode/web").glob(files)
    }
    assert matches and not any(matches.values()), matches


@pytest.mark.slow
def test_the_command_serves_on_loopback_and_names_a_taken_port(bank, serve):
    address = urlsplit(serve(bank.repository.location, "--read-only"))
    with closing(HTTPConnection(address.hostname, address.port)) as connection:
        password = b64encode(address.query.replace("token=", ":").encode()).decode()
        headers = {"origin": f"http://{address.netloc}", "authorization": f"Basic {password}"}
        connection.request("POST", "/history/run", "{}", headers)
        assert address.hostname == "127.0.0.1" and b"this server is read-only" in connection.getresponse().read()
    with pytest.raises(UsageError, match=f"cannot listen on port {address.port}"):
        server.serve(bank.repository, address.port, False, print)
