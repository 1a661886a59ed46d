"""Importing RustSec's advisories, and Go's."""

import json

import pytest

from kbgen.authoring.importing.rustsec import as_osv
from kbgen.records.base import load_base
from tests.authoring.samples import write
from tests.support.upstream import HOME


def advisory(patched, unaffected=(), crate="widget", more=""):
    return f"""\
```toml
[advisory]
id = "RUSTSEC-2026-0001"
package = "{crate}"
date = 2026-03-01
url = "{HOME}/pull/3"
cvss = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H"
{more}
[versions]
patched = {json.dumps(patched)}
unaffected = {json.dumps(unaffected)}
```

# A job is retried for ever

More words.
"""


@pytest.mark.parametrize(
    ("patched", "unaffected", "events"),
    [
        ([], [], "0"),
        ([">= 1.2.3, < 1.3.0", ">=1.3.4"], ["<= 0.1.2"], "0.1.3 1.2.3 1.3.0 1.3.4"),
        (["^0.7.1", ">= 1"], ["< 0.5"], "0.5.0 0.7.1 0.8.0 1.0.0"),
        (["1.2.3"], [], "0 1.2.3 2.0.0"),
        (["^0.0.3"], [], "0 0.0.3 0.0.4"),
        (["~1.2.3"], [], "0 1.2.3 1.3.0"),
        (["> 1.2"], ["= 0.9.1", "0.3.*"], "0 0.3.0 0.4.0 0.9.1 0.9.2 1.3.0"),
        ([">= 2.0.0-rc.2"], ["<= 2.0.0-beta"], "2.0.0-beta.0 2.0.0-rc.2"),
        ([], ["< 1.0.0", "> 1.0.0"], "1.0.0 1.0.1"),
    ],
)
def test_what_is_neither_patched_nor_unaffected_is_affected(patched, unaffected, events):
    (found,) = as_osv(advisory(patched, unaffected))["affected"][0]["ranges"]
    kinds = ["introduced", "fixed"] * 3
    assert found["events"] == [dict([pair]) for pair in zip(kinds, events.split(), strict=False)]


def test_a_database_gives_its_crates_and_a_changed_advisory_replaces_its_record(kb, tmp_path):
    kb.write("kbgen.yml", "")
    name = "crates/widget-util/RUSTSEC-2026-0001.md"
    files = {
        name: "\ufeff" + advisory([], crate="widget-util").replace("\n", "\r\n"),
        "rust/std/CVE-2026-1.md": advisory([], crate="std"),
        "EXAMPLE_ADVISORY.md": advisory([], crate="crate-name"),
        "HOWTO.md": "Words.",
    }
    assert kb.run("import", write(tmp_path / "db", files)).code == 0
    assert "Imported nothing new" in kb.run("import", tmp_path / "db").out
    write(tmp_path / "db", {name: advisory([">= 0.2.1"], crate="widget-util")})
    assert "Replaced" in kb.run("import", tmp_path / "db").out

    base = load_base(kb.root)
    (meta,) = (record.meta for record in base.records)
    assert (meta.title, meta.severity) == ("A job is retried for ever", "high")
    assert (meta.introduced, [fix.version for fix in meta.fixed]) == ("0", ["0.2.1"])
    assert (str(meta.date), meta.credit.license) == ("2026-03-01", "CC0-1.0")
    (source,) = base.config.sources.values()
    assert (source.repo, source.package) == (HOME, "pkg:cargo/widget-util")


def test_a_requirement_that_cannot_be_read_gets_its_line(kb, tmp_path):
    done = kb.run("import", write(tmp_path / "db", {"a.md": advisory(["newest"])}))
    assert done.code == 1 and 'a.md:10: error[record-syntax]: "newest" is not' in done.out


@pytest.mark.parametrize(
    ("module", "repo"),
    [
        ("github.com/Acme/widget/sdk/v2", "https://github.com/Acme/widget"),
        ("golang.org/x/net", "https://github.com/golang/net"),
        ("stdlib", None),
    ],
)
def test_a_modules_path_gives_its_repository(kb, tmp_path, module, repo):
    kb.write("kbgen.yml", "")
    entry = {"package": {"ecosystem": "Go", "name": module}}
    text = json.dumps({"id": "GO-2026-1", "summary": "A flaw", "affected": [entry]})
    assert kb.run("import", write(tmp_path / "db", {"a.json": text})).code == 0
    (source,) = load_base(kb.root).config.sources.values()
    assert (source.repo, source.package) == (repo, f"pkg:golang/{module}")
