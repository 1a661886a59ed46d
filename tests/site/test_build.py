import json
import os
import subprocess
import sys

import pytest

from kbgen.evidence.options import Options
from kbgen.pipeline.verify import verify
from kbgen.records.base import load_base
from kbgen.site.build import build_frame
from kbgen.site.render import pages, record_pages
from tests.site.reading import broken_links, contents, facts, page, text, texts
from tests.support.upstream import numbered


def test_a_base_needs_only_its_settings_and_findings(kb, small):
    run = small.build()
    assert (run.code, run.err) == (0, "")
    assert run.out.endswith(f"Wrote 5 pages to {small.site}.\n")
    assert broken_links(small.site) == []
    assert sorted(path.name for path in kb.root.iterdir()) == ["build", "findings", "kbgen.yml"]


def test_a_base_of_drafts_gives_an_empty_site(kb, small):
    kb.finding(small.link, status="draft")
    assert small.build().code == 0
    assert "No finding has been published yet." in text(page(small.site))


def test_json_output_is_the_report_alone(small):
    run = small.build("--format", "json")
    assert run.json["summary"]["verified"] == 1
    assert "Wrote 5 pages" in run.err


def test_errors_refuse_the_build_unless_told_to_keep_going(kb, small):
    small.build()
    before = contents(small.site)
    kb.finding({"url": small.link, "quote": "not there"})
    run = small.build()
    assert run.code == 1
    assert "The site was not built: there is 1 error." in run.out
    assert contents(small.site) == before

    assert small.build("--keep-going").code == 1
    html = page(small.site, "findings/one")
    assert "not there" in text(html.select_one("#errors"))
    assert texts(html, "#receipt-1 header .kb-state") == ["Failed"]
    assert facts(html)["Evidence"].startswith("Failed a check")
    assert text(html.select_one(".kb-strip")).startswith("The cited code could not be compared")


def test_errors_in_the_settings_always_refuse(kb, small):
    kb.configure({"titel": "x"})
    run = small.build("--keep-going")
    assert run.code == 1
    assert "The site was not built: kbgen.yml has errors." in run.out
    assert not small.site.exists()


def test_unchecked_receipts_are_published_as_such_unless_strict(kb, small):
    assert kb.run("build", "--offline", "--strict").code == 3
    assert not small.site.exists()
    assert kb.run("build", "--offline").code == 0
    html = page(small.site, "findings/one")
    assert texts(html, "#receipt-1 header .kb-state") == ["Unchecked"]
    assert "--repo" not in html.text
    assert small.build("--strict").code == 0


def test_an_unreadable_record_or_a_duplicate_id_takes_no_other_page(kb, small):
    kb.finding(small.link, id="sub/ONE", title="The impostor")
    kb.write("findings/broken.md", "---\nstatus: draft\ntitle: [Unannounced\n---\n")
    assert small.build("--keep-going").code == 1
    assert [path.name for path in (small.site / "findings").iterdir()] == ["one"]
    assert texts(page(small.site, "findings/one"), "h1") == ["The widget retries"]
    problems = page(small.site, "problems")
    files = [name.partition(":")[0] for name in texts(problems, ".kb-rows code")]
    assert files == ["findings/broken.md", "findings/sub/ONE.md"]
    assert "Unannounced" not in problems.text
    assert page(small.site).select("[href$='problems/']")


def test_an_ignored_diagnostic_is_shown_with_its_reason(kb, small):
    ignore = [{"rule": "no-pinned-receipt", "reason": "Only the blog says so."}]
    kb.finding("https://example.com/blog", ignore=ignore)
    assert small.build().code == 0
    html = page(small.site, "findings/one")
    assert text(html.select_one("#set-aside")).endswith("Reason given: Only the blog says so.")
    assert facts(html)["Evidence"].startswith("Web pages only")


def test_what_rests_on_a_package_says_so(kb, small, index):
    digest = index.publish("1.0.0", {"app.py": numbered(20), "b.py": "x\n"})
    kb.configure(package="pkg:pypi/widget", pins={"1.0.0": {"commit": small.pin, "sha256": digest}})
    kb.finding(small.link, searches=[{"pattern": "codec", "at": "1.0.0", "expect": "none"}])
    kb.run("build", "--repo", f"widget={(kb.root / 'nowhere').as_uri()}")
    html = page(small.site, "findings/one")
    assert texts(html, "#receipt-1 header .kb-state") == ["Lines exist in package 1.0.0"]
    assert "only in the 2 files shipped in package 1.0.0" in text(html.select_one("#search-1"))
    assert facts(html)["Evidence"].startswith("Search result confirmed in a package")


def test_a_stale_checkout_publishes_no_local_path(kb, small, upstream, tmp_path):
    stale = upstream.clone(tmp_path / "stale")
    kb.finding(upstream.link(upstream.commit({"app.py": "new\n"}), "app.py", 1))
    assert kb.run("build", "--repo", f"widget={stale}").code == 0
    assert facts(page(small.site, "findings/one"))["Evidence"].startswith("Unchecked")
    assert not any(bytes(tmp_path) in content for content in contents(small.site).values())


def test_a_probes_saved_run_is_a_table_and_a_build_never_runs_it(kb, small):
    kb.write("findings/count.py", "print('{\"sends\": 2}')\n")
    kb.finding(small.link, probes=[{"script": "count.py", "expect": {"sends": 2}}])

    def probe():
        small.build()
        return page(small.site, "findings/one").select_one("#probes")

    assert texts(probe(), ".kb-state") == ["Not run"]
    assert kb.run("probe").code == 0
    shown = probe()
    assert texts(shown, "tbody :is(th, td)") == ["sends", "2", "2"]
    assert text(shown.p).startswith("Reproduced on ") and "with Python 3." in text(shown.p)
    kb.finding(small.link, probes=[{"script": "count.py", "expect": {"sends": 1}}])
    assert texts(probe(), ".kb-state") == ["Out of date", "2 (differs)"]


def test_a_large_source_is_paged_and_a_much_linked_page_stays_small(kb, small, monkeypatch):
    monkeypatch.setattr(pages, "PER_SOURCE_PAGE", 10)
    for number in range(24):
        kb.finding(small.link, id=f"n{number}", related=["one"], date=f"2026-05-{number + 1:02}")
    small.build()
    parts = [page(small.site, f"sources/widget/{number}") for number in ("", 2, 3)]
    assert [len(html.select(".kb-checklist li")) for html in parts] == [10, 10, 5]
    assert [texts(html, ".kb-release b") for html in parts] == [[], [], ["1.0.0"]]
    related = texts(page(small.site, "findings/one"), "#related li")
    assert related[record_pages.MOST_BACKLINKS :] == ["4 older records link here too."]
    assert broken_links(small.site) == []


def test_a_base_can_add_pages_a_logo_and_colours(kb, small):
    kb.write("site/index.md", "Welcome; see [the team](about/team.md).\n")
    kb.write("site/about/team.md", "# Team\n")
    kb.write("site/logo.svg", "<svg xmlns='http://www.w3.org/2000/svg'/>")
    kb.write("site/own.css", "")
    override = '{% extends "base.html" %}{% block extrahead %}<meta name="ours">{% endblock %}'
    kb.write("overrides/main.html", override)
    theme = "{logo: logo.svg, palette: {primary: teal}, custom_dir: overrides}"
    kb.write("mkdocs.yml", f"theme: {theme}\nextra_css: [own.css]\nrepo_url: https://a.test/b\n")
    run = small.build()
    assert (run.code, run.err) == (0, "")
    assert text(page(small.site).select_one(".kb-intro")) == "Welcome; see the team."
    html = page(small.site, "findings/one")
    assert html.select_one(".kb-brand img")["src"] == "../../logo.svg"
    assert html.body["data-md-color-primary"] == "teal"
    assert html.select("meta[name=ours]") and html.select("link[href='../../own.css']")
    assert "Team" in texts(html, "header nav a")
    assert broken_links(small.site) == []


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("mkdocs.yml", "plugins: [nonesuch]\n", "nonesuch"),
        ("mkdocs.yml", "nav: [\n", "line 2"),
        ("mkdocs.yml", "- a list\n", "mapping"),
        ("mkdocs.yml", "theme: {palette: teal}\n", "`palette` must be a mapping"),
        ("site/findings/one.md", "# Mine\n", "has the address findings/one/index.html"),
        ("site/latin.md", b"caf\xe9\n", "latin.md"),
    ],
)
def test_a_fault_in_the_bases_own_pages_is_named_and_loses_nothing(kb, small, name, content, said):
    small.build()
    before = contents(small.site)
    kb.write(name, content)
    run = small.build()
    assert run.code == 2
    assert run.err.startswith("kbgen: error: ") and said in run.err
    assert contents(small.site) == before
    assert not list(kb.root.glob(".build*"))


def test_own_files_saved_on_windows_give_the_same_site(kb, small, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1797768000")
    files = {"mkdocs.yml": "nav:\n  - Us: about.md\n", "site/about.md": "# About\n\nOne\ntwo.\n"}
    sites = []
    for start, line_end in (("", "\n"), ("\ufeff", "\r\n")):
        for name, content in files.items():
            kb.write(name, start + content.replace("\n", line_end))
        assert small.build().code == 0
        sites.append(contents(small.site))
    assert sites[0] == sites[1]
    assert "Us" in texts(page(small.site), "header nav a")


def test_a_broken_link_in_the_bases_own_pages_warns_or_refuses_if_strict(kb, small):
    kb.write("site/about.md", "[gone](gone.md)\n")
    kb.write("mkdocs.yml", "strict: true\n")
    assert small.build().code == 2
    assert not small.site.exists()
    kb.write("mkdocs.yml", "")
    run = small.build()
    assert run.code == 0
    assert run.err.startswith("kbgen: warning: ") and "gone.md" in run.err


def test_a_link_in_site_pulls_in_nothing_from_outside_it(kb, small, tmp_path):
    kb.write("site/real.txt", "ours")
    link = kb.root / "site/link.txt"
    (tmp_path / "private.txt").write_text("not ours")
    for target in (tmp_path / "private.txt", tmp_path, kb.root / "kbgen.yml"):
        link.symlink_to(target)
        run = small.build()
        assert (run.code, small.site.exists()) == (2, False)
        assert "site/link.txt is a link" in run.err
        link.unlink()
    link.symlink_to("real.txt")
    assert small.build().code == 0
    assert (small.site / "link.txt").read_text() == "ours"

    (kb.root / "site").rename(tmp_path / "elsewhere")
    (kb.root / "site").symlink_to(tmp_path / "elsewhere")
    assert "site is a symbolic link" in small.build().err


def test_plain_mkdocs_gives_the_same_site_and_refuses_errors(kb, small, upstream, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1797768000")
    plugin = json.dumps({"kbgen": {"repos": {"widget": upstream.url}}})
    settings = "site_name: x\ndocs_dir: site\nsite_dir: build\ntheme: material\n"
    kb.write("mkdocs.yml", f"{settings}plugins: [{plugin}]\n")
    kb.write("site/method.md", "# Method\n")
    small.build()
    ours = contents(small.site)
    (small.site / "index.html").unlink()

    def mkdocs():
        command = [sys.executable, "-m", "mkdocs", "build", "--strict"]
        env = os.environ | {"PYTHONHASHSEED": "7"}
        return subprocess.run(command, cwd=kb.root, env=env, capture_output=True, text=True)

    assert mkdocs().returncode == 0
    assert contents(small.site) == ours
    kb.finding({"url": small.link, "quote": "not there"})
    done = mkdocs()
    assert done.returncode == 1
    assert "quote-missing" in done.stderr and "Traceback" not in done.stderr
    assert contents(small.site) == ours


def test_url_puts_the_404_page_and_the_feeds_under_a_sub_path(kb, small):
    kb.configure({"url": "https://example.org/elsewhere/"})
    assert small.build("--url", "https://acme.example/notes").code == 0
    assert broken_links(small.site, "/notes/") == []
    lost = page(small.site, "404.html")
    imports = json.loads(lost.select_one("[type=importmap]").text)["imports"]
    assert all(address.startswith("/notes/assets/") for address in imports.values())
    assert "https://acme.example/notes/findings/one/" in (small.site / "feed.xml").read_text()
    for wrong in ("notes", "https://acme.example/?page=1"):
        run = small.build("--url", wrong)
        assert run.code == 2 and "--url" in run.err


def test_the_preview_shows_a_draft_as_one_and_makes_the_files_that_a_build_does(
    kb, small, upstream, tmp_path, monkeypatch
):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1797768000")

    def preview():
        report = verify(load_base(kb.root), Options(repos={"widget": upstream.url}), compare=True)
        return build_frame(report.base, tmp_path / "frame").preview(report)

    small.build()
    site, built = preview(), contents(small.site)
    for name in ("index.html", "findings/one/index.html", "feed.xml", "osv/x_KBGEN-one.json"):
        assert site.file(name) == built[name]
    assert site.file("findings/two/index.html") is None

    kb.finding(small.link, id="two", status="draft", title="Unannounced")
    site = preview()
    assert b"This is a draft." in site.file("findings/two/index.html")
    assert b'Unannounced</a> <span class="kb-flag">Draft<' in site.file("index.html")
    assert b"Unannounced" not in site.file("feed.xml") + site.file("findings.json")


def test_a_probes_observations_are_grouped_and_led_by_the_outcome_that_was_seen(kb, small):
    seen = {
        "Early: sends": 1,
        "Late: sends": 2,
        "Early: outcome": "sent once",
        "Late: outcome": "sent twice",
    }
    kb.write("findings/count.py", f"print({json.dumps(seen)!r})\n")
    expect = seen | {"Late: outcome": "sent once", "Late: sends": 1}
    kb.finding(small.link, probes=[{"script": "count.py", "expect": expect}])

    def scenarios():
        small.build()
        return page(small.site, "findings/one").select(".kb-scenario")

    assert texts(scenarios()[0], "h4, p") == ["Early", "Expected: Sent once."]
    kb.run("probe")
    early, late = scenarios()
    assert texts(early, "h4, p, tbody th") == ["Early", "Sent once.", "sends"]
    assert texts(late, "p") == ["Sent twice. Not as expected. Expected: Sent once."]
    assert [shown.details.has_attr("open") for shown in (early, late)] == [False, True]


def test_a_finding_that_is_unknown_everywhere_gives_the_reason_and_no_band(kb, small):
    kb.finding("https://example.com/blog", status="imported")
    small.build()
    html = page(small.site, "findings/one")
    [reason] = texts(html, ".kb-ranges p > span")
    assert text(html.select_one("#releases")) == f"Which versions Unknown. {reason}"


def test_with_no_release_to_read_the_authors_word_is_given_as_only_that(kb, small):
    kb.finding(small.link, introduced="0.9.0", fixed="1.2.0")
    assert kb.run("build", "--offline").code == 0
    assert text(page(small.site, "findings/one").select_one(".kb-verdict")) == (
        "Unknown. The releases of widget could not be read when the site was built. "
        "The author says that it began in 0.9.0 and was fixed in 1.2.0."
    )
    assert not page(small.site, "sources/widget").select("#ask")
