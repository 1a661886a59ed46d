"""Digests and profiles as the site shows them: their order, their age and their links."""

import datetime as dt
from functools import cached_property

from markupsafe import Markup

from kbgen.phrasing import count
from kbgen.records.dates import spell
from kbgen.records.models import DigestWindow
from kbgen.site import addresses
from kbgen.site.render import markdown
from kbgen.site.views.entries import PublishedRecord, PublishedRecords, PublishedSource
from kbgen.site.views.periods import Periods

# An age is given in the largest unit of which it is at least two.
_UNITS = (("year", 365), ("month", 30), ("week", 7))


class Overviews:
    def __init__(self, published: PublishedRecords) -> None:
        self._published = published
        self.period = Periods(published).of

    @cached_property
    def digests(self) -> list[PublishedRecord]:
        """Newest window first."""
        digests = [entry for entry in self._published.entries if entry.meta.kind == "digest"]
        return sorted(digests, key=_last_day, reverse=True)

    @property
    def newest_digest(self) -> PublishedRecord | None:
        return next((digest for digest in self.digests if digest.current), None)

    def neighbours(self, digest: PublishedRecord) -> list[tuple[str, PublishedRecord]]:
        """The digests before and after this one, each with its `rel`."""
        position = self.digests.index(digest)
        older = self.digests[position + 1 : position + 2]
        newer = self.digests[max(position - 1, 0) : position]
        return [*(("prev", each) for each in older), *(("next", each) for each in newer)]

    def profile_of(self, source: PublishedSource) -> PublishedRecord | None:
        """The source's newest profile that still stands."""
        profiles = (entry for entry in source.entries if entry.meta.kind == "profile")
        return next((profile for profile in profiles if profile.current), None)

    def age(self, profile: PublishedRecord) -> str:
        """`5 months old`, on the day of the build."""
        if not profile.meta.date:
            return "of unknown age"
        days = (self._published.checked_at.date() - profile.meta.date).days
        if days <= 0:
            return "less than a day old"
        for unit, length in _UNITS:
            if days >= 2 * length:
                return f"{days // length} {unit}s old"
        return f"{count(days, 'day')} old"

    def body(self, overview: PublishedRecord, elsewhere: bool = False) -> Markup:
        """Its text. A link to a record that has since been put right says so.

        With `elsewhere`, it is for another page at the same depth, which lacks its receipts.
        """
        root = addresses.root_from(overview.address)

        def address_of(name: str) -> str | None:
            linked = self._published.find(name)
            return root + linked.address if linked else None

        def remark_on(name: str) -> str:
            linked = self._published.find(name)
            return _what_became_of(linked, overview.meta.date, root) if linked else ""

        html = markdown.link_records(overview.body, address_of, remark_on)
        if elsewhere:
            html = html.replace(' href="#', f' href="{root}{overview.address}#')
        return Markup(html)

    @staticmethod
    def days(window: DigestWindow) -> str:
        """`27 July to 3 August 2026`."""
        start, end = window.start, window.end
        if start == end:
            return spell(end)
        if start.year != end.year:
            return f"{spell(start)} to {spell(end)}"
        if start.month != end.month:
            return f"{start.day} {start:%B} to {spell(end)}"
        return f"{start.day} to {spell(end)}"


def _last_day(digest: PublishedRecord) -> dt.date:
    if digest.meta.window:
        return digest.meta.window.end
    return digest.meta.date or dt.date.min


def _what_became_of(linked: PublishedRecord, written: dt.date | None, root: str) -> str:
    """A correction on the day of writing may have come after it, so that counts too."""
    corrected = max((each.date for each in linked.meta.corrections), default=None)
    if not linked.current:
        anchor, words = "status", f"Now {linked.meta.status}"
    elif corrected and corrected >= (written or dt.date.min):
        anchor, words = "corrections", f"Corrected {spell(corrected)}"
    else:
        return ""
    return f' <a class="kb-flag" href="{root}{linked.address}#{anchor}">{words}</a>'
