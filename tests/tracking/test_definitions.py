import pytest

from kbgen.evidence.blob_text import BlobText
from kbgen.tracking.definitions import ParsedFile, UnparsedError


def parse(path, code):
    return ParsedFile(path, BlobText("", code.encode()))


def around_the_mark(path, code):
    marked = [n for n, line in enumerate(code.split("\n"), 1) if "HERE" in line]
    return parse(path, code).around(marked[0], marked[-1])


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.py", "class A:\n    @cached\n    def f(self):\n        HERE\n", [("A.f", 2, 4)]),
        ("a.py", "class A:\n    @HERE\n    def f(self):\n        pass\n", [("A.f", 2, 4)]),
        ("a.py", "class A:\n    x = HERE\n    def f(self):\n        pass\n", [("A", 1, 4)]),
        ("a.py", "def f():\n    def g():\n        HERE\n    return g\n", [("f.g", 2, 3)]),
        ("a.py", "import os\nLIMIT = [\n    HERE,\n]\n", [("LIMIT", 2, 4)]),
        ("a.py", "if x:\n    HERE\n", [("", 1, 2)]),
        ("a.py", "x = 1\n# HERE\ny = 2\n", []),
        (
            "a.py",
            "class A:\n    def f():\n        HERE\n\n    # g\n    def g():\n        HERE\n",
            [("A.f", 2, 3), ("A.g", 6, 7)],
        ),
        ("a.js", "export const f = async () => {\n  a.map(x => HERE)\n}\n", [("f", 1, 3)]),
        ("a.js", "(function () {\n  A.b.f = function () {\n    HERE\n  }\n})()\n", [("A.b.f", 2, 4)]),
        ("a.js", "function f() {\n  const g = () => HERE\n}\n", [("f", 1, 3)]),
        ("a.js", "const api = {\n  send() {\n    HERE\n  },\n}\n", [("api.send", 2, 4)]),
        ("a.ts", "export class A {\n  @log()\n  f(): void {\n    HERE\n  }\n}\n", [("A.f", 2, 5)]),
        ("a.ts", "namespace N {\n  const a = 1\n  const b = HERE\n}\n", [("N.b", 3, 3)]),
        ("a.tsx", "function F() {\n  return <a>{HERE}</a>\n}\n", [("F", 1, 3)]),
        ("a.go", "package a\nfunc (m *M[T]) f() {\n\tHERE()\n}\n", [("M.f", 2, 4)]),
        ("a.go", "package a\ntype T struct {\n\tHERE int\n}\n", [("T", 2, 4)]),
        ("a.rs", "impl<T> X for Q<T> {\n #[inline]\n fn f() {\n  HERE\n }\n}\n", [("Q.f", 2, 5)]),
        ("a.rs", "mod m {\n const A: u8 = 1;\n const B: u8 = HERE;\n}\n", [("m.B", 3, 3)]),
        ("A.java", "class A {\n @Override\n void f() {\n  HERE();\n }\n}\n", [("A.f", 2, 5)]),
        ("a.c", "#ifdef X\nstatic char *f(void)\n{\n HERE();\n}\n#endif\n", [("f", 2, 5)]),
        ("a.c", "#define A HERE\n#define B 2\n", [("A", 1, 1)]),
        ("a.cc", "namespace n {\ntemplate <class T>\nT& A::f() {\n HERE();\n}\n}\n", [("n.A.f", 2, 5)]),
    ],
)  # fmt: skip
def test_the_definition_around_some_lines(path, code, expected):
    found = around_the_mark(path, code)
    assert [(each.name, each.start, each.end) for each in found] == expected
    for name, start, _ in expected:
        assert not name or [each.start for each in parse(path, code).named(name)] == [start]


@pytest.mark.parametrize(
    ("path", "before", "after", "is_same"),
    [
        ("a.py", "def f(a, b):\n  g('x')", 'def f(\n a,\n b,\n):\n """Doc."""\n g("x")  # c', True),
        ("a.py", "def f():\n  return a + b", "def f():\n  return (\n a\n + b)", True),
        ("a.py", "def f():\n  return a + b * c", "def f():\n  return (a + b) * c", False),
        ("a.py", "def f():\n  if a:\n    b\n  c", "def f():\n  if a:\n    b\n    c", False),
        ("a.py", "def f():\n  g((a))", "def f():\n  g((a,))", False),
        ("a.py", "def f():\n  t[a]", "def f():\n  t[a,]", False),
        ("a.py", "def f():\n  g('a\\n b')", "def f():\n  g('a\\n  b')", False),
        ("a.py", "def f():\n  g('a')", "def f():\n  g(b'a')", False),
        ("a.py", "def f():\n  g()", "@locked\ndef f():\n  g()", False),
        ("a.py", "def f():\n  g('''a\n''')\n", "def f():\r\n  g('''a\r\n''')\r\n", True),
        ("a.js", "function f() { g('a') }", 'function f() {\n /* c */ g("a");\n}', True),
        ("a.js", "function f() { return g() }", "function f() { return\n g() }", False),
        ("a.js", "function f() { g(/a b/) }", "function f() { g(/a  b/) }", False),
        ("a.js", "function f() { g() }", "function f() { 'use strict'; g() }", False),
        ("a.ts", "function f() { g((a) => a); }", "function f() { g(a => a) }", True),
        ("a.ts", "function f() { g((a) => a); }", "function f() { g(b => a) }", False),
        ("a.go", "func f() { g(a, b) }", "func f() {\n\t// c\n\tg(\n\t\ta,\n\t\tb,\n\t)\n}", True),
        ("a.rs", "fn f() { g() }", "fn f() { g(); }", False),
        ("a.rs", "fn f() { g() }", "/// Doc.\nfn f() {\n    g() // c\n}", True),
        ("a.c", "int f() { return 'a'; }", 'int f() { return "a"; }', False),
    ],
)  # fmt: skip
def test_layout_and_comments_are_not_code(path, before, after, is_same):
    (old,), (new,) = parse(path, before).named("f"), parse(path, after).named("f")
    assert old.is_same_as(new) is is_same


def test_every_name_in_a_file():
    code = "A = 1\nclass B:\n    class C:\n        def f(self):\n            x = 1\nprint(A)\n"
    assert [each.name for each in parse("a.py", code).definitions()] == ["A", "B", "B.C", "B.C.f"]


def test_deep_nesting_is_no_fault():
    (old,), (new,) = (
        parse("a.py", "x = " + "[" * 5000 + space + "]" * 5000).around(1, 1) for space in ("", " ")
    )
    assert old.is_same_as(new)


@pytest.mark.parametrize(
    ("path", "code"), [("a.rb", "x = 1\n"), ("a.py", "x = 1\n" * 400_000)], ids=["ruby", "huge"]
)
def test_other_files_are_refused(path, code):
    with pytest.raises(UnparsedError):
        parse(path, code)
