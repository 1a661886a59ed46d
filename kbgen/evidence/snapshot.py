"""A tree to read: a commit's, or a package's."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal


@dataclass(frozen=True, slots=True)
class Snapshot:
    tree: str
    commit: str | None = None
    """For a package, the commit that its pin ties it to."""
    package: str | None = None
    """The version, if the tree is a source archive's. Such a tree may omit any file."""
    rewritten: tuple[str, ...] = ()
    """Globs of the files that a package's build may have changed."""

    def is_faithful(self, path: str) -> bool:
        """Whether the file is as the repository has it, so that a difference proves something."""
        return not any(fnmatchcase(path, glob) for glob in self.rewritten)

    @property
    def basis(self) -> Literal["git", "package"]:
        return "package" if self.package else "git"

    @property
    def label(self) -> str:
        return f"package {self.package}" if self.package else (self.commit or self.tree)[:7]
