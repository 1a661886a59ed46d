"""This repository's workflows, and those that `init` writes."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from kbgen.cli.main import make_parser
from tests.support.base import run

PROJECT = Path(__file__).parents[1]
FROM = "git+https://forge.example/team/kbgen@v1"


def workflows_in(root):
    paths = sorted(root.glob(".github/workflows/*.yml"))
    return {path.stem: yaml.load(path.read_text(), yaml.BaseLoader) for path in paths}


@pytest.fixture(params=["ours", "init"])
def workflows(request, tmp_path):
    run("init", tmp_path, "--install-from", FROM)
    return workflows_in(PROJECT if request.param == "ours" else tmp_path)


def steps(workflow, uses=""):
    found = [step for job in workflow["jobs"].values() for step in job.get("steps", ())]
    return [step for step in found if step.get("uses", "").startswith(uses)]


def commands(workflow):
    return [step for step in steps(workflow) if step.get("run", "").startswith("kbgen ")]


def arguments(script, url="https://team.example.org/findings"):
    return shlex.split(script.partition(">")[0].replace("$SITE_URL", url))[1:]


def test_every_command_parses_and_has_the_token_of_its_own_forge(workflows):
    found = [step for workflow in workflows.values() for step in commands(workflow)]
    assert len(found) > 3
    for step in found:
        assert make_parser().parse_args(arguments(step["run"])).run
        assert step["env"]["KBGEN_TOKEN"] == "${{ github.token }}"
        assert step["env"]["KBGEN_TOKEN_URL"] == "${{ github.server_url }}"


def test_every_hook_parses():
    hooks = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    assert hooks and all(make_parser().parse_args(arguments(h["entry"])).run for h in hooks)


def test_a_pull_request_builds_nothing_and_saves_no_cache(workflows):
    workflow = workflows["verify"]
    assert "pull_request" in workflow["on"] and workflow["permissions"] == {"contents": "read"}
    assert {arguments(step["run"])[0] for step in commands(workflow)} <= {"verify", "review"}
    assert steps(workflow, "actions/cache/restore@") and not steps(workflow, "actions/cache@")
    for step in steps(workflow, "actions/cache/save@"):
        assert "github.event_name != 'pull_request'" in step["if"]


def test_this_repository_is_verified_on_every_change():
    assert {"push", "pull_request"} <= set(workflows_in(PROJECT)["verify"]["on"])


def test_the_weekly_run_checks_the_list_of_reviews(workflows):
    (weekly,) = [workflow for workflow in workflows.values() if "schedule" in workflow["on"]]
    scripts = [step["run"] for step in commands(weekly)]
    assert scripts[:2] == ["kbgen verify --format github", "kbgen review --check --format github"]
    assert steps(weekly, "actions/cache/save@")


def test_only_the_weekly_run_can_be_switched_off_and_it_publishes(workflows):
    assert [name for name in workflows if "schedule" in workflows[name]["on"]] == ["weekly"]
    assert workflows["weekly"]["jobs"]["publish"]["uses"] == "./.github/workflows/publish.yml"
    assert "workflow_call" in workflows["publish"]["on"]


def test_publishing_fetches_the_history_that_dates_the_news(workflows):
    (checkout,) = steps(workflows["publish"], "actions/checkout@")
    assert checkout["with"]["fetch-depth"] == "0"


def test_a_new_base_gets_the_actions_that_dependabot_keeps_current_here(tmp_path):
    """Dependabot doesn't read the templates, so this fails until they are updated too."""

    def actions(root):
        found = [step for workflow in workflows_in(root).values() for step in steps(workflow)]
        return {step["uses"] for step in found if "uses" in step}

    run("init", tmp_path)
    assert actions(tmp_path) <= actions(PROJECT)
    unpinned = {name for name in actions(tmp_path) if not re.search("@[0-9a-f]{40}$", name)}
    assert unpinned <= {"actions/configure-pages@v6"}
    for root in (tmp_path, PROJECT):
        (update,) = yaml.safe_load((root / ".github/dependabot.yml").read_text())["updates"]
        assert update["package-ecosystem"] == "github-actions"


def test_publishing_waits_for_an_outage_to_end(kb, upstream, server):
    (step,) = commands(workflows_in(PROJECT)["publish"])
    run("init", kb.root, "--install-from", FROM)
    assert commands(workflows_in(kb.root)["publish"]) == [step]
    kb.finding(upstream.link(upstream.commit({"f": "x\n"}), "f", 1), f"{upstream.home}/pull/7")

    def publish(*more):
        return kb.run(*arguments(step["run"]), f"--repo=widget={server.url}", *more)

    def site():
        return {path: path.read_bytes() for path in (kb.root / "build").rglob("*.html")}

    first = publish()
    assert (first.code, "1 unchecked" in first.out) == (0, True)
    assert re.search(rb'href="/findings/', (kb.root / "build/404.html").read_bytes())
    before = site()
    server.fault = lambda request: request.reply(500)
    for flags in ((), ("--keep-going",)):
        refused = publish(*flags)
        assert (refused.code, site() == before) == (3, True)
        assert "widget could not be read" in refused.out + refused.err
    assert publish("--allow-outage", "wigdet").code == 2
    assert (publish("--allow-outage", "Widget").code, site() == before) == (0, False)


def test_actionlint_accepts_them(tmp_path, program):
    actionlint = program("actionlint", "micromamba install -c conda-forge actionlint")
    run("init", tmp_path / "a")
    run("init", tmp_path / "b", "--install-from", FROM + "#subdirectory=a&b")
    files = [*tmp_path.glob("*/.github/workflows/*"), *PROJECT.glob(".github/workflows/*")]
    done = subprocess.run([actionlint, *files], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "") and len(files) > 6
