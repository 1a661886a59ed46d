"""More sources than a process may open files for."""

import json
import resource
import subprocess
import sys

from tests.support.upstream import numbered


def test_150_sources_with_256_open_files(kb, upstream):
    commit = upstream.commit({"f": numbered(3)})
    upstream.tag("v1.0.0")
    homes = {f"s{n}": f"{upstream.home}{n}" for n in range(150)}
    kb.configure({"sources": {name: {"repo": home} for name, home in homes.items()}})
    for name, home in homes.items():
        kb.finding(f"{home}/blob/{commit}/f#L1", id=name, source=name)
    # Fetched and local sources hold different files open.
    places = [upstream.url, *[upstream.path] * 4] * 30
    repos = [f"--repo={name}={place}" for name, place in zip(homes, places, strict=True)]
    done = subprocess.run(
        [sys.executable, "-m", "kbgen", "-C", kb.root, "verify", "--format=json", *repos],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)),
    )
    assert [check["status"] for check in json.loads(done.stdout)["checks"]] == ["verified"] * 150
