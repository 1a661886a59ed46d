import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect

from kbgen.evidence.options import Options
from kbgen.pipeline.verify import verify_again
from kbgen.report.json_v1 import render
from kbgen.site.watch import Edits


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


def test_an_edit_is_shown_before_it_is_indexed_and_a_mistake_stops_nothing(kb, upstream, small):
    indexer = kb.write("../indexer", '#!/bin/sh\necho $$ > "$0.pid"\nexec sleep 600\n')
    indexer.chmod(0o755)
    with serving(kb, upstream, PAGEFIND_BINARY_PATH=str(indexer)) as (url, said):
        kb.finding(small.link, title="Edited")
        said("Serving")
        assert "<h1>Edited</h1>" in get(f"{url}findings/one/")

        kb.configure({"titel": "x"})
        said("kbgen.yml has errors")
        assert "<h1>Edited</h1>" in get(f"{url}findings/one/")
        kb.configure({"title": "Mended"})
        said("Serving")
        assert "<h1>Mended</h1>" in get(url)

        with pytest.raises(HTTPError) as missing:
            get(f"{url}findings/two/")
        assert missing.value.code == 404
        assert "There is no page here" in missing.value.read().decode()
    assert not small.site.exists()
    with pytest.raises(ProcessLookupError):
        os.kill(int(indexer.with_suffix(".pid").read_text()), 0)


def test_an_open_page_reloads_itself_and_search_works(kb, upstream, small, tab):
    with serving(kb, upstream) as (url, _):
        tab.goto(f"{url}browse/?q=widget")
        expect(tab.locator("#results h2")).to_have_text(["The widget retries"], timeout=15_000)
        kb.finding(small.link, title="The widget gives up")
        expect(tab.locator("#everything h2")).to_have_text(["The widget gives up"], timeout=15_000)
        tab.goto("about:blank")


def test_a_port_in_use_is_named(kb, small):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = kb.run("serve", "--offline", "--port", taken.getsockname()[1])
    assert run.code == 2
    assert "Address already in use" in run.err


def test_checking_only_an_edited_record_gives_what_checking_all_would(kb, upstream, small):
    options = Options(repos={"widget": upstream.url})
    kb.finding(small.link, id="two", related=["one"])
    steps = [
        lambda: kb.finding({"url": small.link, "quote": "not there"}),
        lambda: kb.write("findings/one.md", "unreadable"),
        lambda: kb.finding(small.link),
        lambda: kb.finding(small.link, id="sub/one"),
        lambda: kb.finding(small.link, title="Edited"),
        lambda: (kb.root / "findings/sub/one.md").unlink(),
        lambda: (kb.root / "findings/one.md").unlink(),
    ]
    report = verify_again(kb.root, options, None, set())
    changes = Edits(kb.root)
    reused = []
    for step in steps:
        step()
        previous, report = report, verify_again(kb.root, options, report, next(changes))
        assert render(report) == render(verify_again(kb.root, options, None, set()))
        reused.append(report.results[-1] is previous.results[-1])
    changes.close()
    assert reused == [True] * 3 + [False] * 4
