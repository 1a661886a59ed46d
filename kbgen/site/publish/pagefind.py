"""Running Pagefind."""

import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.site.render import search_lists
from kbgen.site.render.search_documents import SearchDocument
from kbgen.site.render.search_terms import term_of

_UNUSED = ("pagefind-*ui.*", "pagefind-highlight.js", "pagefind-worker.js", "wasm.unknown.*")
_PAGE = '<html lang="en"><head><meta data-pagefind-sort="number:{}"></head><body>{}</body></html>'


@contextmanager
def indexing(documents: Iterable[SearchDocument], scratch: Path, bundle: Path) -> Iterator[None]:
    """Runs `write_index` beside the block, and waits for it unless the block fails."""
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            job = pool.submit(write_index, documents, scratch, bundle, stop)
            yield
            job.result()
        finally:
            stop.set()


def write_index(
    documents: Iterable[SearchDocument], scratch: Path, bundle: Path, stop: threading.Event
) -> None:
    """Index `documents`, newest first, into the folder `bundle`, by way of the new `scratch`."""
    scratch.mkdir()
    lists = search_lists.SearchLists()
    # Pagefind refuses to make an index of nothing.
    (scratch / "000000.html").write_text(_PAGE.format(0, term_of("nothing")))
    for number, document in enumerate(documents):
        if stop.is_set():
            return
        lists.add(document)
        (scratch / f"{number:06}.html").write_text(_PAGE.format(number, document.html), "utf-8")
    (bundle / search_lists.FOLDER).mkdir(parents=True)
    for name, content in lists.files():
        (bundle / name).write_bytes(content)
    del lists
    _run(["--site", ".", "--output-path", str(bundle), "--silent"], scratch, stop)
    for pattern in _UNUSED:
        for unused in bundle.glob(pattern):
            unused.unlink()


def _run(arguments: list[str], folder: Path, stop: threading.Event) -> None:
    # Run from the documents' folder, so that no pagefind.yml of the user's applies.
    command = [sys.executable, "-m", "pagefind", *arguments]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        try:
            while process.returncode is None:
                if stop.is_set():
                    return
                with suppress(subprocess.TimeoutExpired):
                    said = process.communicate(timeout=0.1)[0]
        finally:
            process.kill()
    if process.returncode:
        why = " ".join(said.decode(errors="replace").split())[-500:]
        raise KbgenError(
            f"Pagefind could not index the site: {why or f'exit {process.returncode}'}"
        )
