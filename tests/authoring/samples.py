"""Small inputs in the forms that `kbgen import` takes, written for these tests."""

from tests.support.upstream import HOME

SHA = "a1" * 20
LINES = f"{HOME}/blob/{SHA}/jobs.py#L3-L4"

RECORD = f"""\
---
schema_version: bitter.frontier_finding.v0
finding_id: widget-retries
source: widget
window:
  start: 2026-09-14
  end: 2026-09-21
versions_covered: "v1.1..v1.2"
status: accepted
confidence: high
actionability: test
evidence:
  - label: "The loop: it has no bound"
    url: {LINES}
    precision: commit_line_range
---
# Widget retries for ever

## What Changed

A failed job goes back on the queue. Channel: tagged-release. Half: defect.

## Operator Implication

Cap the retries
before you deploy.

Watch the queue's length, too.

## Receipt
- {LINES}
- https://widget.example/docs
"""

NOTE = f"""\
2026-09-21-widget-jobs-run-twice

A job that times out runs again; nothing dedupes it. Answers operator question 2. See __init__.py.

Channel: preview-or-beta. Half: both. Date: present at 1.2.0; unchanged on main.

Operator consequence: Make jobs idempotent. Set a timeout (rejected evidence: vendor_promise).

Receipt

\u2022 {LINES}
\u2022 {HOME}/blob/{SHA}/README.md#L1"""

CONTRACT = f"""\
schema_version: bitter.frontier_source_contract.v0
id: widget
label: Widget
owner: Acme
homepage: https://widget.example/
primary_surfaces:
  - kind: official_docs
    url: https://widget.example/docs
  - kind: github_repo
    url: {HOME}
rejected_evidence: [rumour]
operator_questions:
  - Is a job ever lost?
  - Can a job run twice?
"""

LEDGER = f"""\
---
schema_version: bitter.frontier_corrections.v0
title: Corrections ledger
---
Mistakes, oldest first.

```yaml
corrections:
  - corrected_on: 2026-09-25
    object: finding widget-retries and profile widget
    field: channel
    kind: channel-mismatch
    before: stable
    after: preview
    receipt: {HOME}/releases/tag/v1.2
    reporter: weekly-check
  - corrected_on: 2026-09-26
    object: digest 2026-09-21-weekly (see widget-retries)
    before: three releases
    after: two releases
```
"""

PUBLICATION = {
    "README.md": "# About\n",
    "EDITORIAL.md": "Channel: any. Half: any.\n",
    "content/corrections.md": LEDGER,
    "content/digest.md": "---\nschema_version: bitter.frontier_digest_fragment.v0\n---\nA week.\n",
    "runs/one/findings/widget.md": RECORD,
    "runs/one/notes.yml": "seen: 3\n",
    "sources/widget.yml": CONTRACT,
}

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "blank-lines": lambda text: "\n\n" + text + "\n\n",
    "all": lambda text: "\ufeff" + ("\n \n" + text).replace("\n", "\r\n"),
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def contents(folder):
    """Every file's bytes, less the drafts that a killed run leaves."""
    files = (p for p in folder.rglob("*") if p.is_file() and not p.name.startswith(".kbgen-"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
