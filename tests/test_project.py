"""The docs, the schemas and the public API agree with the code."""

import ast
import json
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import jsonschema
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import kbgen
from kbgen import limits
from kbgen.cli import reference
from kbgen.cli.main import COMMANDS
from kbgen.records import config, models
from kbgen.records.diagnostics import RULES
from kbgen.schemas import schema_files
from tests.support.base import run
from tests.support.upstream import HOME, numbered

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def doc(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def schema(name):
    return json.loads((ROOT / "schema" / f"{name}.schema.json").read_text())


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", doc(page), re.S)[1]


def test_the_schemas_are_current():
    stored = {path.name: path.read_text() for path in (ROOT / "schema").iterdir()}
    assert stored == schema_files(), "run `kbgen schema`"


def test_the_command_reference_is_current():
    written = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert written == reference.render(), "run `make docs`"


@pytest.mark.parametrize("command", COMMANDS)
def test_the_command_reference_has_every_option(command):
    section = doc("commands").split(f"\n## {command}\n")[1].split("\n## ")[0]
    usage = run(command, "--help").out.partition("\n\n")[0]
    flags = set(re.findall(r"--[a-z-]+", usage)) - {"--debug"}
    assert flags <= set(re.findall(r"--[a-z-]+", section))


def test_the_schemas_take_what_an_editor_reads():
    def as_json(text):
        return json.loads(json.dumps(yaml.safe_load(text), default=str))

    jsonschema.validate(as_json((ROOT / "kbgen.yml").read_text()), schema("config"))
    for path in (ROOT / "findings").glob("*.md"):
        front = as_json(path.read_text().split("---\n")[1])
        jsonschema.validate(front, schema("record"))
    jsonschema.validate({"status": "draft", "receipts": [HOME]}, schema("record"))
    for wrong in ({"title": "Only this"}, front | {"half": "neither"}, front | {"titel": "x"}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema("record"))


def test_reports_fit_their_schemas(kb, upstream):
    commit = upstream.commit({"f": numbered(3)})
    upstream.tag("v1.0.0")
    search = {"pattern": "line", "at": commit, "expect": "none"}
    kb.finding(upstream.link(commit, "f", 1), versions=["1.0.0"], searches=[search])
    jsonschema.validate(kb.verify(upstream).json, schema("report"))
    drift = kb.run("drift", "--format=json", "--repo", f"widget={upstream.url}")
    jsonschema.validate(drift.json, schema("drift"))


def test_every_rule_is_explained_with_its_severity():
    listed = dict(re.findall(r"^\| `([a-z-]+)` \| (\w+) \|", doc("rules"), re.M))
    assert listed == {name: rule.severity for name, rule in RULES.items()}


@pytest.mark.parametrize(
    "model",
    [
        models.FrontMatter,
        models.Receipt,
        models.Search,
        models.Correction,
        config.Config,
        config.Source,
    ],
)
def test_every_field_is_documented(model):
    assert [name for name in model.model_fields if f"`{name}`" not in doc("records")] == []


def test_the_documented_record_and_settings_are_valid(kb):
    kb.write("kbgen.yml", example("records", "yaml"))
    kb.write("findings/example.md", example("records", "markdown"))
    assert kbgen.validate(kb.root).diagnostics == ()


def test_the_limits_are_stated():
    for name, value in vars(limits).items():
        if name.isupper() and name != "MIB":
            stated = f"{value // limits.MIB:,} MiB" if "BYTES" in name else f"{value:,}"
            assert stated in doc("limits"), name


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_and_a_place_in_the_manual(command):
    assert f"kbgen {command}" in run(command, "--help").out.partition("example")[2]
    assert any(f"kbgen {command}" in page.read_text() for page in PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_flags_in_the_manual_exist(page):
    text = page.read_text()
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub("`[^`\n]*`", "", text)):
        assert (page.parent / target).exists(), target
    for command, rest in re.findall(rf"kbgen ({'|'.join(COMMANDS)}) ([^`\n#]*)", text):
        for flag in re.findall(r"(?<!\S)--[a-z-]+", rest):
            assert flag in run(command, "--help").out, (command, flag)


def test_the_docs_list_exactly_the_public_api():
    assert sorted(re.findall(r"^\| `(\w+)", doc("api"), re.M)) == sorted(kbgen.__all__)
    assert all(getattr(kbgen, name) for name in kbgen.__all__)


def test_the_api(kb, upstream, monkeypatch, capsys):
    commit = upstream.commit({"f": numbered(3)})
    upstream.commit({"f": "top\n" + numbered(3)})
    kb.finding(upstream.link(commit, "f", 2))
    repos = {"widget": upstream.path}
    (check,) = kbgen.verify(kbgen.load(kb.root / "findings"), repos=repos).checks
    assert (check.status, check.excerpt.text) == ("verified", "line number 2")
    assert [d.place.start for d in kbgen.drift(kb.root, ["main"], repos=repos).drift] == [3]
    with pytest.raises(kbgen.KbgenError, match="unchecked"):
        kbgen.build(kb.root, offline=True, strict=True)
    assert kbgen.build(kb.root, repos=repos).exit_code() == 0
    assert (kb.root / "build/findings/one/index.html").is_file()
    assert capsys.readouterr() == ("", "")
    monkeypatch.chdir(kb.root)
    exec(example("api", "python"))
    assert capsys.readouterr().out == "one lines unchecked\n"


def test_version_and_completion():
    assert run("--version").out == f"kbgen {kbgen.__version__}\n"
    assert "--changed-since" in run("completion", "bash").out


def test_every_import_is_declared_and_locked():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"]}
    imported = set()
    for path in (ROOT / "kbgen").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None) or node.names[0].name
                imported.add(module.partition(".")[0])
    providers = packages_distributions()
    for module in imported - {"kbgen", *sys.stdlib_module_names}:
        assert declared & set(map(canonicalize_name, providers[module])), module
    locked = re.findall(r"^([\w-]+)==", (ROOT / "requirements/runtime.txt").read_text(), re.M)
    assert declared <= set(locked)


def test_a_class_name_means_one_thing():
    """The types of the JSON formats take the names of what they spell out."""
    homes = {}
    for path in (ROOT / "kbgen").rglob("*.py"):
        nodes = [
            node for node in ast.parse(path.read_bytes()).body if isinstance(node, ast.ClassDef)
        ]
        if "TypedDict" not in path.read_text("utf-8"):
            for node in nodes:
                homes.setdefault(node.name, []).append(path.name)
    assert [name for name in homes if len(homes[name]) > 1 and name[0] != "_"] == []
