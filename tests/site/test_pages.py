import gzip
import subprocess

from tests.site.reading import broken_links, contents, facts, page, text, texts
from tests.site.world import FILLERS, HOSTILE, ODD_ID, WORKER
from tests.support.upstream import HOME


def everything(site):
    """Every byte that is published, the search index's included."""
    files = contents(site).values()
    return b"".join(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data for data in files)


def test_no_link_or_anchor_is_broken(world):
    assert broken_links(world.site, "/kb/") == []


def test_a_finding_opens_with_its_claim_advice_and_releases(world):
    html = page(world.site, "findings/retries")
    assert texts(html, "h1") == ["A failed tool is retried for ever"]
    assert texts(html, ".kb-advice code") == ["maximum_attempts"]
    shown = facts(html)
    assert shown["Channel"].endswith("It has since reached a stable release.")
    assert texts(html, "#claims b")[2:] == [
        "First in stable v0.4.0, 18 June 2026",
        "First in preview v0.4.0-beta.1, 6 January 2026",
    ]
    assert shown["Evidence"].startswith("Quoted text found on 20 December 2026")
    assert shown["Credit"] == "Acme Research, CC BY 4.0"
    assert shown["Cite as"].endswith("1 March 2026. https://example.org/kb/findings/retries/")
    edit = html.find("a", string="Edit this finding")["href"]
    assert edit == "https://example.org/edit/main/findings/retries.md"
    assert texts(html, "#claims .kb-state")[:2] == ["Verified", "Verified"]


def test_a_receipt_shows_upstreams_lines_with_their_numbers(world):
    receipt = page(world.site, "findings/retries").select_one("#receipt-1")
    rows = [(row.a.text, row.code.text) for row in receipt.select(".kb-code [id]")]
    assert rows == [(str(n), line) for n, line in enumerate(WORKER.split("\n")[3:9], 4)]
    assert texts(receipt, "mark") == ["self.send_agent_message(tool,"]
    assert "def" in texts(receipt, ".k")
    assert receipt.h3.a["href"] == f"{HOME}/blob/{world.pin}/src/agent_workflow.py#L4-L9"
    assert "Licence: MIT." in text(receipt)


def test_the_commands_on_a_page_show_what_it_says(world, tmp_path):
    html = page(world.site, "findings/retries")

    def paste(selector, folder):
        script = html.select_one(f"{selector} .kb-copy").text.replace(HOME, world.upstream.url)
        return subprocess.check_output(["sh", "-ec", script], cwd=folder, text=True)

    assert paste("#receipt-1", tmp_path).splitlines() == WORKER.split("\n")[3:9]
    assert "src/agent_workflow.py:5:" in paste("#search-1", tmp_path / "widget")
    assert texts(html, "#search-1 .kb-hits code") == ["policy = RetryPolicy(maximum_attempts=0)"]


def test_the_strip_speaks_of_the_code_and_links_to_the_diff(world):
    strip = page(world.site, "findings/retries").select_one(".kb-strip")
    assert texts(strip, "li b")[:3] == ["v0.6.0", "v0.5.0", "v0.4.0"]
    assert texts(strip, "li .kb-state")[:3] == ["Changed", "Moved", "Same"]
    assert (
        text(strip.p)
        == "In v0.6.0, 1 cited passage differs and 1 is the same; 1 search is as expected."
    )
    changes = page(world.site, "findings/retries/releases.html").select_one("[id='in-v0.6.0']")
    assert texts(changes, "ins") == ["+ policy = RetryPolicy(maximum_attempts=1)"]

    untouched = page(world.site, "findings/filler-1").select_one(".kb-strip")
    assert text(untouched.p) == "The cited lines are the same in v0.6.0."
    assert not (world.site / "findings/filler-1/releases.html").exists()


def test_a_draft_is_nowhere_and_links_to_it_are_text(world):
    published = everything(world.site).lower()
    assert b"secret" not in published and b"aardvark" not in published
    html = page(world.site, "findings/retries")
    assert "See the guide and a draft." in text(html)
    assert texts(html, ".kb-prose a") == ["the guide"]


def test_credentials_and_local_paths_are_nowhere(world):
    published = everything(world.site)
    assert b"hunter2" not in published
    assert bytes(world.kb.root.parent) not in published


def test_links_between_records_run_both_ways(world):
    assert texts(page(world.site, "findings/retries"), "#related li") == [
        "The worker has routes",
        "Testing a crash links here",
        "Tools run once Superseded is superseded by this",
    ]
    back = texts(page(world.site, f"findings/{ODD_ID}"), "#related li")
    assert back == ["A failed tool is retried for ever Corrected links here"]


def test_retired_findings_keep_their_address_and_point_onward(world):
    old = page(world.site, "findings/old")
    assert text(old.select_one("#status")) == (
        "This finding is superseded. Read instead: A failed tool is retried for ever Corrected"
    )
    assert old.title.text.startswith("Superseded: ")
    wrong = page(world.site, "findings/wrong")
    assert text(wrong.select_one("#status")).startswith("This finding is withdrawn. We misread it.")
    assert texts(wrong, "#receipt-1 .kb-state") == ["Not checked"]


def test_the_ledger_lists_corrections_newest_first(world):
    ledger = page(world.site, "corrections")
    assert texts(ledger, ".kb-ledger time") == ["2 December 2026", "9 September 2026"]
    assert texts(page(world.site, "findings/retries"), "#corrections dd") == ["2", "∞"]


def test_an_imported_record_says_what_is_not_stated(world):
    html = page(world.site, "findings/bare")
    unstated = [name for name, value in facts(html).items() if value == "Not stated"]
    assert unstated == ["What to do", "Channel", "Type", "As of"]
    assert texts(html, "h1") == ["bare"]


def test_a_sources_page_counts_only_standing_advice(world):
    html = page(world.site, "sources/widget")
    assert texts(html, ".kb-questions li") == [
        "Can a tool run twice? A failed tool is retried for ever Corrected",
        "Where is data kept? No finding answers this yet",
    ]
    assert len(html.select(".kb-checklist li")) == FILLERS + 2
    assert "Relax." not in text(html.select_one("#checklist"))
    assert texts(html, ".kb-files summary code") == ["long.txt", "src/agent_workflow.py", "x.html"]
    assert texts(html, ".kb-release b") == ["0.6.0", "0.5.0", "0.4.0", "0.4.0-beta.1"]


def test_paged_lists_reach_every_record_without_javascript(world):
    first = page(world.site, "browse")
    assert first.select_one("[rel=next]")["href"] == "../browse/2/"
    links = first.select(".kb-cards h2 a") + page(world.site, "browse/2").select(".kb-cards h2 a")
    listed = {link["href"].split("/")[-2] for link in links}
    assert len(listed) == len(list((world.site / "findings").iterdir())) == FILLERS + 7


def test_hostile_text_stays_text(world):
    [folder] = (world.site / "findings").glob("hostile*")
    html = page(folder)
    assert html.h1.text == html.select_one(".kb-code code").text == HOSTILE
    assert html.select_one("[property='og:title']")["content"] == HOSTILE
    assert '--8<-- "kbgen.yml"' in text(html.select_one(".kb-prose"))
    for name in contents(world.site):
        if name.endswith(".html"):
            html = page(world.site, name)
            assert not html.select(
                "img, [onerror], [onclick], [href^=javascript], main script[src]"
            )
            assert not any("pwned" in script.text for script in html.select("script"))
            assert "1337" not in html.text.replace(world.pin, "")


def test_a_findings_page_is_small_beyond_its_excerpts(world):
    html = page(world.site, "findings/retries")
    for excerpt in html.select(".kb-code"):
        excerpt.decompose()
    assert len(html.encode()) < 35_000


def test_the_404_page_works_at_any_depth(world):
    html = page(world.site, "404.html")
    assert {form["action"] for form in html.select("form")} == {"/kb/browse/"}
    assert all(link["href"].startswith("/kb/") for link in html.select("link"))
