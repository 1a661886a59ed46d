"""`cite URL --quote` and `pin --pages`, against a server on loopback."""

import gzip
import hashlib
from pathlib import Path

import pytest

from kbgen import limits
from tests.support.web import html

LIMITS = html("<nav>Home</nav><p>A tool gets <b>30 seconds</b> to run.</p><footer>Acme</footer>")


def copies(kb):
    return sorted((kb.root / "pages").glob("*/*"))


def test_cite_saves_the_text_with_its_address_time_and_hash(kb, web, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1780306200")
    new = web.put("/new", LIMITS)
    old = web.redirect("/old", "/new")
    record = kb.finding()
    run = kb.run("cite", f"{old}#tools", "--quote", "gets 30 seconds", "--into", "one")
    assert run.code == 0, run.err
    assert f"{old}#tools" in record.read_text()
    (copy,) = copies(kb)
    first, _, rest = copy.read_text().partition("\n")
    assert first == f"sha256: {hashlib.sha256(rest.encode()).hexdigest()}"
    assert rest == (
        f"url: {old}\nsaved: 2026-06-01T09:30:00Z\nredirect: {new}\ntype: html\n\n"
        "Home\n\nA tool gets 30 seconds to run.\n\nAcme\n"
    )


def test_the_same_text_is_saved_once_and_new_text_beside_it(kb, web):
    url = web.put("/limits", LIMITS)
    for quote in ("30 seconds", "Acme"):
        assert kb.run("cite", url, "--quote", quote).code == 0
    assert len(copies(kb)) == 1
    web.put("/limits", LIMITS.replace("30", "60"))
    assert kb.run("cite", url, "--quote", "60 seconds").code == 0
    kb.finding({"url": url, "quote": "30 seconds"}, {"url": url, "quote": "60 seconds"})
    assert kb.run("verify", "--format=json").statuses() == ["verified", "verified"]


@pytest.mark.parametrize("type", ["text/markdown", "text/plain; charset=utf-8"])
def test_markdown_and_plain_text_are_kept_as_they_are(kb, web, type):
    text = "# Limits\n\n  <b>A tool</b> gets **30 seconds**.  \n"
    url = web.put("/limits.md", text, type)
    assert kb.run("cite", url, "--quote", "gets 30 seconds").code == 0
    assert copies(kb)[0].read_text().endswith(f"type: markdown\n\n{text}")
    kb.finding({"url": url, "quote": "gets 30 seconds"})
    assert kb.run("verify", "--format=json").statuses() == ["verified"]


SCRIPT = "<script src='/app.js'></script>"
LOGIN = "<form><input name=user><input type=PASSWORD></form>"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"body": LIMITS, "status": 404}, "it answered 404"),
        ({"body": LIMITS, "status": 503}, "it answered 503"),
        ({"body": LIMITS, "status": 401}, "it asks for a login"),
        ({"body": html("Acme", "Page Not Found | Acme")}, "it is an error page"),
        ({"body": html("<h1>404</h1>Acme", "Docs")}, "it is an error page"),
        ({"body": html("Acme", "Just a moment...")}, "a test for robots"),
        ({"body": html(f"Acme{LOGIN}")}, "it is a login page"),
        ({"body": html("<a href=/sso>Acme</a>", "Sign in to Acme")}, "it is a login page"),
        ({"status": 302, "Location": "/login?next=/page"}, "it is a login page"),
        ({"body": html(f"Acme<div id=root></div>{SCRIPT}")}, "an empty shell"),
        ({"body": html(f"<noscript>Acme needs scripts</noscript>{SCRIPT}")}, "an empty shell"),
        ({"body": html(f"<p>Acme<p>Loading…{SCRIPT}")}, "an empty shell"),
        ({"body": html("")}, "it has no text"),
        ({"body": b"%PDF Acme", "type": "application/pdf"}, "it is application/pdf"),
        ({"body": b"Acme \xff", "type": "text/plain"}, "it is not utf-8 text"),
        ({"body": b"Acme \0", "type": "text/plain"}, "it is not text"),
        ({"status": 302, "Location": "/page"}, "it redirects more than 10 times"),
        ({"status": 302, "Location": "data:text/plain,Acme"}, "not an http or https address"),
        ({"body": html("Nothing")}, '"Acme" is not in the page'),
    ],
)
def test_what_is_not_the_page_is_refused_and_nothing_is_written(kb, web, answer, cause):
    record = kb.finding()
    before = record.read_bytes()
    run = kb.run("cite", web.put("/page", **answer), "--quote", "Acme", "--into", "one")
    assert (run.code, cause in run.err) == (2, True), run.err
    assert record.read_bytes() == before
    assert not (kb.root / "pages").exists()


@pytest.mark.parametrize(
    "page",
    [
        html(LOGIN + "<p>Acme has many features.</p>" * 80),
        html("<p>Acme answers so when it lacks a page.</p>" * 60, "404 Not Found"),
        html("<p>Acme retries.</p>", "Error handling"),
        html(f"<div id=root><p>Acme retries.</p></div>{SCRIPT}"),
    ],
)
def test_a_real_page_that_resembles_those_is_saved(kb, web, page):
    assert kb.run("cite", web.put("/page", page), "--quote", "Acme").code == 0


def test_a_page_past_the_limit_is_refused_by_its_unpacked_size(kb, web):
    packed = gzip.compress(b"Acme " * (limits.PAGE_BYTES // 5 + 1))
    run = kb.run("cite", web.put("/a", packed, Content_Encoding="gzip"), "--quote", "Acme")
    assert "larger than 10 MiB" in run.err
    long_text = b"Acme " * (limits.PAGE_COPY_BYTES // 5 + 1)
    run = kb.run("cite", web.put("/b", long_text, "text/plain"), "--quote", "Acme")
    assert "larger than 5 MiB" in run.err
    assert not copies(kb)


def test_a_static_sites_redirect_is_followed(kb, web):
    new = web.put("/new", LIMITS)
    old = web.put("/old", '<meta http-equiv="Refresh" content="0; url=new">Redirecting…')
    assert f"it redirects to {new}" in kb.run("cite", old, "--quote", "30 seconds").err


def test_no_cookie_or_credential_is_sent_or_saved(kb, web, tmp_path, monkeypatch):
    netrc = tmp_path / "netrc"
    netrc.write_text("machine 127.0.0.1 login me password hunter2\n")
    monkeypatch.setenv("NETRC", str(netrc))
    web.put("/new?token=hunter2&lang=en", LIMITS)
    target = f"http://you:hunter2@{web.host}/new?token=hunter2&lang=en"
    web.redirect("/old", target, Set_Cookie="id=hunter2")
    run = kb.run("cite", f"http://me:hunter2@{web.host}/old", "--quote", "30 seconds")
    assert (run.code, len(web.headers)) == (0, 2)
    assert not any("Cookie" in sent or "Authorization" in sent for sent in web.headers)
    assert "hunter2" not in run.out + run.err + copies(kb)[0].read_text()
    assert "/new?token=&lang=en" in copies(kb)[0].read_text()

    run = kb.run("cite", f"{web.address}/new?token=hunter2&lang=en", "--quote", "30 seconds")
    assert "holds a credential, `token`" in run.err


def test_cite_fetches_only_with_a_quote_and_online_and_a_dry_run_writes_nothing(kb, web):
    url = web.put("/limits", LIMITS)
    assert "with --quote" in kb.run("cite", url).err
    assert "pin --pages" in kb.run("cite", url, "--quote", "Acme", "--offline").err
    assert web.requests == []
    assert kb.run("cite", url, "--quote", "Acme", "--dry-run").code == 0
    assert not (kb.root / "pages").exists()


def test_a_receipt_that_cannot_be_added_leaves_no_copy(kb, web):
    kb.finding({"url": web.put("/other", LIMITS), "id": "taken"})
    url = web.put("/limits", LIMITS)
    assert kb.run("cite", url, "--quote=Acme", "--into=one", "--id=taken").code == 2
    assert "control character" in kb.run("cite", f"{url}\ntype: text", "--quote=Acme").err
    assert not copies(kb)


def test_pin_saves_each_listed_page_once_and_edits_no_record(kb, web):
    url, other = web.put("/limits", LIMITS), web.put("/other", html("<p>Other</p>"))
    one = kb.finding({"url": url, "quote": "30 seconds"}, other)
    kb.finding(f"{url}#tools", id="two")
    kb.finding(web.put("/old", LIMITS), id="three", status="withdrawn")
    before = one.read_bytes()
    assert "Would save 2 pages" in kb.run("pin", "--pages", "--allow-private", "--dry-run").out
    assert not copies(kb)
    web.requests.clear()
    assert kb.run("pin", "--pages", "--allow-private").code == 0
    assert "no page to save" in kb.run("pin", "--pages", "--allow-private").out
    assert sorted(path for path, _ in web.requests) == ["/limits", "/other"]
    assert (len(copies(kb)), one.read_bytes()) == (2, before)


def test_one_bad_page_does_not_stop_the_others(kb, web):
    changed = {"url": web.put("/changed", LIMITS), "quote": "60 seconds"}
    kb.finding(changed, web.put("/busy", status=503), web.put("/limits", LIMITS))
    run = kb.run("pin", "--pages", "--allow-private")
    assert (run.code, "Saved 1 page; 1 error, 1 unchecked." in run.out) == (1, True)
    # The page may have said so when the finding was written, so the receipt doesn't fail.
    assert kb.run("verify", "--format=json").statuses() == ["listed", "listed", "verified"]


def test_a_link_out_of_the_base_is_not_written_through(kb, web, tmp_path):
    (tmp_path / "outside").mkdir()
    (kb.root / "pages").symlink_to(tmp_path / "outside")
    assert kb.run("cite", web.put("/limits", LIMITS), "--quote", "Acme").code == 2
    assert list((tmp_path / "outside").iterdir()) == []


def test_real_documentation_is_saved_verified_and_compared(kb, web, program):
    npm = Path(program("npm", "apt-get install npm")).resolve()
    docs = npm.parent.parent / "docs/output"
    quotes = {
        "commands/npm-ci.html": "meant to be used in automated environments",
        "configuring-npm/package-json.html": "less than or equal to 214 characters",
        "using-npm/scripts.html": "Life Cycle Scripts",
    }
    pages = {name: (docs / name).read_text() for name in quotes}
    kb.finding(*({"url": web.put(f"/{n}", pages[n]), "quote": quotes[n]} for n in quotes))
    assert kb.run("pin", "--pages", "--allow-host", web.host).code == 0
    assert not any("<div" in copy.read_text() for copy in copies(kb))

    name = "configuring-npm/package-json.html"
    web.put(f"/{name}", pages[name].replace("214 characters", "128 characters"))
    drift = kb.run("drift", "--pages", "--allow-host", web.host, "--format=json").json["drift"]
    assert [each["state"] for each in drift] == ["unchanged", "changed", "unchanged"]
    web.stop()
    assert kb.run("verify", "--format=json").statuses() == ["verified"] * 3
