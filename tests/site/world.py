"""One base with every kind of record, which most of these tests only read."""

from tests.support.upstream import HOME, numbered

HOSTILE = (
    "<script>window.pwned=1</script><img src=x onerror=window.pwned=1>\"'></title>]]>&lt;"
    "{{ 7*191 }}{% raw %} --8<-- kbgen.yml {: onclick=pwned}"
)
ODD_ID = "été #1 100% sure?"
FILLERS = 52

WORKER = '''\
class Worker:
    """Runs tools."""

    def run(self, tool):
        policy = RetryPolicy(maximum_attempts=0)
        return self.send_agent_message(tool, timeout=DEFAULT_PAYLOAD_SIZE_THRESHOLD)

    def routes(self):
        return {"/api/approve": self.approveToolCall, "start-to-close": 30}
'''


def populate(kb, upstream):
    """Three releases: the second moves the cited lines, and the third changes them."""
    files = {"src/agent_workflow.py": WORKER, "long.txt": numbered(900), "x.html": HOSTILE + "\n"}
    pin = upstream.commit(files, on="2026-01-05")
    upstream.tag("v0.4.0-beta.1", on="2026-01-06")
    upstream.tag("v0.4.0", on="2026-06-18")
    upstream.commit({"src/agent_workflow.py": "import os\n\n" + WORKER}, on="2026-07-01")
    upstream.tag("v0.5.0")
    changed = "import os\n\n" + WORKER.replace("attempts=0", "attempts=1")
    upstream.commit({"src/agent_workflow.py": changed, "x.html": f"{HOSTILE}!\n"}, on="2026-08-01")
    upstream.tag("v0.6.0")

    def link(path, *lines):
        return upstream.link(pin, path, *lines)

    widget = {
        "label": "Widget",
        "repo": HOME.replace("https://", "https://reader:hunter2@"),
        "license": "MIT",
        "questions": {"twice": "Can a tool run twice?", "where": "Where is data kept?"},
    }
    closed = {"label": HOSTILE, "license": HOSTILE, "questions": {"q": HOSTILE}}
    top = {
        "url": "https://example.org/kb",
        "edit_url": "https://example.org/edit/main",
        "description": HOSTILE,
        "sources": {"widget": widget, "closed": closed},
    }
    kb.configure(top)
    kb.write("site/method.md", "# Method\n\nHow a zeppelin is checked.\n")
    kb.finding(
        {"url": link("src/agent_workflow.py", 4, 9), "quote": "self.send_agent_message(tool,"},
        {"url": link("long.txt", 1, 900), "quote": "line number 500", "note": "A long one."},
        f"{HOME}/commit/{pin}",
        "https://example.com/blog",
        id="retries",
        title="A failed tool is retried for ever",
        consequence="Set `maximum_attempts` to one, and make tools idempotent.",
        channel="preview-or-beta",
        date="2026-03-01",
        versions=["0.4.0"],
        questions=["twice"],
        tags=["durability"],
        related=["secret", ODD_ID],
        searches=[{"pattern": "RetryPolicy", "at": pin, "paths": ["src"], "expect": 1}],
        corrections=[{"date": "2026-09-09", "note": "It said twice.", "before": 2, "after": "∞"}],
        credit={"name": "Acme Research", "url": "https://example.com/", "license": "CC BY 4.0"},
        not_reached=["The cloud service."],
        body="# A failed tool is retried for ever\n\nSee [the guide](guide.md) and "
        "[a draft](secret.md).\n\n| a | b |\n|---|---|\n| `" + "wide_" * 30 + "` | 2 |\n\n"
        "```\n" + "wide " * 60 + "\n```\n",
    )
    kb.finding(
        link("src/agent_workflow.py", 1, 2),
        id=ODD_ID,
        title="The worker has routes",
        half="capability",
        date="2026-04-01",
    )
    kb.finding(id="guide", kind="guide", title="Testing a crash", half=None, channel=None,
               consequence=None, source=None, body="Read [this](retries.md) first.\n")  # fmt: skip
    kb.finding(link("long.txt", 1), id="secret", status="draft", title="Unannounced aardvark",
               related=["retries"])  # fmt: skip
    kb.finding(link("long.txt", 2), id="old", status="superseded", superseded_by="retries",
               title="Tools run once", consequence="Relax.", questions=["twice"])  # fmt: skip
    kb.finding(link("nowhere.py", 2), id="wrong", status="withdrawn", status_note="We misread it.",
               title="Data is kept on Mars", questions=["where"])  # fmt: skip
    kb.write("findings/bare.md", "---\nstatus: imported\n---\nOnly a body.\n")
    free_text = ("title", "consequence", "status_note", "date_note", "channel_note", "half_note",
                 "confidence", "tags", "not_reached", "rejected_evidence", "versions")  # fmt: skip
    kb.finding(
        {"url": link("x.html", 1), "quote": HOSTILE, "note": HOSTILE},
        'https://example.com/"><script>window.pwned=1</script>',
        id="hostile\"'><img src=x onerror=window.pwned=1>",
        source="closed",
        date="2026-12-01",
        questions=["q"],
        credit={"name": HOSTILE, "license": HOSTILE, "url": 'https://example.com/"onclick="x'},
        corrections=[
            dict.fromkeys(("note", "field", "before", "by"), HOSTILE) | {"date": "2026-12-02"}
        ],
        body=f'{HOSTILE} \x08\n\n## {HOSTILE}\n\n--8<-- "kbgen.yml"\n\n[x](javascript:window.pwned=1) '
        "![pixel](https://example.com/pixel.png) <javascript:window.pwned=1>\n",
        **dict.fromkeys(free_text, HOSTILE),
    )
    for number in range(FILLERS):
        kb.finding(
            link("long.txt", number + 1),
            id=f"filler-{number}",
            title=f"Filler {number}",
            date=f"2026-02-{number % 28 + 1:02}",
            half="both" if number < 12 else "defect",
        )
    return pin
