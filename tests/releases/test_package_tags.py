"""Go modules and crates, whose tags are their releases."""

import json

import pytest

import kbgen
from kbgen.records.purl import Package, parse_purl
from kbgen.report import osv
from tests.support.upstream import numbered

GO_TAGS = [
    "v1.0.0",
    "metric/v1.1.0",
    "sdk/metric/v0.3.0",
    "widget/v5.0.0",
    "v2.0.0",
    "metric/v1.2.0",
]
CRATE_TAGS = [
    *("widget-1.0.0", "widget-codec-0.1.0", "widget-codec-0.1.1", "widget-util-0.2.0"),
    *("widget-1.1.0", "widget-util-0.3.0", "widget-1.2.0", "widget-1.3.0"),
]


def exported(kb, upstream, names, *packages, **settings):
    """By package, the versions that a defect in every tag is exported with."""
    for tag in names:
        commit = upstream.commit({"code": numbered(9), "version": tag})
        upstream.tag(tag)
    kb.configure(package=list(packages), **settings)
    kb.finding(upstream.link(commit, "code", 2, 6))
    report = kbgen.applies(kb.root, repos={"widget": upstream.url})
    record = json.loads(dict(osv.files(report, None))["osv/x_KBGEN-one.json"])
    return [entry["versions"] for entry in record["affected"]]


@pytest.mark.parametrize(
    ("modules", "versions"),
    [
        (["github.com/acme/widget"], [["1.0.0", "2.0.0+incompatible"]]),
        (["github.com/acme/widget", "github.com/acme/widget/v2"], [["1.0.0"], ["2.0.0"]]),
        (["github.com/acme/widget/metric"], [["1.1.0", "1.2.0"]]),
        (["github.com/acme/widget/other/metric"], [[]]),
        (["github.com/acme/widget/widget/v5"], [["5.0.0"]]),
        (["go.acme.org/sdk/metric", "go.acme.org/metric"], [["0.3.0"], ["1.1.0", "1.2.0"]]),
        (["gopkg.in/acme.v2"], [["2.0.0"]]),
    ],
)
def test_a_module_has_the_tags_of_its_folder_and_its_major(kb, upstream, modules, versions):
    purls = [f"pkg:golang/{module}" for module in modules]
    assert exported(kb, upstream, GO_TAGS, *purls) == versions


@pytest.mark.parametrize(
    ("tags", "crates", "versions"),
    [
        (CRATE_TAGS, ["widget"], [["1.0.0", "1.1.0", "1.2.0", "1.3.0"]]),
        (CRATE_TAGS, ["widget_util"], [["0.2.0", "0.3.0"]]),
        (CRATE_TAGS, ["widget-util", "widget-codec"], [["0.2.0", "0.3.0"], ["0.1.0", "0.1.1"]]),
        (CRATE_TAGS, ["widget-untagged"], [[]]),
        (["v1.0.0", "v1.0.1"], ["widget_derive"], [["1.0.0", "1.0.1"]]),
    ],
)
def test_a_crate_has_the_tags_that_are_named_after_it(kb, upstream, tags, crates, versions):
    assert exported(kb, upstream, tags, *(f"pkg:cargo/{crate}" for crate in crates)) == versions


def test_a_rule_gives_a_crate_the_tags_of_another(kb, upstream):
    rules = {"widget-util-*": "stable"}
    found = exported(kb, upstream, CRATE_TAGS, "pkg:cargo/widget-untagged", tags=rules)
    assert found == [["0.2.0", "0.3.0"]]


def test_two_spellings_of_a_name_are_one_package():
    assert Package.named("cargo", "Serde_JSON") == Package.named("cargo", "serde-json")
    assert Package.named("npm", "JSONStream") != Package.named("npm", "jsonstream")
    module = parse_purl("pkg:golang/github.com/Acme/widget@v2.0.0#v2/cmd").package
    assert module == Package.named("golang", "github.com/acme/widget/v2")
    assert (module.name, module.major) == ("github.com/Acme/widget/v2", 2)


def test_a_fix_may_be_a_pseudo_version_from_before_the_first_tag(kb, upstream):
    upstream.commit({"code": numbered(9)})
    upstream.tag("v0.1.0")
    kb.configure(package="pkg:golang/github.com/acme/widget")
    fix = "0.0.0-20190125091013-d26f9f9a57f3"
    kb.finding("https://example.org/advisory", introduced="0", fixed=fix)
    report = kbgen.applies(kb.root, repos={"widget": upstream.url})
    assert [each.rule for each in report.diagnostics if each.severity == "error"] == []
    (entry,) = json.loads(dict(osv.files(report, None))["osv/x_KBGEN-one.json"])["affected"]
    assert entry["ranges"][0]["events"] == [{"introduced": "0"}, {"fixed": fix}]
