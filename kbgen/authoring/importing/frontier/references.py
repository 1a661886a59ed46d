"""The links in an imported digest or profile, turned from its own site's to this base's."""

import re
from collections.abc import Callable, Iterator
from html import unescape
from typing import Any
from urllib.parse import quote

from kbgen.authoring.ids import record_id
from kbgen.authoring.importing.converted import Converted
from kbgen.authoring.importing.frontier.lookups import Lookups
from kbgen.authoring.importing.frontier.original import listed
from kbgen.authoring.importing.frontier.overviews import profile_id
from kbgen.authoring.wording import some
from kbgen.phrasing import count

# Code comes first, so that what looks like markup inside it is left alone.
_MARKUP = re.compile(
    r"(?P<code>^```(?s:.*?)(?:^```|\Z)|`[^`\n]*+(?:\n[^`\n]++)?`)"
    r"|\[\[q:(?P<excerpt>[\w.-]+)\]\]"
    r"|<!-- *card: *(?P<card>[\w.-]+) *-->"
    r"|(?P<footnote><sup\b[^<>]*+><a [^<>]*+>[^<>]*+</a></sup>)"
    r"|<a\s+href=[\"'](?P<href>[^\"'<>]*+)[\"'][^<>]*+>(?P<inner>(?:[^<]|</?code>)*+)</a>"
    r"|<code>(?P<html_code>[^<`]*+)</code>"
    r"|\[(?P<text>[^\[\]]*+)\]\((?P<target>[^()\s]*+)\)",
    re.M,
)
_PAGE = re.compile(
    r"(?:.*/)?(?P<kind>findings|signals|digests|profiles)/(?P<id>[^/#]+?)(?:\.md|/)?(?:#.*)?"
)
_KEPT_AS_IT_IS = re.compile(r"https?://|#", re.I)
_SPECIAL = re.compile(r"([\\`*_\[\]<>])")

# What can't be carried, in words that follow a count.
_NO_RECORD = ("link", "to a record that isn't in this base, shown as plain text until it is")
_NO_PAGE = ("link", "to a page that isn't a record, now plain text; `extra` has the addresses")
_NO_POST = ("quotation", "whose post wasn't found: import the whole publication, or quote by hand")
_NO_NOTE = ("footnote mark", "whose note isn't in the file, left out")


class References:
    def __init__(self, lookups: Lookups, find: Callable[[str], str | None]) -> None:
        """`find` gives the id in this base of what had that id in the publication."""
        self._lookups = lookups
        self._find = find
        self._lost: dict[tuple[str, str], list[str]] = {}
        self._unlinked_targets: list[str] = []

    def carry_over(self, overview: Converted) -> None:
        overview.body = _MARKUP.sub(lambda found: self._rewrite(found, overview), overview.body)
        if self._unlinked_targets:
            overview.extra.setdefault("unlinked", list(dict.fromkeys(self._unlinked_targets)))
            self._unlinked_targets = []
        related = []
        for name in dict.fromkeys(self._listed_findings(overview.extra)):
            if found := self._find(name):
                related.append(found)
            else:
                self._lose(_NO_RECORD, overview)
        if related:
            overview.fields["related"] = list(dict.fromkeys(related))

    def report(self) -> Iterator[str]:
        """A line for each kind of thing that could not be carried."""
        for (noun, why), ids in self._lost.items():
            yield f"{count(len(ids), noun)} {why} ({some(list(dict.fromkeys(ids)))})."

    def _lose(self, what: tuple[str, str], overview: Converted) -> None:
        self._lost.setdefault(what, []).append(overview.id)

    def _listed_findings(self, extra: dict[str, Any]) -> list[str]:
        """The ids in a profile's claims and posture, and in a digest's lists."""
        names = []
        for claim in listed(extra.get("claims")):
            if isinstance(claim, dict):
                names.append(claim.get("finding_id"))
        if isinstance(posture := extra.get("posture_basis"), dict):
            for basis in posture.values():
                names += listed(basis)
        for signal in listed(extra.get("top_signal_ids")):
            names += self._lookups.signals.get(str(signal), [signal])
        names += listed(extra.get("source_trail_finding_ids"))
        return [name for name in names if isinstance(name, str)]

    def _rewrite(self, found: re.Match[str], overview: Converted) -> str:
        if found["code"]:
            return found[0]
        if found["html_code"] is not None:
            return f"`{unescape(found['html_code'])}`"
        if found["footnote"]:
            self._lose(_NO_NOTE, overview)
            return ""
        if found["excerpt"] or found["card"]:
            return self._quotation(found, overview)
        if found["href"] is not None:
            words = re.sub(r"</?code>", "`", found["inner"])
            return self._link(words, unescape(found["href"]), overview)
        return self._link(found["text"], found["target"], overview)

    def _quotation(self, found: re.Match[str], overview: Converted) -> str:
        post = self._lookups.posts.get(found["excerpt"] or found["card"])
        if not post:
            self._lose(_NO_POST, overview)
            return f"(a post that was not imported: {found['excerpt'] or found['card']})"
        if found["excerpt"]:
            return f"[\u201c{_escaped(post.excerpt)}\u201d]({post.url})"
        return f"> [{_escaped(post.whole)}]({post.url})"

    def _link(self, words: str, target: str, overview: Converted) -> str:
        if _KEPT_AS_IT_IS.match(target):
            return f"[{words}]({target})"
        page = _PAGE.fullmatch(target)
        if not page:
            return self._unlinked(words, target, overview)
        if page["kind"] == "signals":
            return self._signal_link(words, page["id"], target, overview)

        stated = page["id"]
        if page["kind"] == "profiles":
            stated = profile_id(stated)
        name = self._find(stated)
        if not name:
            self._lose(_NO_RECORD, overview)
        return _record_link(words, name or record_id(stated))

    def _signal_link(self, words: str, signal: str, target: str, overview: Converted) -> str:
        """A signal is no record here, so the link goes to the first finding that it rests on."""
        is_bare = words == "Signal"
        for stated in (*self._lookups.signals.get(signal, ()), signal):
            if name := self._find(stated):
                return _record_link("Finding" if is_bare else words, name)
        return self._unlinked("" if is_bare else words, target, overview)

    def _unlinked(self, words: str, target: str, overview: Converted) -> str:
        self._lose(_NO_PAGE, overview)
        self._unlinked_targets.append(target)
        return words


def _record_link(words: str, name: str) -> str:
    return f"[{words}]({quote(name, safe='@+')}.md)"


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\1", text)
