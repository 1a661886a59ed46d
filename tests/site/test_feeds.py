import json
from pathlib import Path
from xml.etree import ElementTree

import jsonschema

from tests.site.reading import page
from tests.site.world import FILLERS, HOSTILE

ATOM = {"": "http://www.w3.org/2005/Atom"}
SCHEMA = Path(__file__).parents[2] / "schema/findings.schema.json"


def entries(feed):
    found = ElementTree.parse(feed).findall("entry", ATOM)
    fields = ("id", "title", "published", "updated")
    return [{name: entry.findtext(name, namespaces=ATOM) for name in fields} for entry in found]


def test_feeds_parse_and_a_correction_brings_a_finding_to_the_top(world):
    every = entries(world.site / "feed.xml")
    assert every[0]["title"] == HOSTILE
    assert len({entry["id"] for entry in every}) == len(every) == FILLERS + 6
    newest = entries(world.site / "sources/widget/feed.xml")[0]
    assert newest == every[1]
    assert (newest["published"], newest["updated"]) == (
        "2026-03-01T00:00:00Z",
        "2026-09-09T00:00:00Z",
    )
    assert len(entries(world.site / "sources/closed/feed.xml")) == 1


def test_feed_ids_and_dates_outlast_a_rebuild_an_edit_and_a_move(kb, small, monkeypatch):
    small.build()
    [before] = entries(small.site / "feed.xml")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1900000000")
    kb.finding(small.link, title="Another title")
    kb.configure({"url": "https://example.org/elsewhere/"})
    small.build()
    assert entries(small.site / "feed.xml") == [before | {"title": "Another title"}]


def test_findings_json_fits_its_schema(world):
    document = json.loads((world.site / "findings.json").read_text())
    jsonschema.validate(document, json.loads(SCHEMA.read_text()))
    by_id = {finding["id"]: finding for finding in document["findings"]}
    retries = by_id["retries"]
    assert retries["url"] == "https://example.org/kb/findings/retries/"
    assert retries["first_stable"]["name"] == "v0.4.0"
    assert {"source": "widget", "release": "v0.6.0", "state": "changed"} in retries["releases"]
    assert (by_id["old"]["superseded_by"], by_id["bare"]["date"]) == ("retries", None)


def test_the_sitemap_and_canonical_tags_name_every_page(world):
    listed = {place.text for place in ElementTree.parse(world.site / "sitemap.xml").iterfind("*/*")}
    names = [path.relative_to(world.site) for path in world.site.rglob("*.html")]
    pages = [page(world.site, str(name)) for name in names if name.name != "404.html"]
    assert listed == {html.select_one("[rel=canonical]")["href"] for html in pages}
    assert "https://example.org/kb/method/" in listed


def test_llms_txt_gives_each_finding_a_line(world):
    lines = (world.site / "llms.txt").read_text().splitlines()
    assert lines[0] == "# Widget findings"
    assert (
        "- [A failed tool is retried for ever](https://example.org/kb/findings/retries/): Set "
        "maximum_attempts to one, and make tools idempotent. "
        "(2026-03-01, preview-or-beta, defect, verified in git)"
    ) in lines
    assert any(line.startswith("- [Superseded: Tools run once]") for line in lines)
    assert not any("Relax." in line for line in lines)
