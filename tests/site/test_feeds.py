import json
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from kbgen.site.render import atom
from tests.site.reading import page
from tests.site.world import FILLERS, HOSTILE

ATOM = {"": "http://www.w3.org/2005/Atom"}
RELEASED_IDS = [
    "urn:uuid:e396396d-d40f-57e3-8345-60e079c6a22c",
    "urn:uuid:c351cef9-53fa-5d5b-a14d-5579c0d4a031",
]
SCHEMA = Path(__file__).parents[2] / "schema/findings.schema.json"


def entries(feed):
    found = ElementTree.parse(feed).findall("entry", ATOM)
    fields = ("id", "title", "published", "updated", "summary")
    return [{name: entry.findtext(name, namespaces=ATOM) for name in fields} for entry in found]


def test_feeds_parse_and_a_correction_is_news_that_says_what_changed(world):
    every = entries(world.site / "feed.xml")
    assert [entry["title"] for entry in every[:2]] == [f"Correction: {HOSTILE}", HOSTILE]
    assert len({entry["id"] for entry in every}) == len(every) == FILLERS + 10
    news, finding = entries(world.site / "sources/widget/feed.xml")[:2]
    assert [news, finding] == every[2:4]
    assert news["summary"] == "It said twice. It said: 2. It now says: ∞."
    assert news["published"] == finding["updated"] == "2026-09-09T00:00:00Z"
    assert finding["published"] == "2026-03-01T00:00:00Z"
    assert len(entries(world.site / "sources/closed/feed.xml")) == 2


@pytest.mark.parametrize(
    ("fields", "title", "summary", "day"),
    [
        (
            {"status": "superseded", "superseded_by": "two"},
            "Superseded: The widget retries",
            "This finding is superseded. Read instead: The second.",
            "2026-11-01",
        ),
        (
            {"status": "withdrawn", "status_note": "We misread it", "status_date": "2026-11-05"},
            "Withdrawn: The widget retries",
            "This finding is withdrawn. We misread it.",
            "2026-11-05",
        ),
    ],
)
def test_a_retirement_is_news(kb, small, fields, title, summary, day):
    kb.finding(small.link, id="two", title="The second", date="2026-11-01")
    small.build()
    before = {entry["id"] for entry in entries(small.site / "feed.xml")}
    kb.finding(small.link, **fields)
    small.build()
    after = entries(small.site / "feed.xml")
    [news] = [entry for entry in after if entry["id"] not in before]
    assert (news["title"], news["summary"], news["updated"][:10]) == (title, summary, day)
    assert {entry["updated"][:10] for entry in after if entry["title"] == title} == {day}


def test_an_undated_retirement_is_not_lost_off_the_end_of_the_feed(kb, small, monkeypatch):
    monkeypatch.setattr(atom, "FEED_ENTRIES", 1)
    kb.finding(small.link, id="two", title="The second", date="2026-11-01")
    kb.finding(small.link, status="withdrawn", status_note="We misread it.")
    small.build()
    titles = [entry["title"] for entry in entries(small.site / "feed.xml")]
    assert titles == ["The second", "Withdrawn: The widget retries"]


def test_ids_are_unique_to_a_base_with_an_id_and_unchanged_in_one_without(kb, small):
    def ids(settings):
        kb.configure(settings)
        small.build()
        return [
            found.text
            for found in ElementTree.parse(small.site / "feed.xml").iterfind(".//id", ATOM)
        ]

    assert ids({}) == RELEASED_IDS
    ours = ids({"id": "ours"})
    assert len({*RELEASED_IDS, *ours, *ids({"id": "theirs"})}) == 6
    assert ids({"id": "ours", "title": "Renamed"}) == ours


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
        "Applies in 0.4.0-beta.1 to 0.5.0, going by unchanged code; probably applies in 0.6.0, "
        "going by cited text that is still there; no fix is recorded. "
        "(2026-03-01, preview-or-beta, defect, quoted text found, corrected on 2026-09-09)"
    ) in lines
    assert any(line.startswith("- [Superseded: Tools run once]") for line in lines)
    assert not any("Relax." in line for line in lines)
