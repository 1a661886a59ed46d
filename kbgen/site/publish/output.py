"""Replacing a site as a whole: it is built beside the old one, and two renames swap them."""

import glob
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from kbgen.errors import KbgenError
from kbgen.records.record_files import FINDINGS
from kbgen.records.saved_pages import PAGES

MARKER = ".kbgen-site"
"""Lists the top-level names that kbgen wrote. Others, such as `.git` or `CNAME`, are kept."""

OWN_PAGES = "site"


def claim(out: Path, base: Path) -> Path:
    """`out`, resolved, once it is known to be kbgen's to replace."""
    out = out.resolve()
    hint = "give --out a new or empty folder"
    if base.is_relative_to(out):
        raise KbgenError(f"{out} holds the knowledge base itself", hint)
    for folder in (FINDINGS, OWN_PAGES, ".git"):
        if out.is_relative_to(base / folder):
            raise KbgenError(f"{out} is within the base's own {folder}/", hint)
    if out.is_relative_to(base / PAGES) and not (out / MARKER).is_file():
        raise KbgenError(f"{out} is within {PAGES}/, where the base keeps saved pages", hint)
    _recover(out)
    if out.exists() and not out.is_dir():
        raise KbgenError(f"{out} is not a folder", hint)
    visible = out.exists() and any(not path.name.startswith(".") for path in out.iterdir())
    if visible and not (out / MARKER).is_file():
        raise KbgenError(f"{out} holds files that kbgen didn't write, so it is left alone", hint)
    return out


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """An empty folder that replaces `out` if the block ends well. Its parent is scratch space."""
    out.parent.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix=_prefix(out), dir=out.parent))
    new = work / "new"
    with FileLock(work / "lock"):
        try:
            (work / ".gitignore").write_text("*\n")
            new.mkdir()
            yield new
            names = sorted(path.name for path in new.iterdir())
            (new / MARKER).write_text("".join(f"{name}\n" for name in names), "utf-8")
            if out.exists():
                out.rename(work / "old")
            new.rename(out)
        finally:
            _finish(work, out)


def _prefix(out: Path) -> str:
    return f".{out.name}.kbgen-"


def _recover(out: Path) -> None:
    """Clear up after builds that were killed. A live one holds its lock."""
    for mark in out.parent.glob(f"{glob.escape(_prefix(out))}*/.gitignore"):
        with suppress(Timeout, FileNotFoundError):
            with FileLock(mark.with_name("lock"), timeout=0):
                pass
            _finish(mark.parent, out)


def _finish(work: Path, out: Path) -> None:
    old = work / "old"
    if old.exists() and not out.exists():
        old.rename(out)
    elif old.exists():
        marker = old / MARKER
        ours = marker.read_text("utf-8").splitlines() if marker.exists() else []
        for path in old.iterdir():
            if path.name not in ours and not (out / path.name).exists():
                path.rename(out / path.name)
        # Half deleted, it must not be taken for a site to put back.
        old.rename(work / "spent")
    for folder in work.glob("*/"):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(work, ignore_errors=True)
