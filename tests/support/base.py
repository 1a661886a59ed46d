"""A knowledge base on disk, and the real command line run on it."""

import contextlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

import yaml

from kbgen.cli.main import main
from tests.support.upstream import HOME


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rules(self):
        """The rule of each diagnostic, from a run with `--format json`."""
        return [found["rule"] for found in self.json["diagnostics"]]

    def checks(self, *kinds):
        return [check for check in self.json["checks"] if not kinds or check["kind"] in kinds]

    def statuses(self, *kinds):
        return [check["status"] for check in self.checks(*kinds)]


def run(*args):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = main([str(arg) for arg in args])
        except SystemExit as stop:
            code = stop.code
    return Run(code, out.getvalue(), err.getvalue())


class KnowledgeBase:
    """Has one source, `widget`, whose repository is the `upstream` fixture's."""

    def __init__(self, root: Path):
        self.root = root
        (root / "findings").mkdir(parents=True)
        self.configure()

    def configure(self, top=None, **widget):
        """Write kbgen.yml: `widget` are that source's settings, `top` replaces top-level ones."""
        source = {key: value for key, value in {"repo": HOME, **widget}.items() if value}
        config = {"format": 1, "title": "Widget findings", "sources": {"widget": source}}
        self.write("kbgen.yml", yaml.safe_dump(config | (top or {}), sort_keys=False))

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def finding(self, *receipts, id="one", body="The explanation.\n", **fields):
        """Write a valid finding whose channel isn't checked. A field set to None is left out."""
        front = {
            "title": "The widget retries",
            "source": "widget",
            "date": "2026-06-01",
            "channel": "docs-only",
            "half": "defect",
            "consequence": "Cap the retries.",
            "receipts": list(receipts) or None,
            **fields,
        }
        # Through JSON, so that a value used twice isn't written as a YAML alias.
        front = json.loads(json.dumps({k: v for k, v in front.items() if v is not None}))
        text = yaml.safe_dump(front, sort_keys=False, allow_unicode=True, width=10_000)
        return self.write(f"findings/{id}.md", f"---\n{text}---\n{body}")

    def run(self, *args):
        return run("-C", self.root, *args)

    def verify(self, where, *args):
        """`kbgen verify --format json` on an Upstream, a URL or a checkout's path."""
        place = getattr(where, "url", where)
        return self.run("verify", "--format", "json", "--repo", f"widget={place}", *args)
