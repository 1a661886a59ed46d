"""Results as SARIF 2.1.0, which code scanning and editors read."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from kbgen.records.diagnostics import RULES, Rule
from kbgen.report.annotations import DRIFT_RULES, UNCHECKED, Problem, problems
from kbgen.results import Report
from kbgen.version import __version__

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_RULES = (
    RULES
    | DRIFT_RULES
    | {UNCHECKED: Rule("warning", "Something could not be checked, either way.")}
)
# GitHub refuses a run with more.
_MOST_RESULTS = 25_000
# GitHub refuses a whole upload if one result has no location, but takes a file that doesn't exist.
_NO_FILE = "command-line"


def render(report: Report) -> str:
    return document(problems(report), _RULES, report.summary)


def document(found: list[Problem], rules: Mapping[str, Rule], summary: Mapping[str, object]) -> str:
    index = {rule: number for number, rule in enumerate(rules)}
    # GitHub raises an alert for every result, even a suppressed one, so those stand apart.
    alerts = [_result(p, index[p.rule]) for p in found if not p.ignored]
    ignored = [_result(p, index[p.rule]) for p in found if p.ignored]
    driver = {
        "name": "kbgen",
        "version": __version__,
        "rules": [_rule(name, rule) for name, rule in rules.items()],
    }
    run = {
        "tool": {"driver": driver},
        "results": alerts[:_MOST_RESULTS],
        "properties": {
            "summary": summary,
            "omitted": len(alerts[_MOST_RESULTS:]),
            "ignored": ignored,
        },
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(name: str, rule: Rule) -> dict[str, Any]:
    text = {"text": rule.summary}
    return {
        "id": name,
        "shortDescription": text,
        "fullDescription": text,
        "help": text,
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(problem: Problem, rule_index: int) -> dict[str, Any]:
    text = problem.message + (f"\nhint: {problem.hint}" if problem.hint else "")
    place = {
        "artifactLocation": {
            "uri": quote(problem.path or _NO_FILE, errors="surrogateescape"),
            "uriBaseId": "%SRCROOT%",
        },
        "region": {"startLine": max(problem.line, 1)},
    }
    result: dict[str, Any] = {
        "ruleId": problem.rule,
        "ruleIndex": rule_index,
        "level": problem.severity,
        "message": {"text": _literal(text)},
        "locations": [{"physicalLocation": place}],
    }
    if problem.ignored:
        result["suppressions"] = [{"kind": "inSource", "justification": problem.ignored}]
    return result


def _literal(text: str) -> str:
    """In a message, SARIF takes `[a](b)` for a link and `{0}` for a placeholder."""
    text = re.sub(r"[{}]", r"\g<0>\g<0>", text)
    return re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text
