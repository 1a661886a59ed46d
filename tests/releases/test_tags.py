"""Which tags are releases, of which class, and in what order."""

import json
from itertools import pairwise

import pytest

import kbgen
from kbgen.evidence.git.checkout import read_checkout
from kbgen.evidence.git.store import Peeled
from kbgen.evidence.options import Options
from kbgen.evidence.upstream import Upstream
from kbgen.records.config import Source
from kbgen.releases.release_list import ReleaseList
from kbgen.releases.source_tags import SourceTags
from kbgen.releases.versions import read_tag
from tests.support.upstream import HOME, numbered


@pytest.mark.parametrize(
    ("name", "series", "version", "kind"),
    [
        ("v1.2.0", "", "1.2.0", "stable"),
        ("rust-v0.9.1", "rust-", "0.9.1", "stable"),
        ("eve@0.10.0", "eve@", "0.10.0", "stable"),
        ("@x/dev-server@1.0.0", "@x/dev-server@", "1.0.0", "stable"),
        ("python3.11-v1.2.0", "python3.11-", "1.2.0", "stable"),
        ("x86_64-1.2.0", "x86_64-", "1.2.0", "stable"),
        ("pcre2-10.42", "pcre2-", "10.42", "stable"),
        ("v1.0.0+build.5", "", "1.0.0+build.5", "stable"),
        ("1.0.post1", "", "1.0.post1", "stable"),
        ("v1.2.0-final", "", "1.2.0-final", "stable"),
        ("v1_4_2", "", "1.4.2", "stable"),
        ("REL_16_1", "REL_", "16.1", "stable"),
        ("curl-8_5_0", "curl-", "8.5.0", "stable"),
        ("OpenSSL_1_0_2za", "OpenSSL_", "1.0.2za", "stable"),
        ("SUDO_1_9_5p2", "SUDO_", "1.9.5p2", "stable"),
        ("netty-4.1.1.Final", "netty-", "4.1.1.Final", "stable"),
        ("v5.2.0.RELEASE", "", "5.2.0.RELEASE", "stable"),
        ("v255", "", "255", "stable"),
        ("release-2024-01-15", "release-", "2024.01.15", "stable"),
        ("v1.0.0-beta.2", "", "1.0.0-beta.2", "preview"),
        ("1.0rc1", "", "1.0rc1", "preview"),
        ("go1.21rc2", "go", "1.21rc2", "preview"),
        ("REL_16_BETA1", "REL_", "16.BETA1", "preview"),
        ("v2_7_0_preview1", "", "2.7.0.preview1", "preview"),
        ("v5.2.0.M1", "", "5.2.0.M1", "preview"),
        ("rc-8_22_0-1", "", "8.22.0-rc-1", "preview"),
        ("v0.1.9+nightly.040725", "", "0.1.9+nightly.040725", "nightly"),
        ("v0.3.0-nightly.20260407.1c2", "", "0.3.0-nightly.20260407.1c2", "nightly"),
        ("1.0.dev3", "", "1.0.dev3", "nightly"),
        ("nightly-2026-01-02", "", "nightly-2026-01-02", "nightly"),
        ("nightly-abcdef1", "", "nightly-abcdef1", "nightly"),
        ("v1.2.0.Gold", "", "1.2.0.Gold", "unreadable"),
        ("v0.0.x", "", "v0.0.x", "ignore"),
        ("develop", "", "develop", "ignore"),
    ],
)
def test_what_a_name_says(name, series, version, kind):
    assert read_tag(name, {}) == (series, version, kind)


def classes(history, **settings):
    """Each tag's class. `history` names them oldest first, with `=` between those on one commit."""
    commits = {
        name: Peeled(f"commit {day}", "tree", day * 86400, None)
        for day, names in enumerate(history.split(), 1)
        for name in names.split("=")
    }
    tags = SourceTags("widget", Source(repo=HOME, **settings), commits).tags
    return " ".join(tags[name].kind for name in commits)


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("3.3 3.3a 3.4a", "stable stable stable"),
        ("3.3a 3.3 3.4b", "preview stable preview"),
        ("2023c 2023d 2024a", "stable stable stable"),
        ("1.0 2.0b", "stable unreadable"),
        ("1.0.0-1 1.0.0 1.1.0-0", "preview stable preview"),
        ("1.0.0 1.0.0-1", "stable stable"),
        ("7.1.0-61 7.1.0-62", "unreadable unreadable"),
        ("v2.0.0 v2.0.1=v2.0=v2", "stable stable ignore ignore"),
        ("v2.0.1 v2", "stable ignore"),
        ("v255 v255.1 v256", "stable stable stable"),
        ("v1.0 v1.1.0-rc.1=v1.1", "stable preview stable"),
        ("v1.0.0 build-7 before_ipv6", "stable ignore ignore"),
        ("v4.9 v5 4711 v5.1", "stable stable unreadable stable"),
        ("m-1.0 m-1.1 m-1.2 m-1.3 m-1.4 v0.1", "stable stable stable stable stable stable"),
        ("m-1.0 m-1.1 v0.1", "other other stable"),
        ("b100 b101", "unreadable unreadable"),
        ("REL_15_4 REL_16_RC1 REL_16_0", "stable preview stable"),
        ("v1.0.0 libfoo-9.0 v1.1.0", "stable other stable"),
        ("v1.0.0 libfoo-9.0", "stable other"),
        ("v1.0.0 libfoo-1.0.Gold", "stable ignore"),
        ("widget-1_0 v1.1 WIDGET_1_2", "stable stable stable"),
        ("old-0.8 old-0.9 v1.0", "stable stable stable"),
        ("v0.1.0 rust-v0.2.0 rust-v0.3.0", "stable stable stable"),
        ("v0.1.0 rust-v0.2.0", "stable unreadable"),
        ("v3.0.0 cli-v1.0.0 cli-v1.1.0", "stable stable stable"),
        ("a@1.0.0 b@5.0.0 a@1.1.0", "stable stable stable"),
        ("v1.0.0 sdk-0.1.0 sdk-0.2.0-nightly.1 nightly-1.1.0", "stable other other nightly"),
    ],
)
def test_what_its_neighbours_say(history, expected):
    assert classes(history) == expected


@pytest.mark.parametrize(
    ("history", "settings", "expected"),
    [
        ("1.0 2.0b 2.0-1", {"package": "pkg:pypi/widget"}, "stable preview stable"),
        ("1.0.0 1.0.0-1", {"package": "pkg:npm/widget"}, "stable preview"),
        ("@a/cli@1.0.0 v7.0.0 @a/cli@1.1.0", {"package": "pkg:npm/@a/cli"}, "stable other stable"),
        ("v1.0.0 lib-9.0 v1.1.0", {"tags": {"lib-*": "stable"}}, "stable stable stable"),
        ("v1.0.0 lib-9.0 v1.1.0", {"tags": {"*": "preview"}}, "preview other preview"),
        ("b100 b101 latest", {"tags": {"b*": "stable"}}, "stable stable ignore"),
        ("v2.0.1=v2.0", {"tags": {"v*": "stable"}}, "stable ignore"),
        ("v2.0.1=v2.0", {"tags": {"v2.0": "stable"}}, "stable stable"),
    ],
)
def test_what_the_sources_settings_say(history, settings, expected):
    assert classes(history, **settings) == expected


@pytest.fixture
def released(upstream):
    """The list of releases after making these tags, in this order."""
    opened = []

    def make(history, **settings):
        for name in history.split():
            upstream.git("commit", "-q", "--allow-empty", "-m", name)
            upstream.tag(name)
        options = Options(repos={"widget": str(upstream.path)})
        opened.append(Upstream("widget", Source(repo=HOME, **settings), options))
        return ReleaseList(opened[-1])

    yield make
    for each in opened:
        each.close()


@pytest.mark.parametrize(
    ("history", "ascending"),
    [
        ("20150101.1 v1.10.0 v1.9.1", "20150101.1 v1.9.1 v1.10.0"),
        ("v1.0.1 2015.04.28 v0.9.9", "v0.9.9 v1.0.1 2015.04.28"),
        ("3.3 3.4 3.3a", "3.3 3.3a 3.4"),
        ("3.3a 3.3", "3.3a 3.3"),
        ("widget-1_1 v1.2 widget-1_1_1", "widget-1_1 widget-1_1_1 v1.2"),
    ],
)
def test_order(released, history, ascending):
    releases = released(history)
    assert [releases[index].name for index in releases.by_version] == ascending.split()
    assert sorted(history.split(), key=releases.order_of) == ascending.split()


def test_versions_that_were_never_released_have_their_place(released):
    releases = released("20150101.1 v1.0.0 v2.0.0.Gold", tags={"*Gold": "stable"})
    ascending = ["0", "20140101.1", "20150101.1", "0.9", "1.0", "2.0.0a0", "2.0.0.Gold", "2.1"]
    assert all(a < b for a, b in pairwise(map(releases.order_of, ascending)))
    assert (releases.order_of("main"), releases.line_of("v2.0.0.Gold")) == (None, (2, 0))


def test_the_numbers_of_several_series_are_not_compared(released):
    releases = released("a@2.0.0 b@5.0.0 a@1.1.0")
    assert [releases[i].name for i in releases.by_version] == ["b@5.0.0", "a@1.1.0", "a@2.0.0"]
    assert releases.order_of("2.0.0") is None


@pytest.fixture
def fix(upstream):
    upstream.commit({"f": numbered(10)})
    upstream.tag("v1.0.0")
    return upstream.commit({"f": numbered(11)}, on="2026-03-01")


def channels(kb, fix, where):
    """The run that checks `main-unreleased` and `tagged-release` on 1 June."""
    for channel in ("main-unreleased", "tagged-release"):
        kb.finding(f"{HOME}/commit/{fix}", id=channel, channel=channel)
    return kb.verify(where)


@pytest.mark.parametrize(
    ("name", "version"), [("v1_4_2", "1.4.2"), ("v4.1.1.Final", "4.1.1"), ("v1.0.0a", "1.0.0a")]
)
def test_a_fix_in_a_tag_of_another_scheme(kb, upstream, fix, name, version):
    upstream.tag(name, on="2026-04-01")
    assert channels(kb, fix, upstream).statuses("channel") == ["failed", "verified"]
    kb.finding(f"{HOME}/commit/{fix}", versions=[version])
    assert kb.verify(upstream).statuses("version") == ["verified"]


def test_an_unreadable_tag_matters_if_it_holds_the_evidence(kb, upstream, fix):
    upstream.tag("v1.0.1.Gold", "v1.0.0^{}", on="2026-04-01")
    assert channels(kb, fix, upstream).statuses("channel") == ["verified", "failed"]
    upstream.tag("v1.1.0.Gold", on="2026-04-02")
    result = channels(kb, fix, upstream)
    assert (result.statuses("channel"), result.rules) == (["unchecked"] * 2, ["tag-unreadable"])
    assert all('"v*.Gold": stable' in check["hint"] for check in result.checks("channel"))
    kb.configure(tags={"v*.Gold": "stable"})
    assert channels(kb, fix, upstream).statuses("channel") == ["failed", "verified"]


def test_a_source_with_no_readable_release_says_so(kb, upstream, fix):
    upstream.git("tag", "-d", "v1.0.0")
    upstream.tag("b100", on="2026-04-01")
    checks = channels(kb, fix, upstream).checks("channel")
    assert [check["status"] for check in checks] == ["unchecked"] * 2
    assert "no release that kbgen can read" in checks[0]["message"]
    assert '"b*": stable' in checks[0]["hint"]


def test_floating_tags_and_other_products_are_not_first_releases(kb, upstream, fix):
    upstream.tag("libfoo-9.0", on="2026-03-02")
    upstream.tag("v2.0", annotated=False)
    upstream.tag("v2.0.1", on="2026-07-01")
    assert channels(kb, fix, upstream).statuses("channel") == ["verified", "failed"]
    kb.finding(f"{HOME}/commit/{fix}", versions=["libfoo-9.0", "9.0", "2.0"], date="2026-07-02")
    result = kb.verify(upstream)
    assert result.statuses("version") == ["verified", "unchecked", "verified"]
    assert "several-series" in result.rules
    report = kbgen.verify(kb.root, repos={"widget": upstream.url})
    assert {each.first_stable.release.name for each in report.results} == {"v2.0.1"}
    assert [each.name for each in report.sources["widget"].releases] == ["v1.0.0", "v2.0.1"]


def test_a_plain_fetch_may_miss_a_tag(kb, upstream, fix, tmp_path):
    clone = upstream.clone(tmp_path / "clone")
    upstream.git("switch", "-q", "--detach")
    upstream.tag("v1.0.1", upstream.commit(on="2026-04-01"))
    upstream.switch("main")
    upstream.tag("v1.1.0", upstream.commit(on="2026-07-01"))
    upstream.git("-C", str(clone), "fetch", "-q")
    result = channels(kb, fix, clone)
    assert result.statuses("channel") == ["unchecked"] * 2
    assert "git fetch --tags" in result.checks("channel")[0]["hint"]
    upstream.git("-C", str(clone), "fetch", "-q", "--tags")
    assert channels(kb, fix, clone).statuses("channel") == ["failed", "verified"]


@pytest.mark.parametrize(
    ("flags", "fetch", "whole"),
    [
        ([], None, True),
        ([], [], False),
        ([], ["--tags"], True),
        (["--mirror"], [], True),
        (["-c", "remote.origin.tagOpt=--tags"], [], True),
        (["--no-tags"], None, False),
        (["--single-branch"], None, False),
        (["--no-tags"], ["--tags"], True),
    ],
)
def test_which_checkouts_are_known_to_have_every_tag(upstream, fix, tmp_path, flags, fetch, whole):
    clone = upstream.clone(tmp_path / "clone", *flags)
    if fetch is not None:
        upstream.git("-C", str(clone), "fetch", "-q", *fetch)
    assert read_checkout(clone).has_all_tags is whole


def test_a_yanked_release_is_marked_whether_or_not_it_is_tagged(released, index):
    for version in ("1.0", "1.1", "1.2"):
        index.publish(version, {})

    def yank(request):
        files = [
            {"filename": name, "url": name, "hashes": {}, "yanked": "1.2" not in name and "broken"}
            for name in index.files
        ]
        page = {"meta": {"api-version": "1.0"}, "name": "widget", "files": files}
        kind = {"Content-Type": "application/vnd.pypi.simple.v1+json"}
        return request.reply(200, json.dumps(page).encode(), kind)

    index.fault = yank
    infos = released("v1.0.0", package="pkg:pypi/widget").counted_infos
    assert [(info.name, bool(info.yanked)) for info in infos] == [
        ("v1.0.0", True),
        ("1.1", True),
        ("1.2", False),
    ]
