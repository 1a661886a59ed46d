from datetime import date
from pathlib import Path

import pytest

from kbgen.authoring.add_review import add_review
from kbgen.errors import KbgenError

DAY = date(2026, 7, 1)
HEAD, TAIL = "\ufeff---\r\n# Mine\r\ntitle: 'T'\r\n", "status: draft  # soon\r\n---\r\nBody"


def review(kb, version="1.10", result="applies", **more):
    return add_review(kb.root, Path("one"), version, result, DAY, **more)


def test_a_review_adds_its_lines_and_nothing_else(kb):
    old = "reviews:\r\n- {version: 1.1, date: 2026-01-01, result: applies}  # first\r\n"
    path = kb.write("findings/one.md", HEAD + old + TAIL)
    details = {"note": "Same: see #3", "model_labelled": True}
    assert "+  result: applies" in review(kb, dry_run=True, **details).diff()
    assert path.read_bytes().decode() == HEAD + old + TAIL
    new = (
        '- version: "1.10"\r\n  date: 2026-07-01\r\n  result: applies\r\n'
        "  note: 'Same: see #3'\r\n  model_labelled: true\r\n"
    )
    assert review(kb, **details).changes and not review(kb, "v1.10", **details).changes
    assert path.read_bytes().decode() == HEAD + old + new + TAIL


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            " [{version: v1.10, date: 2026-01-01, result: applies, note: Old}]",
            ' [{version: "1.10", date: 2026-07-01, result: fixed}]',
        ),
        (
            "\r\n  - version: 1.10\r\n    date: 2026-01-01\r\n    result: applies\r\n    note: |\r\n      Old",
            '\r\n  - version: "1.10"\r\n    date: 2026-07-01\r\n    result: fixed',
        ),
        (
            "\r\n  version: 1.10\r\n  date: 2026-01-01\r\n  result: applies",
            '\r\n  version: "1.10"\r\n  date: 2026-07-01\r\n  result: fixed',
        ),
    ],
)
def test_a_second_review_of_a_release_replaces_the_first(kb, old, new):
    path = kb.write("findings/one.md", f"{HEAD}reviews:{old}\r\n{TAIL}")
    review(kb, result="fixed")
    assert path.read_bytes().decode() == f"{HEAD}reviews:{new}\r\n{TAIL}"


@pytest.mark.parametrize(
    ("fields", "version", "said"),
    [
        ({}, ">=1.0", "not one version"),
        ({"kind": "guide"}, "1.0", "is a guide"),
        ({"reviews": [{"version": "1.0"}]}, "1.1", "findings/one.md:"),
    ],
)
def test_what_cant_be_reviewed_is_left_alone(kb, fields, version, said):
    path = kb.finding(**fields)
    before = path.read_bytes()
    with pytest.raises(KbgenError, match=said):
        review(kb, version)
    assert path.read_bytes() == before
