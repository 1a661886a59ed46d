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
            "The {v} release brought {n}.",
            "{n} landed in {v} after a long review.",
            "It was {v} that introduced {n}.",
            "Upstream shipped {n} for the first time in {v}.",
            "{n} has existed only since {v}.",
            "Among other things, {v} adds {n} for this purpose.",
            "**{v}** adds the long-awaited {n}.",
            "The function {n} was first released in version {v}.",
        ),
        (
            "{v} introduces {n} to simplify this.",
            "We first see {n} in {v}.",
            "{n} is a new addition in {v}.",
            "In version {v} the developers introduced {n}.",
            "{n} was only added in {v}.",
            "Starting with {v}, there is a new {n}.",
            "{v}, a small release, added {n}.",
            "That is why {v} brought in {n}.",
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
            "{n} is present in {v} too.",
            "Release {v} already contains {n}.",
            "Anyone on {v} has {n}.",
            "{v} still exposes {n} to callers.",
            "You will find {n} in {v}.",
            "{n} can be found in version {v}.",
        ),
        (
            "{v} provides {n}.",
            "{n} exists in {v}.",
            "The source of {v} defines {n}.",
            "If you look at {v}, {n} is there.",
            "{n} is already included in release {v}.",
            "In {v}, callers can use {n}.",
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
            "Version {v} got rid of {n}.",
            "{n} disappeared with {v}.",
            "The team took {n} out in {v}.",
            "{n} has been dropped in {v}, so callers must migrate.",
            "{v} also retires {n} for good.",
            "Upgrading to {v} removes {n}.",
        ),
        (
            "{v} deletes the {n} helper.",
            "{n} was finally retired in {v}.",
            "In {v}, the project dropped {n}.",
            "{n}, removed in {v}, was rarely used.",
            "{v} eliminates {n} entirely.",
            "{n} was cut in {v}.",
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
            "{c} brought in {n}.",
            "It was {c} that added {n}.",
            "{n} was first defined in {c}.",
            "With {c}, the project gained {n}.",
        ),
        (
            "{c} introduces a new {n}.",
            "{n} was added as part of {c}.",
            "In {c}, the maintainers introduced {n}.",
            "{n} originates in {c}.",
        ),
    ),
    "change removes": Wordings(
        (
            "{c} removes {n}.",
            "{n} was deleted in {c}.",
            "{c} tidies up and drops {n}.",
            "The maintainers removed {n} in {c}.",
            "{c} got rid of {n}.",
            "{n} went away with {c}.",
            "{c} then deletes the unused {n}.",
        ),
        (
            "{c} eliminates {n}.",
            "{n} was dropped by {c}.",
            "With {c}, upstream removed the old {n}.",
        ),
    ),
    "change alters": Wordings(
        (
            "{c} changes {n}.",
            "{n} was modified in {c}.",
            "{c} also touches {n}, among others.",
            "In {c}, upstream reworked {n}.",
            "{c} edits {n} slightly.",
            "{n} is updated by {c}.",
            "{c} makes a change to {n}.",
        ),
        ("{c} rewrites {n}.", "{n} was last changed in {c}.", "Upstream updated {n} in {c}."),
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
            "Users of {o} have to wait for {n}.",
            "{o} was released before {n} was written.",
            "There is no sign of {n} in {o}.",
            "{v} adds {n}, which {o} needed badly.",
            "Compared with {o}, {v} gains {n}.",
            "{n} fixes a bug that was introduced in {o}.",
            "The changelog wrongly lists {n} under {o}.",
            "In {o}, the job of {n} was done by hand.",
        ),
        (
            "{o} shipped without {n}.",
            "You need {v} for {n}, since {o} lacks it.",
            "{n} replaces the workaround from {o}.",
            "{o} users should move to {v}, which has {n}.",
            "Back in {o}, nobody had heard of {n}.",
            "{v} adds {n} to fix a regression in {o}.",
            "With {o}, {n} is unavailable.",
            "{o} came out first, and {n} followed in {v}.",
        ),
    ),
}
