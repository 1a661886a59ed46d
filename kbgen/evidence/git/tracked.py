"""Files that a checkout tracks although its `.gitignore` names them."""

import logging
import os
import shutil
from pathlib import Path

from kbgen.evidence.git import process

_log = logging.getLogger(__name__)


def tracked_but_ignored(top: Path) -> list[str]:
    """Paths from `top`. Empty where there is no git, or it can't read the checkout."""
    if not shutil.which("git"):
        return []
    top = top.absolute()
    asked = ("-z", "--cached", "--ignored", "--exclude-per-directory=.gitignore")
    done = process.run(top / ".git", "ls-files", *asked, cwd=top)
    if done.code:
        _log.debug("git can't list what %s tracks: %s", top, done.complaint)
        return []
    return [os.fsdecode(path) for path in done.out.split(b"\0") if path]
