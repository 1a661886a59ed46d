import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbgen.records.body import body_urls
from kbgen.records.config import Config
from kbgen.records.forges import FORGES, known_forge
from kbgen.records.permalinks import BadLinkError, declared_repos, file_url, parse_link

C = "e4bde4beb078d7ec3432c84b71e64e1efd554752"
GH = "https://github.com/o/r"


@pytest.mark.parametrize(
    ("url", "home", "path", "start", "end"),
    [
        (f"{GH}/blob/{C}/a/b.py#L10-L20", GH, "a/b.py", 10, 20),
        (f"{GH}/blob/{C}/a.py#L10", GH, "a.py", 10, 10),
        (f"{GH}/blob/{C}/a.py#L20-L10", GH, "a.py", 10, 20),
        (f"{GH}/blob/{C}/a.py#L1C2-L3C4", GH, "a.py", 1, 3),
        (f"{GH}/blob/{C}/a.py#LL1C2-L3C4", GH, "a.py", 1, 3),
        (f"{GH}/blob/{C.upper()}/a.py#l4-l5", GH, "a.py", 4, 5),
        (f"{GH}/blame/{C}/a.py#L7", GH, "a.py", 7, 7),
        (f"{GH}/blob/{C}/R.md?plain=1#L3-L4", GH, "R.md", 3, 4),
        (f"{GH}/blob/{C}/R.md#install", GH, "R.md", None, None),
        (f"{GH}/blob/{C}/R.md#2024", GH, "R.md", None, None),
        (f"{GH}/blob/{C}/a%20b%23c+d%2520.py#L1", GH, "a b#c+d%20.py", 1, 1),
        (f"{GH}/blob/{C}/app/[id]/(x).ts#L1", GH, "app/[id]/(x).ts", 1, 1),
        (f"{GH}/blob/{C}/blob/commit/x#L1", GH, "blob/commit/x", 1, 1),
        (f"{GH}/blob/{C}/caf%E9#L1", GH, "caf\udce9", 1, 1),
        (f"https://www.GitHub.com/o/r.git/blob/{C}/a#L1", GH, "a", 1, 1),
        (f"https://raw.githubusercontent.com/o/r/{C}/a.py", GH, "a.py", None, None),
        (f"https://gitlab.com/g/s/r/-/blob/{C}/a#L10-20", "https://gitlab.com/g/s/r", "a", 10, 20),
        (f"https://gitlab.com/g/r/blob/{C}/a?ref_type=x#L2", "https://gitlab.com/g/r", "a", 2, 2),
        (f"https://git.example/g/r/-/blob/{C}/a#L1-2", "https://git.example/g/r", "a", 1, 2),
        (f"https://codeberg.org/o/r/src/commit/{C}/a#L1-L2", "https://codeberg.org/o/r", "a", 1, 2),
        (f"https://git.example/o/r/src/commit/{C}/a#L3", "https://git.example/o/r", "a", 3, 3),
        (f"https://bitbucket.org/o/r/src/{C}/a#lines-1:9", "https://bitbucket.org/o/r", "a", 1, 9),
        (f"https://bitbucket.org/o/r/src/{C}/a?at=x#a-1:9", "https://bitbucket.org/o/r", "a", 1, 9),
        (f"https://git.sr.ht/~o/r/tree/{C}/item/a/b#L1-2", "https://git.sr.ht/~o/r", "a/b", 1, 2),
        (f"https://git.sr.ht/~o/r/tree/{C}/a#L5", "https://git.sr.ht/~o/r", "a", 5, 5),
    ],
)
def test_file_links(url, home, path, start, end):
    link = parse_link(url)
    assert (link.home, link.commit, link.path, link.start, link.end) == (home, C, path, start, end)


@pytest.mark.parametrize(
    ("url", "kind", "ref"),
    [
        (f"{GH}/commit/{C}#diff-abcR10", "commit", C),
        (f"{GH}/commit/E4BDE4B", "commit", "e4bde4b"),
        (f"{GH}/pull/12/commits/{C}", "commit", C),
        (f"{GH}/pull/12/files", "pull", "12"),
        (f"{GH}/releases/tag/eve%400.1.0", "tag", "eve@0.1.0"),
        (f"{GH}/releases/tag/sdk/v1.0", "tag", "sdk/v1.0"),
        (f"{GH}/tree/v1.2.0", "tag", "v1.2.0"),
        (f"{GH}/tree/{C}/src", "tree", C),
        (f"{GH}/compare/v1.0...v2.0", "compare", "v1.0...v2.0"),
        ("https://gitlab.com/g/r/-/merge_requests/7", "pull", "7"),
        ("https://gitlab.com/g/r/-/tags/v1.0", "tag", "v1.0"),
        ("https://codeberg.org/o/r/pulls/7", "pull", "7"),
        (f"https://bitbucket.org/o/r/commits/{C}", "commit", C),
        (f"{GH}/issues/3", "link", ""),
        (f"{GH}/releases", "link", ""),
        (f"{GH}/commits/main", "link", ""),
        ("https://docs.example/guide/blob/storage/intro", "link", ""),
    ],
)
def test_other_links(url, kind, ref):
    link = parse_link(url)
    assert (link.kind, link.ref) == (kind, ref)


@pytest.mark.parametrize(
    "url",
    [
        f"{GH}/blob/main/a.py",
        f"{GH}/blob/tag/x/a.py",
        f"{GH}/blob/{C[:7]}/a.py#L1",
        "https://codeberg.org/o/r/src/branch/main/a.py",
        "https://raw.githubusercontent.com/o/r/refs/heads/main/a.py",
    ],
)
def test_unpinned_links(url):
    assert parse_link(url).unpinned


@pytest.mark.parametrize(
    "anchor",
    ["L10-", "L10-L", "L1,L5", "L1-L2-L3", "10-20", "lines-1,5", "Lx", "#L9", "line=9", "R9"],
)
def test_a_mistyped_range_is_not_taken_for_the_whole_file(anchor):
    with pytest.raises(BadLinkError):
        parse_link(f"{GH}/blob/{C}/a.py#{anchor}")


def test_a_source_is_found_by_whole_path_segments_and_any_case():
    repos = {"github.com/o/r": "mine"}
    assert parse_link(f"https://github.com/O/R/blob/{C}/a", repos).source == "mine"
    assert parse_link(f"https://github.com/o/r2/blob/{C}/a", repos).source is None
    assert parse_link(f"https://github.com.example/o/r/blob/{C}/a", repos).source is None
    assert parse_link(f"https://github.com@example.org/o/r/blob/{C}/a", repos).source is None


def test_a_markdown_permalink_asks_for_the_source_view():
    assert parse_link(f"{GH}/blob/{C}/R.md#L2").permalink == f"{GH}/blob/{C}/R.md?plain=1#L2"


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("See [it](http://h/a#L1).", ["http://h/a#L1"]),
        ("(see http://h/(x)/y), or <http://h/b>.", ["http://h/(x)/y", "http://h/b"]),
        ("[http://h/a](http://h/b) **http://h/c**", ["http://h/b", "http://h/c"]),
        ("`http://h/a` but not `curl http://h/b`", ["http://h/a"]),
        ("a `wrapped\nspan` http://h/a and `b`, \\` http://h/b `", ["http://h/a", "http://h/b"]),
        ("> ```\n> x\n\nhttp://h/a\n\n    http://h/code", ["http://h/a"]),
        (
            "[x](http://h/\\_\\_a) [y](<http://h/b c>) http://h/__d__.py",
            ["http://h/__a", "http://h/b c", "http://h/__d__.py"],
        ),
        (
            "http://h/a#L1\u2014so, http://h/b#L2's, http://h/c#L3[^1]",
            ["http://h/a#L1", "http://h/b#L2", "http://h/c#L3"],
        ),
        ("```sh\ncurl http://h/a\n```\nhttp://h/b", ["http://h/b"]),
    ],
)
def test_links_in_a_body(text, urls):
    assert [url for _, url in body_urls(text, 1)] == urls


def test_a_link_by_reference_is_found_where_it_is_defined():
    assert list(body_urls("See [it][r].\n\n[r]: http://h/a\n", 5)) == [(7, "http://h/a")]


names = st.text(st.characters(exclude_characters="/", exclude_categories=["Cs"]), min_size=1)


@given(st.sampled_from(FORGES), st.lists(names, min_size=1, max_size=3), st.integers(1, 999))
def test_a_written_permalink_reads_back(forge, steps, start):
    path = "/".join(steps)
    link = parse_link(file_url(f"https://{forge.hosts[0]}/o/r", C, path, start, start + 3))
    assert (link.commit, link.path, link.start, link.end) == (C, path, start, start + 3)


pieces = ["/", "-", "blob", "tree", "src", "commit", "item", "pull", "#", "L1", "?", "%", "..", C]


@settings(max_examples=400)
@given(
    st.sampled_from([f"{GH}/", "https://gitlab.com/", "http://h/", "https://git.sr.ht/~o/r/", ""]),
    st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=12),
)
def test_any_text_is_read_or_refused(start, parts):
    try:
        link = parse_link(start + "".join(parts), {"h/blob": "x"})
    except BadLinkError:
        return
    assert (link.kind == "lines") == (link.start is not None)
    assert link.kind == "link" or link.home


def declared(**source):
    return declared_repos(Config.model_validate({"sources": {"mine": source}}))


CGIT = "https://git.example.org/pub/r.git"


@pytest.mark.parametrize(
    ("rest", "kind", "path", "line"),
    [
        (f"tree/src/a.py?id={C}#n3", "lines", "src/a.py", 3),
        (f"tree/tree/a%20b.py?h=stable&id={C}", "file", "tree/a b.py", None),
        (f"plain/a.py?id={C}", "file", "a.py", None),
        (f"commit/?id={C}", "commit", "", None),
        (f"commit/src/a.py?h=main&id={C}", "commit", "", None),
    ],
)
def test_a_sources_cgit_links_are_read(rest, kind, path, line):
    link = parse_link(f"{CGIT}/{rest}", declared(repo=CGIT))
    assert (link.kind, link.source, link.commit) == (kind, "mine", C)
    assert (link.path, link.start, link.end) == (path, line, line)
    assert link.moved(C, "b.py", 7, 9) == f"{CGIT}/tree/b.py?id={C}#n7"
    assert parse_link(f"{CGIT}/{rest}").kind == "link"


@pytest.mark.parametrize(
    "rest",
    [
        "tree/src/a.py#n3",
        f"tree/src/a.py?id={C[:8]}#n3",
        f"+/{C}/src/lib/a.py#3",
        f"blob/{C}/f/a.py#_3",
        f"?a=blob;f=src/a.py;hb={C}#l3",
        f"ci/{C}/tree/src/a.py#l3x",
        f"browse/src/lib/a.py?at={C}#3-5",
    ],
)
def test_links_of_other_forges_are_pages_and_no_error(rest):
    for repos in (None, declared(repo=CGIT)):
        assert parse_link(f"{CGIT}/{rest}", repos).kind == "link"


def test_a_mistyped_range_is_an_error_on_an_unknown_host_too():
    with pytest.raises(BadLinkError):
        parse_link(f"https://git.example.org/o/r/blob/{C}/a.py#L3-x")
    assert parse_link("https://example.org/docs/src/guide/setup#step-2").kind == "link"


def test_a_stated_forge_decides_how_links_are_read_and_written():
    home = "https://code.example.org/o/r"
    url = f"{home}/blob/{C}/a.py#L3-L4"
    assert parse_link(url, declared(repo=home)).permalink == url
    link = parse_link(url, declared(repo=home, forge="gitea"))
    assert link.permalink == f"{home}/src/commit/{C}/a.py#L3-L4"
    assert known_forge(home, None) is None
    assert known_forge(home, "gitlab") is known_forge("https://gitlab.com/o/r", None)


def test_the_old_host_of_raw_files():
    link = parse_link(f"https://raw.github.com/o/r/{C}/src/a.py", {"github.com/o/r": "mine"})
    assert (link.kind, link.source, link.commit, link.path) == ("file", "mine", C, "src/a.py")
