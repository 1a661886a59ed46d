"""A real git repository that plays the upstream."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

HOME = "https://github.com/acme/widget"


class Upstream:
    """Commits are an hour apart from 1 January 2026, unless given a day or a time with `on`."""

    def __init__(self, path: Path, home=HOME, object_format="sha1"):
        self.path = path
        self.home = home
        self.clock = datetime(2026, 1, 1, tzinfo=UTC)
        path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main", f"--object-format={object_format}")
        with (path / ".git" / "config").open("a") as config:
            config.write("[uploadpack]\n\tallowFilter = true\n")

    @property
    def url(self):
        return self.path.as_uri()

    def git(self, *args, on=None, check=True, stdin=None):
        if on:
            self.clock = datetime.fromisoformat(on if "T" in on else f"{on}T12:00").replace(
                tzinfo=UTC
            )
        elif args[0] in ("commit", "merge", "cherry-pick", "revert"):
            self.clock += timedelta(hours=1)
        env = {
            "PATH": os.environ["PATH"],
            "GIT_ALLOW_PROTOCOL": "file:http",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        for who in ("AUTHOR", "COMMITTER"):
            env[f"GIT_{who}_NAME"] = "Upstream"
            env[f"GIT_{who}_EMAIL"] = "upstream@example.org"
            env[f"GIT_{who}_DATE"] = self.clock.isoformat()
        done = subprocess.run(
            ["git", *args], cwd=self.path, env=env, input=stdin, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, done.stderr + done.stdout
        return done.stdout.strip()

    def commit(self, files=None, message=None, on=None):
        """Write `files` (text or bytes; None deletes) and return the new commit's id."""
        for name, content in (files or {}).items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "-A")
        message = message or f"Change at {self.clock:%d %b %H:%M}"
        self.git("commit", "-q", "--allow-empty", "-m", message, on=on)
        return self.head

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def tag(self, name, commit="HEAD", on=None, annotated=True):
        self.git("tag", "-f", *(["-a", "-m", name] if annotated else []), name, commit, on=on)

    def switch(self, branch, start=None):
        self.git("switch", "-q", *(["-C", branch, start] if start else [branch]))

    def pick(self, commit, *flags, on=None):
        self.git("cherry-pick", *flags, commit, on=on)
        return self.head

    def revert(self, commit, message, on=None):
        self.git("revert", "--no-commit", commit)
        return self.commit(message=message, on=on)

    def merge(self, branch, message, on=None):
        self.git("merge", "-q", "--no-ff", "-m", message, branch, on=on)
        return self.head

    def fork(self, files, number=1):
        """A commit that only a pull request's ref holds."""
        branch = self.git("branch", "--show-current")
        self.git("switch", "-q", "--detach")
        commit = self.commit(files)
        self.git("update-ref", f"refs/pull/{number}/head", commit)
        self.switch(branch)
        return commit

    def clone(self, path, *flags):
        self.git("clone", "-q", *flags, self.url, str(path))
        return path

    def link(self, commit, path, start=None, end=None):
        anchor = f"#L{start}" + (f"-L{end}" if end else "") if start is not None else ""
        return f"{self.home}/blob/{commit}/{path}{anchor}"


def numbered(count, word="line"):
    """A file whose lines are all different."""
    return "".join(f"{word} number {n}\n" for n in range(1, count + 1))
