import json
import os
import re
import shlex
import subprocess

import jsonschema
import pytest
import yaml

from kbgen.cli.main import COMMANDS
from kbgen.records.base import load_base
from kbgen.schemas import schema_files
from tests.authoring.samples import LINES, contents
from tests.support.base import run
from tests.support.upstream import HOME

FROM = "git+https://forge.example/team/kbgen@v1"


def workflows(root):
    paths = sorted(root.glob(".github/workflows/*.yml"))
    return {path.stem: yaml.load(path.read_text(), yaml.BaseLoader) for path in paths}


def scripts(workflow):
    return [
        s["run"] for job in workflow["jobs"].values() for s in job.get("steps", ()) if "run" in s
    ]


def test_a_new_base_validates_verifies_and_builds(tmp_path):
    assert run("init", tmp_path / "a/b", "--title", "It's: ours #1").code == 0
    for command in ("validate", "verify", "build"):
        assert run("-C", tmp_path / "a/b", command).code == 0
    assert load_base(tmp_path / "a/b").config.title == "It's: ours #1"
    assert "Getting started" not in (tmp_path / "a/b/build/index.html").read_text()


def test_the_schema_hint_leads_to_a_schema_that_the_settings_meet(tmp_path):
    run("init", tmp_path, "--source", f"{HOME}.git", "--source", "b=git@forge.example:x/y")
    text = (tmp_path / "kbgen.yml").read_text()
    schema = tmp_path / re.search(r"\$schema=(\S+)", text)[1]
    jsonschema.validate(yaml.safe_load(text), json.loads(schema.read_text()))
    assert list(load_base(tmp_path).config.sources) == ["widget", "b"]


def test_init_adds_what_is_missing_and_overwrites_nothing(kb):
    kb.finding(LINES)
    kb.write(".gitignore", "mine\n")
    before = contents(kb.root)
    assert run("init", kb.root, "--dry-run").code == 0 and contents(kb.root) == before
    assert run("init", kb.root, "--title", "Other").code == 2
    assert run("init", kb.root).code == 0
    assert contents(kb.root).items() > before.items()
    assert not (kb.root / "findings/getting-started.md").exists()


@pytest.mark.parametrize("given", [FROM, f"kbgen @ {FROM}", FROM.removeprefix("git+")])
def test_the_workflows_install_from_the_address(tmp_path, given):
    run("init", tmp_path, "--install-from", given)
    assert [scripts(w)[0] for w in workflows(tmp_path).values()] == [f"pip install {FROM}\n"] * 3


@pytest.mark.parametrize(
    "given", ["kbgen", "kbgen==1.0", "", "https://a.example/${{ x }}", "https://me:pw@a.example/k"]
)
def test_a_bare_name_or_a_password_is_refused(tmp_path, given):
    refused = run("init", tmp_path / "kb", "--install-from", given)
    assert refused.code == 2 and "me:pw" not in refused.err and not (tmp_path / "kb").exists()


@pytest.mark.parametrize(("variable", "installs"), [("", False), ("kbgen", False), (FROM, True)])
def test_without_an_address_a_workflow_needs_one_in_a_variable(tmp_path, variable, installs):
    run("init", tmp_path)
    script = 'pip() { echo "pip $*"; }\n' + scripts(workflows(tmp_path)["verify"])[0]
    env = {**os.environ, "FROM": variable}
    done = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, text=True)
    assert (done.returncode == 0) == installs == (f"pip install {variable}" in done.stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example(command):
    assert f"kbgen {command}" in run(command, "--help").out.partition("example")[2]


def test_new_writes_a_draft_that_says_what_is_left(kb):
    assert kb.run("new", "Jobs don't stop: #1 bug", "--date", "21 Sep 2026").code == 0
    text = (kb.root / "findings/jobs-dont-stop-1-bug.md").read_text()
    assert "date: 2026-09-21\n" in text and "source: widget\n" in text
    checked = kb.run("validate", "--format", "json")
    assert checked.code == 0
    assert [d["message"].split("`")[1] for d in checked.json["diagnostics"]] == [
        "channel",
        "half",
        "consequence",
        "receipts",
    ]
    (record,) = load_base(kb.root).records
    assert (record.meta.title, record.meta.status) == ("Jobs don't stop: #1 bug", "draft")


def test_new_can_start_a_guide(kb):
    kb.run("new", "Replay", "--kind", "guide", "--source", "WIDGET")
    (record,) = load_base(kb.root).records
    assert (record.meta.kind, record.meta.source) == ("guide", "widget")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--id", "ONE"], "already has the id"),
        (["--id", "../x"], "can't be an id"),
        (["--source", "wigdet"], "did you mean `widget`?"),
        (["--half", "defct"], "did you mean `defect`?"),
        (["--date", "03/04/2026"], "ambiguous"),
        (["--dry-run"], "+title: A title"),
    ],
)
def test_new_writes_nothing_when_it_refuses_or_rehearses(kb, flags, said):
    kb.finding(LINES)
    before = contents(kb.root)
    done = kb.run("new", "A title", *flags)
    assert said in done.err + done.out and contents(kb.root) == before


def test_init_defaults_to_here_and_an_id_may_be_a_files_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Next: `kbgen new" in run("init").out
    assert "Wrote findings/retries.md. " in run("new", "It retries", "--id", "retries.md").out


def test_the_commands_in_agents_md_run(tmp_path, upstream, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1767398400")  # 3 January 2026
    commit = upstream.commit({"jobs.py": "def run():\n    return timeout(30)\n"}, "Time out (#1)")
    upstream.tag("v1.0.0")
    fix = upstream.commit({"jobs.py": "def run():\n    return 0\n"})
    run("init", tmp_path / "kb", "--source", HOME)
    monkeypatch.chdir(tmp_path / "kb")
    text = (tmp_path / "kb/AGENTS.md").read_text()
    commands = re.findall(r"(?:^|`)kbgen ([^`\n]+)", text, re.M)
    assert len(commands) == 9
    values = {"COMMIT": commit, "ID": "timeout", "PATH": "jobs.py", "PATTERN": "retry"}
    values["WORDS IN THE CODE"] = "timeout(30)"
    for command in commands:
        words = [values.get(word, word) for word in shlex.split(command)]
        if "--fixed" in words:
            words[words.index(commit)] = fix
        done = run(*words, "--repo", f"widget={upstream.url}", "--format", "json")
        assert (done.code, done.json["format"]) == (0, 1), done.out
    assert "--model-labelled" in text and "--model-labelled" in run("review", "--help").out


def test_init_keeps_an_agents_md_that_is_there(tmp_path):
    (tmp_path / "AGENTS.md").write_text("Ours.\n")
    assert "Kept" in run("init", tmp_path).out
    assert (tmp_path / "AGENTS.md").read_text() == "Ours.\n"


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["verify", "--format", "json", "--nonsense"], "unrecognized arguments: --nonsense"),
        (["--format=json", "nonsense"], "invalid choice"),
        (["changes", "--since", "--format", "json"], "expected one argument"),
        (["new", "--format", "json"], "needs a TITLE"),
        (["verify", "--format", "json", "--repo", "https://me:pw@a.example/k"], "a.example/k"),
    ],
)
def test_a_command_that_cannot_run_says_so_as_json(kb, args, said):
    done = kb.run(*args)
    assert done.code == 2 and said in done.json["error"]["message"] and said in done.err
    assert "me:pw" not in done.out
    jsonschema.validate(done.json, json.loads(schema_files()["error.schema.json"]))


@pytest.mark.parametrize("flags", [[], ["--format"], ["--format", "json", "--format", "text"]])
def test_otherwise_an_error_leaves_standard_output_empty(kb, flags):
    done = kb.run("verify", "--nonsense", *flags)
    assert (done.code, done.out) == (2, "")
