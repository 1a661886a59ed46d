import pytest

from kbgen.evidence.pages.html_page import HtmlPage
from kbgen.site.views.page_passage import with_text_fragment


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<nav>a</nav><aside>b</aside><footer>c</footer>", "a\n\nb\n\nc"),
        ("time<b>out</b> <i>is</i>\n  <code>30</code>", "timeout is 30"),
        ("<table><tr><td>3<td>0<tr><td>x</table>", "3\n0\n\nx"),
        ("a<pre>if x:\n    <b>go</b>()</pre>b<br>c", "a\n\nif x:\n    go()\n\nb\nc"),
        ("a<script>b</script><style>c</style><!-- d --><template>e</template>", "a"),
        ("a<p hidden>b</p><i style='color: red; display : none'>c</i>", "a"),
        ("<p hidden>a<p>b<ul><li hidden>c<li>d</ul>", "b\n\nd"),
        ("<details><summary>a</summary>b</details><div role=tabpanel hidden>c", "a\n\nb\n\nc"),
        ("<head><title>a</title><body>b", "b"),
        ("time&shy;out&nbsp;&lt;30&gt;", "timeout <30>"),
        ("<h2>a<a href='#a'> ¶</a></h2><a href='/b'>¶</a><a href='#c'>c</a>", "a\n\n¶c"),
        ("<a href=#top><div>" * 2500 + "deep", "deep"),
    ],
    ids=range(12),
)
def test_visible_text(markup, text):
    assert HtmlPage(markup.encode(), None).text == text


@pytest.mark.parametrize(
    ("content", "charset"),
    [
        ("“é”".encode(), None),
        ("“é”".encode("utf-8-sig"), "utf-8"),
        ("“é”".encode("cp1252"), "iso-8859-1"),
        ("<meta charset=windows-1252>“é”".encode("cp1252"), None),
    ],
)
def test_encodings(content, charset):
    assert HtmlPage(content, charset).text == "“é”"


@pytest.mark.parametrize(
    ("url", "text", "link"),
    [
        ("/a", "a 30-second, R&D", "/a#:~:text=a%2030%2Dsecond%2C%20R%26D"),
        ("/a#top:~:text=old", "new", "/a#top:~:text=new"),
        ("/a", "Limits\n\nA tool", "/a#:~:text=Limits,A%20tool"),
        ("/a", " ".join("abcdefghijklm"), "/a#:~:text=a%20b%20c%20d%20e,i%20j%20k%20l%20m"),
    ],
)
def test_text_fragments(url, text, link):
    assert with_text_fragment(url, text) == link
