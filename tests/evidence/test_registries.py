"""npm, with the real client against a registry on loopback; and finding the user's registries."""

import contextlib
import os
import re

import pytest

import kbgen
from kbgen.evidence.git.store import Store
from kbgen.evidence.options import Options
from kbgen.evidence.packages.npm import Npm
from kbgen.evidence.packages.progress import DownloadProgress
from kbgen.evidence.packages.published import Packages
from kbgen.evidence.packages.pypi import PyPI
from kbgen.evidence.packages.pypi_settings import index_url, indexes
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.config import Source
from kbgen.records.purl import Package
from tests.support.servers import Index, NpmRegistry
from tests.support.upstream import HOME, numbered

COMMIT = "c" * 40
TEXT = numbered(20)


@pytest.fixture
def registry(program, monkeypatch, tmp_path):
    """Serves `@acme/widget` to the scope's own registry, which asks for a token."""
    program("npm", "install Node.js")
    registry = NpmRegistry("@acme/widget")
    registry.fault = lambda r: r.headers["Authorization"] != "Bearer sesame" and r.reply(401, b"{}")
    host = registry.address.removeprefix("http:")
    settings = f"registry={registry.address}/other/\n@acme:registry={registry.address}\n"
    (tmp_path / "npmrc").write_text(f"{settings}{host}/:_authToken=sesame\nnoproxy=127.0.0.1\n")
    monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm-cache"))
    yield registry
    registry.stop()


def pin(kb, sha256):
    pins = {"1.0.0": {"commit": COMMIT, "sha256": sha256}}
    kb.configure(package=["pkg:cargo/widget", "pkg:npm/%40acme/widget"], pins=pins)


def receipt(path, quote="number 3", anchor="#L3"):
    return {"url": f"{HOME}/blob/{COMMIT}/{path}{anchor}", "quote": quote}


def test_the_list_has_dates_hashes_prereleases_and_deprecations(registry):
    registry.publish("1.0.0", {}, on="2026-01-02", deprecated="Leaks tokens")
    registry.publish("1.1.0-beta.1", {}, on="2026-02-01", deprecated="Broken")
    registry.publish("1.1.0", {})
    listed = Npm("@acme/widget").list_releases()
    assert [(r.version, r.yanked, r.digest.algorithm) for r in listed] == [
        ("1.0.0", "Leaks tokens", "sha512"),
        ("1.1.0-beta.1", "Broken", "sha512"),
        ("1.1.0", None, "sha512"),
    ]
    assert listed[1].time - listed[0].time == 30 * 86400


def test_a_tarball_verifies_what_it_has_and_fails_nothing(kb, registry, monkeypatch):
    files = {"a.js": TEXT, "README.md": TEXT}
    pin(kb, registry.publish("1.0.0", files, repository={"directory": "./packages/widget/"}))
    inside = "packages/widget/a.js"
    kb.finding(
        receipt(inside),
        receipt(inside, "compiled away"),
        receipt(inside, anchor="#L99"),
        receipt("packages/widget/a.ts"),
        receipt("README.md"),
        searches=[{"pattern": "number", "at": "1.0.0", "expect": "none"}],
    )
    kb.write(".npmrc", f"@acme:registry={registry.address}/from-a-pull-request/\n")
    monkeypatch.chdir(kb.root)
    result = kb.run("verify", "--format=json")
    assert result.statuses() == ["verified"] + ["unchecked"] * 5
    assert result.checks()[0]["basis"] == "package"
    registry.stop()
    assert kb.run("verify", "--format=json", "--offline").statuses() == result.statuses()


def test_a_replaced_tarball_is_an_error_on_a_warm_cache_too(kb, registry):
    pin(kb, registry.publish("1.0.0", {"a.js": TEXT}))
    kb.finding(receipt("a.js"))
    assert kb.run("verify").code == 0
    registry.publish("1.0.0", {"a.js": TEXT + "more\n"})
    result = kb.run("verify", "--format=json")
    assert (result.rules, result.statuses()) == (["package-hash"], ["unchecked"])


@pytest.mark.parametrize("gone", [None, "1.1.0"])
def test_tarballs_come_together_and_a_bad_one_spoils_no_other(registry, gone):
    versions = ["1.0.0", "1.1.0", "1.2.0"]
    for version in versions:
        registry.publish(version, {"a.js": version})
    registry.tarballs.pop(f"/{gone}.tgz", None)
    said, trees = [], {}
    with contextlib.closing(Store()) as store:
        options = Options(progress=said.append)
        packages = Packages(Package("npm", "@acme/widget"), Source(), store, options)
        packages.prefetch(versions)
        for version in versions:
            with contextlib.suppress(UnavailableError):
                blob = store.lookup(packages.snapshot(version).tree, "a.js").oid
                trees[version] = b"".join(store.text(blob).cut(1, 1)).decode()
    assert trees == {version: version for version in versions if version != gone}
    assert said[1] == "Downloading @acme/widget [------------] 0 of 3 archives, 0.0 MB"
    assert re.search(r"\[#{12}\] (\d) of \1 archives", said[-1])
    fetched = [path for path in registry.asked if path.endswith(".tgz")]
    assert gone or len(fetched) == 3


def test_the_bar_counts_archives_and_their_size(tmp_path):
    said = []
    progress = DownloadProgress("widget", said.append)
    for batch in ("ab", "c"):
        (tmp_path / batch).mkdir()
        with progress.watching(tmp_path / batch, len(batch)):
            for name in batch:
                (tmp_path / batch / name).write_bytes(bytes(500_000))
    assert "Downloading widget [########----] 2 of 3 archives, 1.0 MB" in said
    assert said[-1] == "Downloading widget [############] 3 of 3 archives, 1.5 MB"


@pytest.mark.parametrize(
    ("tagged_first", "ships", "fetched"),
    [
        (True, "a.js", []),
        (False, "dist.js", ["1.3.0"]),
        (False, "a.js", ["1.1.0", "1.2.0", "1.3.0"]),
    ],
)
def test_only_archives_that_could_change_the_answer_are_fetched(
    kb, upstream, registry, tagged_first, ships, fetched
):
    commit = upstream.commit({"a.js": TEXT}, on="2026-01-01")
    if tagged_first:
        upstream.tag("v1.0.0", on="2026-01-01")
    for minor in (1, 2, 3):
        registry.publish(f"1.{minor}.0", {ships: TEXT}, on=f"2026-02-0{minor}")
    commit = upstream.commit({"other": "x"}, on="2026-03-01")
    upstream.tag("v2.0.0", on="2026-03-01")
    kb.configure(package="pkg:npm/%40acme/widget")
    kb.finding(upstream.link(commit, "a.js", 3, 6), channel="tagged-release", versions=["2.0.0"])
    assert kb.verify(upstream).statuses() == ["verified"] * 3
    assert sorted({path[1:-4] for path in registry.asked if path.endswith(".tgz")}) == fetched


@pytest.mark.parametrize(
    ("versions", "tags"),
    [
        (["1.0.0", "1.1.0"], {}),
        (["1.0.0", "1.1.0"], {"latest": "9.0.0"}),
        (["1.0.0-rc.1"], {"next": "1.0.0-rc.1"}),
    ],
)
def test_a_package_is_listed_without_a_usable_latest_tag(registry, versions, tags):
    for version in versions:
        registry.publish(version, {})
    registry.tags = tags
    assert [release.version for release in Npm("@acme/widget").list_releases()] == versions


def test_a_tag_and_a_package_that_are_spelt_differently_are_one_release(kb, upstream, registry):
    commit = upstream.commit({"a.js": TEXT})
    for tag, version in {"1.0.0rc1": "1.0.0-rc.1", "v1.0": "1.0.0"}.items():
        upstream.tag(tag)
        registry.publish(version, {"a.js": TEXT})
    kb.configure(package="pkg:npm/%40acme/widget")
    kb.finding(upstream.link(commit, "a.js", 3, 6), versions=["1.0.0rc1", "1.0.0-rc.1", "1.0.0"])
    assert kb.verify(upstream).statuses() == ["verified"] * 4
    rows = kb.run("applies", "--format=json", "--repo", f"widget={upstream.url}").json["applies"]
    assert [(row["release"], row["version"]) for row in rows] == [
        ("1.0.0rc1", "1.0.0-rc.1"),
        ("v1.0", "1.0.0"),
    ]


@pytest.mark.parametrize(
    ("name", "reason"), [("@acme/other", "E404"), ("acme/widget", "not an npm package's name")]
)
def test_a_package_that_cannot_be_listed(registry, name, reason):
    with pytest.raises(UnavailableError, match=reason):
        Npm(name).list_releases()


def test_a_yanked_release_is_marked(index):
    index.publish("1.0", {})
    index.publish("1.1", {})
    index.yanked["1.1"] = "Corrupts data"
    assert [r.yanked for r in PyPI("widget").list_releases()] == [None, "Corrupts data"]


@pytest.fixture
def settings(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("APPDATA", str(tmp_path))
    (tmp_path / "uv").mkdir()
    return lambda name, text: (tmp_path / name).write_bytes(text.encode())


def test_the_index_comes_from_variables_then_pip_then_uv(settings, monkeypatch):
    settings("uv/uv.toml", '[[index]]\nurl = "https://extra.example.org"\n')
    assert "extra" not in (index_url() or "")
    settings("uv/uv.toml", '[[index]]\nurl = "https://uv.example.org"\ndefault = true\n')
    settings("pip.conf", "[global]\nindex-url =\n")
    assert index_url() == "https://uv.example.org"
    settings("pip.conf", "\ufeff[global]\r\nindex-url = https://a:%40@pip.example.org\r\n")
    assert index_url() == "https://a:%40@pip.example.org"
    monkeypatch.setenv("UV_DEFAULT_INDEX", "own=https://named.example.org")
    assert index_url() == "https://named.example.org"
    monkeypatch.setenv("PIP_INDEX_URL", "https://example.org/?a=b")
    assert index_url() == "https://example.org/?a=b"


def test_uv_asks_other_indexes_before_the_default(settings, monkeypatch):
    entry = '[[index]]\nname = "{0}"\nurl = "https://{0}.example.org"\n'.format
    settings("uv/uv.toml", entry("pinned") + "explicit = true\n" + entry("own"))
    assert indexes()[:-1] == ["https://own.example.org"]
    monkeypatch.setenv("UV_DEFAULT_INDEX", "pinned")
    monkeypatch.setenv("UV_INDEX", "my-first=https://first.example.org")
    monkeypatch.setenv("UV_INDEX_MY_FIRST_PASSWORD", "a/b")
    hosts = [":a%2Fb@first", "own", "pinned"]
    assert indexes() == [f"https://{host}.example.org" for host in hosts]
    monkeypatch.setenv("UV_DEFAULT_INDEX", "missing")
    with pytest.raises(kbgen.KbgenError, match="names the index `missing`"):
        indexes()


def test_the_first_index_that_has_the_package_decides(index, settings, monkeypatch):
    index.publish("1.0", {})
    with contextlib.ExitStack() as stack:
        private = Index()
        stack.callback(private.stop)
        private.publish("7.0", {})
        monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
        monkeypatch.setenv("UV_INDEX", private.url)
        assert [release.version for release in PyPI("widget").list_releases()] == ["7.0"]
        monkeypatch.setenv("UV_INDEX", f"{private.address}/empty/")
        assert [release.version for release in PyPI("widget").list_releases()] == ["1.0"]


def test_broken_settings_name_their_line_and_not_its_password(settings):
    settings("pip.conf", "\nindex-url = https://a:sesame@example.org\n")
    with pytest.raises(kbgen.KbgenError, match=r"pip\.conf:2: these settings can't be read$"):
        index_url()
