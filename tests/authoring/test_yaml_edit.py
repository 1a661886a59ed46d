import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbgen.authoring import yaml_edit
from kbgen.authoring.edits import Edit
from kbgen.errors import KbgenError
from kbgen.records.yaml_reader import parse_yaml


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "r:\n  - new\n"),
        ("a: \u00e9\U0001f600  # note", "a: \u00e9\U0001f600  # note\nr:\n  - new\n"),
        ("r:  # none\nz: 1\n", "r:  # none\n  - new\nz: 1\n"),
        ("r: []  # none\n", "r:  # none\n  - new\n"),
        ("R:\n- a  # one\n\n# z\nz: 1\n", "R:\n- a  # one\n- new\n\n# z\nz: 1\n"),
        ("r:\n    - k: |\n        a\nz: 1\n", "r:\n    - k: |\n        a\n    - new\nz: 1\n"),
        ("r:\n  - k:\nz: 1\n", "r:\n  - k:\n  - new\nz: 1\n"),
        ("r: ['a', ]  # c\n", "r: ['a', new, ]  # c\n"),
        ('r: "a"  # c\n', 'r:\n  - "a"  # c\n  - new\n'),
        ("r:\n  k: a\n  l: b\nz: 1\n", "r:\n  - k: a\n    l: b\n  - new\nz: 1\n"),
        ("{r: a}\n", "{r: [a, new]}\n"),
        ("z: 1\n...\n", "z: 1\nr:\n  - new\n...\n"),
    ],
)
def test_append_touches_only_the_list(before, after):
    assert yaml_edit.append(before, ("r",), "new") == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("p:\n  v: old  # c\n", "p:\n  v:\n    commit: old  # c\n    sum: new\n"),
        ("p: {v: old}\n", "p: {v: {commit: old, sum: new}}\n"),
        ("p:\n  v: {commit: old}\n", "p:\n  v: {commit: old, sum: new}\n"),
        ("p:\n  v:\n    sum:  # c\n", "p:\n  v:\n    sum: new  # c\n"),
        ("p:\n  u: 1\nz: 1\n", "p:\n  u: 1\n  v:\n    sum: new\nz: 1\n"),
    ],
)
def test_add_makes_the_mappings_that_it_needs(before, after):
    assert yaml_edit.add(before, ("p", "v", "sum"), "new", short_form="commit") == after


def test_add_never_replaces():
    with pytest.raises(yaml_edit.UnsafeEditError):
        yaml_edit.add("a: old\n", ("a",), "new")


@pytest.mark.parametrize("form", ["{}", "'{}'  # c", '"{}"', ">-\n  {}"])
def test_replace_keeps_the_quoting(form):
    before, after = (f"a: {form.format(word)}\nb: old\n" for word in ("old", "new"))
    assert yaml_edit.replace(before, {("a",): "new"}) == after


TEXT = st.text() | st.text(" \n:#-'\"a\t", max_size=120) | st.text("ab :#", min_size=90)


@given(TEXT, st.sampled_from(["", "r: [a]\n", "r:\n- a\nz: 1\n", "r:\n    - a"]))
def test_any_text_reads_back(text, before):
    after = yaml_edit.append(before, ("r",), {"quote": text})
    assert parse_yaml(after).data["r"][-1] == {"quote": text}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"\xef\xbb\xbfa\r\nb\r\n", b"\xef\xbb\xbfa\r\nnew\r\nb\r\n"),
        (b"x\r\na\r\nb\ny\r\nz", b"x\r\na\r\nnew\r\nb\ny\r\nz"),
        (b"a\rb", b"a\rnew\rb"),
    ],
)
def test_line_ends_and_a_bom_survive(tmp_path, before, after):
    (tmp_path / "f").write_bytes(before)
    edit = Edit.of(tmp_path, "f")
    edit.to(edit.text.replace("a\n", "a\nnew\n")).apply()
    assert (tmp_path / "f").read_bytes() == after


def test_a_file_saved_meanwhile_is_not_overwritten(tmp_path):
    (tmp_path / "f").write_text("a\n")
    edit = Edit.of(tmp_path, "f").to("ours\n")
    (tmp_path / "f").write_text("theirs\n")
    with pytest.raises(KbgenError, match="changed while kbgen ran"):
        edit.apply()
    assert (tmp_path / "f").read_text() == "theirs\n"
