"""How often search puts a fitting finding among the first three, for each kind of query.

python -m bench.site_recall BASE [--sample 200] [--seed 1] [flags for `kbgen build`]

It builds a copy of BASE, and asks its browse page in Chromium.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.site_browser import chromium, served
from bench.site_queries import add_unspaced_text, queries, read_findings

_TARGET = 0.9
_SEARCH = """async (query) => {
  history.pushState(null, "", "?" + new URLSearchParams({ q: query }));
  const changed = new Promise((done) =>
    new MutationObserver(done).observe(document.getElementById("status"), { childList: true }));
  dispatchEvent(new PopStateEvent("popstate"));
  await changed;
  return [...document.querySelectorAll("#results h2 a")].map((link) => link.pathname.slice(1));
}"""


def measure(site, sample, seed):
    findings = read_findings(site)
    print("| Query | Asked | Right at once | Right in the first three | Met |\n" + "|---" * 5 + "|")
    with served(site) as server, chromium() as browser:
        page = browser.new_page()
        page.goto(f"{server.url}browse/")
        page.wait_for_selector("#listing[aria-busy=false]")
        for kind, asked in queries(list(findings.values()), sample, seed).items():
            first = three = 0
            for text, fits in asked:
                found = [findings.get(address) for address in page.evaluate(_SEARCH, text)[:3]]
                right = [bool(one and fits(one)) for one in found] if fits else [not found]
                first, three = first + any(right[:1]), three + any(right)
                if not any(right):
                    print(f"missed: {text}", file=sys.stderr)
            met = "yes" if three >= _TARGET * len(asked) else "no"
            print(
                f"| {kind} | {len(asked)} | {first} | {three} | {met if asked else ''} |",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("base", type=Path)
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        base, site = Path(folder, "base"), Path(folder, "site")
        shutil.copytree(args.base / "findings", base / "findings")
        shutil.copy(args.base / "kbgen.yml", base)
        add_unspaced_text(base, args.seed)
        command = [sys.executable, "-m", "kbgen", "-C", base, "build", "--out", site, *flags]
        built = subprocess.run(command, capture_output=True, text=True)
        if not site.exists():
            sys.exit(built.stdout[-2000:] + built.stderr)
        measure(site, args.sample, args.seed)


if __name__ == "__main__":
    main()
