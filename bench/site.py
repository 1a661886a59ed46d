"""The benchmark's rows for `build`, `serve` and search. Alone: `python -m bench.site [SIZE…]`."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from bench.corpus import Corpus, make_corpus
from bench.measure import KBGEN, Measured, Row, faster, measure, print_table, within
from bench.mixed_corpus import make_mixed_corpus
from bench.mixed_corpus import served as mixed_upstreams
from bench.site_browser import chromium, served

# Stock MkDocs takes time in the square of the number of pages.
_MOST_FOR_STOCK = 2000
_STOCK_SETTINGS = """\
site_name: Benchmark
theme: {name: material, font: false}
markdown_extensions: [pymdownx.highlight, pymdownx.superfences]
"""
_OUR_SEARCH = (".kb-header input", ".kb-suggestions h2")
_PAGE = "findings/finding-00001/"
_EDITED = "findings/finding-00000.md"
_VARIABLE = re.compile(r"\b(?!module_)[a-z]+_\d{3}\b")
_RESULT_TIME = """(selector) => new Promise((done, fail) => {
  setTimeout(() => fail(new Error("no result in two minutes")), 120_000);
  const look = () => document.querySelector(selector) && done(performance.now());
  new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
  look();
})"""


def rows(corpora: Mapping[int, Corpus], scratch: Path) -> Iterator[Row]:
    smallest = min(corpora)
    builds = {}
    for size, corpus in sorted(corpora.items()):
        folder = scratch / f"site-{size}"
        env = {"KBGEN_CACHE_DIR": str(folder / "cache")}
        source = ["--repo", f"bench={corpus.upstream.as_uri()}"]
        builds[size] = measure(_build(corpus.base, source, folder / "ours"), env)
        if size > smallest:
            work = f"`build`, cold, {size:,} findings against {smallest:,}"
            row = within(work, builds[size], builds[smallest], 1.2 * size / smallest)
            met = row.met and builds[size].megabytes < 1500
            yield row._replace(target=f"{row.target}, under 1.5 GB", met=met)
            yield from _search_at_scale(size, folder, smallest, scratch / f"site-{smallest}")
            continue

        if size <= _MOST_FOR_STOCK:
            what = f"{size:,} findings"
            yield from _against_stock(what, corpus.base, source, env, folder, builds[size])
            yield from _search_against_stock(what, folder)
            shutil.rmtree(folder / "stock")
            yield from _mixed(size, scratch / "site-mixed")

        shown = _serve_after_edit(corpus.base, source, env)
        one = measure([*KBGEN, "-C", corpus.base, "validate", corpus.base / _EDITED], env, runs=5)
        work = f"`serve` shows one edit, {size:,} findings, against `validate` on that file"
        row = within(work, Measured(shown, 0), one, 4)
        yield row._replace(measured=f"{shown:.2f} s")


def _build(base: Path, flags: list[str], out: Path) -> list:
    return [*KBGEN, "-C", base, "build", "--strict", *flags, "--out", out]


def _against_stock(
    what: str, base: Path, flags: list[str], env: Mapping, folder: Path, cold: Measured
) -> Iterator[Row]:
    _write_stock_pages(base, folder / "stock", flags, env)
    stock = measure([sys.executable, "-m", "mkdocs", "build", "-q"], cwd=folder / "stock")
    yield faster(f"`build`, cold, {what}", cold, stock, 4)
    # Stock MkDocs is handed its excerpts, so this row hands kbgen its evidence.
    shutil.rmtree(folder / "cache/site")
    build = _build(base, flags, folder / "ours")
    again = measure(build, env)
    yield faster("The same, with upstream's evidence cached but no page", again, stock, 5)
    edited = measure(build, env, runs=3, before=lambda: _edit(base))
    yield faster("The same, after one edit, index included", edited, stock, 10)


def _mixed(size: int, folder: Path) -> Iterator[Row]:
    corpus = make_mixed_corpus(folder / "corpus", size)
    with mixed_upstreams(corpus) as upstreams:
        env = {**upstreams.env, "KBGEN_CACHE_DIR": str(folder / "cache")}
        flags = list(upstreams.flags)
        cold = measure(_build(corpus.base, flags, folder / "ours"), env)
        what = f"{size:,} findings of a real mix"
        yield from _against_stock(what, corpus.base, flags, env, folder, cold)
    shutil.rmtree(folder)


def _search_against_stock(what: str, folder: Path) -> Iterator[Row]:
    theirs = _searches(folder / "stock/site", ".md-search__input", ".md-search-result__item")
    for kind, ours in _searches(folder / "ours", *_OUR_SEARCH).items():
        yield _with_transfer(faster, f"First result for {kind}, {what}", ours, theirs[kind], 4)


def _search_at_scale(
    size: int, folder: Path, smallest: int, smallest_folder: Path
) -> Iterator[Row]:
    # Measured again, so that both sizes meet the machine in the same state.
    small = _searches(smallest_folder / "ours", *_OUR_SEARCH)
    for kind, ours in _searches(folder / "ours", *_OUR_SEARCH).items():
        work = f"First result for {kind}, {size:,} findings against {smallest:,}"
        row = _with_transfer(within, work, ours, small[kind], 1.5)
        met = row.met and ours.megabytes < 0.4
        yield row._replace(target=f"{row.target}, under 400 KB", met=met)


def _edit(base: Path) -> str:
    sentence = f"One more sentence, {time.time_ns()}."
    with min((base / "findings").glob("*.md")).open("a") as record:
        record.write(f"\n{sentence}\n")
    return sentence


def _serve_after_edit(base: Path, source: list[str], env: Mapping[str, str]) -> float:
    """Seconds from saving a record to having its new page: the median of five."""
    command = [*KBGEN, "-C", base, "serve", "--port", "0", *source]
    with subprocess.Popen(command, env={**os.environ, **env}, stdout=subprocess.PIPE) as server:
        rebuilds = (line for line in server.stdout if line.startswith(b"Serving"))
        try:
            page = re.search(r"http://\S+", next(rebuilds).decode())[0] + "findings/finding-00000/"
            times = []
            for _ in range(5):
                began = time.perf_counter()
                sentence = _edit(base)
                next(rebuilds)
                with build_opener(ProxyHandler({})).open(page) as answer:
                    if sentence not in answer.read().decode():
                        raise SystemExit("`serve` did not show the edit")
                times.append(time.perf_counter() - began)
        finally:
            server.terminate()
    return statistics.median(times)


def _write_stock_pages(base: Path, folder: Path, source: list[str], env: Mapping) -> None:
    """Each finding as a Markdown page: its title, fields, body and highlighted excerpts."""
    command = [*KBGEN, "-C", base, "verify", "--format", "json", *source]
    report = json.loads(subprocess.check_output(command, env={**os.environ, **env}))
    pages = {}
    for record in (base / "findings").glob("*.md"):
        _, front, body = record.read_text().split("---\n", 2)
        title, *fields = front.partition("receipts:")[0].splitlines()
        pages[record.stem] = [f"# {title.removeprefix('title: ')}", *fields, body]
    for check in report["checks"]:
        if check["excerpt"]:
            excerpt = f'```python linenums="1"\n{check["excerpt"]}\n```'
            pages[check["finding"]] += [f"<{check['target']}>: {check['message']}", excerpt]
    (folder / "docs/findings").mkdir(parents=True)
    (folder / "mkdocs.yml").write_text(_STOCK_SETTINGS)
    (folder / "docs/index.md").write_text("# Benchmark\n")
    for name, parts in pages.items():
        (folder / f"docs/findings/{name}.md").write_text("\n\n".join(parts))


def _searches(site: Path, box: str, result: str) -> dict[str, Measured]:
    """From opening a finding with an empty cache to a result in the header: the median of five.

    `megabytes` is all that was transferred, the page included.
    """
    name = _VARIABLE.findall((site / _PAGE / "index.html").read_text())[0]
    queries = {
        "a name": name,
        "a word on every page": "policy",
        "a phrase of three such words": "retry the session policy",
    }
    found = {}
    with served(site) as server, chromium() as browser:
        for kind, query in queries.items():
            runs = []
            for _ in range(5):
                page = browser.new_page()
                server.sent.clear()
                page.goto(server.url + _PAGE)
                page.focus(box)
                page.keyboard.insert_text(query)
                page.keyboard.press("End")
                seconds = page.evaluate(_RESULT_TIME, result) / 1000
                runs.append(Measured(seconds, sum(server.sent) / 1e6))
                page.context.close()
            found[kind] = statistics.median_low(runs)
    return found


def _with_transfer(compare, work: str, ours: Measured, baseline: Measured, times: float) -> Row:
    shown = [
        f"{run.seconds:.2f} s, {run.megabytes * 1000:,.0f} KB sent" for run in (ours, baseline)
    ]
    return compare(work, ours, baseline, times)._replace(measured=shown[0], baseline=shown[1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="kbgen-bench-") as temporary:
        sizes = [int(size) for size in sys.argv[1:]] or [1000, 10_000]
        made = {size: make_corpus(Path(temporary, str(size)), size) for size in sizes}
        print_table(rows(made, Path(temporary)))
