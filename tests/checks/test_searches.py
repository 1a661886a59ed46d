import subprocess

import pytest

FILES = {
    "src/a.py": "Codec = 1\nprint('x | y')\n",
    "src/deep/b.py": "codec codec\nÉcole\n",
    "src/notes.md": "encrypt\n",
    "app/[id]/p.ts": "page\n",
    "app/i/p.ts": "other\n",
    "dos.txt": "end\r\n",
    "bom.cs": "\ufeffusing X\n",
    "latin.txt": b"caf\xe9 = secret\n",
    "logo.png": b"\0codec",
    ".gitattributes": "*.md -diff\n",
}


@pytest.fixture
def search(kb, upstream):
    commit = upstream.commit(FILES)
    kb.configure(pins={"1.0": {"commit": commit}})

    def ask(pattern, expect, where=upstream, **more):
        entry = {"pattern": pattern, "at": "1.0", "expect": expect, **more}
        kb.finding(upstream.link(commit, "src/a.py", 1), searches=[entry])
        return kb.verify(where)

    return ask


@pytest.mark.parametrize(
    ("pattern", "expect", "more", "rule"),
    [
        ("encrypt", "none", {"paths": ["src/**/*.py"]}, None),
        ("encrypt", "none", {"paths": ["src"]}, "search-mismatch"),
        ("Codec", "some", {"paths": ["src/**/*.py"]}, None),
        ("codec", "none", {"paths": ["src/*.py"]}, None),
        ("codec", "none", {"paths": ["./src/"], "ignore_case": True}, "search-mismatch"),
        ("codec|encrypt", 3, {"ignore_case": True}, None),
        ("codec|encrypt", 4, {"ignore_case": True}, "search-mismatch"),
        ("école", 1, {"ignore_case": True}, None),
        ("absent", "some", {}, "search-mismatch"),
        ("codec", {"only_in": ["src/deep"]}, {}, None),
        ("[Cc]odec", {"only_in": ["src/deep/*"]}, {}, "search-mismatch"),
        ("absent", {"only_in": ["src"]}, {}, "search-mismatch"),
        ("other", "none", {"paths": ["app/[id]"]}, None),
        ("codec", "some", {"paths": ["*/deep"]}, None),
        ("--output=x", "none", {}, None),
        ("x \\| y", 1, {}, None),
        ("curl .* \\| sh", "none", {}, None),
        ("codec\\|encrypt", "none", {}, "search-vacuous"),
        ("x", "none", {"paths": ["scr"]}, "search-vacuous"),
        ("x", "none", {"paths": ["../src"]}, "search-vacuous"),
        ("x", "none", {"paths": [":(exclude)src"]}, "search-vacuous"),
        ("codec", "none", {"paths": ["*.png"]}, "search-vacuous"),
        ("codec", 1, {"paths": ["src/**.py"]}, None),
        ("codec\\| encrypt", "none", {}, "search-vacuous"),
        ("c\\{2\\}", "none", {}, "search-vacuous"),
        ("[0-9]\\+", "none", {}, "search-vacuous"),
        ("c\\+\\+", "none", {}, None),
        ("\\Acodec", "none", {}, "search-vacuous"),
        ("\\bcodec\\b", "some", {}, None),
        ("x[:space:]", "none", {}, "search-vacuous"),
        ("absent|", "some", {}, "search-vacuous"),
        ("a(", "none", {}, "search-vacuous"),
        ("= \\d", "none", {}, "search-vacuous"),
        ("[\\w]+z", "none", {}, "search-vacuous"),
        ("(?i)codec", "none", {}, "search-vacuous"),
        ("\bcodec", "none", {}, "search-vacuous"),
        ("a\nb", "some", {}, "search-vacuous"),
    ],
)
def test_a_search(search, pattern, expect, more, rule):
    result = search(pattern, expect, **more)
    assert result.rules == ([rule] if rule else [])
    assert result.statuses("search") == ["failed" if rule else "verified"]


def test_a_mismatch_lists_the_hits(search):
    (found,) = search("encrypt", "none").json["diagnostics"]
    assert "src/notes.md:1: encrypt" in found["message"]


def test_a_checkouts_attributes_hide_no_file(search, upstream):
    assert search("encrypt", "none", upstream.path).rules == ["search-mismatch"]


def test_one_idle_path_among_others_is_a_warning(search):
    result = search("absent", "none", paths=["src", "lbi"])
    assert (result.code, result.rules) == (0, ["search-vacuous"])


@pytest.mark.parametrize("pattern", ["end$", "^using", "caf.* = secret"])
def test_a_pattern_that_only_an_encoding_defeats_proves_nothing(search, pattern):
    assert search(pattern, "none").statuses("search") == ["unchecked"]


def test_files_that_are_not_text_are_counted_apart(search):
    (check,) = search("^fin$", "none").checks("search")
    assert (check["status"], "(1 more not text" in check["message"]) == ("verified", True)


def test_the_shown_command_gives_the_same_hits(search, upstream):
    run = search("print\\('x|$(touch pwned)", 1, paths=["src/**/*.py"]).checks("search")[0][
        "search"
    ]
    pasted = subprocess.run(run["command"], shell=True, cwd=upstream.path, capture_output=True)
    assert pasted.stdout.decode() == f"{upstream.head}:src/a.py:2:print('x | y')\n"
    assert run["hits"] == [{"path": "src/a.py", "line": 2, "text": "print('x | y')"}]
    assert not (upstream.path / "pwned").exists()


def test_a_search_at_a_commit_that_upstream_lacks(search):
    assert search("x", "none", at="1" * 40).rules == ["commit-missing"]


def test_a_runaway_pattern_is_stopped(search, upstream, monkeypatch):
    monkeypatch.setenv("KBGEN_TIMEOUT", "1")
    commit = upstream.commit({"slow": "a" * 5000 + "\n"})
    result = search(r"(a*)*(a*)*\1\2\1b", "none", upstream.path, at=commit)
    (check,) = result.checks("search")
    assert (result.code, check["status"]) == (3, "unchecked")
