from itertools import pairwise

import pytest
import semver
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.version import Version

from kbgen.records.config import Source
from kbgen.records.version_names import VersionNames
from kbgen.records.version_order import order_key, version_line

SEMVER = "1.0.0-1 1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-beta.2 1.0.0-beta.11 1.0.0-preview.1 1.0.0-rc.1 1.0.0 1.9.0 1.10.0"


@pytest.mark.parametrize(
    ("ecosystem", "ascending"),
    [
        ("npm", SEMVER),
        (None, SEMVER),
        ("npm", "1.0.0-rc10 1.0.0-rc9"),
        (None, "1.0.0-rc9 1.0.0-rc10"),
        ("pypi", "1.0.dev1 1.0a 1.0a1 1.0b1 1.0rc1 1.0 1.0-1 1.0.post2 1.0.1 2024.1 1!0.1"),
        (None, "1.0.dev1 1.0a1 1.0b1 1.0rc1 1.0 1.0.post2 1.0.1"),
        (None, "4.0.0.Alpha1 4.0.0.Beta3 4.0.0-M1 4.0.0.CR1 4.0.0.RC2 4.0.0.Final 4.0.0.Final-SP1"),
        (None, "1.0.2-beta1 1.0.2 1.0.2a 1.0.2z 1.0.2za 1.1.0"),
        (None, "9.3 9.3p1 9.3p2 9.3p10 9.4 255-rc1 255 255.1"),
    ],
)
def test_order(ecosystem, ascending):
    keys = [order_key(version, ecosystem) for version in ascending.split()]
    assert all(lower < higher for lower, higher in pairwise(keys))


@pytest.mark.parametrize(
    ("ecosystem", "one", "other", "same"),
    [
        (None, "v1.2", "1.2.0.RELEASE", True),
        (None, "1.0.0-beta.1", "1.0b1", True),
        (None, "0.1.9", "0.1.9+nightly.1", False),
        (None, "1.0.0-preview.1", "1.0.0-rc.1", False),
        ("npm", "1.0.0-preview.1", "1.0.0-rc.1", False),
        ("pypi", "1.0.0-preview.1", "1.0.0-rc.1", True),
        ("npm", "1.0.0+a", "v1.0.0", True),
    ],
)
def test_spellings(ecosystem, one, other, same):
    assert (order_key(one, ecosystem) == order_key(other, ecosystem)) is same
    assert VersionNames({one: one}, ecosystem).find(other) == [one] * same


@pytest.mark.parametrize(
    "text", ["", "main", "1.x", "1.2.0.Foo", "^1.2", "1.0-", "\u0661.\u0662", "9" * 5000]
)
def test_what_is_no_version(text):
    assert (order_key(text), version_line(text)) == (None, None)


def test_lines():
    assert [version_line(v) for v in ("v1.26.4rc1", "2", "3.3a")] == [(1, 26), (2, 0), (3, 3)]


def test_a_pin_named_as_its_tag_is_found_by_its_version():
    source = Source(pins={"REL7_1_2": "1" * 40, "netty-4.1.1.Final": "2" * 40})
    found = [source.pin_name(version) for version in ("7.1.2", "4.1.1", "1.2")]
    assert found == ["REL7_1_2", "netty-4.1.1.Final", None]


@pytest.mark.parametrize(
    ("ecosystem", "parse", "form"),
    [
        (
            "pypi",
            Version,
            r"(1!)?[01](\.[01]){0,2}((a|b|rc)[01])?(\.post[01])?(\.dev[01])?(\+[a1])?",
        ),
        ("npm", semver.Version.parse, r"[01]\.[01]\.0(-(1|2|10|a|B|rc1)(\.(1|a))?)?(\+a)?"),
    ],
)
@settings(max_examples=40)
@given(data=st.data())
def test_it_agrees_with_the_ecosystems_library(ecosystem, parse, form, data):
    versions = data.draw(st.lists(st.from_regex(form, fullmatch=True), min_size=8, max_size=12))
    assert sorted(versions, key=lambda v: order_key(v, ecosystem)) == sorted(versions, key=parse)
