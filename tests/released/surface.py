"""Describes what users can rely on as plain data, and compares two such descriptions.

To describe a release, check it out in OLD and run this from the top of the repository:

    PYTHONPATH=OLD python -P -c 'import kbgen, sys; sys.path.insert(0, "."); \\
        from tests.released.surface import main; main()' RELEASE
"""

import argparse
import json
import os
import pkgutil
import re
import sys
import tempfile
import tomllib
from pathlib import Path

import yaml

import kbgen
from kbgen.cli.main import make_parser
from tests.released.world import World
from tests.support.servers import Index


def broken(old, new, at=""):
    """A line for each thing in `old` that `new` has dropped or changed. None is anything."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            here = f"{at} > {key}" if at else key
            if key not in new:
                yield f"{here} is gone"
            elif key == "must be given":
                yield from (f"{here} now has {name}" for name in new[key] if name not in value)
            else:
                yield from broken(value, new[key], here)
    elif isinstance(old, list) and isinstance(new, list):
        yield from (f"{at} has lost {item}" for item in old if item not in new)
    elif at.endswith("> values") and (old, new) == (1, "?"):
        return  # An argument that became optional may still be given.
    elif old is not None and old != new:
        yield f"{at} was {old!r}, and is {new!r}"


def commands(world):
    return dict(arguments(make_parser()))


def arguments(parser):
    flags, positionals = {}, []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from arguments(command)
            continue
        facts = {"values": 1 if action.nargs is None else action.nargs}
        if isinstance(action, argparse._AppendAction):
            facts["repeatable"] = True
        if action.choices:
            facts["choices"] = list(action.choices)
        if type(action.default) in (str, int) and action.default != argparse.SUPPRESS:
            facts["default"] = action.default
        if not action.option_strings:
            positionals.append(f"argument {len(positionals) + 1}")
        for name in action.option_strings or positionals[-1:]:
            flags[name] = facts
    required = [a.option_strings[0] for a in parser._actions if a.required and a.option_strings]
    required += [
        f"argument {number}"
        for number, action in enumerate((a for a in parser._actions if not a.option_strings), 1)
        if action.nargs not in ("?", "*")
    ]
    yield parser.prog, flags | {"must be given": required}


def entry_points(world):
    top = Path(kbgen.__file__).parent.parent
    project = tomllib.loads((top / "pyproject.toml").read_text())["project"]
    hooks = yaml.safe_load((top / ".pre-commit-hooks.yaml").read_text())
    scripts, plugins = project["scripts"], project["entry-points"]["mkdocs.plugins"]
    return {
        "scripts": [name for name in scripts if callable(pkgutil.resolve_name(scripts[name]))],
        "mkdocs plugins": {
            name: {key: option.default for key, option in pkgutil.resolve_name(to).config_scheme}
            for name, to in plugins.items()
        },
        "pre-commit hooks": {hook["id"]: hook["entry"] for hook in hooks},
    }


def rules(world):
    [run] = world.run("validate", "--format", "sarif").json["runs"]
    return sorted(rule["id"] for rule in run["tool"]["driver"]["rules"])


def schemas(world):
    assert world.run("schema").code == 0
    described = {}
    for path in sorted(world.root.glob("schema/*.json")):
        schema = json.loads(path.read_text())
        described[path.name] = grouped(declared(schema, schema.get("$defs", {})))
    return described


def declared(schema, definitions, at="$"):
    """Pairs of an object's path and one of its keys, or of a value's path and one of its choices."""
    if not isinstance(schema, dict):
        return
    if "$ref" in schema and (name := schema["$ref"].rpartition("/")[2]) != "JsonValue":
        yield from declared(definitions[name], definitions, at)
    for choice in [schema["const"]] if "const" in schema else schema.get("enum", ()):
        yield f"{at} is one of", choice
    for key, value in schema.get("properties", {}).items():
        yield at, key
        yield from declared(value, definitions, f"{at}.{key}")
    # A list has the path of its items, since authors may write one item for a list of one.
    for part in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), schema.get("items")):
        yield from declared(part, definitions, at)
    for value in (
        schema.get("additionalProperties"),
        *schema.get("patternProperties", {}).values(),
    ):
        yield from declared(value, definitions, f"{at}.*")


def printed(value, at="$", found=None):
    """For each object's path, its keys and the type that each holds: None if it was always null."""
    found = {} if found is None else found
    if isinstance(value, list):
        for item in value:
            printed(item, at, found)
    elif isinstance(value, dict):
        types = found.setdefault(at, {})
        for key, item in value.items():
            types[key] = types.get(key) if item is None else type(item).__name__
            printed(item, f"{at}.{key}", found)
    return found


def grouped(pairs):
    groups = {}
    for key, value in pairs:
        if value not in groups.setdefault(key, []):
            groups[key].append(value)
    return groups


def json_output(world):
    def output(*args):
        return printed(world.run(*args, "--format", "json").json)

    outputs = {
        "verify": output("verify", world.repo),
        "drift": output("drift", world.repo),
        "probe": output("probe", "retrying"),
    }
    if world.release != "8b4d1b2":
        published = world.stored / "findings.json"
        outputs["applies"] = output("applies", world.repo)
        outputs["audit"] = output("audit", "--from", published, "--package=pkg:pypi/widget@1.0.0")
    return outputs


def long_lists(world):
    for number in range(50):
        guide = f"---\ntitle: Guide {number}\nkind: guide\ndate: 2026-01-01\n---\nText.\n"
        (world.root / f"findings/guide-{number}.md").write_text(guide)
    built = world.build()
    return sorted(path.relative_to(built).as_posix() for path in built.glob("browse/**/*.html"))


def site(world):
    built = world.build()
    files = sorted(path.relative_to(built).as_posix() for path in built.rglob("*.*"))
    # Only the site's own pages link to these.
    inner = re.compile(r"^(assets/|pagefind/|\.)|/(filters|releases|states)\.json$")

    def find(pattern, name):
        return re.findall(pattern, (built / name).read_text(encoding="utf-8"))

    return {
        "addresses": [name for name in files if not inner.search(name)],
        "anchors": {
            name: find(r' id="((?:receipt|search|fix|in)-[^"]+)"', name)
            for name in ("findings/sends-twice/index.html", "findings/sends-twice/releases.html")
        },
        "feed ids": find(r"<id>([^<]+)</id>", "feed.xml"),
        "findings.json": printed(json.loads((built / "findings.json").read_bytes())),
    }


PARTS = {
    part.__name__: part
    for part in (commands, entry_points, rules, schemas, json_output, site, long_lists)
}


def main():
    index = Index()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(KBGEN_CACHE_DIR=f"{folder}/cache", PIP_INDEX_URL=index.url)
        world = World(sys.argv[1], Path(folder))
        # Through JSON, so that a value used twice isn't written as a YAML alias.
        surface = json.loads(json.dumps({name: part(world) for name, part in PARTS.items()}))
    print(yaml.safe_dump(surface, sort_keys=False, default_flow_style=None, width=90), end="")
