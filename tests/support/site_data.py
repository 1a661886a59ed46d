"""A published site's `findings.json`, written directly, and the versions that it speaks of."""

import datetime as dt
import json
from itertools import groupby

VERSIONS = ("1.0.0", "1.1.0", "1.1.1", "2.0.0", "2.1.0rc1", "2.1.0")
_STATES = {"a": "applies", "l": "likely", "f": "fixed", "n": "not-yet", "i": "included"}
_CHANGES = {"+": "has", "-": "lacks"}


def state_of(letter):
    return _STATES.get(letter, "unknown")


def release(version, name=None, **fields):
    kind = "preview" if any(map(str.isalpha, version)) else "stable"
    return {"name": name or f"v{version}", "version": version, "kind": kind} | fields


class SiteFolder:
    """Has one source, `widget`."""

    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.source = {
            "id": "widget",
            "packages": ["pkg:pypi/Acme.Widget"],
            "releases": [release(version) for version in VERSIONS],
        }
        self.data = {
            "format": 1,
            "title": "Widget findings",
            "checked_at": dt.datetime.now(dt.UTC).isoformat(),
            "sources": [self.source],
            "findings": [],
            "left_out": [],
        }

    def finding(self, id, states, **fields):
        """`states` has the first letter of a state for each release; + and - are a cited change."""
        ranges = []
        named = zip(states, (each["name"] for each in self.source["releases"]), strict=False)
        for letter, group in groupby(named, lambda pair: pair[0]):
            names, state = [name for _, name in group], state_of(letter)
            ground = None if state == "unknown" else "code"
            ranges.append(
                {"first": names[0], "last": names[-1], "state": state, "ground": ground}
                | {"message": f"the reason for {state}", "change": _CHANGES.get(letter)}
            )
        self.data["findings"].append(
            {
                "id": id,
                "url": f"findings/{id}/",
                "kind": "finding",
                "status": "published",
                "title": f"The title of {id}",
                "source": "widget",
                "half": "defect",
                "consequence": "Cap the retries.",
                "severity": None,
                "evidence": "verified",
                "fixed_versions": [],
                "states": ranges,
            }
            | fields
        )

    def save(self):
        (self.path / "findings.json").write_text(json.dumps(self.data))
        return self.path
