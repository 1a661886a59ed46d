"""A source's tags, read together: what one name leaves open, its neighbours often settle."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from kbgen.evidence.git.store import Peeled
from kbgen.records.config import Source, TagClass
from kbgen.records.version_names import VersionNames, split_name
from kbgen.records.version_order import Ambiguity, VersionKey, ambiguity, order_key
from kbgen.releases.package_tags import standings_by_package
from kbgen.releases.series import Dated, own_names, standings
from kbgen.releases.versions import TagName, first_rule, read_tag, series_of

log = logging.getLogger(__name__)

_TAGGED_TOGETHER_SECONDS = 86400
"""A `v2.0` that was tagged longer than this before any `v2.0.N` was a release of its own."""
_LAST_STAGE_LETTER = "c"
"""After alpha, beta and candidate, a letter can only mean a patch, as in `2023d`."""
_NUMBERS = re.compile(r"\d+(?:\.\d+)*")

TagKind = TagClass | Literal["unreadable", "other"]
"""unreadable: it may be a release of the source. other: it is a release of another product."""


class SourceTag(NamedTuple):
    series: str
    """The prefix of the newest tag in its series."""
    version: str
    kind: TagKind


class SourceTags:
    def __init__(self, key: str, source: Source, commits: Mapping[str, Peeled]) -> None:
        self._commits = dict(sorted(commits.items(), key=lambda tag: (_time_of(tag[1]), tag[0])))
        self._rules = {name: first_rule(source.tags, [name]) for name in commits}
        self.ecosystem = source.ecosystem
        plain = {name: read_tag(name, {}, self.ecosystem) for name in self._commits}
        self.patches, undecided = self._habits(plain)
        """The ambiguous suffixes that this project puts after a release."""
        read = {name: read_tag(name, source.tags, self.ecosystem, self.patches) for name in plain}
        for name, tag in read.items():
            if not self._rules[name] and ambiguity(tag.version) in undecided:
                read[name] = tag._replace(kind="unreadable")
        self.ruled_out = [
            tag.version for tag in read.values() if tag.kind == "ignore" and not tag.series
        ]
        """The versions of unprefixed tags that are ignored, whose packages are ignored too."""
        self.floating = self._floating(read)
        """Tags such as `v2` that follow a line of releases, with the release that each is on."""
        for name in self.floating:
            read[name] = TagName("", name, "ignore")
        self._dotted = {name for name in read if (parts := split_name(name)) and parts.is_dotted}
        for name in self._stray_numbers(read):
            read[name] = read[name]._replace(kind="unreadable")
        self.tags = self._by_series(read, key, source)

    def key(self, version: str) -> VersionKey | None:
        return order_key(version, self.ecosystem, self.patches)

    def named(self, name: str) -> list[str]:
        """The tags that a version or a tag's name may mean. Another product's needs its name."""
        if name in self.tags:
            return [name]
        return self._names.find(name)

    @cached_property
    def _names(self) -> VersionNames:
        versions = {}
        for name, tag in self.tags.items():
            if tag.kind != "other" and name not in self.floating:
                versions[name] = tag.version
        return VersionNames(versions, self.ecosystem)

    def _habits(self, tags: Mapping[str, TagName]) -> tuple[frozenset[Ambiguity], set[Ambiguity]]:
        """The suffixes that this project puts after a release, and those that can't be told.

        It goes by whether `3.3a` and `2.0.3-1` were tagged after `3.3` and `2.0.3`, or before.
        """
        released: dict[tuple[str, VersionKey | None], int] = {}
        known: set[Ambiguity] = set()
        for name, tag in tags.items():
            if tag.kind == "stable":
                released[series_of(tag.series), order_key(tag.version)] = self._made(name)
                if not ambiguity(tag.version):
                    known.add("number")
        votes: Counter[Ambiguity] = Counter()
        for name, tag in tags.items():
            suffix, number = ambiguity(tag.version), _NUMBERS.match(tag.version)
            if not suffix or not number:
                continue
            release_time = released.get((series_of(tag.series), order_key(number[0])))
            if release_time is not None:
                known.add(suffix)
                if self._made(name) > release_time:
                    votes[suffix] += 1
                elif self._made(name) < release_time:
                    votes[suffix] -= 1
            elif suffix == "letter" and tag.version[number.end()].lower() > _LAST_STAGE_LETTER:
                known.add(suffix)
                votes[suffix] += 1
        # With no majority, a letter is a patch and a number is a preview.
        patches: set[Ambiguity] = set()
        if votes["letter"] >= 0:
            patches.add("letter")
        if votes["number"] > 0:
            patches.add("number")
        if self.ecosystem:
            return frozenset(patches), set()
        return frozenset(patches), set(get_args(Ambiguity)) - known

    def _floating(self, tags: Mapping[str, TagName]) -> dict[str, str | None]:
        # `2.0.1` is listed under `2` and under `2.0`.
        lines: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, tag in tags.items():
            if tag.kind != "ignore" and (number := _NUMBERS.match(tag.version)):
                parts = number[0].split(".")
                for length in range(1, min(len(parts), 3)):
                    lines[series_of(tag.series), *parts[:length]].append(name)
        found: dict[str, str | None] = {}
        for name, tag in tags.items():
            line = lines.get((series_of(tag.series), *tag.version.split(".")), [])
            line = [each for each in line if tags[each].kind == tag.kind]
            if not line or self._rules[name] == name:
                continue
            own, line_began = self._commits[name], self._made(line[0])
            on_its_commit = [each for each in line if self._commits[each].commit == own.commit]
            has_zero = any(self.key(tags[each].version) == self.key(tag.version) for each in line)
            was_first = own.tagged and own.tagged + _TAGGED_TOGETHER_SECONDS < line_began
            if has_zero or (on_its_commit and not was_first) or own.time > line_began:
                log.debug("the tag %s floats along the line of %s", name, line[0])
                found[name] = next(reversed(on_its_commit), None)
        return found

    def _stray_numbers(self, tags: Mapping[str, TagName]) -> Iterator[str]:
        """Tags such as `4711` among `1.2` and `1.3`, which are far past the project's numbering."""
        majors: dict[str, dict[str, int]] = defaultdict(dict)
        for name, tag in tags.items():
            if tag.kind == "stable" and (key := self.key(tag.version)):
                majors[series_of(tag.series)][name] = key.line[0]
        for series in majors.values():
            dotted = [major for name, major in series.items() if name in self._dotted]
            if len(dotted) < len(series) / 2:
                continue
            next_major = max(dotted) + 1
            for name, major in series.items():
                if major > next_major and not self._rules[name]:
                    yield name

    def _by_series(
        self, tags: Mapping[str, TagName], key: str, source: Source
    ) -> dict[str, SourceTag]:
        own = own_names(key, source)
        series_by_tag = {name: series_of(tag.series) for name, tag in tags.items()}
        chosen = set()
        for name, rule in self._rules.items():
            if rule and not rule.startswith("*") and tags[name].kind != "ignore":
                chosen.add(series_by_tag[name])
        expected = chosen.union(*own)
        # `build-7` is a version only in a series that is known to be one of versions.
        of_versions = expected | {series_by_tag[name] for name in self._dotted}
        shipped = []
        for name, tag in tags.items():
            is_version = series_by_tag[name] in of_versions or self._rules[name]
            if tag.kind in ("stable", "preview") and is_version:
                shipped.append(name)

        series: dict[str, list[Dated]] = defaultdict(list)
        prefixes = {}
        for name in shipped:
            order = self.key(tags[name].version) or VersionKey(0, (), 0)
            series[series_by_tag[name]].append(Dated(self._made(name), order.numbers))
            prefixes[series_by_tag[name]] = tags[name].series
        standing = standings_by_package(source, prefixes, standings(series, own, chosen), chosen)
        own_tags = [name for name in shipped if standing[series_by_tag[name]] == "own"]
        for name in own_tags:
            prefixes[series_by_tag[name]] = tags[own_tags[-1]].series

        def settle(name: str, tag: TagName) -> SourceTag:
            its_series = series_by_tag[name]
            stands = standing.get(its_series)
            if tag.kind == "ignore":
                return SourceTag(*tag)
            if stands == "other":
                return SourceTag(prefixes[its_series], tag.version, "other")
            if stands in ("own", "rival") or tag.kind == "nightly":
                return SourceTag(prefixes.get(its_series, tag.series), tag.version, tag.kind)
            may_be_own = its_series in expected or (name in self._dotted and not own_tags)
            if stands == "unsure" or may_be_own or not shipped:
                return SourceTag(tag.series, tag.version, "unreadable")
            return SourceTag(tag.series, name, "ignore")

        return {name: settle(name, tag) for name, tag in tags.items()}

    def _made(self, name: str) -> int:
        return _time_of(self._commits[name])


def _time_of(tag: Peeled) -> int:
    return tag.tagged or tag.time
