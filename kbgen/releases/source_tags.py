"""A source's tags, read together: what one name leaves open, its neighbours often settle."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from kbgen.evidence.git.store import Peeled
from kbgen.records.config import Source, TagClass
from kbgen.records.version_names import VersionNames, split_name
from kbgen.records.version_order import Ambiguity, VersionKey, ambiguity, order_key
from kbgen.releases.package_tags import standings_by_package
from kbgen.releases.series import Dated, own_names, standings
from kbgen.releases.versions import TagName, first_rule, read_tag, series_of

_DAY = 86400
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
        self._commits = dict(sorted(commits.items(), key=lambda tag: (_made(tag[1]), tag[0])))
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
        return [name] if name in self.tags else self._names.find(name)

    @cached_property
    def _names(self) -> VersionNames:
        versions = {name: tag.version for name, tag in self.tags.items() if tag.kind != "other"}
        return VersionNames(
            {n: v for n, v in versions.items() if n not in self.floating}, self.ecosystem
        )

    def _habits(self, tags: Mapping[str, TagName]) -> tuple[frozenset[Ambiguity], set[Ambiguity]]:
        """Whether `3.3a` and `2.0.3-1` were tagged after `3.3` and `2.0.3`, or before."""
        made = {
            (series_of(tag.series), order_key(tag.version)): _made(self._commits[name])
            for name, tag in tags.items()
            if tag.kind == "stable"
        }
        after: Counter[Ambiguity] = Counter()
        seen: set[Ambiguity] = set()
        for name, tag in tags.items():
            if (suffix := ambiguity(tag.version)) and (number := _NUMBERS.match(tag.version)):
                time = _made(self._commits[name])
                if (release := made.get((series_of(tag.series), order_key(number[0])))) is not None:
                    after[suffix] += (time > release) - (time < release)
                    seen.add(suffix)
                elif tag.version[number.end()].lower() > "c" and suffix == "letter":
                    # No stage of a prerelease has such a letter.
                    after[suffix] += 1
                    seen.add(suffix)
        if any(not ambiguity(tag.version) for tag in tags.values() if tag.kind == "stable"):
            seen.add("number")
        default: dict[Ambiguity, bool] = {"letter": True, "number": False}
        patches = frozenset(s for s in default if (after[s] > 0 if after[s] else default[s]))
        return patches, set() if self.ecosystem else default.keys() - seen

    def _floating(self, tags: Mapping[str, TagName]) -> dict[str, str | None]:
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
            own, first = self._commits[name], self._commits[line[0]]
            under = [each for each in line if self._commits[each].commit == own.commit]
            has_zero = any(self.key(tags[each].version) == self.key(tag.version) for each in line)
            was_first = own.tagged and own.tagged + _DAY < _made(first)
            if has_zero or (under and not was_first) or own.time > _made(first):
                found[name] = under[-1] if under else None
        return found

    def _stray_numbers(self, tags: Mapping[str, TagName]) -> Iterator[str]:
        """Tags such as `4711` among `1.2` and `1.3`, which are far past the project's numbering."""
        majors: dict[str, dict[str, int]] = defaultdict(dict)
        for name, tag in tags.items():
            if tag.kind == "stable" and (key := self.key(tag.version)):
                majors[series_of(tag.series)][name] = key.line[0]
        for series in majors.values():
            dotted = [major for name, major in series.items() if name in self._dotted]
            if len(dotted) * 2 >= len(series):
                far = {name for name, major in series.items() if major > max(dotted) + 1}
                yield from (name for name in far if not self._rules[name])

    def _by_series(
        self, tags: Mapping[str, TagName], key: str, source: Source
    ) -> dict[str, SourceTag]:
        own = own_names(key, source)
        of = {name: series_of(tag.series) for name, tag in tags.items()}
        chosen = {
            of[name]
            for name, rule in self._rules.items()
            if rule and not rule.startswith("*") and tags[name].kind != "ignore"
        }
        expected = chosen.union(*own)
        # `build-7` is a version only in a series that is known to be one of versions.
        known = expected | {of[name] for name in self._dotted}
        shipped = [
            name
            for name, tag in tags.items()
            if tag.kind in ("stable", "preview") and (of[name] in known or self._rules[name])
        ]
        series: dict[str, list[Dated]] = defaultdict(list)
        for name in shipped:
            order = self.key(tags[name].version)
            numbers = order.numbers if order else ()
            series[of[name]].append(Dated(_made(self._commits[name]), numbers))
        prefixes = {of[name]: tags[name].series for name in shipped}
        standing = standings_by_package(source, prefixes, standings(series, own, chosen), chosen)
        own_tags = [name for name in shipped if standing[of[name]] == "own"]
        prefixes |= {of[name]: tags[own_tags[-1]].series for name in own_tags}

        def settle(name: str, tag: TagName) -> SourceTag:
            stands, kind = standing.get(of[name]), tag.kind
            if kind == "ignore":
                return SourceTag(*tag)
            if stands == "other":
                return SourceTag(prefixes[of[name]], tag.version, "other")
            if stands in ("own", "rival") or kind == "nightly":
                return SourceTag(prefixes.get(of[name], tag.series), tag.version, kind)
            may_be_own = of[name] in expected or (name in self._dotted and not own_tags)
            if stands == "unsure" or may_be_own or not shipped:
                return SourceTag(tag.series, tag.version, "unreadable")
            return SourceTag(tag.series, name, "ignore")

        return {name: settle(name, tag) for name, tag in tags.items()}


def _made(tag: Peeled) -> int:
    return tag.tagged or tag.time
