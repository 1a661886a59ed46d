"""The README's tutorial, as a shell runs it, with a local repository for its upstream."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

README = Path(__file__).parents[2] / "README.md"


def test_the_tutorial_ends_in_a_published_finding_with_its_fix(upstream, tmp_path):
    section = re.search(r"^## Tutorial\n(.*?)(?=^## |\Z)", README.read_text("utf-8"), re.M | re.S)
    script = "".join(re.findall(r"^```sh\n(.*?)^```", section[1], re.M | re.S))
    home, tag, phrase, name = (
        re.search(rf'--{flag} (?:"([^"]+)"|(\S+))', script).expand(r"\1\2")
        for flag in ("source", "version", "quote", "id")
    )
    code = f"package proxy\nfunc match() bool {{\n\treturn {phrase} || stop()\n}}\n"
    commit = upstream.commit({"proxy.go": code}, on="2025-01-01")
    upstream.tag(f"v{tag}")
    fix = upstream.commit({"proxy.go": code.replace("{\n", "{\n\trefuseZones(host)\n")})
    fixed = re.search(r"Fixed in ([\d.]+)\.`", section[1])[1]
    upstream.tag(f"v{fixed}")
    script = re.sub(r"(?<=--fixed )\w+", fix[:12], script)
    (pasted,) = re.findall("kbgen cite --fixed .*", script)
    Path(os.environ["GIT_CONFIG_GLOBAL"]).write_text(
        f'[url "{upstream.url}"]\ninsteadOf = {home}\n'
    )

    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def shell(commands):
        return subprocess.run(
            ["sh", "-ec", commands], cwd=tmp_path, env=env, capture_output=True, text=True
        )

    done = shell(script)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "0 errors, 0 warnings" in done.stdout and "3 verified, 0 failed" in done.stdout
    assert f"If this is the fix: {pasted}\n" in done.stdout
    assert f"{tag}: applies. Fixed in {fixed}." in done.stdout
    (page,) = tmp_path.glob(f"*/build/findings/{name}/index.html")
    html = page.read_text("utf-8")
    assert f"{home}/blob/{commit}/proxy.go#L3" in html
    assert "stop()" in re.sub("<[^>]*>", "", html)

    base = page.parents[3]
    record = base / "findings" / f"{name}.md"
    record.write_text(record.read_text().replace(phrase, f"{phrase} wrong"))
    failed = json.loads(shell(f"kbgen -C {base.name} verify --format json").stdout)
    assert [found["rule"] for found in failed["diagnostics"]] == ["quote-missing"]
