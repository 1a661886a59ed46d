"""Finding the files under a folder that may list dependencies."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kbgen.evidence.git.tracked import tracked_but_ignored
from kbgen.evidence.git.worktree import top_of
from kbgen.lockfiles.formats import Format, format_by_start, format_named
from kbgen.lockfiles.ignoring import IgnoreRules
from kbgen.lockfiles.settings import SETTINGS_NAME, AuditSettings

_OF_VERSION_CONTROL = frozenset((".git", ".hg", ".svn", ".jj"))
_INSTALLED = frozenset(("node_modules", "site-packages", "__pypackages__"))
_MARKS_OF_ENVIRONMENT = frozenset(("pyvenv.cfg", "conda-meta"))
# A project's own files may stand beside these, after `python -m venv .`.
_PARTS_OF_ENVIRONMENT = frozenset(
    ("bin", "conda-meta", "etc", "include", "lib", "lib64", "library", "pkgs", "scripts", "share")
)
_MARK_OF_VENDORED_CRATE = ".cargo-checksum.json"

IGNORED = ".gitignore names it"
EXCLUDED = f"{SETTINGS_NAME} excludes it"
INSTALLED = "it holds installed packages"
LEADS_OUT = "it is a link to a place outside the project, and was not followed"


class Candidate(NamedTuple):
    file: Path
    form: Format
    why_unread: str | None = None


class PassedOver(NamedTuple):
    """A folder or a dependency file that is left out on purpose."""

    path: Path
    reason: str


@dataclass(slots=True)
class Walk:
    candidates: list[Candidate] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    closed_folders: list[tuple[Path, str]] = field(default_factory=list)
    """Each folder that could not be listed, and why."""


class _Folder(NamedTuple):
    path: str
    prefix: str
    """Its path from the top of the project, with a final slash; empty for the top itself."""
    rules: tuple[IgnoreRules, ...]
    """The nearest `.gitignore` first."""


def walk(root: Path, settings: AuditSettings) -> Walk:
    """The files nearest the top come first. No link to a folder is followed."""
    return _Walker(root, settings).run()


class _Walker:
    def __init__(self, root: Path, settings: AuditSettings) -> None:
        self.root = root
        self.real_root = root.resolve()
        self.top = top_of(root) or self.real_root
        self.settings = settings
        self.root_prefix = _prefix(self.real_root, self.top)
        self.found = Walk()
        self.checkouts = [self.top] if (self.top / ".git").exists() else []

    def run(self) -> Walk:
        pending = [_Folder(os.fspath(self.root), self.root_prefix, self._rules_from_above())]
        while pending:
            pending += self._visit(pending.pop())
        if any(each.reason == IGNORED for each in self.found.passed_over):
            self._add_tracked()
        self.found.candidates.sort(key=lambda each: (len(each.file.parts), each.file.parts))
        self.found.passed_over.sort()
        return self.found

    def _rules_from_above(self) -> tuple[IgnoreRules, ...]:
        """A folder that the user names is audited even if the rules above it ignore it."""
        rules: tuple[IgnoreRules, ...] = ()
        prefix = ""
        for name in self.real_root.relative_to(self.top).parts:
            rules = (*_rules_in(self.top / prefix, prefix), *rules)
            if _is_ignored(rules, prefix + name, is_folder=True):
                return ()
            prefix += f"{name}/"
        return rules

    def _visit(self, folder: _Folder) -> list[_Folder]:
        """Note the folder's files, and give the subfolders that are to be visited."""
        try:
            with os.scandir(folder.path) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            self.found.closed_folders.append((Path(folder.path), error.strerror or "no access"))
            return []
        is_root = folder.prefix == self.root_prefix
        if _MARK_OF_VENDORED_CRATE in entries and not is_root:
            self._pass_over(folder.path, INSTALLED)
            return []
        if ".git" in entries and not is_root:
            self.checkouts.append(Path(folder.path).resolve())
            folder = folder._replace(rules=())
        is_environment = any(mark in entries for mark in _MARKS_OF_ENVIRONMENT)
        # An environment's own .gitignore hides everything, a project's files beside it too.
        if ".gitignore" in entries and not is_environment:
            own_rules = _rules_in(Path(folder.path), folder.prefix)
            folder = folder._replace(rules=(*own_rules, *folder.rules))

        subfolders = []
        for name, entry in entries.items():
            if not entry.is_dir(follow_symlinks=False):
                if entry.is_symlink():
                    self._note_link(entry, folder)
                elif (form := format_named(name, folder.path)) or (
                    entry.is_file() and (form := format_by_start(entry.path))
                ):
                    self._note_file(entry, form, folder)
            elif name in _INSTALLED or (is_environment and name.lower() in _PARTS_OF_ENVIRONMENT):
                self._pass_over(entry.path, INSTALLED)
            elif reason := self._why_left_out(folder, name, is_folder=True):
                self._pass_over(entry.path, reason)
            elif name not in _OF_VERSION_CONTROL:
                subfolders.append(_Folder(entry.path, f"{folder.prefix}{name}/", folder.rules))
        return subfolders

    def _note_file(
        self, entry: os.DirEntry[str], form: Format, folder: _Folder, why_unread: str | None = None
    ) -> None:
        if not (reason := self._why_left_out(folder, entry.name, is_folder=False)):
            self.found.candidates.append(Candidate(Path(entry.path), form, why_unread))
        else:
            self._pass_over(entry.path, reason)

    def _note_link(self, entry: os.DirEntry[str], folder: _Folder) -> None:
        """What a link to a folder inside the project leads to is visited where it really is."""
        target = Path(os.path.realpath(entry.path))
        leads_out = not target.is_relative_to(self.top)
        if os.path.isdir(target):  # noqa: PTH112 (Path raises on loops)
            if not target.is_relative_to(self.real_root):
                self._pass_over(entry.path, LEADS_OUT)
        elif form := format_named(entry.name, folder.path):
            self._note_file(entry, form, folder, LEADS_OUT if leads_out else None)

    def _why_left_out(self, folder: _Folder, name: str, is_folder: bool) -> str | None:
        if self.settings.exclude:
            inside = folder.prefix.removeprefix(self.root_prefix) + name
            if self.settings.excludes(self.real_root / inside, is_folder):
                return EXCLUDED
        if _is_ignored(folder.rules, folder.prefix + name, is_folder):
            return IGNORED
        return None

    def _pass_over(self, path: str, reason: str) -> None:
        self.found.passed_over.append(PassedOver(Path(path), reason))

    def _add_tracked(self) -> None:
        """A file that was committed in spite of `.gitignore` is part of the project."""
        reasons = dict(self.found.passed_over)
        for top in self.checkouts:
            for tracked in tracked_but_ignored(top):
                parent, _, name = tracked.rpartition("/")
                form = format_named(name, parent)
                real = top / tracked
                if not form or not real.is_relative_to(self.real_root) or not real.is_file():
                    continue
                file = self.root / real.relative_to(self.real_root)
                was_ignored = any(reasons.get(path) == IGNORED for path in (file, *file.parents))
                is_installed = not _INSTALLED.isdisjoint(tracked.split("/"))
                if was_ignored and not is_installed and not self._is_excluded_at_any_level(real):
                    why_unread = None if real.resolve().is_relative_to(self.top) else LEADS_OUT
                    self.found.candidates.append(Candidate(file, form, why_unread))
                    reasons.pop(file, None)
        self.found.passed_over = [PassedOver(*each) for each in reasons.items()]

    def _is_excluded_at_any_level(self, file: Path) -> bool:
        folders = [each for each in file.parents if self.real_root in each.parents]
        in_excluded = any(self.settings.excludes(each, is_folder=True) for each in folders)
        return in_excluded or self.settings.excludes(file, is_folder=False)


def _prefix(folder: Path, top: Path) -> str:
    return "".join(f"{part}/" for part in folder.relative_to(top).parts)


def _rules_in(folder: Path, prefix: str) -> list[IgnoreRules]:
    """A `.gitignore` that can't be read hides nothing. Git doesn't follow a link to one."""
    file = folder / ".gitignore"
    try:
        if file.is_symlink() or not file.is_file():
            return []
        text = file.read_text("utf-8-sig", "surrogateescape")
    except OSError:
        return []
    return [IgnoreRules(text.split("\n"), prefix)]


def _is_ignored(rules: tuple[IgnoreRules, ...], path: str, is_folder: bool) -> bool:
    for nearest in rules:
        verdict = nearest.ignores(path, is_folder)
        if verdict is not None:
            return verdict
    return False
