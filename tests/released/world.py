"""A copy of a release's base, beside the upstream that it cites."""

import shutil
from pathlib import Path

import yaml

from tests.support.base import run
from tests.support.upstream import Upstream

FIXTURES = Path(__file__).with_name("fixtures")
RELEASES = ["8b4d1b2", "ce2121c"]


def promises(release):
    return yaml.safe_load((FIXTURES / release / "promises.yml").read_text())


class World:
    def __init__(self, release, folder):
        self.release = release
        self.stored = FIXTURES / release
        self.root = shutil.copytree(self.stored / "base", folder / "base")
        self.site = folder / "site"
        upstream = Upstream(folder / "upstream")
        history = (FIXTURES / "upstream.fast-export").read_text()
        upstream.git("fast-import", "--quiet", stdin=history)
        self.repo = f"--repo=widget={upstream.url}"

    def run(self, *args):
        return run("-C", self.root, *args)

    def build(self):
        done = self.run("build", self.repo, "--out", self.site)
        assert done.code == 0, done.out + done.err
        return self.site

    def edit(self, name, old, new):
        path = self.root / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")
