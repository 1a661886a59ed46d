"""A tree to read: a commit's, or a package's."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Snapshot:
    tree: str
    commit: str | None = None
    """For a package, the commit that its pin ties it to."""
    package: str | None = None
    """The version, if the tree is a source archive's. Such a tree may omit any file."""

    @property
    def basis(self) -> Literal["git", "package"]:
        return "package" if self.package else "git"

    @property
    def label(self) -> str:
        return f"package {self.package}" if self.package else (self.commit or self.tree)[:7]
