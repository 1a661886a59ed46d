"""The ways in which `bench.sentences` words a fact.

`{n}` is a name in backticks, `{v}` a version, `{c}` a commit or a pull request, and `{o}` a
version that lacks the name. The rules were adjusted to the first list of each pair only. The
second is held back, to show how they do on wording that they weren't made for.
"""

from typing import NamedTuple


class Wordings(NamedTuple):
    tuned: tuple[str, ...]
    held_back: tuple[str, ...]


WORDINGS = {
    "release adds": Wordings(
        (
            "{v} adds {n}.",
            "Version {v} introduced the {n} helper.",
            "{n} was added in {v}.",
            "{n} first appears in {v}, and callers have relied on it since.",
            "In {v}, upstream added a new {n}, which is not documented.",
            "New in {v}: {n}.",
            "{v} is the first release with {n}.",
            "{v} (stable) tightens the checks and adds {n}.",
            "{n}, introduced in {v}, handles this case.",
            "The maintainers added {n} in release {v}.",
            "{n} did not exist until {v}.",
            "This is done by {n} (added in {v}).",
            "With {v}, {n} arrived to take over that job.",
            "{v} saw the introduction of {n}.",
        ),
        (
            "The {v} release brought {n}.",
            "{n} landed in {v} after a long review.",
            "It was {v} that introduced {n}.",
            "Upstream shipped {n} for the first time in {v}.",
            "{n} has existed only since {v}.",
            "Among other things, {v} adds {n} for this purpose.",
            "**{v}** adds the long-awaited {n}.",
            "The function {n} was first released in version {v}.",
        ),
    ),
    "release has": Wordings(
        (
            "{v} ships {n}.",
            "{n} is available in {v}.",
            "As of {v}, the code has {n}.",
            "{n} shipped in {v}.",
            "{v} includes {n}, so nothing else is needed.",
            "In {v}, {n} does the work.",
            "You can use {n} in {v}.",
            "{n} is part of {v}.",
            "{v} fixes a crash in {n}.",
            "{v} comes with {n}.",
        ),
        (
            "{n} is present in {v} too.",
            "Release {v} already contains {n}.",
            "Anyone on {v} has {n}.",
            "{v} still exposes {n} to callers.",
            "You will find {n} in {v}.",
            "{n} can be found in version {v}.",
        ),
    ),
    "release removes": Wordings(
        (
            "{v} removes {n}.",
            "{n} was removed in {v}.",
            "Upstream dropped {n} in {v}, with no replacement.",
            "{v} does away with the old {n}.",
            "The removal of {n} in {v} breaks some callers.",
            "{n} went away in {v}.",
            "Removed in {v}: {n}.",
            "In {v}, {n} is deleted altogether.",
            "{v} speeds up start-up, and drops {n}.",
        ),
        (
            "Version {v} got rid of {n}.",
            "{n} disappeared with {v}.",
            "The team took {n} out in {v}.",
            "{n} has been dropped in {v}, so callers must migrate.",
            "{v} also retires {n} for good.",
            "Upgrading to {v} removes {n}.",
        ),
    ),
    "change adds": Wordings(
        (
            "{c} adds {n}.",
            "{n} was introduced by {c}.",
            "Upstream added {n} in {c}.",
            "{n} comes from {c}.",
            "{c}, which adds {n}, is small.",
            "The new {n} landed with {c}.",
        ),
        (
            "{c} brought in {n}.",
            "It was {c} that added {n}.",
            "{n} was first defined in {c}.",
            "With {c}, the project gained {n}.",
        ),
    ),
    "change removes": Wordings(
        (
            "{c} removes {n}.",
            "{n} was deleted in {c}.",
            "{c} tidies up and drops {n}.",
            "The maintainers removed {n} in {c}.",
        ),
        ("{c} got rid of {n}.", "{n} went away with {c}.", "{c} then deletes the unused {n}."),
    ),
    "change alters": Wordings(
        (
            "{c} changes {n}.",
            "{n} was modified in {c}.",
            "{c} also touches {n}, among others.",
            "In {c}, upstream reworked {n}.",
        ),
        ("{c} edits {n} slightly.", "{n} is updated by {c}.", "{c} makes a change to {n}."),
    ),
    # These are true, and put a name beside a version that lacks it. They have no false twin.
    "true of two releases": Wordings(
        (
            "{o} does not have {n}.",
            "Unlike {o}, {v} has {n}.",
            "{n} is in {v}, but not in {o}.",
            "Upgrade from {o} to {v} to get {n}.",
            "{o} predates {n}.",
            "If {o} had {n}, this would not happen.",
            "{n} was added between {o} and {v}.",
            "In {o}, {n} is missing.",
            "{n} arrived after {o}.",
            "{o} is affected; {v} adds {n}.",
            "On {o}, copy {n} into your own code.",
            "Since {o}, upstream has added {n}.",
        ),
        (
            "Users of {o} have to wait for {n}.",
            "{o} was released before {n} was written.",
            "There is no sign of {n} in {o}.",
            "{v} adds {n}, which {o} needed badly.",
            "Compared with {o}, {v} gains {n}.",
            "{n} fixes a bug that was introduced in {o}.",
            "The changelog wrongly lists {n} under {o}.",
            "In {o}, the job of {n} was done by hand.",
        ),
    ),
}
