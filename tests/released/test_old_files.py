"""The files that users of the release have on disk open whole."""

import pytest
import yaml
from bs4 import BeautifulSoup

import kbgen
from tests.released.surface import PROMISES
from tests.released.world import FIXTURES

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


def settings():
    return written((FIXTURES / "base/kbgen.yml").read_text(encoding="utf-8"))


def records():
    """Each record's front matter and body, by id."""
    paths = (FIXTURES / "base").glob("findings/**/*.md")
    parts = {path.stem: path.read_text(encoding="utf-8").split("---\n") for path in paths}
    return {name: (written(front), body) for name, (_, front, body) in parts.items()}


@pytest.mark.parametrize("kind", ["config", "record"])
def test_the_old_base_uses_every_released_field(kind):
    used = settings() if kind == "config" else [front for front, _ in records().values()]
    released = yaml.safe_load(PROMISES.read_text())["schemas"][f"{kind}.schema.json"]
    for path, keys in released.items():
        if not path.endswith(" is one of"):
            assert fields(used, path.split(".")[1:]) == set(keys), path


def test_every_field_of_the_old_base_is_read(world):
    base = kbgen.load(world.root)
    assert as_written(base.config, settings()) == settings()
    expected = records()
    assert {
        record.id: (as_written(record.meta, expected[record.id][0]), record.body)
        for record in base.records
    } == expected


def test_the_old_base_still_verifies(world):
    done = world.run("verify", world.repo, "--format", "json")
    assert (done.code, done.json["summary"]["errors"]) == (0, 0)
    assert done.statuses("lines", "file", "commit", "tag", "search") == ["verified"] * 11
    assert done.statuses("version", "channel") == ["verified"] * 3
    assert done.statuses("link") == ["listed"]
    [first] = [entry for entry in done.json["releases"] if entry["finding"] == "sends-twice"]
    assert first["first_preview"]["name"] == "v1.0.0rc1"
    assert first["first_stable"]["name"] == "v1.0.0"


def test_the_old_archive_proves_every_cited_line_without_upstream(world):
    report = kbgen.verify(world.root, archive=FIXTURES / "evidence.pack")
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
