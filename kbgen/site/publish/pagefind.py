"""Running Pagefind."""

import hashlib
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.site.render.escaping import encoded
from kbgen.site.render.search_documents import page_document

_UNUSED = ("pagefind-*ui.*", "pagefind-highlight.js")


@contextmanager
def indexing(documents: Iterable[str], scratch: Path, bundle: Path) -> Iterator[None]:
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
    documents: Iterable[str], scratch: Path, bundle: Path, stop: threading.Event
) -> None:
    """Index `documents` into the folder `bundle`, by way of the new folder `scratch`."""
    scratch.mkdir()
    for document in documents:
        if stop.is_set():
            return
        content = encoded(document)
        (scratch / f"{hashlib.sha256(content).hexdigest()[:12]}.html").write_bytes(content)
    if not any(scratch.iterdir()):
        # Pagefind refuses to make an index of nothing.
        (scratch / "empty.html").write_text(page_document("", "Home", ""), "utf-8")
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
