"""Requests go only to this test's own servers. Other addresses are classified, and never used."""

import pytest

from kbgen.evidence.pages import request
from kbgen.evidence.pages.addresses import is_public, secret_parameter
from kbgen.evidence.pages.request import look_up, proxies_for
from tests.support.web import html

PAGE = html("<p>A tool gets 30 seconds.</p>")
FETCHING = pytest.mark.parametrize("command", ["pin", "drift"])


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1"),
        *("169.254.1.1", "100.64.0.1", "198.18.0.1", "224.0.0.1", "255.255.255.255"),
        *("::", "::1", "fe80::1%eth0", "fd00::1", "fec0::1", "ff0e::1", "2001::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::"),
    ],
)
def test_these_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    "address", ["11.0.0.1", "172.32.0.1", "2600::1", "::ffff:11.0.0.1", "64:ff9b::b00:1"]
)
def test_these_are_public(address):
    assert is_public(address)


def test_secret_parameters():
    assert secret_parameter("/a?v=1&X-Amz-Signature=9f") == "X-Amz-Signature"
    assert secret_parameter("/a;jsessionid=9f") == "jsessionid"
    assert secret_parameter("/token?q=token&max_tokens=5&key=name&token=") is None


@FETCHING
def test_loopback_is_refused_before_any_request_unless_allowed(kb, web, command):
    kb.finding({"url": web.put("/page", PAGE), "quote": "30 seconds"})
    run = kb.run(command, "--pages")
    assert (run.code, web.requests) == (3, [])
    assert "127.0.0.1 is a private or loopback address" in run.out
    assert kb.run(command, "--pages", "--allow-host", "127.0.0.1").code == 0


@FETCHING
@pytest.mark.parametrize("by", ["status", "meta"])
def test_a_redirect_to_a_host_that_is_not_allowed_is_refused(kb, web, other_web, command, by):
    target = other_web.put("/page", PAGE)
    url = web.redirect("/page", target)
    if by == "meta":
        web.put("/page", f'<meta http-equiv="refresh" content="0;{target}">')
    kb.finding({"url": url, "quote": "30 seconds"})
    run = kb.run(command, "--pages", "--allow-host", web.host)
    assert (run.code, len(web.requests), other_web.requests) == (3, 1, [])
    assert f"private or loopback address (after a redirect to {target})" in run.out
    assert not (kb.root / "pages").exists()
    assert kb.run(command, "--pages", "--allow-private").code == 0


def test_a_name_is_looked_up_once_and_that_address_is_the_one_used(kb, web, monkeypatch):
    """The resolver is a stand-in that knows only the server's address."""
    asked = []

    def resolver(host, port, *args, **kwargs):
        asked.append(host)
        return [(request.socket.AF_INET, request.socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]

    monkeypatch.setattr(request.socket, "getaddrinfo", resolver)
    monkeypatch.setattr(request, "look_up", look_up)
    host = web.host.replace("127.0.0.1", "docs.test")
    web.put("/page", PAGE)
    kb.finding(f"http://{host}/page")
    assert "docs.test is a private or loopback address" in kb.run("pin", "--pages").out
    assert web.requests == []
    asked.clear()
    assert kb.run("pin", "--pages", "--allow-host", "docs.test").code == 0
    assert (asked, web.headers[0]["Host"]) == (["docs.test", "127.0.0.1"], host)


def test_cite_lets_a_public_page_redirect_to_no_private_one(kb, web, other_web, monkeypatch):
    url = web.redirect("/page", other_web.put("/page", PAGE))
    with monkeypatch.context() as patch:
        # The first server passes for a public one.
        patch.setattr(request, "is_public", lambda address: not web.requests)
        assert "private or loopback" in kb.run("cite", url, "--quote", "30 seconds").err
    assert other_web.requests == []
    assert kb.run("cite", url, "--quote", "30 seconds").code == 0


def test_a_proxy_is_no_way_round_the_refusal(kb, web, other_web, monkeypatch):
    monkeypatch.setattr(request, "proxies_for", proxies_for)
    monkeypatch.setenv("http_proxy", other_web.address)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    url = f"{web.address}/page"
    other_web.put(url, PAGE)
    kb.finding(url)
    assert (kb.run("pin", "--pages").code, other_web.requests) == (3, [])
    assert (kb.run("pin", "--pages", "--allow-private").code, web.requests) == (0, [])
