"""The kinds of thing that a link can cite, and what holds for each.

`checks/receipts.py` has the check for each kind.
"""

from dataclasses import dataclass
from typing import Literal

LinkKind = Literal["lines", "file", "tree", "commit", "tag", "pull", "compare", "link"]


@dataclass(frozen=True, slots=True, kw_only=True)
class KindTraits:
    in_repository: bool = True
    """It cites something in a repository, and not a web page."""
    names_commit: bool = False
    """Its `ref` stands for one commit, so `kbgen pin` can write that commit's full id there."""
    names_path: bool = False
    """It cites a file or a folder, and is pinned only if its `ref` is a full commit id."""
    is_text: bool = False
    """It cites a file's text, which can be followed from release to release."""
    is_change: bool = False
    """It can stand for a fix, or for where a finding began."""
    has_diff: bool = False
    """It cites one edit of the code."""
    takes_quote: bool = True


TRAITS: dict[LinkKind, KindTraits] = {
    "lines": KindTraits(names_commit=True, names_path=True, is_text=True),
    "file": KindTraits(names_commit=True, names_path=True, is_text=True),
    "tree": KindTraits(names_commit=True, names_path=True, takes_quote=False),
    "commit": KindTraits(names_commit=True, is_change=True, has_diff=True),
    "pull": KindTraits(is_change=True, has_diff=True),
    "tag": KindTraits(is_change=True),
    "compare": KindTraits(takes_quote=False),
    "link": KindTraits(in_repository=False),
}
