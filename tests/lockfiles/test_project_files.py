"""Which of a project's files are read, and what a manifest needs of its lock file."""

import io
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from kbgen.lockfiles.settings import AuditSettings
from kbgen.lockfiles.walk import walk

BAD, GOOD, OTHER = "widget==1.0.0\n", "widget==2.0.0\n", "other==1.0\n"
# With these, no ecosystem is wholly unlocked.
UNRELATED = {
    "docs/requirements.txt": OTHER,
    "docs/yarn.lock": 'other@^1:\n  version "1.0.0"\n',
    "docs/Cargo.lock": '[[package]]\nname = "other"\nversion = "1.0.0"\nsource = "registry+r"',
}


@pytest.fixture(autouse=True)
def _a_defect_in_every_ecosystem(site):
    names = ("pypi/widget", "npm/widget", "cargo/widget", "golang/a.org/widget")
    site.source["packages"] = [f"pkg:{name}" for name in names]
    site.finding("one", "aaaffff")


def npm_lock(*members, **versions):
    packages = {member: {} for member in ("", *members)}
    packages |= {f"node_modules/{name}": {"version": v} for name, v in versions.items()}
    return {"lockfileVersion": 3, "packages": packages}


def toml_lock(source, **versions):
    entry = '[[package]]\nname = "{}"\nversion = "{}"\nsource = {}\n'
    return "version = 1\n" + "".join(entry.format(*each, source) for each in versions.items())


def uv_lock(member=".", **versions):
    own = f'[[package]]\nname = "app"\nsource = {{editable = "{member}"}}\n'
    return toml_lock('{registry = "r"}', **versions) + own


def cargo_lock(**versions):
    return toml_lock('"registry+r"', **versions) + '[[package]]\nname = "app"\nversion = "0.1.0"'


def wants(version, group="dependencies", name="widget"):
    return {group: {name: version}}


def pyproject(requirement):
    return f'[project]\nname = "app"\ndependencies = [\n  "{requirement}",\n]\n'


def cargo_toml(dependency):
    return f'[package]\nname = "app"\n[dependencies]\n{dependency}\n'


def setup_py(body):
    return f"from setuptools import setup\n{body}\n"


def git(*args):
    return subprocess.run(["git", *args], check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("services/api/requirements.txt", BAD),
        (".github/ci/pins.txt", f"# Pinned.\n--no-binary :all:\nother\n{BAD}"),
        ("deploy/constraints.txt", BAD),
        ("deploy/prod.pip", BAD),
        ("requirements-prod", BAD),
        ("requirements-dev.lock", f"-e file:.\n{BAD}"),
        ("requirements/deep/er.txt", BAD),
        ("requirements.in", BAD),
        ("requirements.prod", BAD),
        ("requirements/prod", BAD),
        ("deploy/requirements.txt.j2", BAD),
        ("pyproject.toml", '[build-system]\nrequires = ["setuptools", "widget==1.0.0"]'),
        ("tox.ini", "[testenv]\ndeps =\n  -r dev.txt\n\n  py{39,310}-old: widget==1.0.0\ncommands = a"),
        ("Dockerfile", "FROM python\nRUN pip install -U other \\\n  # why\n  'widget[x]==1.0.0' && true"),
        ("deploy/Dockerfile.prod", "RUN python -m pip --quiet install widget==1.0.0\r\n"),
        ("install.sh", "uv pip install widget==1.0.0"),
        ("tool.py", '# /// script\n# dependencies = [\n#   "widget==1.0.0",\n# ]\n# ///\n'),
        ("hatch.toml", '[envs.default]\ndependencies = ["widget==1.0.0"]'),
        ("tools.mod", "module m\ngo 1.24\nrequire a.org/widget v1.0.0"),
        ("lib/pyproject.toml", pyproject("widget==1.0.0")),
        ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\nwidget = "1.0.0"'),
        ("pyproject.toml", '[dependency-groups]\na = [{include-group = "b"}, "Widget[x]==1"]'),
        ("setup.py", setup_py('NEEDS = ["widget==1.0.0"]\nsetup(install_requires=NEEDS + ["b"])')),
        ("setup.py", setup_py('setup(extras_require={"a": "widget==1.0.0"})')),
        ("setup.cfg", "[options]\ninstall_requires =\n  b; os_name=='nt'\n  widget==1.0.0 # why"),
        ("Pipfile", '[dev-packages]\nwidget = {version = "==1.0.0"}'),
        ("web/package.json", wants("npm:widget@1.0.0", "devDependencies", "alias")),
        ("cli/go.mod", "module m\ngo 1.21\nrequire a.org/widget v1.0.0 // indirect"),
        ("cli/Cargo.lock", cargo_lock(widget="1.0.0")),
        ("cli/Cargo.toml", cargo_toml('w = {package = "widget", version = "=1.0.0"}')),
        ("out/app-sbom.json", {"bomFormat": "CycloneDX", "components": [{"purl": "pkg:npm/widget@1.0.0"}]}),
    ],
)  # fmt: skip
def test_a_pin_is_found_wherever_it_stands(audit, name, content):
    result = audit(UNRELATED | {"requirements.txt": OTHER, name: content})
    assert (result.code, [row["file"] for row in result.json["audit"]]) == (1, [name])
    assert name in result.json["files"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("requirements/README.txt", "Install these with pip.\nAsk the team first.\n"),
        ("requirements/README.txt", "Requirements\n"),
        ("requirements/howto.txt", "Run this:\n\n    pip install -r base.txt\n"),
        ("words.txt", "widget\ngear\n"),
        ("notes.txt", f"We once had\n{BAD}and it was bad.\nNow we don't.\n"),
        ("CMakeLists.txt", "project(widget)\n"),
        ("MANIFEST.in", "include widget\n"),
        ("app/setup.py", "def setup(): print 'not a build script'"),
        ("setup.cfg", "[flake8]\nmax-line-length = 100"),
        ("chart/requirements.lock", "dependencies:\n- name: widget\n  version: 1.0.0\n"),
        ("bombs.json", "[]"),
        ("keys.json", '{"known": ["bomFormat", "spdxVersion"]}'),
        ("chart/Chart.yaml", "dependencies:\n  - name: widget\n"),
        ("requirements/check.py", BAD),
        ("requirements.adoc", "Requirements\n"),
        ("tox.ini", "[flake8]\nmax-line-length = 100"),
        ("Dockerfile", "# RUN pip install widget==1.0.0\nRUN pip install . && echo widget==1.0.0"),
        ("tool.py", '# dependencies = ["widget==1.0.0"]\n'),
        ("solver.mod", "module solver\n"),
        ("package.yaml", "dependencies:\n  - base >= 4\n"),
        ("node_modules/a/requirements.txt", BAD),
        ("env/lib/python3.11/requirements.txt", BAD),
        ("vendor/crate/Cargo.lock", cargo_lock(widget="1.0.0")),
    ],
)
def test_what_is_not_the_projects_list_of_dependencies_is_not_read(audit, name, content):
    marks = {"env/pyvenv.cfg": "", "vendor/crate/.cargo-checksum.json": ""}
    result = audit({"requirements.txt": GOOD, name: content} | marks)
    assert (result.code, result.json["files"], result.json["unread"]) == (
        0,
        ["requirements.txt"],
        [],
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("web/package.yaml", "dependencies:\n  widget: 1.0.0\n"),
        ("env/prod.yaml", "dependencies:\n  - pip:\n      - widget==1.0.0\n"),
        ("gpu-env.yml", "dependencies:\n  - pip:\n      - widget==1.0.0\n"),
    ],
)
def test_a_manifest_that_has_no_reader_is_named(audit, name, content):
    result = audit(UNRELATED | {name: content})
    assert (result.code, [each["file"] for each in result.json["unread"]]) == (3, [name])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("freeze.out", BAD),
        ("release/inventory.json", '{"bomFormat": "CycloneDX", "components": [{"name": "widget", "purl": "pkg:pypi/widget@1.0.0"}]}'),
    ],
)  # fmt: skip
def test_a_list_is_known_by_its_content_whatever_its_name(audit, name, content):
    assert audit(UNRELATED | {name: content}).code == 1


def test_a_project_that_is_its_own_environment_is_still_read(audit):
    files = {"api/pyvenv.cfg": "", "api/.gitignore": "*", "api/requirements.txt": BAD}
    assert audit(files | {"requirements.txt": OTHER}).code == 1


@pytest.mark.parametrize(
    ("files", "code"),
    [
        # The lock file was written before the package was added, or before its range changed.
        ({"package.json": wants("^1"), "package-lock.json": npm_lock(other="1.0.0")}, 3),
        ({"package.json": wants("^1"), "package-lock.json": npm_lock(widget="2.0.0")}, 3),
        ({"package.json": wants("1.0.0"), "package-lock.json": npm_lock(widget="2.0.0")}, 1),
        ({"package.json": wants(">= 1.2 <3"), "package-lock.json": npm_lock(widget="2.0.0")}, 0),
        ({"package.json": wants("latest"), "package-lock.json": npm_lock(widget="2.0.0")}, 0),
        ({"package.json": wants("acme/widget"), "package-lock.json": npm_lock(widget="2.0.0")}, 3),
        ({"package.json": wants("^1", "peerDependencies"), "package-lock.json": npm_lock()}, 0),
        ({"package.json": wants("^1", "peerDependencies")}, 3),
        ({"package.json": wants("^1", name="other")}, 0),
        ({"package.json": wants("1.0.0") | wants("2.0.0", "resolutions", "**/widget"), "yarn.lock": 'widget@1.0.0:\n  version "2.0.0"'}, 0),
        # An override was added after the lock file was written.
        ({"package.json": wants("1.0.0", "overrides"), "package-lock.json": npm_lock(widget="2.0.0")}, 1),
        ({"package.json": wants("^1", "overrides"), "package-lock.json": npm_lock(widget="2.0.0")}, 3),
        ({"package.json": wants("1.0.0", "overrides"), "package-lock.json": npm_lock(other="1.0.0")}, 0),
        ({"package.json": wants("1.0.0") | wants("$widget", "overrides"), "package-lock.json": npm_lock(widget="2.0.0")}, 1),
        # Only an exact version of a build or test tool counts, and it counts whatever is locked.
        ({"pyproject.toml": '[build-system]\nrequires = ["widget==1.0.0"]', "uv.lock": uv_lock(widget="2.0.0")}, 1),
        ({"pyproject.toml": '[build-system]\nrequires = ["widget>=1"]', "tox.ini": "[testenv]\ndeps = widget"}, 0),
        # Another project's lock file settles nothing, and a workspace's does.
        ({"a/package.json": wants("^2"), "package-lock.json": npm_lock(widget="2.0.0")}, 3),
        ({"a/package.json": wants("^2"), "b/package-lock.json": npm_lock(widget="2.0.0")}, 3),
        ({"a/package.json": wants("^2"), "package-lock.json": npm_lock("a", widget="2.0.0")}, 0),
        ({"a/package.json": wants("^2"), "a/yarn.lock": "", "package-lock.json": npm_lock("a", widget="2.0.0")}, 0),
        ({"p/a/package.json": wants("^2"), "package.json": {"workspaces": ["./p/*"]}, "yarn.lock": 'widget@^2:\n  version "2.0.0"'}, 0),
        ({"p/a/b/package.json": wants("^2"), "package.json": {"workspaces": ["p/*"]}, "yarn.lock": 'widget@^2:\n  version "2.0.0"'}, 3),
        ({"a/package.json": wants("catalog:"), "pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters:\n  a: {}\npackages:\n  widget@2.0.0: {}"}, 0),
        ({"pyproject.toml": pyproject("widget>=1")}, 3),
        ({"pyproject.toml": pyproject("widget>=1"), "uv.lock": uv_lock(widget="2.0.0")}, 0),
        ({"pyproject.toml": pyproject("widget<2"), "uv.lock": uv_lock(widget="2.0.0")}, 3),
        ({"pyproject.toml": pyproject("widget>=1"), "tool.py.lock": uv_lock(widget="2.0.0")}, 3),
        ({"a/pyproject.toml": pyproject("widget>=1"), "uv.lock": uv_lock(widget="2.0.0")}, 3),
        ({"a/pyproject.toml": pyproject("widget>=1"), "uv.lock": uv_lock("a", widget="2.0.0")}, 0),
        ({"pyproject.toml": pyproject("widget>=1"), "requirements.txt": GOOD}, 0),
        ({"pyproject.toml": pyproject("widget>=1"), "requirements/base.txt": GOOD}, 0),
        ({"pyproject.toml": pyproject("widget>=1"), "requirements-docs.txt": GOOD}, 3),
        ({"pyproject.toml": pyproject("widget>=1"), "ci.txt": f"{GOOD}  # via app (pyproject.toml)"}, 0),
        ({"pyproject.toml": pyproject("widget") + '[tool.uv.sources]\nwidget = {git = "g"}', "requirements.txt": GOOD}, 3),
        ({"pyproject.toml": '[project]\ndynamic = ["dependencies"]'}, 3),
        ({"pyproject.toml": '[tool.poetry.dependencies]\nwidget = "^1.1"', "poetry.lock": toml_lock("{}", widget="2.0.0")}, 3),
        ({"pyproject.toml": '[tool.poetry.dependencies]\nwidget = "~1.1 || ^2"', "poetry.lock": toml_lock("{}", widget="2.1.0")}, 0),
        ({"Pipfile": '[packages]\nwidget = "*"', "requirements-lint.txt": GOOD}, 3),
        ({"Pipfile": '[packages]\nwidget = "*"', "Pipfile.lock": {"default": {"widget": {"version": "==2.0.0"}}}}, 0),
        ({"test.in": "widget>=1", "test.txt": GOOD}, 0),
        ({"test.in": "widget>=1", "requirements.txt": GOOD}, 3),
        ({"constraints.txt": "widget<3"}, 0),
        ({"setup.py": setup_py("setup(install_requires=read())")}, 3),
        ({"setup.py": setup_py("setup(install_requires=read())"), "requirements.txt": GOOD}, 0),
        ({"setup.py": setup_py("setup(**settings())")}, 3),
        ({"setup.py": setup_py("setup(**settings())"), "pyproject.toml": pyproject("other")}, 0),
        ({"setup.py": setup_py("needs = ['a']\nneeds.append('b')\nsetup(install_requires=needs)")}, 0),
        ({"setup.py": setup_py("needs = ['a']\nneeds.append('widget')\nsetup(install_requires=needs)")}, 3),
        ({"setup.py": setup_py("needs = ['a']\nneeds.insert(0, more)\nsetup(install_requires=needs)")}, 3),
        ({"Cargo.toml": cargo_toml('widget = "1"')}, 3),
        ({"Cargo.toml": cargo_toml('widget = "1"'), "Cargo.lock": cargo_lock(widget="2.0.0")}, 3),
        ({"a/Cargo.toml": cargo_toml('widget = "2.0"'), "Cargo.lock": cargo_lock(widget="2.1.0")}, 0),
        ({"a/Cargo.toml": cargo_toml('widget = "2"').replace("app", "apart"), "Cargo.lock": cargo_lock(widget="2.0.0")}, 3),
        ({"a/Cargo.toml": cargo_toml("w.workspace = true"), "Cargo.toml": '[workspace.dependencies]\nw = {package = "widget", version = "1"}'}, 3),
        ({"Cargo.toml": "[target.'cfg(unix)'.dev-dependencies]\nwidget = \"1\""}, 3),
    ],
)  # fmt: skip
def test_a_manifest_is_settled_only_by_its_own_lock_file(audit, files, code):
    result = audit(UNRELATED | files)
    assert (result.code, result.json["unread"]) == (code, [])


def test_an_ecosystem_with_nothing_locked_does_not_pass(site, audit):
    files = {"pyproject.toml": pyproject("other"), "yarn.lock": 'a@^1:\n  version "1.0.0"\n'}
    assert "pyproject.toml: it has no lock file" in audit(files, format="text").out
    assert audit(files).code == 3
    site.source["packages"] = ["pkg:npm/widget"]
    assert audit(files).code == 0


def test_a_failed_export_locks_nothing(audit):
    assert audit({"requirements.txt": "", "package.json": {}}).code == 2
    assert audit({"pyproject.toml": pyproject("other")}).code == 3
    assert audit(OTHER).code == 0


def test_a_member_is_audited_with_its_workspaces_lock_file(audit, project, monkeypatch):
    files = {"a/package.json": wants("^1"), "b/package.json": wants("^1")}
    files["package-lock.json"] = npm_lock("a", widget="1.0.0")
    assert audit(files, "a").json["files"] == ["a/package.json", "package-lock.json"]
    assert audit(files, "b").json["files"] == ["b/package.json"]
    monkeypatch.chdir(project / "a")
    assert [row["file"] for row in audit({}).json["audit"]] == ["../package-lock.json"]


@pytest.mark.parametrize(
    ("name", "content", "covered"),
    [
        ("a/uv.lock", "<<<<<<< ours", True),
        ("a/requirements.txt", "-r gone.txt", True),
        ("a/pins.txt", "a==1\nb==2\nwidget 1.0", True),
        ("a/setup.py", setup_py("print 'old'"), True),
        ("pixi.lock", "", True),
        ("environment.yml", "dependencies:\n- widget", True),
        ("app.cdx.xml", "<bom/>", True),
        ("a/package.json", "{", False),
        ("deno.json", '{"imports": {"w": "npm:widget@1"}}', False),
        ("deno.lock", "{}", False),
        ("Gemfile.lock", "", False),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_hides_no_other(
    site, audit, name, content, covered
):
    site.source["packages"] = ["pkg:pypi/widget"]
    result = audit({"requirements.txt": GOOD, name: content})
    assert [(row["file"], row["covered"]) for row in result.json["unread"]] == [(name, covered)]
    assert result.code == (3 if covered else 0)
    assert f"Not read:\n  {name}" in audit({}, format="text").out
    assert audit(BAD).code == 1
    assert audit({}, name).code == 2


def test_when_no_file_can_be_read_the_audit_cannot_run(audit):
    result = audit({"a/uv.lock": "\n<<<<<<< ours"}, format="text")
    assert (result.code, "a/uv.lock:2: this is not valid TOML" in result.err) == (2, True)


def test_many_files_are_listed_by_folder(audit):
    out = audit(UNRELATED | {"requirements.txt": GOOD, "a/b/pins.txt": GOOD}, format="text").out
    assert out.startswith(
        "Read:\n  ./: requirements.txt\n  a/b/: pins.txt\n"
        "  docs/: Cargo.lock, requirements.txt, yarn.lock\n"
    )


def test_every_file_with_the_version_is_named(audit):
    (row,) = audit({"requirements.txt": BAD, "a/requirements.txt": f"\n{BAD}"}).json["audit"]
    assert row["also_in"] == [{"file": "a/requirements.txt", "line": 2}]


def test_what_gitignore_names_is_left_out_unless_it_is_tracked(audit):
    files = {".gitignore": "build/\n*.lock\n*.log.txt", "requirements.txt": GOOD, "a.log.txt": ""}
    files |= {"build/requirements.txt": BAD, "a/uv.lock": uv_lock(widget="1.0.0")}
    git("init")
    result = audit(files)
    assert result.code == 0
    assert [row["path"] for row in result.json["passed_over"]] == ["a/uv.lock", "build"]
    assert (audit({}, "build").code, audit({}, "a/uv.lock").code) == (1, 1)
    assert audit({"a/requirements.txt": GOOD}, "a").code == 0
    git("add", "-f", "build", "a")
    result = audit({})
    assert result.json["files"][1:] == ["a/requirements.txt", "a/uv.lock", "build/requirements.txt"]
    assert audit({"kbgen-audit.toml": 'exclude = ["build/", "/a/*.lock"]'}).code == 0


def test_the_walk_ignores_what_git_does(write, project):
    rng = random.Random(1)
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/", "a/b/c/"]
    write({f"{folder}{name}": "" for folder in folders for name in ("go.mod", "uv.lock")})
    git("init")
    shapes = [
        "*",
        "*/",
        "a",
        "a/",
        "/a",
        "b/",
        "a/b",
        "a/*",
        "a/**",
        "**/a",
        "**/b/a",
        "a/**/c",
        "*.lock",
    ]
    shapes += [
        "go.mod",
        "/go.mod",
        "a/go.mod",
        "*/uv.lock",
        "[ab]",
        "a/b/",
        "# a",
        "b  ",
        "a/**/*.mod",
    ]
    for _ in range(60):
        rules = {
            f"{folder}.gitignore": "\n".join(
                rng.choice(("", "!")) + shape for shape in rng.sample(shapes, rng.randrange(5))
            )
            for folder in ("", "a/")
        }
        write(rules)
        expected = git("ls-files", "--others", "--exclude-per-directory=.gitignore").split()
        found = [each.file.as_posix() for each in walk(Path(), AuditSettings()).candidates]
        assert sorted(found) == sorted(set(expected) - set(rules)), rules


def test_links_in_a_circle_or_out_of_the_project_are_not_followed(audit, write, project):
    write({"requirements.txt": GOOD, "../outside/requirements.txt": BAD, "a/b": ""})
    for link, target in (
        ("a/up", ".."),
        ("self", "self"),
        ("out", "../outside"),
        ("n.txt", "n.txt"),
    ):
        (project / link).symlink_to(target)
    result = audit({})
    assert (result.code, result.json["files"]) == (0, ["requirements.txt"])
    assert [row["path"] for row in result.json["passed_over"]] == ["out"]
    (project / "a/requirements.txt").symlink_to("../../outside/requirements.txt")
    (project / "a/uv.lock").symlink_to("uv.lock")
    os.mkfifo(project / "a/yarn.lock")
    os.mkfifo(project / "a/pipe.txt")
    result = audit({})
    unread = [row["file"] for row in result.json["unread"]]
    assert (result.code, unread) == (3, ["a/requirements.txt", "a/uv.lock", "a/yarn.lock"])


def test_an_environment_is_read_and_not_run(audit, project):
    info = "env/lib/python3.12/site-packages/widget-9.dist-info"
    files = {f"{info}/METADATA": "Name: Widget\nVersion: 1.0.0\n\nVersion: 2.0.0\n"}
    files |= {"env/pyvenv.cfg": "include-system-site-packages = false", "requirements.txt": GOOD}
    result = audit(files, "--env", "env")
    assert (result.code, result.json["files"], result.json["packages"]) == (1, ["env"], 1)
    assert audit({f"{info}/METADATA": "Name: widget\nVersion: 2.0.0"}, "--env=env").code == 0
    assert audit({f"{info}/direct_url.json": {"vcs_info": {}}}, "--env=env").code == 3
    (project / info / "direct_url.json").unlink()
    assert audit({"env/pyvenv.cfg": "include-system-site-packages = true"}, "--env=env").code == 3
    (project / info / "METADATA").unlink()
    assert audit({}, "--env", Path(info).parent).code == 3
    assert "--env env" in audit({}, "env").err


@pytest.mark.parametrize(
    ("given", "code"),
    [
        (BAD.encode("utf-16"), 1),
        (GOOD.encode(), 0),
        (b'{"bomFormat": "CycloneDX", "components": [{"purl": "pkg:npm/widget@1.0.0"}]}', 1),
        (b"\n", 2),
    ],
)
def test_standard_input(audit, monkeypatch, given, code):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given)))
    result = audit(BAD, "-", format="text")
    assert result.code == code
    assert "standard input" in result.out + result.err
