"""Tokens, throttling and outages, against git servers on loopback."""

import base64
import time

import pytest

import kbgen
from tests.support.servers import GitServer
from tests.support.upstream import HOME

SENT = "Basic " + base64.b64encode(b"x-access-token:hunter2").decode()


@pytest.fixture(autouse=True)
def finding(kb, upstream):
    kb.finding(upstream.link(upstream.commit({"f": "x\n"}), "f", 1))


@pytest.fixture
def elsewhere(upstream):
    server = GitServer(upstream.path / ".git")
    yield server
    server.stop()


@pytest.fixture
def token(server, monkeypatch):
    monkeypatch.setenv("KBGEN_TOKEN", "hunter2")
    monkeypatch.setenv("KBGEN_TOKEN_URL", server.address)


def logins(server, then=lambda request: False):
    """The Authorization header of each request from now on."""
    seen = []
    server.fault = lambda request: seen.append(request.headers["Authorization"]) or then(request)
    return seen


def test_the_token_goes_to_its_own_forge_alone(kb, server, elsewhere, token, cache):
    own, other = logins(server), logins(elsewhere)
    results = [kb.verify(server.url), kb.verify(elsewhere.url)]
    assert [result.code for result in results] == [0, 0]
    assert (set(own), set(other)) == ({SENT}, {None})
    kept = b"".join(path.read_bytes() for path in cache.rglob("*") if path.is_file())
    assert b"hunter2" not in kept and SENT[6:].encode() not in kept


def test_the_token_does_not_follow_a_redirect(kb, server, elsewhere, token):
    logins(server, lambda r: r.reply(301, b"", {"Location": elsewhere.address + r.path}))
    other = logins(elsewhere)
    assert (kb.verify(server.url).code, set(other)) == (0, {None})


def test_a_refused_token_is_not_sent_again(kb, server, token):
    seen = logins(server, lambda request: request.headers["Authorization"] and request.reply(403))
    assert (kb.verify(server.url).code, seen.count(SENT)) == (0, 1)


def test_a_token_needs_its_forge(kb, server, token, monkeypatch):
    monkeypatch.delenv("KBGEN_TOKEN_URL")
    result = kb.verify(server.url)
    assert (result.code, server.requests) == (2, [])
    assert "KBGEN_TOKEN_URL" in result.out + result.err


@pytest.mark.parametrize("while_sending", [False, True])
def test_a_throttled_fetch_is_tried_again_after_a_pause(kb, server, monkeypatch, while_sending):
    monkeypatch.setenv("KBGEN_TIMEOUT", "3")
    refused = []

    def throttle(request):
        if len(refused) < 2 and (b"want " in request.body or not while_sending):
            refused.append(time.monotonic())
            return request.reply(429)

    server.fault = throttle
    assert kb.verify(server.url).statuses() == ["verified"]
    assert refused[1] - refused[0] >= 3 / 15


@pytest.mark.parametrize(("status", "tries", "said"), [(503, 4, "too busy"), (404, 1, "not found")])
def test_the_tries_are_few(kb, server, monkeypatch, status, tries, said):
    monkeypatch.setenv("KBGEN_TIMEOUT", "2")
    server.fault = lambda request: request.reply(status)
    (check,) = kb.verify(server.url).checks()
    assert (check["status"], len(server.requests)) == ("unchecked", tries)
    assert said in check["message"] + check["hint"]


def outages(kb, server, **options):
    return set(kbgen.verify(kb.root, repos={"widget": server.url}, **options).outages)


def test_a_server_that_stops_answering_midway_is_an_outage(kb, server):
    server.fault = lambda request: server.fetches > 1 and request.reply(500)
    assert outages(kb, server) == {"widget"}
    assert outages(kb, server, offline=True) == set()


def test_a_commit_that_a_server_never_answers_for_is_no_outage(kb, server):
    server.fault = lambda request: request.headers.__delitem__("Git-Protocol")
    kb.finding(f"{HOME}/commit/{'1' * 40}")
    assert kb.verify(server.url).statuses() == ["unchecked"]
    assert outages(kb, server) == set()


def test_a_registry_that_is_down_is_an_outage(kb, upstream, server, index):
    kb.configure(package="pkg:pypi/widget")
    kb.finding(upstream.link(upstream.head, "f", 1), channel="tagged-release")
    index.publish("1.0", {"f": "x\n"})
    assert outages(kb, server) == set()
    index.fault = lambda request: request.reply(500)
    assert outages(kb, server) == {"widget"}
