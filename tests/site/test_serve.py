import os
import re
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from kbgen.evidence.options import Options
from kbgen.pipeline.verify import verify
from kbgen.pipeline.verify_again import verify_again
from kbgen.records.base import load_base
from kbgen.report.json_v1 import render
from kbgen.site.watch import Edits

expect.set_options(timeout=30_000)


@contextmanager
def serving(kb, upstream, **env):
    """The address, and a function that reads the command's output up to a pattern."""
    command = [sys.executable, "-m", "kbgen", "-C", kb.root, "serve", "--port", "0"]
    command += ["--repo", f"widget={upstream.path}"]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | env, **output) as process:

        def said(pattern):
            return next(found for line in process.stdout if (found := re.search(pattern, line)))

        try:
            yield said(r"Serving .* at (http://127\.0\.0\.1:\d+/)")[1], said
        finally:
            process.terminate()
    assert process.returncode == 0


def get(url):
    return build_opener(ProxyHandler({})).open(url, timeout=30).read().decode()


def test_pages_and_the_index_follow_each_edit(kb, upstream, small):
    with serving(kb, upstream) as (url, said):
        before = get(f"{url}assets/search/contents.json")
        kb.finding(small.link, title="Edited")
        said("Serving")
        assert get(f"{url}assets/search/contents.json") != before
        assert "<h1>Edited</h1>" in get(f"{url}findings/one")
        assert '"title": "Edited"' in get(f"{url}findings.json").replace('":"', '": "')

        with pytest.raises(HTTPError) as missing:
            get(f"{url}findings/two/")
        assert missing.value.code == 404
        assert "There is no page here" in missing.value.read().decode()

        kb.write("site/method.md", "# Method\n")
        kb.write("site/notes.txt", "plain")
        while "method/" not in get(url):
            said("Serving")
        assert "location.reload" in get(f"{url}method/")
        kb.write("mkdocs.yml", "site_name: x\ntheme: [\n")
        said("warning")
        assert re.search(r"could not be built again.*line 3", get(f"{url}method/"))
        (kb.root / "mkdocs.yml").unlink()
        said("Serving")
        assert "kb-errors" not in get(url)
        assert get(f"{url}notes.txt") == "plain"
    assert not small.site.exists()


def test_a_slip_shows_in_the_open_page_with_its_line_until_it_is_mended(kb, upstream, small, tab):
    record, errors = kb.root / "findings/one.md", tab.get_by_label("Errors in the base")
    right = record.read_text()
    kb.finding(small.link, id="two")
    with serving(kb, upstream) as (url, _):
        tab.goto(f"{url}findings/one/")
        record.write_text(right.replace("half: defect", "half: <b>: defect: ["))
        expect(errors).to_contain_text("findings/one.md:6 error[record-syntax]")
        expect(tab.locator("h1")).to_have_text("This page can't be shown yet")
        assert Axe().run(tab).response["violations"] == []
        assert "findings/one.md:6" in get(f"{url}findings/two/")

        record.write_text(right.replace("half: defect", "half: <b>"))
        expect(errors).to_contain_text(re.compile(r"one.md:6 error\[record-field\].*<b>"))
        expect(tab.locator("h1")).to_have_text("The widget retries")
        assert "kb-errors" not in get(f"{url}findings/two/")
        record.write_text(right)
        expect(errors).to_have_count(0)

        kb.write("kbgen.yml", "format: 1\ntitle: Widgets\nsources: [\n  a: }\n")
        expect(errors).to_contain_text("kbgen.yml:4 error[record-syntax]")
        expect(tab.locator("h1")).to_have_text("The widget retries")
        kb.finding(small.link, title="Edited meanwhile")
        kb.configure({"title": "Mended"})
        expect(tab).to_have_title("Edited meanwhile · Mended")
        expect(errors).to_have_count(0)
        tab.goto("about:blank")


def test_a_draft_is_shown_marked_and_searched_but_never_built(kb, upstream, small, tab):
    with serving(kb, upstream) as (url, _):
        tab.goto(f"{url}browse/?q=aardvark")
        expect(tab.locator("#status")).to_have_text("0 results")
        kb.finding(small.link, id="new", status="draft", title="An aardvark")
        expect(tab.locator("#results h2")).to_have_text(["An aardvark Draft"])
        tab.locator("#results h2 a").click()
        expect(tab).to_have_title(re.compile("^Draft: An aardvark"))
        expect(tab.locator(".kb-notice:visible").first).to_contain_text(re.compile("draft", re.I))
        expect(tab.locator(".kb-verdict")).to_contain_text("Applies in 1.0.0")
        tab.goto(f"{url}findings/new/?version=1.0")
        expect(tab.locator("#reply")).to_contain_text("1.0.0: Applies")
        assert small.build().code == 0
        tab.goto("about:blank")
    built = [path for path in small.site.rglob("*") if path.is_file()]
    assert [path for path in built if b"aardvark" in path.read_bytes()] == []


def test_it_does_not_start_on_settings_with_errors(kb, small):
    kb.configure({"titel": "x"})
    run = kb.run("serve", "--offline", "--port", "0")
    assert run.code == 1
    assert re.search(r"kbgen.yml:\d+: error", run.out)


def test_a_port_in_use_is_named(kb, small):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = kb.run("serve", "--offline", "--port", taken.getsockname()[1])
    assert run.code == 2
    assert "Address already in use" in run.err


def test_checking_only_what_an_edit_touches_gives_what_checking_all_would(kb, upstream, small):
    options, findings = Options(repos={"widget": upstream.url}), kb.root / "findings"
    kb.finding(small.link, id="two", related=["one"])
    kb.finding(small.link, id="old", status="superseded", superseded_by="one")
    kb.finding(small.link, id="untouched")

    def save_as_vim_does():
        (findings / "one.md").rename(findings / "one.md~")
        kb.finding(small.link, title="Saved")
        (findings / "one.md~").unlink()

    steps = [
        lambda: kb.finding({"url": small.link, "quote": "not there"}),
        lambda: kb.write("findings/one.md", "unreadable"),
        lambda: kb.finding(small.link, status="draft"),
        save_as_vim_does,
        lambda: kb.finding(small.link, id="sub/one"),
        lambda: kb.finding(small.link, title="Edited"),
        lambda: (findings / "one.md").unlink(),
        lambda: (findings / "sub").rename(findings / "moved"),
        lambda: (findings / "moved").rename(kb.root / "gone"),
        lambda: kb.finding(small.link),
    ]
    report = verify(load_base(kb.root), options, compare=True)
    untouched = report.results[-1]
    with closing(Edits(kb.root)) as edits:
        for number, step in enumerate(steps):
            step()
            # Under load, one step's events may come in two lots.
            (findings / f"{number}.done").touch()
            changed = set()
            while f"findings/{number}.done" not in changed:
                changed |= next(edits)
            report = verify_again(report, changed, options)
            whole = verify(load_base(kb.root), options, compare=True)
            assert render(report) == render(whole), number
            assert report.results[-1] is untouched


def test_a_folder_that_is_made_again_is_still_watched(kb, small):
    with closing(Edits(kb.root)) as edits:
        (kb.root / "findings").rename(kb.root / "away")
        assert next(edits) == {"findings"}
        (kb.root / "findings").mkdir()
        assert next(edits) == {"findings"}
        kb.write("build/page.html", "")
        kb.write("findings/.one.md.swp", "")
        kb.finding(small.link)
        assert next(edits) == {"findings/one.md"}
