"""`cite FILE::NAME`."""

import pytest
import yaml

JOBS = """\
LIMIT = 3

class Worker:
    @retry("send")
    def send(self, job):
        job.run()

    @property
    def size(self):
        return 1

    @size.setter
    def size(self, value):
        pass

class Mailer:
    def send(self, mail):
        mail.post()

    def close(self):
        pass
"""
PROXY = "package p\n\nfunc (m domainMatch) match(host string) bool {\n\treturn true\n}\n"


@pytest.fixture
def cite(kb, upstream):
    files = {"src/jobs.py": JOBS, "proxy.go": PROXY, "notes.txt": "send\n"}
    upstream.commit(files)
    upstream.tag("v1.0")
    return lambda *args: kb.run("cite", "--repo", f"widget={upstream.url}", *args)


def receipt(done):
    assert done.code == 0, done.err
    (entry,) = yaml.safe_load(done.out)
    return entry["url"].split("/", 7)[-1], entry["quote"]


@pytest.mark.parametrize(
    ("target", "place", "quote"),
    [
        ("jobs.py::Worker.send", "src/jobs.py#L4-L6", "def send(self, job):"),
        ("src/jobs.py::Mailer::send()", "src/jobs.py#L17-L18", "def send(self, mail):"),
        ("jobs.py::close", "src/jobs.py#L20-L21", "def close(self):"),
        ("jobs.py::LIMIT", "src/jobs.py#L1", "LIMIT = 3"),
        ("proxy.go::(*domainMatch).match", "proxy.go#L3-L5", PROXY.split("\n")[2]),
        (
            "https://github.com/acme/widget/blob/main/src/jobs.py::LIMIT",
            "src/jobs.py#L1",
            "LIMIT = 3",
        ),
    ],
)
def test_a_name_gives_an_ordinary_permalink(cite, target, place, quote):
    assert receipt(cite(target)) == (place, quote)


def test_a_quote_chooses_among_namesakes_and_must_be_inside(cite):
    assert receipt(cite("jobs.py::send", "--quote", "mail.post")) == (
        "src/jobs.py#L17-L18",
        "mail.post",
    )
    assert "it is at line 18" in cite("jobs.py::Worker.send", "--quote", "mail.post").err


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("jobs.py::send", "name one: src/jobs.py::Worker.send, src/jobs.py::Mailer.send"),
        ("jobs.py::size", "name one: src/jobs.py:8-10, src/jobs.py:12-14"),
        ("jobs.py::sned", "did you mean `Worker.send`, `Mailer.send`?"),
        ("jobs.py::worker.Send", "did you mean `Worker.send`"),
        ("jobs.py::xyz", "it defines LIMIT, Worker, Worker.send"),
        ("notes.txt::send", "kbgen doesn't parse this kind of file"),
        ("src::send", "src is a folder"),
        ("jobs.py::", "write PATH::NAME"),
    ],
)
def test_a_name_that_is_not_one_definition_lists_the_candidates(cite, target, said):
    done = cite(target)
    assert (done.code, said in done.err) == (2, True), done.err


def test_in_a_checkout_only_an_edit_to_that_definition_is_refused(cite, upstream, tmp_path):
    file = upstream.clone(tmp_path / "clone") / "src/jobs.py"
    file.write_text("import os\n" + JOBS.replace("job.run()", "pass"))
    assert receipt(cite(f"{file}::close"))[0] == "src/jobs.py#L20-L21"
    assert "`Worker.send` in src/jobs.py differs" in cite(f"{file}::Worker.send").err
    assert receipt(cite(f"{file}::Worker.send", "--at", "1.0"))[0] == "src/jobs.py#L4-L6"


def test_a_name_in_a_package_when_git_is_out_of_reach(kb, index, tmp_path):
    pin = {"commit": "a1" * 20, "sha256": index.publish("1.0", {"src/jobs.py": JOBS})}
    kb.configure(package="pkg:pypi/widget", pins={"1.0": pin})
    done = kb.run("cite", "jobs.py::close", "--at=1.0", f"--repo=widget={tmp_path.as_uri()}/none")
    assert receipt(done)[0] == "src/jobs.py#L20-L21"
    assert "git could not be read" in done.err
