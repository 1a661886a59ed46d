"""The files that users of each release have on disk open whole."""

import tarfile

import pytest
import yaml
from bs4 import BeautifulSoup

import kbgen
from tests.released.world import FIXTURES, promises

COMMIT = "75cb0bdcf00e9e4d2306f1596cbdb6d358464305"
LOOP = """\
def send(post, message):
    for attempt in range(RETRIES):
        if post(message):
            return attempt
    raise TimeoutError(message)"""


def written(text):
    """YAML with every value as text, which is how kbgen first reads it."""
    return yaml.load(text, yaml.BaseLoader)


def as_written(value, shape):
    """The parts of a loaded value that `shape` names, as text."""
    if isinstance(shape, str) and hasattr(value, "url"):
        return value.url  # A receipt may be written as its address alone.
    if isinstance(shape, dict):
        get = value.get if isinstance(value, dict) else lambda key: getattr(value, key)
        return {key: as_written(get(key), part) for key, part in shape.items()}
    if isinstance(shape, list):
        return [as_written(item, part) for item, part in zip(value, shape, strict=True)]
    return str(value).lower() if isinstance(value, bool) else str(value)


def fields(value, path):
    """The keys of the mappings at a path such as `["sources", "*"]`."""
    if isinstance(value, list):
        return {key for item in value for key in fields(item, path)}
    if not isinstance(value, dict):
        return set()
    if not path:
        return set(value)
    return fields(list(value.values()) if path[0] == "*" else value.get(path[0]), path[1:])


def settings(root):
    return written((root / "kbgen.yml").read_text(encoding="utf-8"))


def records(root):
    """Each record's front matter and body, by id."""
    found = {}
    for path in root.glob("findings/**/*.md"):
        _, front, body = path.read_text(encoding="utf-8").split("---\n", 2)
        found[path.stem] = (written(front), body)
    return found


def assert_opens_whole(root):
    base = kbgen.load(root)
    assert as_written(base.config, settings(root)) == settings(root)
    expected = records(root)
    assert sorted(record.id for record in base.records) == sorted(expected)
    for record in base.records:
        front, body = expected[record.id]
        assert (as_written(record.meta, front), record.body) == (front, body)
    assert kbgen.validate(base).summary["errors"] == 0


@pytest.mark.parametrize("kind", ["config", "record"])
def test_the_old_base_uses_every_released_field(kind, release):
    root = FIXTURES / release / "base"
    used = {"config": settings(root), "record": [front for front, _ in records(root).values()]}
    for path, keys in promises(release)["schemas"][f"{kind}.schema.json"].items():
        if not path.endswith(" is one of"):
            assert fields(used[kind], path.split(".")[1:]) == set(keys), path


def test_every_field_of_the_old_base_is_read(world):
    assert_opens_whole(world.root)


def test_this_repositorys_base_opens_whole_as_it_was_released(release, tmp_path):
    with tarfile.open(FIXTURES / release / "own-base.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    assert len(records(tmp_path)) >= 5
    assert_opens_whole(tmp_path)


@pytest.mark.parametrize("release", ["ce2121c"])
def test_the_old_range_reviews_and_probes_still_decide(world):
    done = world.run("applies", world.repo, "--format", "json")
    states = {
        row["version"]: (row["state"], row["ground"])
        for row in done.json["applies"]
        if row["finding"] == "sends-twice"
    }
    assert states == {
        "1.0.0rc1": ("applies", "review"),
        "1.0.0": ("applies", "probe"),
        "2.0.0": ("fixed", "commit"),
    }


def test_audit_reads_a_site_that_the_release_published():
    published = FIXTURES / "ce2121c/findings.json"
    [found] = kbgen.audit(sites=published, packages=["pkg:pypi/widget@1.0.0"]).findings
    assert (found.finding, found.state, found.severity) == ("sends-twice", "applies", "high")
    assert (found.fixed_in, found.consequence) == ("2.0.0", "Make the receiver idempotent.")
    assert found.url == "https://example.org/kb/findings/sends-twice/"


def test_the_old_base_still_verifies(world):
    done = world.run("verify", world.repo, "--format", "json")
    assert (done.code, done.json["summary"]["errors"]) == (0, 0)
    # The later base also cites the commit that fixed its finding.
    receipts = {"8b4d1b2": 11, "ce2121c": 12}[world.release]
    assert done.statuses("lines", "file", "commit", "tag", "search") == ["verified"] * receipts
    assert done.statuses("version", "channel") == ["verified"] * 3
    assert done.statuses("link") == ["listed"]
    [first] = [entry for entry in done.json["releases"] if entry["finding"] == "sends-twice"]
    assert first["first_preview"]["name"] == "v1.0.0rc1"
    assert first["first_stable"]["name"] == "v1.0.0"


def test_the_old_archive_proves_every_cited_line_without_upstream(world):
    report = kbgen.verify(world.root, archive=world.stored / "evidence.pack")
    checks = [check for check in report.checks if check.kind in ("lines", "file")]
    assert [(check.status, check.commit) for check in checks] == [("verified", COMMIT)] * 5
    assert [check.excerpt.text for check in checks if check.kind == "lines"] == [
        "RETRIES = 3",
        "    raise TimeoutError(message)",
        LOOP,
        "RETRIES = 3",
    ]


def test_the_old_probe_results_are_shown_and_current(world):
    page = (world.build() / "findings/sends-twice/index.html").read_bytes()
    soup = BeautifulSoup(page, "html.parser")
    text = " ".join(soup.get_text(" ").split()).lower()
    rows = [row.get_text(" ", strip=True) for row in soup.select("tr")]
    for shown in ("reproduced", "differs", "widget 1.0", "widget 2.0", "receiver 7.3"):
        assert shown in text
    for absent in ("out of date", "damaged", "not run"):
        assert absent not in text
    assert "--with widget==2.0" in text
    assert [row.split()[:3] for row in rows if row.startswith("sends")] == [
        ["sends", "2", "2"],
        ["sends", "2", "1"],
    ]
    assert sum(row.startswith("lost") and "reply" in row for row in rows) == 2
