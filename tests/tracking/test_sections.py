"""Which version each line of a changelog stands under. Each `entry` names its right answer."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbgen.tracking.sections import read_sections, sections_of_lines

STYLES = {
    "keep-a-changelog.md": """\
# Changelog
entry outside
## [Unreleased]
- entry unreleased
## [1.1.0] - 2026-01-05 [YANKED]
### Added
- entry 1.1.0
### Python 3.12
- entry 1.1.0
```sh
## 0.9.0
entry 1.1.0
```
## Upgrading from 1.0
entry outside
## [1.0.0-beta.2] - 2026-01-02
- entry 1.0.0-beta.2

[1.1.0]: https://example.org/entry outside
""",
    "conventional.md": """\
### [2.0.1](https://example.org/compare/v2.0.0...v2.0.1) (2026-02-01)
### Bug Fixes
* entry 2.0.1
# [2.0.0](https://example.org/compare/v1.9.1...v2.0.0) (2026-01-20)
### ⚠ BREAKING CHANGES
* entry 2.0.0
## [1.9.1](https://example.org/compare/v1.9.0...v1.9.1) (2026-01-02)
* entry 1.9.1
""",
    "changesets.md": """\
# @acme/cli

## 3.0.0-next.1

### Patch Changes

- entry 3.0.0-next.1
  ## 2.0.0
- Updated dependencies
  - @acme/core@1.2.3 entry 3.0.0-next.1

## @acme/cli and @acme/sdk 2.1.0 - 2026-01-01

- entry 2.1.0
""",
    "underlined.md": """\
4.2.0 / 2026-03-01
==================

  * entry 4.2.0

4.1.0 - 4.1.3
=============

  * entry outside

v4.0 RC 1 (1 March 2025)
========================

  * entry 4.0-RC1

**3.9.0**

  * entry 3.9.0

3.8.0 is no longer supported, entry 3.9.0
""",
    "towncrier.rst": """\
=========
 Changes
=========

.. towncrier release notes start, entry outside

widget 24.1.0 (2026-01-05)
==========================

Features
--------

- entry 24.1.0 says::

      1.0.0
      =====

----

`23.0.0b0 <https://example.org/23.0.0b0>`_ (2025-01-05)
=======================================================

- entry 23.0.0b0
""",
    "pallets.rst": """\
Version 3.2.0
-------------

Unreleased

-   entry unreleased

Version 3.1.0
-------------

Released 2026-01-05

-   entry 3.1.0

Version 0.9 and earlier
-----------------------

-   entry outside
""",
    "NEWS": """\
What's new in widget 2.9
------------------------

- entry 2.9

What's new in widget 2.8.6
^^^^^^^^^^^^^^^^^^^^^^^^^^

- entry 2.8.6
""",
    "CHANGES": """\
CHANGES FROM 3.3 TO 3.3a

* entry 3.3a

3.2 (2025-01-01)

* entry 3.2
""",
    "series.md": """\
## Widget 1.2.x

**2026-01-05 - Widget 1.2.1 - "A name"**

- entry 1.2.1

## 2026-01-01, Version 1.1.0 (Current)

- entry 1.1.0

## 2025-12-01

- entry outside
""",
}


@pytest.mark.parametrize("name", STYLES)
def test_each_entry_is_under_its_version(name):
    lines = STYLES[name].split("\n")
    sections = read_sections(name, lines)
    entries = {n: m[1] for n, line in enumerate(lines, 1) if (m := re.search(r"entry (\S+)", line))}

    def version_at(number):
        for section in sections_of_lines(sections, number, number):
            return section.version if section.released else "unreleased"
        return "outside"

    assert entries
    assert {number: version_at(number) for number in entries} == entries


def test_a_range_that_ends_on_the_next_heading_is_not_in_that_section():
    sections = read_sections("a.md", ["## 1.1.0", "- new", "", "## 1.0.0", "", "- old"])

    def versions(start, end):
        return [section.version for section in sections_of_lines(sections, start, end)]

    assert versions(1, 4) == versions(1, 5) == versions(1, 1) == ["1.1.0"]
    assert versions(2, 6) == ["1.1.0", "1.0.0"]


def test_a_file_that_git_counts_as_one_line_has_no_sections():
    assert read_sections("a.md", ["## 1.1.0\r- new\r## 1.0.0\r- old"]) == []


_PIECES = [
    "## 1.0.0",
    "# a",
    "1.1",
    "===",
    "---",
    "",
    "```",
    "- b",
    "\r",
    "<h2>2.0</h2>",
    "**3.0**",
]


@given(st.sampled_from(["a.md", "a.rst", "a"]), st.lists(st.sampled_from(_PIECES), max_size=15))
def test_sections_are_in_order_and_within_the_file(name, lines):
    previous = 0
    for section in read_sections(name, lines):
        assert previous < section.start <= section.end <= len(lines)
        previous = section.end


@pytest.mark.parametrize(
    ("line", "is_heading"),
    [
        ("- Fixed a leak.## 1.0.0 - 2026-01-02", True),
        ("- Fixed a leak. ## [1.0.0](https://example.org/1.0.0)\r", True),
        ("Fixed `a`.## v1.0.0", True),
        ("- Fixed `## 1.0.0` headings.", False),
        ("- Fixed a leak # 1.0.0", False),
        ("- Moved to C# 10.0", False),
        ("- Moved ## Upgrading from 1.0", False),
    ],
)
def test_a_heading_that_was_joined_to_the_line_before(line, is_heading):
    lines = ["## 1.1.0", "", line, "", "- Old.", "", "```", "a.## 0.9.0", "```"]
    found = [(each.version, each.body, each.end) for each in read_sections("CHANGELOG.md", lines)]
    assert found == ([("1.1.0", 3, 3), ("1.0.0", 5, 9)] if is_heading else [("1.1.0", 3, 9)])
