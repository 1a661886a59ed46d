"""From the name of a commit, a release or a branch to a full commit id."""

import re
from datetime import UTC, date, datetime, time
from typing import Literal, NamedTuple
from urllib.parse import quote

from kbgen.checks.pins import tags_named
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.records.permalinks import FULL_ID, SHORT_ID, BadLinkError, Link, parse_link

_SAYS_BRANCH = re.compile(r"/(?:refs/heads|(?:src|raw|blame|media)/branch)/")
_SAYS_TAG = re.compile(r"/(?:refs/tags|(?:src|raw|blame|media)/tag)/")


class RefError(Exception):
    """The name is of nothing, or of two things. For "can't tell" there is UnavailableError."""

    def __init__(self, reason: str, hint: str) -> None:
        super().__init__(reason)
        self.reason, self.hint = reason, hint


class Resolved(NamedTuple):
    commit: str
    name: str
    kind: Literal["commit", "release", "branch"]


def resolve(upstream: Upstream, name: str) -> Resolved:
    """A branch gives its tip."""
    if found := _named(upstream, name):
        return found
    if tag := release_tag(upstream, name):
        return _release(upstream, name, tag)
    return _by_id(upstream, name)


def resolve_link(upstream: Upstream, link: Link) -> tuple[Resolved, str]:
    """What a link is at, and its path: a ref's name may hold slashes, and run on into the path."""
    if link.kind == "commit" or link.commit:
        return _by_id(upstream, link.ref), link.path
    steps = [link.ref]
    if link.path:
        steps += link.path.split("/")
    may_be_tag = not _SAYS_BRANCH.search(link.url)
    may_be_branch = not _SAYS_TAG.search(link.url)
    for cut in range(1, len(steps) + 1):
        name, path = "/".join(steps[:cut]), "/".join(steps[cut:])
        if found := _named(upstream, name, may_be_tag, may_be_branch):
            return found, path
    if may_be_tag and (tag := release_tag(upstream, link.ref)):
        return _release(upstream, link.ref, tag), link.path
    return _by_id(upstream, link.ref), link.path


def release_tag(upstream: Upstream, version: str) -> str | None:
    """The tag of a release: `1.2` finds `v1.2`, or `widget@1.2` if nothing else ends so."""
    tags = tags_named(upstream, version)
    return next(iter(tags)) if len(tags) == 1 else None


def as_of(upstream: Upstream, branch: Resolved, day: date) -> str:
    """Where a branch stood as `day` ended in UTC, as far as its commits' dates tell."""
    history = upstream.history
    end = datetime.combine(day, time.max, UTC).timestamp()
    if not upstream.complete_until(end, tip=branch.commit):
        reason = f"the copy of `{branch.name}` has nothing after {day}, so it may be behind"
        raise UnavailableError(reason, upstream.why_unsure.hint)
    for commit in history.first_parents(branch.commit):
        if history.time[commit] <= end:
            return commit
    if upstream.shallow:
        raise UnavailableError("the checkout's history is cut short", "run `git fetch --unshallow`")
    raise RefError(f"`{branch.name}` had no commit by {day}", "check the record's `date`")


def pinned_url(link: Link, name: str, commit: str, path: str) -> str:
    """The link with `commit` in the place of `name`, and otherwise as written if that can be."""
    spellings = "|".join(map(re.escape, (name, quote(name), quote(name, safe=""))))
    # Gitea's links say what kind of ref follows, so there `branch/` or `tag/` becomes `commit/`.
    marks = r"(?:refs/(?:heads|tags)/|(?<=/)(branch/|tag/))?"
    for found in re.finditer(rf"(?<=/){marks}(?:{spellings})(?=[/?#.]|$)", link.url, re.I):
        lead = "commit/" if found[1] else ""
        url = link.url[: found.start()] + lead + commit + link.url[found.end() :]
        try:
            new = parse_link(url)
        except BadLinkError:
            continue
        if (new.commit, new.path, new.home, new.start) == (commit, path, link.home, link.start):
            return url
    assert link.forge
    if not path:
        return f"{link.home}/{link.forge.commit.format(commit=commit)}"
    return link.moved(commit, path, link.start, link.end)


def _named(
    upstream: Upstream, name: str, may_be_tag: bool = True, may_be_branch: bool = True
) -> Resolved | None:
    """The tag, branch or pin of exactly this name."""
    tip = _branch_tip(upstream, name) if may_be_branch else None
    if may_be_tag and name in upstream.tags:
        if tip and tip != upstream.tags[name].commit:
            raise RefError(f"`{name}` is both a tag and a branch", "cite the commit that you read")
        return _release(upstream, name, name)
    if tip:
        return Resolved(tip, name, "branch")
    if may_be_tag:
        return _pinned_release(upstream, name)
    return None


def _branch_tip(upstream: Upstream, name: str) -> str | None:
    if name == "HEAD" and upstream.refs.default:
        return upstream.refs.branches.get(upstream.refs.default)
    return upstream.branch(name)


def _pinned_release(upstream: Upstream, name: str) -> Resolved | None:
    pin = upstream.source.pins.get(upstream.source.pin_name(name) or "")
    if not pin or not pin.commit:
        return None
    if tag := release_tag(upstream, name):
        return _release(upstream, name, tag)
    return Resolved(pin.commit, name, "release")


def _release(upstream: Upstream, name: str, tag: str) -> Resolved:
    commit = upstream.tags[tag].commit
    for pin_name, pin in upstream.source.pins.items():
        if pin.commit and pin.commit != commit and release_tag(upstream, pin_name) == tag:
            reason = f"the tag {tag} is at {commit[:7]}, and its pin says {pin.commit[:7]}"
            if not upstream.can_prove_absence:
                raise UnavailableError(reason, upstream.why_unsure.hint)
            raise RefError(reason, "the tag has moved: cite the commit that you read")
    return Resolved(commit, name, "release")


def _by_id(upstream: Upstream, name: str) -> Resolved:
    oid = name.lower()
    if FULL_ID.fullmatch(oid):
        return Resolved(oid, name, "commit")
    if SHORT_ID.fullmatch(oid):
        located = upstream.locate(oid)
        if located.commit:
            return Resolved(located.commit.commit, name, "commit")
        if located.state == "ambiguous":
            raise RefError(f"{name} starts more than one commit's id", "give more of it")
        raise located.fault or upstream.why_unsure
    if not upstream.can_prove_absence:
        raise UnavailableError(f"`{name}`: {upstream.why_unsure.reason}", upstream.why_unsure.hint)
    raise RefError(f"upstream has no tag or branch `{name}`", "check the name, or cite a commit")
