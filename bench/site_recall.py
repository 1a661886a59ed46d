"""How often search finds a sampled identifier, and puts a finding first for its own title.

python -m bench.site_recall BASE [--sample 200] [--seed 1] [flags for `kbgen build`]

Identifiers come from the text and excerpts of the built pages, and are typed into the browse page.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup

from bench.site_browser import chromium, served

# Not the index's own idea of a name, or the measure would share its blind spots.
_SHAPES = {
    "snake_case": r"\b[A-Za-z_][A-Za-z0-9]*(?:_+[A-Za-z0-9]+)+\b",
    "camelCase": r"\b[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]+)+\b",
    "kebab-case": r"(?<![\w-])[a-z]+(?:-[a-z]+){2,}\b",
    "file": r"\b[\w-]+\.(?:py|tsx?|js|json|md|ya?ml|rs|toml)\b",
    "path": r"(?<![\w/:.])/?[a-z_]+(?:/[a-z_]+)+\b",
    "dotted": r"\b[a-z_]{2,}(?:\.[a-zA-Z_]{2,})+\b",
    "version": r"(?<![\d.])\d+\.\d+\.\d+\b",
    "commit": r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7}(?=[0-9a-f]{0,33}\b)",
}
_TEXT = "h1, .kb-advice p, .kb-prose, .kb-code code, .kb-receipt h3"
_SEARCH = """async (query) => {
  history.pushState(null, "", "?" + new URLSearchParams({ q: query }));
  const changed = new Promise((done) =>
    new MutationObserver(done).observe(document.getElementById("results"), { childList: true }));
  dispatchEvent(new PopStateEvent("popstate"));
  await changed;
  return [...document.querySelectorAll("#results h2 a")].map((link) => link.pathname.slice(1));
}"""


def measure(site, sample, seed):
    records = json.loads((site / "findings.json").read_text())["findings"]
    titles, texts, whole = {}, {}, {}
    for record in records:
        address = "/".join(record["url"].split("/")[-3:])
        html = (site / unquote(address) / "index.html").read_text()
        page = BeautifulSoup(html, "html.parser")
        titles[address] = record["title"]
        texts[address] = "\n".join(part.get_text() for part in page.select(_TEXT))
        whole[address] = page.article.get_text().lower()
    everything = "\n".join(texts.values())
    shapes = {name: kind for kind, form in _SHAPES.items() for name in re.findall(form, everything)}
    draw = random.Random(seed)
    names = draw.sample(sorted(shapes), min(sample, len(shapes)))

    with served(site) as server, chromium() as browser:
        page = browser.new_page()
        page.goto(f"{server.url}browse/")
        page.wait_for_selector("#listing[aria-busy=false]")
        found = 0
        for name in names:
            first = page.evaluate(_SEARCH, name)[:10]
            if any(name.lower() in whole.get(address, "") for address in first):
                found += 1
            else:
                print(f"  missed {shapes[name]}: {name}")
        on_top = 0
        for title in titles.values():
            first = page.evaluate(_SEARCH, title)[:1]
            if first and titles.get(first[0]) == title:
                on_top += 1
            else:
                print(f"  not first: {title}")
    print(
        f"{found} of {len(names)} identifiers (from {len(shapes):,}) are in the first ten results"
    )
    print(f"{on_top} of {len(titles)} titles return their record first")


def main():
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("base", type=Path)
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder, "site")
        command = [sys.executable, "-m", "kbgen", "-C", args.base, "build", "--out", site, *flags]
        built = subprocess.run(command, capture_output=True, text=True)
        if not site.exists():
            sys.exit(built.stdout[-2000:] + built.stderr)
        measure(site, args.sample, args.seed)


if __name__ == "__main__":
    main()
