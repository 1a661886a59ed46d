"""Each lock file's packages, as `line name version`, or `line name: why it is skipped`."""

import json
from pathlib import Path

import pytest
from inline_snapshot import snapshot

from kbgen import KbgenError, limits
from kbgen.lockfiles.project import Project
from kbgen.lockfiles.settings import AuditSettings

HASH = '{ sha256 = "' + "0" * 64 + '" }'

UV = """\
version = 1
revision = 3

[[package]]
name = "app"
source = { editable = "." }

[[package]]
name = "widget"
version = "1.0"
source = { registry = "https://mirror.example.org/simple" }

[package.optional-dependencies]
fast = [{ name = "gear" }]

[[package]]
name = "widget"
version = "2.0"
source = { registry = "../wheels" }

[[package]]
name = "gear"
version = "1.0"
source = { git = "https://example.org/gear#0123" }

[[package]]
name = "cog"
version = "1.0"
source = { url = "https://example.org/cog-1.0.zip" }
"""
POETRY = """\
[[package]]
name = "Acme.Widget"
version = "1.0"

[package.source]
type = "legacy"
url = "https://mirror.example.org/simple"

[[package]]
name = "gear"
version = "1.0"

[package.source]
type = "git"

[[package]]
name = "cog"
version = "1.0"

[package.source]
type = "directory"

[[package]]
name = "plain"
version = "3.1"
"""
PYLOCK = f"""\
lock-version = "1.0"
created-by = "pip"

[[packages]]
name = "widget"
version = "1.0"
wheels = [{{ url = "https://mirror.example.org/widget-1.0-py3-none-any.whl", hashes = {HASH} }}]

[[packages]]
name = "gear"
version = "1.0"
vcs = {{ type = "git", url = "https://example.org/gear", commit-id = "0123" }}

[[packages]]
name = "cog"
directory = {{ path = "cog" }}

[[packages]]
name = "pin"
version = "1.0"
archive = {{ url = "https://example.org/pin.zip", hashes = {HASH} }}
"""
REQUIREMENTS = """\
# Locked by hand \\
--index-url https://mirror.example.org/simple
Acme_Widget[fast, safe] == 1.0 ; python_version < "3.12"  # why
acme.widget==2.0 ; python_version >= "3.12" \\
    --hash=sha256:00 \\
    --hash=sha256:11
    # via gear
bracketed (==3)
literal===4-custom
ranged>=1,<2
starred==1.*
bare
both>=1,==1.5
gear @ git+https://example.org/gear@v1
cog[x]@https://example.org/cog-1.0.zip ; os_name == "posix"
-e git+https://user:secret@example.org/pin.git#egg=Pin_Name
git+ssh://git@example.org/acme/spring.git@main
--editable=./libs/lever[dev]
-e .
wheels/axle-1.0-py3-none-any.whl
https://example.org/bolt-2.0.tar.gz?token=secret
varied==${VERSION}
-r https://example.org/more.txt
"""
NPM_3 = {
    "lockfileVersion": 3,
    "packages": {
        "": {"name": "app", "version": "1.0.0"},
        "node_modules/widget": {"version": "2.0.0"},
        "node_modules/a/node_modules/widget": {
            "version": "1.0.0",
            "resolved": "https://mirror.example.org/download/widget/1.0.0/0123",
        },
        "node_modules/@acme/Gear": {
            "version": "1.0.0-rc.1",
            "resolved": "https://example.org/archive/@acme/Gear/-/Gear-1.0.0-rc.1.tgz",
        },
        "node_modules/alias": {"name": "widget", "version": "0.1.0"},
        "node_modules/fork": {"version": "1.0.0", "resolved": "git+ssh://git@example.org/f#01"},
        "node_modules/tag": {
            "version": "1.0.0",
            "resolved": "https://example.org/acme/tag/archive/v1.0.0.tar.gz",
        },
        "node_modules/built": {"version": "1.0.0", "resolved": "https://example.org/built@42"},
        "node_modules/packed": {"version": "1.0.0", "resolved": "file:packed-1.0.0.tgz"},
        "node_modules/inner": {"resolved": "packages/inner", "link": True},
        "packages/inner": {"version": "1.0.0"},
    },
}
NPM_1 = {
    "lockfileVersion": 1,
    "dependencies": {
        "a": {"version": "1.0.0", "dependencies": {"widget": {"version": "1.0.0"}}},
        "widget": {"version": "2.0.0", "resolved": False},
        "alias": {"version": "npm:@acme/gear@1.0.0"},
        "cog": {"version": "https://example.org/cog/-/cog-3.0.0.tgz"},
        "fork": {"version": "github:acme/fork#01"},
        "inner": {"version": "file:inner"},
    },
}
PNPM_9 = """\
---
lockfileVersion: '9.0'
packages:
  pnpm@11.0.0:
    resolution: {integrity: sha512-00}
---
lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      inner:
        specifier: workspace:*
        version: link:inner
  inner: {}
packages:
  '@acme/gear@1.0.0-rc.1':
    resolution: {integrity: sha512-00, tarball: https://mirror.example.org/0123}
  fork@https://codeload.example.org/acme/fork/tar.gz/01:
    resolution: {tarball: https://codeload.example.org/acme/fork/tar.gz/01}
    version: 1.0.0
  cog@file:../cog:
    resolution: {directory: ../cog, type: directory}
snapshots:
  '@acme/gear@1.0.0-rc.1(cog@1.0.0)': {}
"""
PNPM_6 = """\
lockfileVersion: '6.0'
packages:
  /@acme/gear@1.0.0(cog@1.0.0):
    resolution: {integrity: sha512-00}
  mirror.example.org/widget@2.0.0:
    resolution: {tarball: https://mirror.example.org/widget/-/widget-2.0.0.tgz}
    name: widget
    version: 2.0.0
"""
PNPM_5 = """\
lockfileVersion: 5.4
dependencies:
  inner: link:inner
packages:
  /@acme/gear/1.0.0_cog@1.0.0:
    resolution: {integrity: sha512-00}
  /under_score/2.0.0:
    resolution: {integrity: sha512-00}
  example.org/acme/fork/01:
    resolution: {commit: '01', type: git}
    name: fork
    version: 1.0.0
"""
YARN_1 = """\
# yarn lockfile v1

"@acme/gear@^1", "@acme/gear@^1.1":
  version "1.1.0"
  resolved "https://mirror.example.org/@acme/gear/-/gear-1.1.0.tgz#00"
  dependencies:
    version "9.9.9"

widget@1.x, widget@^1:
  version "1.0.0"

"alias@npm:@acme/gear@0.1.0":
  version "0.1.0"

fork@acme/fork#v1.0.0:
  version "1.0.0"

overridden@^1:
  version "1.0.0"
  resolved "git+https://example.org/overridden.git#01"

"inner@file:inner":
  version "1.0.0"
"""
YARN_4 = """\
__metadata:
  version: 8

"alias@npm:@acme/gear@^1, @acme/gear@npm:^1":
  version: 1.10.0
  resolution: "@acme/gear@npm:1.10.0::__archiveUrl=https%3A%2F%2Fmirror.example.org%2F01"

"widget@patch:widget@npm%3A1.0.0#./fix.patch":
  version: 1.0.0
  resolution: "widget@patch:widget@npm%3A1.0.0#./fix.patch::version=1.0.0"

"fork@https://example.org/fork.git#v1.0.0":
  version: 1.0.0
  resolution: "fork@https://example.org/fork.git#commit=01"

"app@workspace:.":
  version: 0.0.0-use.local
  resolution: "app@workspace:."
"""
BOM = {
    "bomFormat": "CycloneDX",
    "components": [
        {
            "purl": "pkg:pypi/Acme.Widget@1.0%2Bcpu?repository_url=https://mirror.example.org",
            "components": [{"purl": "pkg:npm/%40acme/gear@1.0.0"}],
        },
        {"purl": "pkg:npm/@acme/cog", "version": "2.0.0"},
        {"purl": "pkg:npm/fork@1.0.0?vcs_url=git%2Bhttps://example.org/fork%230123abcd"},
        {"purl": "pkg:gem/lever@1.0.0"},
        {"name": "inner", "version": "1.0"},
    ],
}
GO_MOD = """\
// The service.
module example.org/app

go 1.22.0

toolchain go1.23.1

require example.org/single v1.0.0 // indirect
require (
	"example.org/Quoted/v2" v2.1.0
	example.org/old v3.0.0+incompatible
	example.org/tip v0.0.0-20240102030405-0123456789ab
	example.org/bumped v1.0.0
	example.org/elsewhere v1.0.0
	example.org/forked v1.0.0
	example.org/local v0.0.0
	example.org/barred v1.0.0
	example.org/branch main
)

replace example.org/bumped => example.org/bumped v1.1.0
replace (
	example.org/bumped v1.0.0 => example.org/bumped v1.2.0
	example.org/elsewhere v0.9.0 => example.org/elsewhere v0.1.0
	example.org/forked=>example.org/fork v1.0.1
	example.org/local => ../local
	example.org/unused => example.org/unused v9.0.0
)

exclude example.org/barred v1.0.0
retract [v1.0.0, v1.0.5] // Published by mistake.
"""
CARGO = """\
version = 4

[[package]]
name = "app"
version = "0.1.0"

[[package]]
name = "widget"
version = "1.0.0+zlib.1.3"
source = "registry+https://example.org/index"

[[package]]
name = "gear_box"
version = "0.2.0"
source = "sparse+https://mirror.example.org/"

[[package]]
name = "fork"
version = "1.0.0"
source = "git+https://example.org/fork?branch=a#0123"
"""
SAMPLES = {
    "go.mod": GO_MOD,
    "Cargo.lock": CARGO,
    "uv.lock": UV,
    "poetry.lock": POETRY,
    "pylock.toml": PYLOCK,
    "requirements.txt": REQUIREMENTS,
    "package-lock.json": json.dumps(NPM_3, indent=2),
    "pnpm-lock.yaml": PNPM_9,
    "yarn.lock": YARN_1,
    "bom.json": json.dumps(BOM, indent=2),
}


@pytest.fixture
def listed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(name, content=None):
        content = SAMPLES[name] if content is None else content
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        project = Project(AuditSettings())
        project.add_path(Path(name))
        return [
            f"{d.line} {d.written or d.package.name}"
            + (f" {d.version}" if d.version else f": {d.why_skipped}")
            for d in project.dependencies
            if not d.implied
        ]

    return read


def test_uv(listed):
    assert listed("uv.lock") == snapshot(
        [
            "4 app: installed from a local path",
            "8 widget 1.0",
            "16 widget 2.0",
            "21 gear: installed from git or other version control",
            "26 cog: installed from an address that is not a registry's",
        ]
    )


def test_poetry(listed):
    assert listed("poetry.lock") == snapshot(
        [
            "1 acme-widget 1.0",
            "9 gear: installed from git or other version control",
            "16 cog: installed from a local path",
            "23 plain 3.1",
        ]
    )


def test_a_poetry_source_of_an_unknown_type_is_no_registry(listed):
    lock = '[[package]]\nname = "gear"\nversion = "1"\nsource = {type = "hg"}'
    assert listed("poetry.lock", lock) == [
        "1 gear: installed from an address that is not a registry's"
    ]


def test_pylock(listed):
    assert listed("pylock.toml") == snapshot(
        [
            "4 widget 1.0",
            "9 gear: installed from git or other version control",
            "14 cog: installed from a local path",
            "18 pin: installed from an address that is not a registry's",
        ]
    )


def test_a_pylock_from_pdm_has_no_addresses(listed):
    lock = PYLOCK.replace('url = "https://mirror.example.org/', 'name = "')
    assert listed("pylock.toml", lock) == listed("pylock.toml")


def test_requirements(listed):
    assert listed("requirements.txt") == snapshot(
        [
            "3 acme-widget 1.0",
            "4 acme-widget 2.0",
            "8 bracketed 3",
            "9 literal 4-custom",
            "10 ranged: no exact version",
            "11 starred: no exact version",
            "12 bare: no exact version",
            "13 both 1.5",
            "14 gear: installed from git or other version control",
            "15 cog: installed from an address that is not a registry's",
            "16 pin-name: installed from git or other version control",
            "17 git+ssh://example.org/acme/spring.git@main: installed from git or other version control",
            "18 ./libs/lever[dev]: installed from a local path",
            "19 .: installed from a local path",
            "20 wheels/axle-1.0-py3-none-any.whl: installed from a local path",
            "21 https://example.org/bolt-2.0.tar.gz: installed from an address that is not a registry's",
            "22 varied: it depends on an environment variable",
            "23 https://example.org/more.txt: this list of requirements is not a local file, and was not read",
        ]
    )


def test_package_lock(listed):
    assert listed("package-lock.json") == snapshot(
        [
            "8 widget 2.0.0",
            "11 widget 1.0.0",
            "15 @acme/Gear 1.0.0-rc.1",
            "19 widget 0.1.0",
            "23 fork: installed from git or other version control",
            "27 tag: installed from git or other version control",
            "31 built: installed from an address that is not a registry's",
            "35 packed: installed from a local path",
            "39 inner: installed from a local path",
        ]
    )
    assert listed("package-lock.json", json.dumps(NPM_1, indent=2)) == snapshot(
        [
            "4 a 1.0.0",
            "7 widget 1.0.0",
            "12 widget 2.0.0",
            "16 @acme/gear 1.0.0",
            "19 cog 3.0.0",
            "22 fork: installed from git or other version control",
            "25 inner: installed from a local path",
        ]
    )


def test_pnpm(listed):
    assert listed("pnpm-lock.yaml") == snapshot(
        [
            "4 pnpm 11.0.0",
            "16 @acme/gear 1.0.0-rc.1",
            "18 fork: installed from git or other version control",
            "21 cog: installed from a local path",
            "11 inner: installed from a local path",
        ]
    )
    assert listed("pnpm-lock.yaml", PNPM_6) == snapshot(["3 @acme/gear 1.0.0", "5 widget 2.0.0"])
    assert listed("pnpm-lock.yaml", PNPM_5) == snapshot(
        [
            "5 @acme/gear 1.0.0",
            "7 under_score 2.0.0",
            "9 fork: installed from git or other version control",
            "3 inner: installed from a local path",
        ]
    )


def test_yarn(listed):
    assert listed("yarn.lock") == snapshot(
        [
            "3 @acme/gear 1.1.0",
            "9 widget 1.0.0",
            "12 @acme/gear 0.1.0",
            "15 fork: installed from git or other version control",
            "18 overridden: installed from git or other version control",
            "22 inner: installed from a local path",
        ]
    )
    assert listed("yarn.lock", YARN_4) == snapshot(
        [
            "4 @acme/gear 1.10.0",
            "8 widget 1.0.0",
            "12 fork: installed from git or other version control",
            "16 app: installed from a local path",
        ]
    )


def test_cyclonedx(listed):
    assert listed("bom.json") == snapshot(
        [
            "5 acme-widget 1.0+cpu",
            "8 @acme/gear 1.0.0",
            "13 @acme/cog 2.0.0",
            "17 fork: installed from git or other version control",
            "20 lever: kbgen doesn't audit this kind of package",
            "1 inner: it has no package URL",
        ]
    )


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(listed, name, encoding):
    assert listed(name, SAMPLES[name].replace("\n", "\r\n").encode(encoding)) == listed(name)


@pytest.mark.parametrize(
    ("place", "read"),
    [
        ("file:/vendor/gear-1.0.0.tgz", "gear: installed from a local path"),
        ("https://example.org/gear/-/gear-1.0.0.tgz", "gear 1.0.0"),
    ],
)
def test_a_local_tarball_in_a_bill_of_materials_is_not_the_published_one(listed, place, read):
    links = [{"type": "distribution", "url": place}, {"type": "vcs", "url": "file:/gear"}]
    components = [{"purl": "pkg:npm/gear@1.0.0", "externalReferences": links}]
    bom = json.dumps({"bomFormat": "CycloneDX", "components": components})
    assert listed("bom.json", bom) == [f"1 {read}"]


def test_included_files_are_read_once_and_constraints_pin(listed, tmp_path):
    (tmp_path / "in here").mkdir()
    (tmp_path / "in here/base.txt").write_text("-r ../dev.txt\nwidget\ngear\n-cpins.txt\n")
    pins = "widget==1.0\ngear==1.0; os_name == 'nt'\nindirect==2\nunused<3\n"
    (tmp_path / "in here/pins.txt").write_text(pins)
    assert listed("dev.txt", '--requirement "in here/base.txt"') == [
        "3 gear: no exact version",
        "1 widget 1.0",
        "2 gear 1.0",
        "3 indirect 2",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("uv.lock", "version = 2", "uv.lock: this is not version 1 of uv's lock file"),
        ("uv.lock", UV + "<<<<<<< ours\n", "(at line 30, column 1)"),
        ("poetry.lock", "", "`package` is missing"),
        ("poetry.lock", "a = " + "[" * 5000, "nested too deeply"),
        ("pylock.toml", 'lock-version = "2.0"\ncreated-by = "x"\npackages = []', "not supported"),
        ("requirements.txt", "a==1\nwidget 1.0", "requirements.txt:2: `widget 1.0` is not a req"),
        ("requirements.txt", "- widget==1.0", "requirements.txt:1: `- widget==1.0` is not a req"),
        ("requirements.txt", "\n-r gone.txt", "requirements.txt:2: there is no file `gone.txt`"),
        ("requirements.txt", b"a==1\n# \xe9", "requirements.txt:2: the file is not UTF-8"),
        ("package-lock.json", "{\n}}", "package-lock.json:2: this is not valid JSON"),
        ("package-lock.json", "[]", "`lockfileVersion` is missing"),
        ("package-lock.json", '{"lockfileVersion": 4}', "`packages` is missing"),
        ("package-lock.json", '{"packages": {"a": {"version": 1}}}', "`packages.a.version` has"),
        ("pnpm-lock.yaml", "", "`lockfileVersion` is missing"),
        ("pnpm-lock.yaml", "---\n", "`lockfileVersion` is missing"),
        ("pnpm-lock.yaml", "lockfileVersion: '12.0'", "up to version 9, not 12"),
        ("pnpm-lock.yaml", PNPM_9 + "=======\na: b", "pnpm-lock.yaml:25:"),
        ("yarn.lock", YARN_1 + "<<<<<<< ours\n", "yarn.lock:24: `<<<<<<< ours` is not an entry"),
        ("other.json", '{"name": "app"}', "not a CycloneDX bill of materials"),
        ("other.json", '{"spdxVersion": "2"}', "not an SPDX bill of materials"),
        ("notes.md", "Read me first.", "notes.md: this is not a dependency file that kbgen reads"),
        ("requirements.txt", "# coding: no-such\n# é", "declares the encoding `no-such`"),
        ("requirements.txt", "# coding: hex\n# é", "declares the encoding `hex`"),
        (
            "go.mod",
            "module m\n<<<<<<< ours\n",
            "go.mod:2: `<<<<<<< ours` is not a line of a go.mod",
        ),
        ("go.mod", "module m\nrequire (\n a.b/c v1.0.0\n", "go.mod:2: this `require (` is never"),
        ("go.mod", "require a.b/c\n", "go.mod:1: `require a.b/c` is not a line"),
        ("Cargo.lock", "version = 5", "up to version 4, not 5"),
        ("Cargo.lock", "[other]", "`package` is missing"),
        ("Pipfile.lock", "{}", "`default` is missing"),
        ("pdm.lock", "", "`metadata` is missing"),
        ("bun.lock", '{"lockfileVersion": 1, "packages": {"a": []}}', "names no package"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_is_refused(listed, name, content, message):
    with pytest.raises(KbgenError) as refusal:
        listed(name, content)
    assert message in refusal.value.message


def test_a_file_past_the_limit_is_refused(listed, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_FILE_BYTES", limits.MIB)
    assert listed("requirements.txt", "#" * limits.MIB) == []
    with pytest.raises(KbgenError, match="larger than 1 MiB"):
        listed("requirements.txt", "#" * (limits.MIB + 1))


def test_go_mod(listed):
    assert listed("go.mod") == [
        "8 example.org/single v1.0.0",
        "10 example.org/Quoted/v2 v2.1.0",
        "11 example.org/old v3.0.0+incompatible",
        "12 example.org/tip v0.0.0-20240102030405-0123456789ab",
        "23 example.org/bumped v1.2.0",
        "14 example.org/elsewhere v1.0.0",
        "25 example.org/fork v1.0.1",
        "25 example.org/forked: replaced by example.org/fork",
        "26 example.org/local: installed from a local path",
        "17 example.org/barred: the version that is required is also excluded, so Go picks another",
        "18 example.org/branch: no exact version",
    ]


def test_before_go_1_17_the_indirect_modules_are_in_go_sum(listed, tmp_path):
    old = "module m\ngo 1.16\nrequire a.org/direct v1.0.0\n"
    assert "there is no go.sum" in listed("go.mod", old)[0]
    sums = ["direct v0.9.0", "indirect v1.10.0", "indirect v1.9.0", "indirect v1.11.0/go.mod"]
    (tmp_path / "go.sum").write_text("".join(f"a.org/{each} h1:AA=\n" for each in sums))
    assert listed("go.mod", old) == ["3 a.org/direct v1.0.0", "2 a.org/indirect v1.10.0"]
    assert listed("go.mod", old.replace("1.16", "1.17")) == ["3 a.org/direct v1.0.0"]


def test_a_go_workspace_replaces_for_the_modules_that_it_uses(listed, tmp_path, monkeypatch):
    module = "module a.org/{}\ngo 1.22\nrequire a.org/w v1.0.0\nrequire a.org/lib v0.0.0\n"
    module += "replace a.org/w v1.0.0 => a.org/w v1.1.0\n"
    for name in ("app", "lib", "apart"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "go.mod").write_text(module.format(name))
    work = "go 1.22\nuse (\n./app\n./lib\n)\nreplace a.org/w => a.org/w v1.2.0\n"
    inside = ["6 a.org/w v1.2.0", "4 a.org/lib: installed from a local path"]
    alone = ["5 a.org/w v1.1.0", "4 a.org/lib v0.0.0"]
    assert listed("go.work", work) == inside * 2
    assert listed("app/go.mod", module.format("app")) == inside
    assert listed("apart/go.mod", module.format("apart")) == alone
    monkeypatch.setenv("GOWORK", "off")
    assert listed("app/go.mod", module.format("app")) == alone


def test_cargo_lock(listed):
    assert listed("Cargo.lock") == [
        "3 app: installed from a local path",
        "7 widget 1.0.0+zlib.1.3",
        "12 gear_box 0.2.0",
        "17 fork: installed from git or other version control",
    ]


def test_pipenv_pdm_and_bun(listed):
    groups = {"default": {"Widget": {"version": "==1.0"}}, "docs": {"gear": {"git": "g"}}}
    from_git = "gear: installed from git or other version control"
    pipenv = json.dumps({"_meta": {"pipfile-spec": 6}} | groups)
    assert listed("Pipfile.lock", pipenv) == ["1 widget 1.0", f"1 {from_git}"]
    pdm = '[metadata]\n[[package]]\nname = "widget"\nversion = "1.0"\n'
    pdm += '[[package]]\nname = "gear"\nversion = "1.0"\ngit = "g"'
    assert listed("pdm.lock", pdm) == ["2 widget 1.0", f"5 {from_git}"]
    bun = '{"lockfileVersion": 1, "packages": {\n"alias": ["@acme/widget@1.0.0", "", {}, "a,]"],'
    bun += '\n"gear": ["gear@github:acme/gear#01", {},],\n},}'
    assert listed("bun.lock", bun) == ["2 @acme/widget 1.0.0", f"3 {from_git}"]


def test_a_yarn_lock_that_npm_rewrote(listed):
    lock = '"widget@^1.0.0":\n  "resolved" "https://example.org/widget/-/widget-1.0.0.tgz"\n'
    lock += '  "version" "1.0.0"\n  dependencies:\n    "version" "^2"\n'
    assert listed("yarn.lock", lock) == ["1 widget 1.0.0"]


@pytest.mark.parametrize(
    ("heading", "resolved"),
    [
        ('"old@npm:widget@^1", widget@^1', "widget/-/widget"),
        ('alias@^1, "alias@npm:widget@1.0.0"', "widget/-/widget"),
        ('alias@^1, "alias@npm:widget@1.0.0"', "download/widget"),
        ("alias@^1, widget@^1", "widget/-/widget"),
        ('"alias@^1"', "widget/-/widget"),
        ('"widget@npm:^1"', "widget/-/widget"),
        ('"alias@npm:widget"', "widget/-/widget"),
        ("widget@^1", "@team/widget/-/widget"),
    ],
)
def test_an_alias_in_a_yarn_heading_is_the_package_that_it_resolves_to(listed, heading, resolved):
    lock = f'{heading}:\n  version "1.0.0"\n  resolved "https://example.org/{resolved}-1.0.0.tgz#0"'
    assert listed("yarn.lock", lock) == ["1 widget 1.0.0"]


def test_a_yarn_lock_in_json(listed):
    entry = {"resolution": {"resolution": "widget@npm:1.0.0", "version": "1.0.0"}}
    lock = {"__metadata": {"version": 9}, "entries": {"widget@npm:^1": entry}}
    assert listed("yarn.lock", json.dumps(lock, indent=2)) == ["6 widget 1.0.0"]


def test_pnpm_keys_for_a_named_registry(listed):
    lock = (
        "lockfileVersion: '9.0'\npackages:\n  '@acme/widget@npmjs:7.0.0':\n    resolution: {a: b}\n"
    )
    lock += "  gear@file:1.0.0:\n    resolution: {type: directory}\n"
    assert listed("pnpm-lock.yaml", lock) == [
        "3 @acme/widget 7.0.0",
        "5 gear: installed from a local path",
    ]


def test_every_part_of_a_bill_of_materials(listed):
    def npm(name, **more):
        return {"purl": f"pkg:npm/{name}@1.0.0"} | more

    bundled = "pkg:npm/bundled@1.0.0?vcs_url=git%2Bhttps%3A%2F%2Fexample.org%2Fb.git%23packages/b"
    bom = {
        "bomFormat": "CycloneDX",
        "metadata": {"component": npm("app", components=[npm("part")])},
        "components": [{"purl": bundled}, npm("ours", pedigree={"ancestors": [npm("theirs")]})],
        "formulation": [{"components": [{"purl": "pkg:golang/a.org/tool@v1.0.0"}]}],
    }
    assert listed("bom.json", json.dumps(bom)) == [
        "1 app 1.0.0",
        "1 part 1.0.0",
        "1 bundled 1.0.0",
        "1 ours 1.0.0",
        "1 theirs: a component is a modified copy of it",
        "1 a.org/tool v1.0.0",
    ]
    reference = {"referenceType": "purl", "referenceLocator": "pkg:cargo/gear@1.0.0"}
    spdx = {"spdxVersion": "SPDX-2.3", "packages": [{"externalRefs": [reference]}, {"name": "cog"}]}
    assert listed("export", json.dumps(spdx)) == ["1 gear 1.0.0", "1 cog: it has no package URL"]


@pytest.mark.parametrize("start", ["# -*- coding: latin-1 -*-\n#", "#\n# coding=cp1252"])
def test_a_requirements_file_may_declare_its_encoding(listed, start):
    assert listed("requirements.txt", f"{start}\nwidget==1 # é".encode("latin-1")) == ["3 widget 1"]
