"""The sentence and the band, on long and uneven histories."""

from dataclasses import replace
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import kbgen
from kbgen.records.models import FrontMatter
from kbgen.results import ReleaseInfo, SourceResult, StateRange
from kbgen.site.build import build_site
from kbgen.site.views import applicability
from tests.site.hosting import PHONE, scrolls_sideways, served, violations

LETTERS = {
    "a": ("applies", "code"),
    "l": ("likely", "between"),
    "f": ("fixed", "commit"),
    "y": ("fixed", "commit"),
    "n": ("not-yet", "stated"),
    "i": ("included", "changelog"),
    "u": ("unknown", None),
}


def history(letters):
    """A letter for each release's state: a capital for a preview, and `y` for a yanked fix."""
    releases = []
    for number, letter in enumerate(letters):
        kind, suffix = ("preview", "-preview.1") if letter.isupper() else ("stable", "")
        version, yanked = f"1.{number}{suffix}", "broken" if letter == "y" else None
        release = ReleaseInfo(version, version, kind, None, "git", yanked=yanked)
        releases.append((LETTERS[letter.lower()], release))
    return tuple(
        StateRange(tuple(release for _, release in group), *answer, "the reason")
        for answer, group in groupby(releases, lambda pair: pair[0])
    )


@pytest.mark.parametrize(
    ("letters", "said"),
    [
        ("aaa", "Applies in every known release, 1.0 to 1.2, going by unchanged code; no fix is recorded."),
        ("naFfaf", "Applies in 1.1 and 1.4, going by unchanged code; fixed in 1.3 and 1.5, going by the commit history."),
        ("laLaal", "Applies in 1.1 to 1.4, going by unchanged code; probably applies in 1.0 and 1.5, going by the releases on either side; some previews differ; no fix is recorded."),
        ("naUaf", "Applies in 1.1 and 1.3, going by unchanged code; fixed in 1.4, going by the commit history; unknown for 1.2-preview.1."),
        ("ay", "Applies in 1.0, going by unchanged code; fixed only in releases that were yanked, going by the commit history."),
        ("nii", "This change is in 1.1 to 1.2, going by upstream's changelog."),
        ("nu", "Not in 1.0, going by the author's word; unknown for 1.1."),
        ("uu", "Unknown for every known release, 1.0 to 1.1."),
        ("uiuui", "This change is in 1.1 and 1.4, going by upstream's changelog; unknown for 3 other releases."),
        ("uiuu", "This change is in 1.1, going by upstream's changelog; unknown for 1.2 to 1.3 and 1 earlier release."),
        ("iinininini", "This change is in 1.5, 1.7, 1.9 and 3 earlier releases, going by upstream's changelog."),
    ],
)  # fmt: skip
def test_the_sentence(letters, said):
    assert applicability.text(history(letters), FrontMatter(half="defect")) == said


@given(st.text("alfnuAU", min_size=1, max_size=60))
def test_the_band_is_short_and_never_gives_a_release_anothers_state(letters):
    states = history(letters)
    state_of = {release: part.state for part in states for release in part.releases}
    band = applicability.band(states, FrontMatter())
    assert len(band.segments) <= applicability.MOST_SEGMENTS
    shown = [release for segment in band.segments for release in segment.releases]
    assert shown == [r for r in state_of if r.kind == "stable" or not band.stable_only]
    for segment in band.segments:
        assert segment.releases[-1] in states[segment.row].releases
        assert segment.shape == "mixed" or {*map(state_of.get, segment.releases)} == {segment.shape}


def test_four_hundred_releases_are_readable_on_any_screen(kb, small, upstream, tab):
    report = kbgen.verify(kb.root, repos={"widget": upstream.url})
    states = history("nu" * 20 + "aaaU" * 40 + "l" * 40 + "a" * 60 + "fffA" * 24 + "uuuu")
    releases = tuple(release for part in states for release in part.releases)
    assert len(releases) == 400
    results = (replace(report.results[0], states=states),)
    sources = {"widget": SourceResult(by_version=releases)}
    build_site(replace(report, results=results, sources=sources), small.site)

    with served(small.site) as host:
        for size in ({"width": 1100, "height": 800}, {"width": 770, "height": 800}, PHONE):
            tab.set_viewport_size(size)
            tab.goto(f"{host}findings/one/")
            band = tab.locator(".kb-band")
            assert band.bounding_box()["height"] < size["height"] / 3
            assert not scrolls_sideways(tab)
            assert band.evaluate("band => band.scrollWidth <= band.clientWidth")
        words = ["Varies", "Unknown", "Applies", "Probably applies", "Applies", "Fixed", "Unknown"]
        expect(band.locator(".kb-state")).to_have_text(words)
        expect(tab.locator("#releases")).to_contain_text("The band shows stable releases.")
        assert violations(tab) == []

        band.get_by_role("link").first.focus()
        for key in ("Tab", "Tab", "Tab", "Enter"):
            tab.keyboard.press(key)
        expect(tab.locator(":target")).to_have_text("Probably applies1.200 to 1.239. The reason.")
        expect(tab.locator(":target")).to_be_in_viewport()
        tab.get_by_label("Your version", exact=True).fill("1.303-preview.1")
        tab.keyboard.press("Enter")
        expect(tab.locator("#reply")).to_contain_text("Applies. The reason. Fixed in 1.304.")
